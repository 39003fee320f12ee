"""Joining tensors along an axis, and splitting them."""

from irtool.dialects.tf.ops.handles import any_of
from irtool.dialects.tf.ops.operands import checked_size, insert_dim, known_axis, rank_only
from irtool.opdefs.common_rules import merged
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    at_most,
    divide_evenly,
    less_equal,
    merge,
    replace_dim,
    require,
    require_to_run,
    same,
    total,
    unknown_dims,
)


@rule("Pack")
def pack(values: list[Tensor], *, axis: int) -> Tensor:
    shape = merged(values)
    return Tensor(None if shape is None else insert_dim(shape, axis, len(values)), handle=any_of(values).handle)


@rule("Unpack")
def unpack(value: Tensor, *, num: int, axis: int) -> Shape:
    same(value.dim(axis), num)
    return None if value.shape is None else replace_dim(value.shape, axis)


@rule("ConcatV2")
def concatenate(values: list[Tensor], axis: Tensor) -> Shape:
    rank = next((value.rank for value in values if value.shape is not None), None)
    if rank is None:
        return None
    shapes = [value.dims(rank) for value in values]
    along = known_axis(axis, rank)
    if along is None:
        require_to_run(_fit_some_axis(shapes), "The operands differ in more than one axis, so they fit along none")
        return unknown_dims(rank)
    rest = merge(*[replace_dim(shape, along) for shape in shapes]) or ()
    return insert_dim(rest, along, total([shape[along] for shape in shapes]))


def _fit_some_axis(shapes: list[Dims]) -> bool | None:
    """False if their numbers differ in two axes."""
    numbers = [{size for size in sizes if isinstance(size, int)} for sizes in zip(*shapes, strict=True)]
    differing = [each for each in numbers if len(each) > 1]
    return False if len(differing) > 1 else None


@rule("Concat")
def concatenate_axis_first(axis: Tensor, values: list[Tensor]) -> Shape:
    return concatenate(values, axis)


@rule("ConcatOffset")
def concat_offset(axis: Tensor, shapes: list[Tensor]) -> Shape:
    return merge(*[shape.dims(1) for shape in shapes])


@rule("ParallelConcat")
def parallel_concat(values: list[Tensor], *, shape: Shape) -> Shape:
    if shape:
        merge((1, *shape[1:]), merged(values))
    return shape


@rule("Split")
def split(axis: Tensor, value: Tensor, *, num_split: int) -> Shape:
    if value.shape is None:
        return None
    along = known_axis(axis, len(value.shape))
    if along is None:
        return value.shape if num_split == 1 else rank_only(value.shape)
    return replace_dim(value.shape, along, divide_evenly(value.shape[along], num_split))


@rule("SplitV")
def split_sizes(value: Tensor, size_splits: Tensor, axis: Tensor, *, num_split: int) -> list[Shape] | Shape:
    if value.shape is None:
        return None
    along = known_axis(axis, len(value.shape))
    if along is None:
        return value.shape if num_split == 1 else rank_only(value.shape)
    same(size_splits.dims(1)[0], num_split)
    sizes = _pieces(size_splits.ints() or (UNKNOWN,) * num_split, value.shape[along])
    return [replace_dim(value.shape, along, size) for size in sizes]


def _pieces(sizes: Dims, whole: Dim) -> Dims:
    """The sizes of the pieces, one of which may be given as -1."""
    require(sizes.count(-1) <= 1, "size_splits can only have one -1")
    unsure = [index for index, size in enumerate(sizes) if not less_equal(0, size)]
    if not unsure:
        same(total(sizes), whole)
        return sizes
    if -1 not in sizes and len(unsure) > 1:
        return tuple(UNKNOWN if index in unsure else size for index, size in enumerate(sizes))
    rest = sizes.index(-1) if -1 in sizes else unsure[0]
    require(at_most(-1, sizes[rest]), "A split size must be at least -1")
    others = tuple(checked_size(size, "A split size") for size in replace_dim(sizes, rest))
    return insert_dim(others, rest, checked_size(whole - total(others), "The size left to split"))
