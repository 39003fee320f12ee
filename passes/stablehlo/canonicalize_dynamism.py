"""`-stablehlo-canonicalize-dynamism`."""

from irtool import ir
from irtool.dialects.stablehlo.rewrites import dynamism
from irtool.rewrite import apply_patterns


def run(module: ir.Module) -> bool:
    """Replace dynamic ops by static ones, where their shapes are known."""
    return apply_patterns(module, dynamism.PATTERNS)
