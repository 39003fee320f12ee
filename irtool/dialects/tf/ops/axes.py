"""Ops that add, drop, reorder, repeat, reverse or pad axes."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import kernel_only, require_axes, require_indices, require_lengths
from irtool.dialects.tf.ops.operands import (
    dims_for,
    distinct_axes,
    either,
    insert_dim,
    known_axis,
    pairs,
    spelled_sizes,
)
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dims,
    Shape,
    Tensor,
    at_most,
    below,
    differs,
    divide_evenly,
    element_count,
    equal,
    equals,
    less,
    merge,
    normalize_axis,
    replace_dim,
    require,
    same,
)


@rule("InvertPermutation")
def invert_permutation(x: Tensor) -> Shape:
    require_indices(x, x.dims(1)[0])
    return x.dims(1)


@rule("ExpandDims")
def expand_dims(tensor: Tensor, dim: Tensor) -> Shape:
    if tensor.shape is None:
        return None
    rank = len(tensor.shape) + 1
    axis = known_axis(dim, rank)
    return either([insert_dim(tensor.shape, each, 1) for each in (range(rank) if axis is None else [axis])])


@rule("Squeeze")
def squeeze(tensor: Tensor, *, squeeze_dims: tuple[int, ...], declared: Sequence[Tensor] = ()) -> Shape:
    shape = tensor.shape
    if shape is None:
        return None
    if not squeeze_dims:
        return _without_ones(shape, declared[0].rank if declared else None)
    axes = {normalize_axis(axis, len(shape)) for axis in squeeze_dims}
    for axis in sorted(axes):
        size = shape[axis]
        require(equals(size, 1), "Can not squeeze dim[{}], expected a dimension of 1, got {}", axis, size)
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def _without_ones(shape: Dims, rank: int | None) -> Shape:
    """Sizes that may be 1 leave the rank open. If the result's `rank` is known, it may show that all or none are."""
    kept = tuple(size for size in shape if equal(size, 1) is not True)
    unsure = [size for size in kept if equal(size, 1) is None]
    if not unsure:
        return kept
    if rank == len(kept):
        for size in unsure:
            require(differs(size, 1), "A size of 1 would be squeezed away")
        return kept
    if rank == len(kept) - len(unsure):
        for size in unsure:
            same(size, 1)
        return tuple(size for size in kept if equal(size, 1) is False)
    return None


@rule("Transpose ConjugateTranspose")
def transpose(x: Tensor, perm: Tensor) -> Shape:
    shape = dims_for(x, *perm.dims(1))
    if shape is None:
        return None
    order = perm.ints() or (UNKNOWN,) * len(shape)
    named = distinct_axes(perm, len(shape))
    # An axis that is not known is one of those that no other names.
    unnamed = {size for axis, size in enumerate(shape) if axis not in named}
    other = unnamed.pop() if len(unnamed) == 1 else UNKNOWN
    return tuple([shape[axis] if isinstance(axis, int) else other for axis in order])


@rule("Tile")
def tile(tensor: Tensor, multiples: Tensor) -> Shape:
    shape = dims_for(tensor, *multiples.dims(1))
    if shape is None:
        return None
    counts = spelled_sizes(multiples) or (UNKNOWN,) * len(shape)
    return tuple([size * count for size, count in zip(shape, counts, strict=True)])


@rule("TileGrad")
def tile_grad(tensor: Tensor, multiples: Tensor) -> Shape:
    shape = dims_for(tensor, *multiples.dims(1))
    if shape is None:
        return None
    counts = spelled_sizes(multiples) or (UNKNOWN,) * len(shape)
    return tuple(map(divide_evenly, shape, counts))


@rule("Pad PadV2")
def pad(tensor: Tensor, paddings: Tensor, *constant_value: Tensor) -> Shape:
    scalars(*constant_value)
    return grown(tensor, paddings)


@rule("MirrorPad")
def mirror_pad(tensor: Tensor, paddings: Tensor, *, mode: str = "SYMMETRIC") -> Shape:
    padded = grown(tensor, paddings)
    require_mirrorable(tensor.shape, paddings, mode)
    return padded


@kernel_only
def require_mirrorable(shape: Shape, paddings: Tensor, mode: str) -> None:
    """A reflection leaves out the element at the edge, so it has one fewer to copy."""
    if not shape:
        return
    fits, limit = (below, "less than") if mode == "REFLECT" else (at_most, "no greater than")
    for size, margins in zip(shape, pairs(paddings, len(shape), "Paddings"), strict=True):
        for margin in margins:
            require(fits(margin, size), "Paddings must be " + limit + " the size {}, but one is {}", size, margin)


def grown(tensor: Tensor, paddings: Tensor, *others: Tensor) -> Shape:
    return _padded(tensor, paddings, 1)


@rule("MirrorPadGrad")
def mirror_pad_grad(tensor: Tensor, paddings: Tensor, *, mode: str = "SYMMETRIC") -> Shape:
    unpadded = _padded(tensor, paddings, -1)
    require_mirrorable(unpadded, paddings, mode)
    return unpadded


def _padded(tensor: Tensor, paddings: Tensor, sign: int) -> Shape:
    shape = dims_for(tensor, paddings.dims(2)[0])
    if shape is None:
        return None
    margins = pairs(paddings, len(shape), "Paddings")
    return tuple([size + sign * (before + after) for size, (before, after) in zip(shape, margins, strict=True)])


@rule("Reverse")
def reverse(tensor: Tensor, dims: Tensor) -> Shape:
    return tensor.shape if tensor.rank in (0, None) else dims_for(tensor, *dims.dims(1))


@rule("ReverseV2")
def reverse_v2(tensor: Tensor, axis: Tensor) -> Shape:
    """The kernel does not look at the axes of an empty tensor or a scalar."""
    if tensor.shape and less(0, element_count(tensor.shape)):
        axis.dims(1)
        distinct_axes(axis, len(tensor.shape))
    return tensor.shape


@rule("ReverseSequence")
def reverse_sequence(tensor: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int) -> Shape:
    (batch,) = seq_lengths.dims(1)
    shape = tensor.at_least(max(seq_dim, batch_dim) + 1)
    require_lengths(seq_lengths, tensor.dim(seq_dim))
    return None if shape is None else replace_dim(shape, batch_dim, same(tensor.dim(batch_dim), batch))


@rule("Roll")
def roll(tensor: Tensor, shift: Tensor, axis: Tensor) -> Shape:
    merge(shift.at_most(1), axis.at_most(1))
    require_axes(axis, tensor)
    return tensor.at_least(1)
