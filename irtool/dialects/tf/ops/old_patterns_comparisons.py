"""Comparisons, and truth values."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import (
    derived,
    element_of,
    given,
    rank_of,
    setting,
    shape_of,
)
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.rewriter import Replacement

_OPPOSITES = {
    "tf.Equal": "tf.NotEqual",
    "tf.NotEqual": "tf.Equal",
    "tf.Greater": "tf.LessEqual",
    "tf.GreaterEqual": "tf.Less",
    "tf.Less": "tf.GreaterEqual",
    "tf.LessEqual": "tf.Greater",
}
_ORDERINGS = ("tf.Greater", "tf.GreaterEqual", "tf.Less", "tf.LessEqual")


def _opposite(negation: ir.Operation, comparison: ir.Operation, rewriter: Rewriter) -> ir.Operation:
    attributes = {} if comparison.name in _ORDERINGS else given(comparison, "incompatible_shape_error")
    return derived(rewriter, negation, _OPPOSITES[comparison.name], comparison.operands, **attributes)


def _orders_floats(comparison: ir.Operation) -> bool:
    return comparison.name in _ORDERINGS and "f" in dtype_of(element_of(comparison.operands[0]))


@canonicalization("LogicalNot")
def logical_not_of_comparison(negation: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    comparison = producer(negation.operands[0], *_OPPOSITES)
    return _opposite(negation, comparison, rewriter) if comparison and not _orders_floats(comparison) else None


@canonicalization("Equal NotEqual")
def flip_compatible_shape_error(comparison: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A scalar answer about operands that are not scalars says that their shapes do not fit."""
    rank = rank_of(comparison.results[0])
    if setting(comparison, "incompatible_shape_error") or rank is None:
        return None
    if rank == 0 and any(rank_of(operand) != 0 for operand in comparison.operands):
        return None
    return derived(rewriter, comparison, comparison.name, comparison.operands, incompatible_shape_error=True)


@canonicalization("ToBool")
def to_bool_of_ranked_tensor(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A size that is not known may be 0."""
    (x,), shape = op.operands, shape_of(op.operands[0])
    if x.type is op.results[0].type:
        return x
    if shape:
        is_decided = 0 in shape or None not in shape
        return rewriter.constant(0 not in shape) if is_decided and rewriter.may_drop_operands(op) else None
    element, scalar = element_of(x), scalar_of(element_of(x))
    if shape is None or not (element is ir.STRING or (scalar and scalar.parts == 1)):
        return None
    zero = rewriter.constant("" if element is ir.STRING else 0, element)
    return derived(rewriter, op, "tf.NotEqual", [x, zero], incompatible_shape_error=False)
