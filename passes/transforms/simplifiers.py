"""The passes that other passes run on one function at a time."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_arithmetic import truncate_div_with_sqrt_divisor
from irtool.dialects.tf.ops.old_patterns_comparisons import logical_not_of_float_ordering
from irtool.rewrite.greedy import Driver, Settings
from irtool.rewrite.patterns import Pattern, canonical_patterns

from .cse import merge_equal_ops
from .optimize import optimizer

# They change more than rounding, so only a run of `-canonicalize` itself applies them.
_INEXACT = (logical_not_of_float_ordering, truncate_div_with_sqrt_divisor)


def canonicalizer() -> Driver:
    """`-canonicalize`, without the patterns that change what a program computes."""

    def exact_patterns(op: str) -> Sequence[Pattern]:
        return [each for each in canonical_patterns(op) if each not in _INEXACT]

    return Driver(exact_patterns, Settings(must_converge=False))


def simplifier(pipeline: str) -> Callable[[ir.Operation], bool]:
    """It runs the passes named between commas on a function, and says whether they changed it."""
    known = {"canonicalize": canonicalizer().run, "cse": merge_equal_ops, "tf-optimize": optimizer().run}
    names = [name.strip() for name in pipeline.split(",") if name.strip()]
    if unknown := [name for name in names if name not in known]:
        raise ir.Error(f"option 'default-pipeline' takes {', '.join(known)}, without options, not '{unknown[0]}'")
    return lambda function: sum(known[name]([function]) for name in names) > 0
