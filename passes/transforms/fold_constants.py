"""`-tf-fold-constants`: compute what needs no input, and remove what is idle, dead or repeated."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.specializing import idle
from irtool.dialects.tf.specializing.constants import ConstantFolder
from irtool.rewrite import Pattern
from irtool.rewrite.greedy import Driver, PatternSource, Settings, indexed
from irtool.rewrite.patterns import canonical_patterns
from irtool.rewrite.purity import Purities

from .cse import merge_equal_ops

DEFAULT_GROWTH = 16 << 20

# These patterns save no op, and a quotient that is rounded twice may fall on the other side of a `Floor`.
_ROUNDING_TWICE = ("div_with_sqrt_divisor", "real_div_with_const_divisor", "xdivy_with_sqrt_divisor")


def run(module: ir.Module, functions: Sequence[ir.Operation], /, *, max_growth: int = DEFAULT_GROWTH) -> bool:
    """Fold constants within a budget of bytes, and remove idle, dead and repeated ops."""
    idle_patterns = indexed(idle.PATTERNS)

    def patterns_of(op: str) -> list[Pattern]:
        return [*idle_patterns(op), *[each for each in canonical_patterns(op) if each.name not in _ROUNDING_TWICE]]

    return simplify(functions, patterns_of, max_growth)


def simplify(functions: Sequence[ir.Operation], patterns_of: PatternSource, max_growth: int = 0) -> bool:
    """Apply patterns, with the rules on folding and on dead ops that all steps of specializing share."""
    purities = Purities(as_at_run_time=True)
    driver = Driver(patterns_of, Settings(must_converge=False), purities, {"tf": ConstantFolder(max_growth).fold})
    has_changed = driver.run(functions)
    if merge_equal_ops(functions, purities):
        driver.run(functions)
        return True
    return has_changed
