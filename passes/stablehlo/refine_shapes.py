"""`-stablehlo-refine-shapes`: write the shapes that follow from the arguments, and fold what computes them."""

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.inputs import STATED_SIZES
from irtool.dialects.stablehlo import make_constant
from irtool.dialects.stablehlo.rewrites import simplifying
from irtool.dialects.stablehlo.rewrites.matching import is_static
from irtool.rewrite import apply_patterns, constant_of
from irtool.rewrite.evaluation import attributes_of
from irtool.shapes import INTEGER_DTYPES

from ..refine.retyping import write_types
from ..refine.solver import solve
from ..transforms import one_use

# A branch that is decided or a loop that is skipped may show more of the shapes after it.
_MOST_ROUNDS = 8


def run(module: ir.Module, *, input: str = "") -> None:
    """Refine all shapes, make constants of the integers that they decide, and take the branches that those decide."""
    _forget_size_names(module)
    if not _is_static(module):
        one_use.run(module)  # Each call may give its callee other shapes.
    for _ in range(_MOST_ROUNDS):
        # What an assertion requires must not count as a fact, or it would prove itself.
        solution = solve(module, [spec for spec in input.split(";") if spec.strip()], learns_from_uses=False)
        if solution.analysis.has_errors:
            module.diagnostics += solution.analysis.diagnostics
            return
        write_types(solution)
        _make_constants(module, solution.analysis)
        if not apply_patterns(module, simplifying.AFTER_REFINEMENT) or _is_static(module):
            return


def _forget_size_names(module: ir.Module) -> None:
    """Two sizes of one name would prove the assertion that they are equal, and no caller is held to names."""
    for function in module.functions:
        if isinstance(listed := function.attributes.get("arg_attrs"), ir.ArrayAttr):
            kept = [
                each.updated({STATED_SIZES: None}) if isinstance(each, ir.DictAttr) else each for each in listed.items
            ]
            function.set_attribute("arg_attrs", ir.ArrayAttr(tuple(kept)))


def _is_static(module: ir.Module) -> bool:
    return all(is_static(*op.operands, *op.results) for op in module.walk())


def _make_constants(module: ir.Module, analysis: Analysis) -> None:
    for block in [block for op in module.walk() for region in op.regions for block in region.blocks]:
        for value in [*block.arguments, *[result for op in block for result in op.results]]:
            fact = analysis[value]
            is_counted = (fact.dtype in INTEGER_DTYPES or fact.dtype == "i1") and fact.dtype != "index"
            known = attributes_of([fact]) if is_counted and value.users and constant_of(value) is None else None
            if known and block.first and (constant := make_constant(known[0], value.type)):
                constant.insert_before(block.first)
                value.replace_uses(constant.results[0])
