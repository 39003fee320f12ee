"""`-stablehlo-aggressive-folder`."""

from irtool import ir
from irtool.dialects.stablehlo.rewrites import folding
from irtool.rewrite import apply_patterns


def run(module: ir.Module) -> bool:
    """Compute the ops whose operands are constants."""
    return apply_patterns(module, folding.PATTERNS)
