"""Run random programs on TensorFlow at several input sizes, and check what passes say of them or do to them."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tools.soundness import checks
from tools.soundness.cases import Case
from tools.soundness.checks import Fault
from tools.soundness.program import Program
from tools.soundness.reducer import reduce
from tools.worker import CrashError, Worker

SHAPE_PASSES = ("refine-shapes", "tf-shape-inference")
REWRITES = (
    "canonicalize",
    "cse",
    "inline",
    "tf-optimize",
    "tf-executor-graph-pruning",
    "tf-executor-island-coarsening",
    "tf-functional-control-flow-to-regions",
    "tf-region-control-flow-to-functional",
    "tf-standard-pipeline",
    "fold-shapes",
    # Many patterns need static types, and most see nothing inside a graph.
    "refine-shapes,tf-standard-pipeline,fold-shapes,tf-optimize",
    "tf-executor-island-coarsening,tf-functional-control-flow-to-regions,inline,cse,tf-region-control-flow-to-functional",
)

_COMPARED_FEEDS = 3

# Named variables and TensorArrays live as long as the worker.
_PROGRAMS_PER_WORKER = 100

# One program in this many is the gradient of a loop.
_PROGRAMS_PER_GRADIENT = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.soundness", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=int, default=200, help="how many must run (default 200)")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start at this program of the seed")
    parser.add_argument(
        "--passes",
        nargs="+",
        default=SHAPE_PASSES,
        metavar="PIPELINE",
        help="the two shape passes (the default) have their shapes checked, and any other pipeline its values",
    )
    parser.add_argument("--rewrites", dest="passes", action="store_const", const=REWRITES, help="check every rewrite")
    parser.add_argument("--show", type=int, default=3, metavar="N", help="reduce and print this many faulty programs")
    return parser.parse_args()


def make(worker: Worker, seed: int, number: int) -> tuple[Program | None, list[Case]]:
    """The program, if it can be reduced, and those of its forms that have a run."""
    try:
        if number % _PROGRAMS_PER_GRADIENT == _PROGRAMS_PER_GRADIENT - 1:
            program, cases = None, worker.call("gradient_cases", f"{seed} {number}")
        else:
            program = worker.call("generate", f"{seed} {number}")
            cases = worker.call("cases_of", program)
    except CrashError:
        return None, []
    return program, [case for case in cases if case.runs]


def faults_of(worker: Worker, program: Program | None, case: Case, pipelines: Sequence[str]) -> tuple[int, list[Fault]]:
    """How many runs of rewritten modules were compared, and the first fault of each pipeline."""
    complaint_about = partial(worker.call, "complaint_about")
    found = [checks.first_fault(case, pipeline, complaint_about) for pipeline in pipelines if pipeline in SHAPE_PASSES]
    faults = [fault for fault in found if fault]
    rewrites = [pipeline for pipeline in pipelines if pipeline not in SHAPE_PASSES]
    feeds = [run.feed for run in case.runs if run.is_finished and run.is_clean]
    has_results = isinstance(case.written.content, str) or case.written.outputs
    if not (program and rewrites and feeds and has_results):
        return 0, faults
    feeds = feeds[:1] + feeds[1:][1 - _COMPARED_FEEDS :]  # The last have sizes of 0 and 1.
    try:
        compared, wrong = worker.call("rewrite_faults", case.written, program.main.parameters, feeds, rewrites)
    except CrashError:
        return 0, [*faults, Fault(rewrites[0], "crash", "the worker died or hung, in this pipeline or a later one")]
    return compared, faults + [Fault(*each) for each in wrong]


def show(worker: Worker, program: Program | None, case: Case, fault: Fault) -> None:
    """Print the smallest program found that has this kind of fault. A GraphDef is shown as it is imported."""
    found = [(case, fault)]

    def still_fails(candidate: Program) -> bool:
        with suppress(CrashError):
            cases = worker.call("cases_of", candidate)
            (same,) = [each for each in cases if each.form == case.form]
            for new in faults_of(worker, candidate, same, [fault.pipeline])[1] if same.runs else ():
                if new.kind == fault.kind and not worker.call("complaint_about", cases[0].written.content):
                    found.append((same, new))
                    return True
        return False

    if program:
        reduce(program, still_fails)
    smallest, its_fault = found[-1]
    print(checks.text_of(smallest.written) + its_fault.detail + "\n", flush=True)


def main() -> int:
    arguments = parse_arguments()
    worker = Worker("tools.soundness.oracle", seconds_per_call=20)
    tally: Counter[str] = Counter()
    for number in range(arguments.first, arguments.first + 2 * arguments.programs):
        if tally["programs"] == arguments.programs:
            break
        if number % _PROGRAMS_PER_WORKER == 0:
            worker.stop()
        program, cases = make(worker, arguments.seed, number)
        if not cases:
            tally["skipped"] += 1
            continue
        runs = max((case.runs for case in cases), key=len)
        tally.update(programs=1, runs=len(runs), shapes=sum(run.main.shape_count() for run in runs))
        pipelines = list(arguments.passes)
        for case in cases:
            compared, faults = faults_of(worker, program, case, pipelines)
            tally["compared"] += compared
            for fault in faults:
                pipelines.remove(fault.pipeline)  # The other form would show the same fault.
                tally["faults"] += 1
                summary = fault.detail.splitlines()[0][:200]
                print(f"program {number} as {case.form}: -{fault.pipeline}: {fault.kind}: {summary}", flush=True)
                if tally["faults"] <= arguments.show:
                    show(worker, program, case, fault)
    print(
        f"{tally['faults']} faults in {tally['programs']} programs, with {tally['shapes']} shapes from {tally['runs']} "
        f"runs, and {tally['compared']} runs of rewritten modules; {tally['skipped']} more programs never finished or "
        "crashed TensorFlow"
    )
    return int(tally["faults"] > 0 or tally["programs"] < arguments.programs)


if __name__ == "__main__":
    sys.exit(main())
