"""`-refine-shapes`: every shape that can be proved, with symbols for the sizes that only a run decides."""

from collections.abc import Sequence

from irtool import ir
from irtool.analysis import Analysis

from .acceptance import judge
from .retyping import write_types
from .solver import Solution, solve


def run(module: ir.Module, *, input: str = "") -> bool:
    """Infer every provable shape, and report contradictions."""
    return refine(module, [spec for spec in input.split(";") if spec.strip()]).has_changed_types


def analyze(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """Leaves the module as it is."""
    return _judged(module, inputs, assumes_bounds=False).analysis


def analyze_for_report(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """`analyze`, but it may assume bounds on the inputs' sizes, which whoever shows the results must show too."""
    return _judged(module, inputs, assumes_bounds=True).analysis


def refine(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """Report what the analysis finds and, unless that is an error, write it into the types."""
    solution = _judged(module, inputs, assumes_bounds=False)
    module.diagnostics += solution.analysis.diagnostics
    if not solution.analysis.has_errors:
        write_types(solution)
    return solution.analysis


def _judged(module: ir.Module, inputs: Sequence[str], *, assumes_bounds: bool) -> Solution:
    solution = solve(module, inputs, assumes_bounds=assumes_bounds)
    judge(solution.analysis, inputs, lambda specs: solve(module, specs, assumes_bounds=assumes_bounds).analysis)
    return solution
