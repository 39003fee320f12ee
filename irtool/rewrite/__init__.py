"""The toolkit that passes are written in: a builder, constants, patterns, and the driver that applies them."""

from typing import TYPE_CHECKING

from irtool.rewrite.builder import Builder
from irtool.rewrite.constants import from_array, integers_of, splat_of, to_array
from irtool.rewrite.patterns import Pattern, canonicalization, pattern, producer
from irtool.rewrite.rewriter import Rewriter
from irtool.structure.queries import constant_of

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

if TYPE_CHECKING:
    from irtool.rewrite.greedy import apply_patterns
else:

    def __getattr__(name):
        """Every family of ops imports this package, and few runs need the driver."""
        if name != "apply_patterns":
            raise AttributeError(f"module 'irtool.rewrite' has no attribute '{name}'")
        from irtool.rewrite.greedy import apply_patterns

        return apply_patterns

    def __dir__():
        return sorted({*globals(), *__all__})
