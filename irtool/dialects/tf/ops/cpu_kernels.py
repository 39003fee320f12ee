"""Which ops TensorFlow can run on the CPU."""

import os

from irtool import ir
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.binding import bind
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.op_table import OpTable
from irtool.rewrite.evaluation import node_of
from irtool.shapes import ShapeError

CPU_KERNELS = OpTable(os.path.join(os.path.dirname(os.path.dirname(__file__)), "cpu_kernels.tsv"))
"""The ops that a kernel can fold, with the dtypes that `T` may be. `tools/generate_kernel_tables.py` writes it."""
ANY_DTYPE = "*"
_ANY_LAYOUT = ("tf.BiasAdd", "tf.FusedBatchNorm")


def has_kernel(op: ir.Operation) -> bool:
    """TensorFlow folds an op by running it on the CPU, where few ops take their channels first."""
    if str(attribute(op, "data_format")).startswith("NC") and not op.name.startswith(_ANY_LAYOUT):
        return False
    dtypes = (CPU_KERNELS.row(op.name) or "").split()
    if not dtypes or ANY_DTYPE in dtypes:
        return bool(dtypes)
    try:
        return bind(op.name, _main_dtype)(node_of(op, [tensor_of(operand.type) for operand in op.operands])) in dtypes
    except ShapeError:
        return False


def _main_dtype(*operands: object, T: str) -> str:
    return T
