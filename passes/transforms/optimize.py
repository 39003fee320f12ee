"""`-tf-optimize`: move a scale into a convolution's weights, and a reshape in front of a broadcast."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.optimizations import PATTERNS
from irtool.rewrite.greedy import Driver, Settings, indexed


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> bool:
    """Apply TensorFlow's optimizations, and fold."""
    return optimizer().run(functions)


def optimizer() -> Driver:
    return Driver(indexed(PATTERNS), Settings(top_down=False, merges_blocks=True))
