"""Check the analysis of JAX models against real runs, and against jaxlib's refinement, at three input sizes.

A model is exported and run only if FOLDER lacks it, as NAME.mlirbc and NAME.json. It is then analysed once, with its
sizes symbolic. A size is exact if it is a number or an expression over the inputs' sizes, and is right in every run.
The exit status is 1 if any size is wrong or any output's is not exact, if a run breaks a stated requirement, or if
jaxlib refuses what `-refine-shapes` prints.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import irtool
from irtool import ir
from irtool.analysis import Activation, Entry
from irtool.shapes import Dim, Expr, Shape
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.structure.queries import returns
from tools.hlo.jaxlib_oracle import complaint
from tools.hlo.models import MODELS

FAULTS = ("wrong", "inexact outputs", "false alarms", "invalid")


class Run:
    """The sizes of one real run, by the symbols of the inputs."""

    def __init__(self, entry: Entry, inputs: list[list[int]]) -> None:
        self._sizes: dict[Symbol, int] = {}
        for fact, shape in zip(entry.inputs.values(), inputs, strict=True):
            for dim, size in zip(fact.shape or (), shape, strict=True):
                if isinstance(dim, Expr) and isinstance(dim.atom, Symbol):
                    self._sizes[dim.atom] = size

    def value(self, dim: Dim) -> Dim:
        return substitute(dim, lambda symbol: self._sizes.get(symbol, of_atom(symbol)))

    def verdicts(self, shape: Shape, actual: Sequence[int]) -> list[str]:
        if shape is None or len(shape) != len(actual):
            return ["wrong"]
        pairs = zip(map(self.value, shape), actual, strict=True)
        return [
            "inexact" if not isinstance(ours, int) else "exact" if ours == size else "wrong" for ours, size in pairs
        ]


def facts_at(entry: Entry, ops: list[ir.Operation], path: str) -> Iterator[Shape]:
    *calls, op = (ops[int(number)] for number in path.split())
    activation: Activation | None = entry.activation()
    for call in calls:
        activation = activation and activation.enter(call)
    # A function that a custom call names, such as a reducer, becomes a region, and so has no call in its path.
    if activation and any(op is inner for inner in activation.function.walk()):
        yield from (activation.fact(result).shape for result in op.results)


def judge(path: Path, runs: list[dict[str, Any]], is_verbose: bool) -> Counter[str]:
    module = irtool.load(path)
    analysis, ops = irtool.analyze(module), list(module.walk())
    (entry,) = [each for each in analysis.entries if ir.symbol_name(each.function) == "main"]
    outputs = [entry.activation().fact(value).shape for value in returns(entry.function)[0].operands]
    tally = Counter({"false alarms": len(analysis.diagnostics)})
    for recorded in runs:
        run = Run(entry, recorded["inputs"])
        for requirement in entry.requirements:
            condition = requirement.condition
            holds = condition if isinstance(condition, bool) else condition.substituted(run.value)
            tally["false alarms"] += int(holds is False and requirement.is_sure and not requirement.for_nonempty_result)
        for shape, actual in zip(outputs, recorded["outputs"], strict=True):
            tally.update(each if each == "wrong" else f"{each} outputs" for each in run.verdicts(shape, actual))
        for place, actuals in recorded["values"].items():
            for shape, actual in zip(facts_at(entry, ops, place), actuals, strict=False):
                verdicts = run.verdicts(shape, actual) if actual is not None else []
                tally.update(verdicts)
                if is_verbose and set(verdicts) - {"exact"}:
                    print(f"  {ops[int(place.split()[-1])].name} at {place}: {verdicts} for {actual}")
    static = ";".join(f"{place}={','.join(map(str, shape))}" for place, shape in enumerate(runs[0]["inputs"]))
    for options in ("", f"{{input={static}}}"):
        if problem := complaint(irtool.run_pass_pipeline(str(module), f"refine-shapes{options}")):
            print(f"  refine-shapes{options}: {problem}")
            tally["invalid"] += 1
    return +tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--only", default="", help="models whose name holds this")
    parser.add_argument("--verbose", action="store_true", help="show each value that is not exact")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    total: Counter[str] = Counter()
    for name in [name for name in MODELS if arguments.only in name]:
        recorded = arguments.folder / f"{name}.json"
        if not recorded.exists():
            from tools.hlo.recording import record

            record(name, arguments.folder)
        tally = judge(recorded.with_suffix(".mlirbc"), json.loads(recorded.read_text()), arguments.verbose)
        print(f"{name:26} {dict(tally)}", flush=True)
        total += tally
    print(f"{'all':26} {dict(total)}")
    return 1 if not total or any(total[fault] for fault in FAULTS) else 0


if __name__ == "__main__":
    sys.exit(main())
