"""Compare irtool with TensorFlow's pass, with its verifier and with real execution, on generated uses of each op."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from irtool.dialects.tf.signatures import SIGNATURES
from irtool.opdefs.parts import rule
from tools.differential import against_pass, against_run, against_values, against_verifier
from tools.differential.findings import CONTRADICTIONS, DISAGREEMENTS, MISJUDGED, NOTES, Finding
from tools.differential.samples import signature_of
from tools.differential.trials import Record, record_of
from tools.examples.recording import Recorder
from tools.worker import Worker

# These get their results from functions, which `tools.soundness` covers.
_CALLS = re.compile(r"(Stateless)?(If|While|Case)|(Stateful)?PartitionedCall")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=10, help="modules per op (default 10)")
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the ops whose whole name matches")
    parser.add_argument("--family", nargs="+", help="the ops whose rule is in these files of ops/; `none` for no rule")
    parser.add_argument("--sample", type=int, metavar="N", help="N of the ops, chosen by the seed")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep TensorFlow's answers here, for reruns")
    parser.add_argument("--show", type=int, default=1, metavar="N", help="findings to print per op and kind")
    kinds = [*CONTRADICTIONS, *DISAGREEMENTS, MISJUDGED, *NOTES]
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds[:-1], help="the kinds to print")
    parser.add_argument("--target", type=float, default=99, metavar="PERCENT", help="of modules that must agree")
    parser.add_argument("--coverage", action="store_true", help="list the ops that had no module, or never ran")
    return parser.parse_args()


def chosen_ops(arguments: argparse.Namespace) -> list[str]:
    ops = [
        op
        for op in (name.removeprefix("tf.") for name in SIGNATURES.ops())
        if re.fullmatch(arguments.only, op)
        and not _CALLS.fullmatch(op)
        and (not arguments.family or (rule.family_of(f"tf.{op}") or "none") in arguments.family)
    ]
    with_results = [op for op in ops if signature_of(op).results]
    updates = [op for op in ops if not signature_of(op).results and against_values.applies_to(op)]
    share = min(1, arguments.sample / len(with_results)) if arguments.sample and with_results else 1
    # Each group is sampled apart, so that giving one op values does not change which others are chosen.
    chosen = [Random(arguments.seed).sample(group, round(share * len(group))) for group in (with_results, updates)]
    return sorted(op for group in chosen for op in group)


def findings_of(record: Record, random: Random) -> Iterator[Finding]:
    for trial in record.trials:
        yield from against_pass.compare(trial)
        if trial.verdict.builds and trial.verdict.results is not None:
            yield from against_verifier.false_alarms(trial.module)
    for mutant in record.mutants:
        yield from against_verifier.compare(mutant)
    for row in record.rows:
        yield from against_values.compare(row)
    for sample, verdict in record.runs:
        for finding in against_run.compare(sample, verdict.results or [], random):
            yield finding if verdict.builds else Finding("lenient", finding.detail)


def main() -> int:
    arguments = parse_arguments()
    worker = Worker("tools.differential.oracle", seconds_per_call=3)
    recorder = Recorder()
    ops_by_kind: dict[str, Counter[str]] = {
        kind: Counter() for kind in (*CONTRADICTIONS, *DISAGREEMENTS, MISJUDGED, *NOTES)
    }
    module_counts, run_counts, row_counts, mutants = {}, {}, {}, 0
    for op in chosen_ops(arguments):
        record = record_of(op, arguments.seed, arguments.cases, worker, recorder, arguments.cache)
        module_counts[op] = len(record.trials)
        row_counts[op] = len(record.rows)
        mutants += len(record.mutants)
        if record.has_kernel:
            run_counts[op] = len(record.runs)
        for kind, detail in findings_of(record, Random(f"{op} {arguments.seed}")):
            ops_by_kind[kind][op] += 1
            if kind in arguments.kinds and ops_by_kind[kind][op] <= arguments.show:
                print(f"{kind}: {detail}", flush=True)
    if arguments.coverage:
        print("no module:", *[op for op, count in module_counts.items() if not count])
        print("never ran:", *[op for op, count in run_counts.items() if not count])
    for kind, ops in ops_by_kind.items():
        if ops:
            print(f"{kind}: {ops.total()} in {len(ops)} ops:", *[f"{op}({count})" for op, count in ops.most_common(15)])
    modules = sum(module_counts.values())
    agreeing = modules - sum(ops_by_kind[kind].total() for kind in DISAGREEMENTS)
    contradictions = sum(ops_by_kind[kind].total() for kind in CONTRADICTIONS)
    judged = mutants - ops_by_kind[MISJUDGED].total()
    worded = judged - ops_by_kind["other words"].total()
    print(
        f"{judged}/{mutants} edited ops get TensorFlow's verdict (target {arguments.target:g}%), {worded} in its words"
    )
    print(
        f"{agreeing}/{modules} modules of {sum(map(bool, module_counts.values()))} ops agree with TensorFlow's pass "
        f"(target {arguments.target:g}%); {contradictions} contradictions with {sum(run_counts.values())} runs of "
        f"{sum(map(bool, run_counts.values()))} ops (target 0)"
    )
    print(f"{sum(row_counts.values())} calls of {sum(map(bool, row_counts.values()))} ops were also run by irtool")
    agrees = 100 * agreeing >= arguments.target * modules and 100 * judged >= arguments.target * mutants
    return 0 if (modules or any(row_counts.values())) and agrees and not contradictions else 1


if __name__ == "__main__":
    sys.exit(main())
