"""`-stablehlo-aggressive-simplification`."""

from irtool import ir
from irtool.dialects.stablehlo.rewrites import simplifying
from irtool.rewrite import apply_patterns


def run(module: ir.Module) -> bool:
    """Remove idle ops and decided branches, and merge reshapes, transposes and broadcasts."""
    return apply_patterns(module, simplifying.PATTERNS)
