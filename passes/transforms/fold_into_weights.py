"""`-tf-fold-into-weights`."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.specializing.weights import WeightFolder
from irtool.rewrite.greedy import indexed

from .fold_constants import simplify


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> bool:
    """Fold batch norms, scales and biases into the weights before them."""
    return simplify(functions, indexed([WeightFolder().pattern]))
