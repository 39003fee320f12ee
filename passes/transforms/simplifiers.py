"""The passes that other passes run on one function at a time."""

from collections.abc import Callable

from irtool import ir
from irtool.rewrite.greedy import Driver, Settings
from irtool.rewrite.patterns import canonical_patterns

from .cse import merge_equal_ops
from .optimize import optimizer


def canonicalizer() -> Driver:
    return Driver(canonical_patterns, Settings(must_converge=False))


def simplifier(pipeline: str) -> Callable[[ir.Operation], bool]:
    """It runs the passes named between commas on a function, and says whether they changed it."""
    known = {"canonicalize": canonicalizer().run, "cse": merge_equal_ops, "tf-optimize": optimizer().run}
    names = [name.strip() for name in pipeline.split(",") if name.strip()]
    if unknown := [name for name in names if name not in known]:
        raise ir.Error(f"option 'default-pipeline' takes {', '.join(known)}, without options, not '{unknown[0]}'")
    return lambda function: sum(known[name]([function]) for name in names) > 0
