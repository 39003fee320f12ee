"""`-refine-shapes`: every shape that can be proved, with symbols for the sizes that only a run decides."""

from collections.abc import Sequence

from irtool import ir
from irtool.analysis import Analysis

from .acceptance import judge
from .retyping import write_types
from .rounds import Rounds


def run(module: ir.Module, *, input: str = "") -> bool:
    """Infer every provable shape, and report contradictions."""
    return refine(module, [spec for spec in input.split(";") if spec.strip()]).has_changed_types


def analyze(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """Leaves the module as it is."""
    return _judged(Rounds(module, inputs), inputs)


def analyze_for_report(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """`analyze`, but it may assume bounds on the inputs' sizes, which whoever shows the results must show too."""

    def within_bounds(specs: Sequence[str]) -> Analysis:
        rounds = Rounds(module, specs)
        with rounds.analysis.bounds:
            return rounds.run()

    analysis = within_bounds(inputs)
    judge(analysis, inputs, within_bounds)
    return analysis


def refine(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """Report what the analysis finds and, unless that is an error, write it into the types."""
    rounds = Rounds(module, inputs)
    analysis = _judged(rounds, inputs)
    module.diagnostics += analysis.diagnostics
    if not analysis.has_errors:
        write_types(analysis, rounds.failed, rounds.opened)
    return analysis


def _judged(rounds: Rounds, inputs: Sequence[str]) -> Analysis:
    analysis = rounds.run()
    judge(analysis, inputs, lambda specs: Rounds(analysis.module, specs).run())
    return analysis
