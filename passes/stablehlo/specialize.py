"""`-stablehlo-specialize`: all that it takes to hand a module to a compiler with its sizes fixed."""

from irtool import ir
from irtool.dialects.stablehlo.rewrites import dynamism, folding, scaling, simplifying
from irtool.rewrite import apply_patterns

from ..transforms import cse, inline, symbol_dce
from . import check_shape_assertions, refine_shapes


def run(module: ir.Module, *, input: str = "") -> None:
    """Fix the sizes of the inputs, remove the dynamism that they decide, inline, fold and simplify."""
    reported = len(module.diagnostics)
    refine_shapes.run(module, input=input)
    if any(each.severity == "error" for each in module.diagnostics[reported:]):
        return
    check_shape_assertions.run(module)
    inline.run(module, default_pipeline="")
    apply_patterns(module, [*dynamism.PATTERNS, *simplifying.PATTERNS, *folding.PATTERNS])
    apply_patterns(module, scaling.PATTERNS)
    symbol_dce.run(module)
    cse.merge_equal_ops([module.operation])
