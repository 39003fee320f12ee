"""`-tf-materialize-passthrough-op`: replace each `MlirPassthroughOp` by the ops that it carries."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.passthrough import materialize_passthrough_ops


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> None:
    materialize_passthrough_ops(functions)
