"""Computing the ops whose operands are constants, unless that would make the module much larger."""

from math import prod
from typing import cast

from irtool import ir
from irtool.dialects.stablehlo import DIALECT
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.rewrites.matching import hlo_pattern, is_static, sizes_of
from irtool.rewrite import Rewriter, constant_of, pattern
from irtool.rewrite.constants import is_splat
from irtool.rewrite.evaluation import computed
from irtool.values.dtypes import ITEM_SIZES

_MOST_ADDED_BYTES = 4096
_PURE_OPS = [name for name, definition in DIALECT.ops.items() if not definition.effects.uses_state]


@hlo_pattern("broadcast broadcast_in_dim reshape reverse slice transpose")
def move_splat(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    """One number stands for all in a constant of any size."""
    constant, (result,) = constant_of(op.operands[0]), op.results
    if (
        not isinstance(constant, ir.DenseAttr)
        or not is_splat(constant)
        or not _is_plain(result)
        or 0 in sizes_of(result)
    ):
        return None
    return rewriter.constant(ir.DenseAttr(cast(ir.TensorType, result.type), constant.data))


@pattern(*_PURE_OPS)
def compute(op: ir.Operation, rewriter: Rewriter) -> list[ir.Value] | None:
    constants = {operand: each for operand in op.operands if isinstance(each := constant_of(operand), ir.DenseAttr)}
    if not constants or op.regions or not op.results or len(constants) < len({*op.operands}):
        return None
    if not all(map(_is_plain, (*op.operands, *op.results))):
        return None
    freed = sum(len(constant.stored) for operand, constant in constants.items() if {*operand.users} == {op})
    if sum(prod(sizes_of(result)) * ITEM_SIZES[dtype(result)] for result in op.results) > freed + _MOST_ADDED_BYTES:
        return None
    attributes = computed(op)
    return None if attributes is None else [rewriter.constant(each) for each in attributes]


def _is_plain(value: ir.Value) -> bool:
    """Whether it is a static tensor of numbers that are not quantized."""
    return (
        isinstance(value.type, ir.TensorType)
        and is_static(value)
        and dtype(value) in ITEM_SIZES
        and dtype(value) != "index"
    )


PATTERNS = (move_splat, compute)
