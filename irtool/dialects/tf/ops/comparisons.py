"""Comparisons, choices, and logic on booleans and on bits."""

from collections.abc import Callable

from irtool.dialects.tf.ops.handles import any_of
from irtool.opdefs.common_rules import broadcasting, merged, unchanged
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, ShapeError, Tensor, broadcast, equal, merge, same
from irtool.values import Array, Elementwise, Form, np
from irtool.values import elementwise as primitives
from irtool.values.elementwise import mapping
from irtool.values.functions import population_count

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
    return Tensor(shape, handle=any_of([then, otherwise]).handle)


@values("Select")
def selected_rows(condition: Array, then: Array, otherwise: Array, *, results: list[Tensor], xp: Form) -> Array:
    sizes = xp.sizes(results[0])
    if condition.shape is not None and len(condition.shape) == 1:
        condition = xp.reshape(condition, (sizes[0], *[1] * (len(sizes) - 1)))
    return selected(condition, then, otherwise, results=results, xp=xp)


@rule("SelectV2")
def select_v2(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    shape = broadcast(condition.shape, broadcast(then.shape, otherwise.shape))
    return Tensor(shape, handle=any_of([then, otherwise]).handle)


@values("SelectV2")
def selected(*operands: Array, results: list[Tensor], xp: Form) -> Array:
    """An operand that is not chosen need not have a known shape."""
    return xp.map(primitives.SELECT, *[xp.broadcast_to(each, xp.sizes(results[0])) for each in operands])
