"""Slices."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from irtool import ir
from irtool.dialects.tf.ops.operands import checked_size, dims_for
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.parts import extremes, rule, values, verifier
from irtool.rewrite import integers_of, producer
from irtool.rewrite.evaluation import evaluated
from irtool.rewrite.inference import known_tensor
from irtool.rewrite.patterns import Folded, folder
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
    product,
    require,
    same,
    select,
)
from irtool.shapes.conditions import not_negative
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Form
from irtool.values.extremes import every_element, only_value, uniform
from irtool.values.form import Sizes
from irtool.values.indexing import numbers
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import differ, integers, known_shape, rank, shape, static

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
    require(at_most(-1, size), "Invalid value in tensor used for shape: {}", size)
    return rest if equal(size, rest) else select(at_most(0, size), size, rest)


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
    count = same(same(*begin.dims(1), *end.dims(1)), *strides.dims(1))
    require(masks.ellipsis & (masks.ellipsis - 1) == 0, "Multiple ellipses in slice spec not allowed")
    if shape is None or not isinstance(count, int):
        return None
    require(count <= _MASK_BITS, f"A strided slice takes at most {_MASK_BITS} indices")
    begins, ends, steps = [operand.ints() or (UNKNOWN,) * count for operand in (begin, end, strides)]
    return tuple([span.length for span in _spans(shape, begins, ends, steps, masks) if span.length is not None])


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
    return select(at_most(0, index), index, index + size)


@values("Slice")
def slice_values(x: Array, begin: Array, size: Array, *, results: list[Tensor], xp: Form) -> Array:
    runs = zip(xp.ints(begin), xp.sizes(results[0]), strict=True)
    return xp.slice(x, [range(start, start + length) for start, length in runs])


@verifier("Slice")
@once_per_case
def verify_slice(op: ir.Operation) -> None:
    input, begin, size = op.operands
    lengths = []
    for name, vector in (("begin", begin), ("size", size)):
        length = known_shape(vector)
        expect(op, length is None or len(length) == 1, f"requires {name} operand to be 1D tensor")
        lengths.append(length[0] if length else None)
    if None in lengths:
        return
    expect(op, lengths[0] == lengths[1], "requires begin and size operands to have the same number of elements")
    before, after = rank(input), rank(op.results[0])
    expect(op, not differ(lengths[0], before), "requires number of elements in begin and size are equal to input rank")
    if differ(before, after):
        found = f"but got input rank {before} and output rank {after}"
        raise invalid(op, f"requires output to have the same rank as input, {found}")
    starts, extents = integers(begin), integers(size)
    for axis, start in enumerate(starts or ()):
        _check_sliced_axis(op, axis, start, extents[axis] if extents else None)
    for extent, whole in zip(extents or (), shape(input) or (), strict=False) if starts is None else ():
        is_inside = whole is None or extent <= whole
        expect(op, is_inside, "requires size[i] <= Di, even if begin[i] is unknown at compile time")


def _check_sliced_axis(op: ir.Operation, axis: int, start: int, extent: int | None) -> None:
    whole, declared = (
        sizes[axis] if sizes and axis < len(sizes) else None for sizes in map(shape, (op.operands[0], op.results[0]))
    )
    if extent == -1 and whole is not None:
        extent = whole - start
    if differ(extent, declared):
        found = f"got slice size {extent} and output size {declared}"
        raise invalid(op, f"requires output size to have the same size of slice, {found}")
    is_inside = start >= 0 and (whole is None or start + (extent or 0) <= whole)
    expect(op, is_inside, "requires 0 <= begin[i] <= begin[i] + size[i] <= Di")


@values("StridedSlice")
def strided_slice_values(
    x: Array,
    *bounds: Array,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
    xp: Form,
) -> Array:
    masks = Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    runs, sizes = sliced_runs(xp.sizes(x), masks, *map(xp.dims, bounds))
    return xp.reshape(xp.slice(x, runs), sizes)


@lru_cache(maxsize=1024)
def sliced_runs(shape: Dims, masks: Masks, begins: Dims, ends: Dims, strides: Dims) -> tuple[list[range], Sizes]:
    """The indices that a strided slice takes along each axis, and the shape in which it gives them."""
    taken = list(_spans(shape, begins, ends, strides, masks))
    steps = [
        numbers((start, stride, 1 if count is None else count)) for start, stride, count in taken if start is not None
    ]
    runs = [range(start, start + stride * count, stride) for start, stride, count in steps]
    return runs, numbers(span.length for span in taken if span.length is not None)


@extremes("Slice StridedSlice")
def some_elements(tensor: Tensor, *others: Operand, results: list[Tensor]) -> ElementRange | None:
    if tensor.value is None and tensor.element_range is None:
        return None
    count = product(tensor.shape or (UNKNOWN,))
    takes_all = count is not UNKNOWN and count == product(results[0].shape or (UNKNOWN,))
    return every_element(tensor) if takes_all else uniform(only_value(tensor))


@verifier("StridedSlice")
@once_per_case
def verify_strided_slice(op: ir.Operation) -> None:
    common = None
    for vector in op.operands[1:4]:
        length = static(known_shape(vector))
        if length is None:
            continue
        expect(op, len(length) == 1, "requires begin, end and strides to be 1D tensors")
        expect(op, not differ(length[0], common), "requires begin, end and strides to have the same number of elements")
        expect(op, length[0] < 32, "requires begin, end and strides operands with less than 32 elements")
        common = length[0]
    expect(op, 0 not in (integers(op.operands[3]) or ()), "requires non-zero strides")
    expect(op, (attribute(op, "ellipsis_mask") % 2**32).bit_count() <= 1, "cannot have multiple ellipses")


@folder("StridedSlice")
def fold_slice_of_shape(op: ir.Operation) -> Folded:
    vector, *bounds = op.operands
    source = producer(vector, "tf.Shape")
    sizes = shape(source.operands[0]) if source else None
    if sizes is None or attribute(op, "new_axis_mask") or any(len(integers_of(bound) or ()) != 1 for bound in bounds):
        return None
    elements = tuple([UNKNOWN if size is None else size for size in sizes])
    known = tensor_of(vector.type)._replace(shape=(len(sizes),), value=elements)
    return evaluated(op, [known, *map(known_tensor, bounds)])
