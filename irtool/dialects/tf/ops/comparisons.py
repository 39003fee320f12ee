"""Comparisons, choices, and logic on booleans and on bits."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of, given
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import broadcasting, merged, unchanged
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Shape, ShapeError, Tensor, broadcast, equal, merge, same
from irtool.shapes.lattice import join_all
from irtool.values import Array, Elementwise, Form, np
from irtool.values import elementwise as primitives
from irtool.values.elementwise import mapping
from irtool.values.functions import population_count
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.declared import expect_broadcast
from irtool.verifier.types import differ, fits, rank, shape
from irtool.verifier.types import merged as merged_sizes

_BINARY = {
    "BitwiseAnd": primitives.BITWISE_AND,
    "BitwiseOr": primitives.BITWISE_OR,
    "BitwiseXor": primitives.BITWISE_XOR,
    "Greater": primitives.GREATER,
    "GreaterEqual": primitives.GREATER_EQUAL,
    "Less": primitives.LESS,
    "LessEqual": primitives.LESS_EQUAL,
    "LogicalAnd": primitives.AND,
    "LogicalOr": primitives.OR,
}

rule(*_BINARY, "LeftShift RightShift")(broadcasting)
for _op, _function in _BINARY.items():
    values(_op)(mapping(_function))

rule("Invert IsFinite IsInf IsNan LogicalNot PopulationCount")(unchanged)
values("Invert")(mapping(primitives.INVERT))
values("LogicalNot")(mapping(primitives.NOT))
values("IsFinite")(lambda x: np.isfinite(x))
values("IsInf")(lambda x: np.isinf(x))
values("IsNan")(lambda x: np.isnan(x))
values("PopulationCount")(population_count)

rule("ApproximateEqual")(merged)
values("ApproximateEqual")(lambda x, y, *, tolerance: abs(x - y) <= tolerance)


def _shifting(*, is_left: bool) -> Callable[..., Array]:
    """The kernel brings each count within the width of the type, and XLA does not."""

    def shifted(x: Array, count: Array, *, result_dtypes: list[str], xp: Form) -> Array:
        shift = primitives.shift(result_dtypes[0], is_left=is_left)
        clamped = shift._replace(on_arrays=lambda x, count: shift.on_arrays(x, count.clip(0, 8 * x.itemsize - 1)))
        return xp.map(shift if xp.is_compiled else clamped, x, count)

    return shifted


values("LeftShift")(_shifting(is_left=True))
values("RightShift")(_shifting(is_left=False))


@rule("Equal NotEqual")
def equality(x: Tensor, y: Tensor, *, incompatible_shape_error: bool) -> Shape:
    if incompatible_shape_error or x.shape is None or y.shape is None:
        return broadcast(x.shape, y.shape)
    # Shapes that do not broadcast give one boolean.
    fits = [{equal(a, b), equal(a, 1), equal(b, 1)} for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False)]
    if {False} in fits:
        return ()
    return broadcast(x.shape, y.shape) if all(True in fit for fit in fits) else None


def _comparing(function: Elementwise, if_incompatible: bool) -> Callable[..., Array]:
    def compared(x: Array, y: Array, *, results: list[Tensor], xp: Form) -> Array:
        if results[0].shape == () and (x.shape or y.shape):
            return xp.constant([if_incompatible], (), "i1")
        return xp.map(function, x, y)

    return compared


values("Equal")(_comparing(primitives.EQUAL, if_incompatible=False))
values("NotEqual")(_comparing(primitives.NOT_EQUAL, if_incompatible=True))


@rule("Select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """The condition is one boolean, one per row, or one per element."""
    shape = merged(then, otherwise)
    if condition.rank == 1 and shape is not None:
        if not shape:
            raise ShapeError("Shapes must be equal rank, but are 0 and 1")
        shape = (same(shape[0], condition.dim(0)), *shape[1:])
    elif condition.rank not in (0, 1):
        shape = merge(shape, condition.shape)
    return Tensor(shape, handle=join_all([then, otherwise]).handle)


@values("Select")
def selected_rows(condition: Array, then: Array, otherwise: Array, *, results: list[Tensor], xp: Form) -> Array:
    sizes = xp.sizes(results[0])
    if condition.shape is not None and len(condition.shape) == 1:
        condition = xp.reshape(condition, (sizes[0], *[1] * (len(sizes) - 1)))
    return selected(condition, then, otherwise, results=results, xp=xp)


@rule("SelectV2")
def select_v2(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    shape = broadcast(condition.shape, broadcast(then.shape, otherwise.shape))
    return Tensor(shape, handle=join_all([then, otherwise]).handle)


@values("SelectV2")
def selected(*operands: Array, results: list[Tensor], xp: Form) -> Array:
    """An operand that is not chosen need not have a known shape."""
    return xp.map(primitives.SELECT, *[xp.broadcast_to(each, xp.sizes(results[0])) for each in operands])


@folder("LogicalAnd")
def fold_logical_and(op: ir.Operation) -> Folded:
    for operand in op.operands:
        constant = constant_of(operand)
        if splat_of(operand) is False and isinstance(constant, ir.DenseAttr) and constant.type is op.results[0].type:
            return constant
    return None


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
    count = rank(comparison.results[0])
    if attribute(comparison, "incompatible_shape_error") or count is None:
        return None
    if count == 0 and any(rank(operand) != 0 for operand in comparison.operands):
        return None
    return derived(rewriter, comparison, comparison.name, comparison.operands, incompatible_shape_error=True)


@verifier("Equal NotEqual")
@once_per_case
def verify_equal(op: ir.Operation) -> None:
    if attribute(op, "incompatible_shape_error"):
        expect_broadcast(op)


@verifier("Select")
@once_per_case
def verify_select(op: ir.Operation) -> None:
    condition, then, otherwise = op.operands
    expect(op, fits(then.type, otherwise.type), "requires t and e have compatible shapes")
    mask, data = shape(condition), merged_sizes(shape(then), shape(otherwise))
    if not mask or data is None or len(mask) == len(data):
        return
    expect(op, len(mask) == 1, "requires that pred is a scalar OR has the same rank as t and e OR is a vector")
    expect(op, data, "requires that t and e are nonscalar when pred is a vector")
    if differ(mask[0], data[0]):
        raise invalid(op, "requires that, when pred is a vector, the shape matches the first dimension of t and e")
