"""Ops that make a tensor from attributes, from sizes, or in the shape of another."""

from irtool import ir
from irtool.dialects.tf.ops.checks import require_stretchable
from irtool.dialects.tf.ops.handles import changing_values
from irtool.dialects.tf.ops.operands import checked_size, insert_dim, spelled_sizes
from irtool.dialects.tf.ops.replacing import element_of, repeated, static_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.ir.types import scalar_of
from irtool.opdefs.arrays import array_of
from irtool.opdefs.common_rules import scalar, scalars
from irtool.opdefs.parts import exact_dtypes, extremes, partial_values, rule, values, verifier
from irtool.rewrite import integers_of, splat_of
from irtool.rewrite.constants import dense
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import Shape, Tensor, element_count, equal, equals, require, same
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Elementwise, Form, Runtime, boxed, fail_unless
from irtool.values.dense import DENSE
from irtool.values.elementwise import EQUAL, SELECT
from irtool.values.extremes import every_element, only_value, uniform
from irtool.values.moving import places_along
from irtool.values.numbers import stored
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import constant_shape, expect_inferred, expect_rank, integers, rank


@rule("Const HostConst")
def constant(*, value: Tensor) -> Shape:
    return value.shape


@values("HostConst")
@exact_dtypes
def host_constant(*, runtime: Runtime) -> Array:
    return array_of(runtime.op.attributes["value"], runtime.module)


@partial_values("Const HostConst")
def constant_value(*, value: Tensor) -> Tensor:
    return value


@extremes("Const HostConst")
def constant_extremes(*, value: Tensor) -> ElementRange | None:
    return value.element_range


@verifier("Const")
@once_per_case
def verify_const(op: ir.Operation) -> None:
    value = op.attributes["value"]
    if isinstance(value, ir.ElementsAttr) and value.type is not op.results[0].type:
        expect_inferred(op, [value.type], may_broadcast=True)


@rule("FakeParam ImmutableConst Placeholder PlaceholderV2 _ParallelConcatStart")
def declared(*, shape: Shape) -> Shape:
    return shape


@rule("PlaceholderWithDefault")
def placeholder_with_default(default: Tensor, *, shape: Shape = None) -> Shape:
    """What is fed need not have the shape of the default."""
    return shape


@values("FakeParam _ParallelConcatStart")
def stand_in(*, shape: Shape, result_dtypes: list[str]) -> Array:
    """Nothing reads its elements."""
    return DENSE.zeros([size if isinstance(size, int) else 0 for size in shape or ()], result_dtypes[0])


rule("Timestamp")(scalar)


@rule("Fill")
def fill(dims: Tensor, value: Tensor) -> Tensor:
    require(equals(element_count(value.at_most(1)), 1), "The value to fill with must be a scalar")
    return Tensor(spelled_sizes(dims), handle=value.handle)


@values("Fill")
def fill_values(dims: Array, value: Array, *, results: list[Tensor], xp: Form) -> Array:
    return xp.broadcast_to(xp.reshape(value, ()), xp.sizes(results[0]))


@extremes("Fill")
def fill_extremes(dims: Tensor, value: Tensor) -> ElementRange:
    return uniform(only_value(value))


@verifier("Fill")
@once_per_case
def verify_fill(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "requires dims to be a 1D tensor")
    expect_rank(op, op.operands[1], 0, "requires value to be a scalar")


@folder("Fill")
def fold_fill(op: ir.Operation) -> Folded:
    (dims, value), (result,) = op.operands, op.results
    if not _holds_real_numbers(result) or splat_of(value) is None:
        return None
    sizes = static_sizes(result.type)
    if sizes is None and (given := integers_of(dims)) is not None and min(given, default=0) >= 0:
        sizes = tuple(given)
    return None if sizes is None else repeated(value, ir.TensorType(sizes, element_of(result)))


def _holds_real_numbers(value: ir.Value) -> bool:
    scalar = scalar_of(element_of(value))
    return scalar is not None and scalar.parts == 1


@rule("Empty")
def empty(shape: Tensor) -> Shape:
    shape.dims(1)
    return spelled_sizes(shape)


@values("Empty")
def empty_values(shape: Array, *, results: list[Tensor]) -> Array:
    return DENSE.zeros(DENSE.sizes(results[0]), results[0].dtype)


