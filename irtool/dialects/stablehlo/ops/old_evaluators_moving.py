"""Where values come from, and the ops that cut, join and rearrange them."""

from math import prod

from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.ops import tuples
from irtool.dialects.stablehlo.targets import kind_of
from irtool.dialects.tf.ops import old_evaluators_moving as moving
from irtool.dialects.tf.ops import old_evaluators_sources as sources
from irtool.opdefs.parts import partial_values
from irtool.shapes import Dims, Tensor, as_size
from irtool.values.indexing import Array, Elements, array, broadcast_to, numbers, sizes_of
from irtool.values.numbers import stored


def _integers(values: Axes) -> Tensor:
    return Tensor((len(values),), "i64", values)


@partial_values("stablehlo.constant")
def constant(*, value: Tensor, results: list[Tensor]) -> Elements | None:
    """A quantized constant holds the stored integers, which are not its values."""
    return value.value if value.dtype == results[0].dtype else None


@partial_values("stablehlo.get_dimension_size")
def get_dimension_size(operand: Tensor, *, dimension: int) -> Elements:
    return (stored(as_size(operand.dim(dimension)), "i32"),)


@partial_values(prefixed("stablehlo", "iota dynamic_iota"))
def iota(*operands: Tensor, iota_dimension: int, results: list[Tensor]) -> Elements | None:
    length = sizes_of(results[0])[iota_dimension]
    line = Tensor((length,), results[0].dtype, tuple(stored(index, results[0].dtype) for index in range(length)))
    return broadcast_in_dim(line, broadcast_dimensions=(iota_dimension,), results=results)


partial_values(prefixed("stablehlo", "reshape dynamic_reshape"))(sources.same_elements)


@partial_values("stablehlo.optimization_barrier")
def optimization_barrier(*operands: Tensor) -> list[Elements | None]:
    return [operand.value for operand in operands]


@partial_values("stablehlo.get_tuple_element")
def get_tuple_element(operand: Tensor, *, index: int) -> Elements | None:
    return tuples.get_tuple_element(operand, index=index).value


@partial_values("stablehlo.custom_call")
def custom_call(*operands: Tensor, call_target_name: str, results: list[Tensor]) -> Elements | None:
    is_identity = kind_of(call_target_name) == "identity" and operands and len(results) == 1
    return operands[0].value if is_identity and operands[0].dtype == results[0].dtype else None


@partial_values("stablehlo.broadcast")
def broadcast(operand: Tensor, *, results: list[Tensor]) -> Elements:
    return broadcast_to(operand, results[0])


@partial_values(prefixed("stablehlo", "broadcast_in_dim dynamic_broadcast_in_dim"))
def broadcast_in_dim(
    operand: Tensor, *shape: Tensor, broadcast_dimensions: Axes, results: list[Tensor]
) -> Elements | None:
    if operand.value is None:
        return None
    source, target = array(operand), sizes_of(results[0])
    if len(source.elements) == 1:
        return source.elements * prod(target)
    padded = Array((*source.sizes, 1), source.elements)
    axes = {result_axis: axis for axis, result_axis in enumerate(broadcast_dimensions)}
    picks = []
    for result_axis, count in enumerate(target):
        axis = axes.get(result_axis, len(source.sizes))
        picks.append((axis, range(count) if padded.sizes[axis] > 1 else [0] * count))
    return padded.take(picks)


@partial_values("stablehlo.concatenate")
def concatenate(*inputs: Tensor, dimension: int, results: list[Tensor]) -> Elements:
    return moving.concatenate(list(inputs), _integers((dimension,)), results=results)


@partial_values("stablehlo.transpose")
def transpose(operand: Tensor, *, permutation: Axes) -> Elements:
    return moving.transpose(operand, _integers(permutation))


@partial_values("stablehlo.reverse")
def reverse(operand: Tensor, *, dimensions: Axes) -> Elements:
    return moving.reverse(operand, _integers(dimensions))


@partial_values("stablehlo.slice")
def slice_(operand: Tensor, *, start_indices: Axes, limit_indices: Axes, strides: Axes) -> Elements | None:
    return operand.value and array(operand).take(enumerate(map(range, start_indices, limit_indices, strides)))


@partial_values("stablehlo.real_dynamic_slice")
def real_dynamic_slice(
    operand: Tensor, start_indices: Tensor, limit_indices: Tensor, strides: Tensor
) -> Elements | None:
    starts, limits, steps = (numbers(each.ints()) for each in (start_indices, limit_indices, strides))
    if any(start < 0 or limit > size for start, limit, size in zip(starts, limits, sizes_of(operand), strict=True)):
        return None
    return slice_(operand, start_indices=starts, limit_indices=limits, strides=steps)


@partial_values("stablehlo.dynamic_slice")
def dynamic_slice(operand: Tensor, *start_indices: Tensor, slice_sizes: Axes) -> Elements | None:
    asked: Dims = tuple(index.scalar() for index in start_indices)
    runs = zip(numbers(asked), slice_sizes, sizes_of(operand), strict=True)
    starts = tuple(min(max(start, 0), size - length) for start, length, size in runs)
    limits = tuple(start + length for start, length in zip(starts, slice_sizes, strict=True))
    return slice_(operand, start_indices=starts, limit_indices=limits, strides=(1,) * len(starts))


@partial_values("stablehlo.pad")
def pad(
    operand: Tensor, padding_value: Tensor, *, edge_padding_low: Axes, interior_padding: Axes, results: list[Tensor]
) -> Elements | None:
    if any(interior_padding):
        return None
    paddings = _integers(tuple(edge for low in edge_padding_low for edge in (low, 0)))
    return moving.pad(operand, paddings, padding_value, results=results)
