"""`-tf-merge-reshapes`."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.specializing.layouts import PATTERNS
from irtool.rewrite.greedy import indexed

from .fold_constants import simplify


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> bool:
    """Merge chains of reshapes and transposes."""
    return simplify(functions, indexed(PATTERNS))