@folder("Empty")
def fold_empty(op: ir.Operation) -> Folded:
    sizes = static_sizes(op.results[0].type)
    if sizes is None or integers_of(op.operands[0]) != [*sizes] or not _holds_real_numbers(op.results[0]):
        return None
    return dense([0], sizes, element_of(op.results[0]))


@values("ZerosLike")
def zeros_like(x: Array, *, results: list[Tensor], operand_dtypes: list[str], xp: Form) -> Array:
    if operand_dtypes[0] == "variant":
        return xp.map(_ZEROS_WITHIN, x)
    return xp.zeros(xp.sizes(results[0]), operand_dtypes[0])


def _zeros_within(variants: Array) -> Array:
    fail_unless(variants.ndim == 0, "ZerosLike needs a scalar variant")
    return boxed(variants.item().zeros_like())


_ZEROS_WITHIN = Elementwise(None, _zeros_within)


rule("OnesLike ZerosLike")(changing_values)


@values("OnesLike")
def ones_like(x: Array, *, results: list[Tensor], operand_dtypes: list[str], xp: Form) -> Array:
    return xp.constant([1], xp.sizes(results[0]), operand_dtypes[0])


@extremes("ZerosLike")
def zeros_extremes(tensor: Tensor) -> ElementRange:
    return uniform(stored(0, tensor.dtype))


@extremes("OnesLike")
def ones_extremes(tensor: Tensor) -> ElementRange:
    return uniform(stored(1, tensor.dtype))


@rule("BroadcastTo")
def broadcast_to(tensor: Tensor, shape: Tensor) -> Shape:
    target = spelled_sizes(shape)
    if target is None or (sizes := tensor.at_most(len(target))) is None:
        return target
    extra = len(target) - len(sizes)
    result = target[:extra] + tuple(
        same(wanted, size) if equal(size, 1) is False else wanted
        for size, wanted in zip(sizes, target[extra:], strict=True)
    )
    require_stretchable(sizes, result)
    return result


@values("BroadcastTo")
def broadcast_values(x: Array, shape: Array, *, results: list[Tensor], xp: Form) -> Array:
    return xp.broadcast_to(x, xp.sizes(results[0]))


extremes("BroadcastTo")(every_element)


@folder("BroadcastTo")
def fold_broadcast(op: ir.Operation) -> Folded:
    x, type = op.operands[0], op.results[0].type
    if x.type is type and static_sizes(type) is not None:
        return x
    return repeated(x, type) if isinstance(splat_of(x), int) else None


@rule("OneHot")
def one_hot(indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor, *, axis: int) -> Shape:
    require(axis >= -1, "axis must be >= -1")
    scalars(depth, on_value, off_value)
    size = checked_size(depth.scalar(), "depth")
    return None if indices.shape is None else insert_dim(indices.shape, axis, size)


@values("OneHot")
def one_hot_values(
    indices: Array, depth: Array, on: Array, off: Array, *, axis: int, results: list[Tensor], xp: Form
) -> Array:
    sizes = xp.sizes(results[0])
    axis %= len(sizes)
    chosen = xp.reshape(xp.convert(indices, "i64"), (*sizes[:axis], 1, *sizes[axis + 1 :]))
    return xp.map(SELECT, xp.map(EQUAL, chosen, places_along(sizes, axis, xp)), on, off)


@verifier("OneHot")
@once_per_case
def verify_one_hot(op: ir.Operation) -> None:
    indices, depth, on_value, off_value = op.operands
    axis, count = attribute(op, "axis"), rank(indices)
    if count is not None:
        expect(op, -1 <= axis <= count, f"expected axis ({axis}) to be -1 or between [0, {count}]")
    expect(op, axis >= -1, f"expected axis ({axis}) to be -1 or between [0, rank(indices()))")
    for name, value in (("depth", depth), ("on_value", on_value), ("off_value", off_value)):
        expect_rank(op, value, 0, f"requires {name} to be a scalar")
    if stated := integers(depth):
        expect(op, constant_shape(depth) == (), "requires depth to be a scalar")
        expect(op, stated[0] >= 0, f"depth must be non-negative, got: {stated[0]}")
