"""The toolkit that passes are written in: a builder, constants, patterns, and the driver that applies them."""

from irtool.rewrite.builder import Builder
from irtool.rewrite.constants import constant_of, from_array, integers_of, splat_of, to_array
from irtool.rewrite.greedy import apply_patterns
from irtool.rewrite.patterns import Pattern, canonicalization, pattern, producer
from irtool.rewrite.rewriter import Rewriter

__all__ = [
    "Builder",
    "Pattern",
    "Rewriter",
    "apply_patterns",
    "canonicalization",
    "constant_of",
    "from_array",
    "integers_of",
    "pattern",
    "producer",
    "splat_of",
    "to_array",
]
