"""`-fix-sizes`: give the inputs their sizes, and write down and fold all that follows from those."""

from irtool import ir
from irtool.rewrite import Rewriter

from ..refine.retyping import write_types
from ..refine.solver import solve
from .fold_shapes import planned_edits


def run(module: ir.Module, *, input: str = "") -> bool:
    """Refine types forward from the inputs, and fold the sizes and branches that they decide."""
    specs = [spec for spec in input.split(";") if spec.strip()]
    if not specs and all(map(_is_static, [each.type for op in module.walk() for each in op.results])):
        return False
    # Learn nothing from what ops require, or an assertion would prove itself true and be removed.
    solution = solve(module, specs, learns_from_uses=False)
    if solution.analysis.has_errors:
        module.diagnostics += solution.analysis.diagnostics
        return False
    rewriter = Rewriter()
    edits = planned_edits(solution.analysis, rewriter)
    write_types(solution)
    for edit in edits:
        edit(rewriter)
    return solution.analysis.has_changed_types or bool(edits)


def _is_static(type: ir.Type) -> bool:
    return not isinstance(type, ir.TensorType) or type.is_static
