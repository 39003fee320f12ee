"""Ops that cut, join and rearrange elements."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise
from math import prod

from irtool.dialects.tf.ops.slicing import Masks, spans
from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Dim, Tensor
from irtool.values.indexing import (
    Array,
    Elements,
    array,
    axes_of,
    chunks,
    elements_of,
    joined,
    numbers,
    places_in,
    sizes_of,
)
from irtool.values.numbers import stored


@partial_values("Slice")
def slice_(tensor: Tensor, begin: Tensor, size: Tensor, *, results: list[Tensor]) -> Elements:
    runs = zip(begin.ints() or (), sizes_of(results[0]), strict=True)
    return array(tensor).take((axis, _run(start, 1, length)) for axis, (start, length) in enumerate(runs))


@partial_values("StridedSlice")
def strided_slice(
    tensor: Tensor,
    begin: Tensor,
    end: Tensor,
    strides: Tensor,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Elements | None:
    source = array(tensor)
    masks = Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    taken = spans(source.sizes, begin, end, strides, masks)
    if taken is None:
        return None
    runs = [
        _run(start, stride, 1 if length is None else length) for start, stride, length in taken if start is not None
    ]
    return source.take(enumerate(runs))


def _run(start: Dim, stride: Dim, length: Dim) -> list[Dim]:
    return [start + stride * index for index in range(*numbers([length]))]


@partial_values("Pack")
def pack(values: list[Tensor], *, axis: int, results: list[Tensor]) -> Elements:
    sizes = sizes_of(results[0])
    count = prod(sizes) // len(values)
    return _interleaved([value.value or (UNKNOWN,) * count for value in values], prod(sizes[:axis]))


@partial_values("ConcatV2")
def concatenate(values: list[Tensor], axis: Tensor, *, results: list[Tensor]) -> Elements:
    sizes = sizes_of(results[0])
    along = 0 if len(sizes) == 1 else axes_of(axis, len(sizes))[0]
    return _interleaved(list(map(elements_of, values)), prod(sizes[:along]))


@partial_values("Concat")
def concatenate_axis_first(axis: Tensor, values: list[Tensor], *, results: list[Tensor]) -> Elements:
    return concatenate(values, axis, results=results)


def _interleaved(parts: list[Elements], rounds: int) -> Elements:
    if not any(parts):
        return ()
    return joined(map(joined, zip(*[chunks(part, rounds) for part in parts], strict=True)))


@partial_values("Unpack")
def unpack(value: Tensor, *, axis: int, results: list[Tensor]) -> list[Elements]:
    source = array(value)
    return [source.along(axis, [index]) for index in range(len(results))]


@partial_values("Split")
def split(axis: Tensor, value: Tensor, *, results: list[Tensor]) -> list[Elements]:
    source = array(value)
    (along,) = axes_of(axis, len(source.sizes))
    ends = accumulate(numbers(result.dim(along) for result in results), initial=0)
    return [source.along(along, range(start, stop)) for start, stop in pairwise(ends)]


@partial_values("SplitV")
def split_sizes(value: Tensor, size_splits: Tensor, axis: Tensor, *, results: list[Tensor]) -> list[Elements]:
    return split(axis, value, results=results)


@partial_values("Gather")
def gather(params: Tensor, indices: Tensor) -> Elements:
    return array(params).along(0, indices.ints() or ())


@partial_values("GatherV2")
def gather_along(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Elements:
    sizes, elements = array(params)
    batch_rank = batch_dims + len(sizes_of(indices)) if batch_dims < 0 else batch_dims
    along, batches = axes_of(axis, len(sizes))[0] - batch_rank, prod(sizes[:batch_rank])
    rows = zip(chunks(elements, batches), chunks(indices.ints() or (), batches), strict=True)
    return joined(Array(sizes[batch_rank:], row).along(along, picked) for row, picked in rows)


@partial_values("GatherNd")
def gather_nd(params: Tensor, indices: Tensor) -> Elements:
    source = array(params)
    *outer, depth = sizes_of(indices)
    rest = source.whole(range(depth, len(source.sizes)))
    places = chunks(indices.ints() or (), prod(outer))
    return joined(source.take([*[(axis, [index]) for axis, index in enumerate(place)], *rest]) for place in places)


@partial_values("Transpose")
def transpose(x: Tensor, perm: Tensor) -> Elements:
    source = array(x)
    return source.take(source.whole(axes_of(perm, len(source.sizes))))


@partial_values("Tile")
def tile(tensor: Tensor, multiples: Tensor, *, results: list[Tensor]) -> Elements:
    return _cycled(array(tensor), sizes_of(results[0]), {})


@partial_values("Roll")
def roll(tensor: Tensor, shift: Tensor, axis: Tensor) -> Elements:
    source = array(tensor)
    shifts: Counter[int] = Counter()
    for each, amount in zip(axes_of(axis, len(source.sizes)), numbers(shift.ints()), strict=True):
        shifts[each] += amount
    return _cycled(source, source.sizes, shifts)


def _cycled(source: Array, lengths: tuple[int, ...], shifts: Mapping[int, int]) -> Elements:
    """The window of these lengths on `source` repeated without end, after it is shifted along each axis."""
    return source.take(
        (axis, [(index - shifts.get(axis, 0)) % size for index in range(length)])
        for axis, (size, length) in enumerate(zip(source.sizes, lengths, strict=True))
    )


@partial_values("ReverseV2")
def reverse(tensor: Tensor, axis: Tensor) -> Elements:
    source = array(tensor)
    flipped = axes_of(axis, len(source.sizes))
    return source.take((each, range(size)[:: -1 if each in flipped else 1]) for each, size in enumerate(source.sizes))


@partial_values("Reverse")
def reverse_by_flags(tensor: Tensor, dims: Tensor) -> Elements:
    axes = tuple(axis for axis, flag in enumerate(numbers(dims.ints())) if flag)
    return reverse(tensor, Tensor((len(axes),), "i32", axes))


@partial_values("Pad PadV2")
def pad(tensor: Tensor, paddings: Tensor, *constant_value: Tensor, results: list[Tensor]) -> Elements:
    elements = elements_of(tensor)
    (filler,) = elements_of(*constant_value) if constant_value else (stored(0, tensor.dtype),)
    runs = zip(numbers(paddings.ints())[::2], sizes_of(results[0]), strict=True)
    places = array(places_in(tensor))
    taken = places.take((axis, range(-before, length - before)) for axis, (before, length) in enumerate(runs))
    return tuple(elements[place] if isinstance(place, int) else filler for place in taken)
