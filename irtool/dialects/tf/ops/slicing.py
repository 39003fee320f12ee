"""Slices."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from irtool.dialects.tf.ops.operands import checked_size, dims_for
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Handle,
    Shape,
    Tensor,
    as_size,
    at_most,
    below,
    ceil_div,
    differs,
    equal,
    less,
    less_equal,
    maximum,
    minimum,
    require,
    same,
)
from irtool.shapes.conditions import not_negative

_MASK_BITS = 32


@rule("Slice")
def slice_(tensor: Tensor, begin: Tensor, size: Tensor) -> Shape:
    shape = dims_for(tensor, same(*begin.dims(1), *size.dims(1)))
    if shape is None:
        return None
    size.as_shape()
    unknown = (UNKNOWN,) * len(shape)
    return tuple(map(_slice_length, shape, begin.ints() or unknown, size.ints() or unknown))


def _slice_length(whole: Dim, begin: Dim, size: Dim) -> Dim:
    rest = as_size(whole) - checked_size(begin, "The start of a slice")
    fits = at_most(size, rest) if less_equal(0, size) else not_negative(rest - maximum(size, 0))
    require(fits, "A slice of size {} from {} does not fit in size {}", size, begin, whole)
    if less_equal(0, size):
        return size
    # A size that is not known to be positive may be -1, which takes the rest.
    return rest if size == -1 or equal(size, rest) else size - minimum(size, 0) * (rest + 1)


class Masks(NamedTuple):
    begin: int
    end: int
    ellipsis: int
    new_axis: int
    shrink_axis: int


class Span(NamedTuple):
    """What a strided slice takes along one axis. A new axis has no `start`, and a dropped one no `length`."""

    start: Dim | None
    stride: Dim
    length: Dim | None


@rule("StridedSlice")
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
) -> Tensor:
    masks = Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    shape = sliced_shape(tensor.shape, begin, end, strides, masks)
    return Tensor(shape, handle=Handle(tensor.subtypes) if tensor.subtypes else None)


def sliced_shape(shape: Shape, begin: Tensor, end: Tensor, strides: Tensor, masks: Masks) -> Shape:
    taken = spans(shape, begin, end, strides, masks)
    return None if taken is None else tuple([span.length for span in taken if span.length is not None])


def spans(shape: Shape, begin: Tensor, end: Tensor, strides: Tensor, masks: Masks) -> list[Span] | None:
    count = same(same(*begin.dims(1), *end.dims(1)), *strides.dims(1))
    require(masks.ellipsis & (masks.ellipsis - 1) == 0, "Multiple ellipses in slice spec not allowed")
    if shape is None or not isinstance(count, int):
        return None
    require(count <= _MASK_BITS, f"A strided slice takes at most {_MASK_BITS} indices")
    begins, ends, steps = [operand.ints() or (UNKNOWN,) * count for operand in (begin, end, strides)]
    return list(_spans(shape, begins, ends, steps, masks))


def _spans(shape: Dims, begins: Dims, ends: Dims, strides: Dims, masks: Masks) -> Iterator[Span]:
    without_axis = (masks.ellipsis | masks.new_axis) & ((1 << len(begins)) - 1)
    indexed = len(begins) - without_axis.bit_count()
    require(indexed <= len(shape), "Index out of range using input dim {0}; input has only {0} dims", len(shape))
    sizes = map(as_size, shape)
    for position, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        bit = 1 << position
        if masks.ellipsis & bit:
            yield from (Span(0, 1, size) for size in islice(sizes, len(shape) - indexed))
        elif masks.new_axis & bit:
            yield Span(None, 1, 1)
        elif masks.shrink_axis & bit:
            yield _single(next(sizes), begin, stride)
        else:
            yield _span(next(sizes), None if masks.begin & bit else begin, None if masks.end & bit else end, stride)
    yield from (Span(0, 1, size) for size in sizes)


def _single(size: Dim, index: Dim, stride: Dim) -> Span:
    require(less(0, stride), "Only stride 1 allowed on non-range indexing")
    for fits in (below(index, size), at_most(-size, index)):
        require(fits, "Slice index {} is out of bounds for size {}", index, size)
    return Span(_from_front(index, size), 1, None)


def _span(size: Dim, begin: Dim | None, end: Dim | None, stride: Dim) -> Span:
    require(differs(stride, 0), "Strides must be non-zero")
    if less_equal(0, stride):
        low = 0 if begin is None else _from_front(begin, size)
        high = size if end is None else _from_front(end, size)
        return Span(maximum(low, 0), stride, ceil_div(_overlap(low, high, size), stride))
    if less_equal(stride, 0):
        low = 0 if end is None else _from_front(end, size) + 1
        high = size if begin is None else _from_front(begin, size) + 1
        return Span(minimum(high, size) - 1, stride, ceil_div(_overlap(low, high, size), -stride))
    return Span(UNKNOWN, stride, UNKNOWN)


def _overlap(low: Dim, high: Dim, size: Dim) -> Dim:
    """How many of the indices from `low` up to `high` lie in an axis of this size."""
    if equal(low, 0) and (high is size or equal(high, size)):
        return size
    return maximum(minimum(high - low, high, size - low, size), 0)


def _from_front(index: Dim, size: Dim) -> Dim:
    # `size - 1` is negative only if the axis is empty, and then adding the size changes nothing.
    if less_equal(0, index) or less_equal(size - 1, index):
        return index
    return index + size * (1 if less(index, 0) else minimum(maximum(-index, 0), 1))
