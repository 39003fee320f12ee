"""Ops that add, drop, reorder, reverse or roll axes."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.ops.checks import require_axes, require_indices, require_lengths
from irtool.dialects.tf.ops.operands import dims_for, distinct_axes, either, insert_dim, known_axis
from irtool.dialects.tf.ops.replacing import if_same_type
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.parts import extremes, rule, values, verifier
from irtool.rewrite import integers_of, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    all_known,
    differs,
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
from irtool.values import Array, Form, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.extremes import every_element
from irtool.values.moving import reshaped
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import differ, expect_rank, integers, rank, shape, static

values("ExpandDims Squeeze")(reshaped)
extremes("ExpandDims ReverseV2 Roll Squeeze Transpose")(every_element)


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


@verifier("Squeeze")
@once_per_case
def verify_squeeze(op: ir.Operation) -> None:
    if (count := rank(op.operands[0])) is not None:
        for axis in attribute(op, "squeeze_dims"):
            expect(op, -count <= axis < count, f"squeeze dimension {axis} not in [{-count}, {count})")


@rule("Transpose ConjugateTranspose")
def transpose(x: Tensor, perm: Tensor) -> Shape:
    shape = dims_for(x, *perm.dims(1))
    if shape is None:
        return None
    order = perm.ints() or (UNKNOWN,) * len(shape)
    named = distinct_axes(perm, len(shape))
    # An unknown element of the permutation is one of the axes that the known elements do not name.
    unnamed = {size for axis, size in enumerate(shape) if axis not in named}
    other = unnamed.pop() if len(unnamed) == 1 else UNKNOWN
    return tuple([shape[axis] if isinstance(axis, int) else other for axis in order])


@values("Transpose")
def transpose_values(x: Array, perm: Array, *, xp: Form) -> Array:
    axes = xp.ints(perm)
    return xp.transpose(x, [axis % len(axes) for axis in axes])


@values("ConjugateTranspose")
def conjugate_transpose(x: Array, perm: Array) -> Array:
    return transpose_values(x.conj() if x.dtype.kind == "c" else x, perm, xp=DENSE)


@verifier("Transpose")
@once_per_case
def verify_transpose(op: ir.Operation) -> None:
    x, perm, y = shape(op.operands[0]), op.operands[1], shape(op.results[0])
    expect_rank(op, perm, 1, f"expected perm to be a 1-D Tensor, got perm of rank {rank(perm)}")
    if x is None or y is None:
        return
    count, length = len(x), static(shape(perm))
    expect(op, count == len(y), f"x should be of the same rank with y, got x of rank {count}, and y of rank {len(y)}")
    if length is None:
        return
    if length[0] != count:
        found = f"got perm of size {length[0]}, and x of rank {count}"
        raise invalid(op, f"expected perm to be a 1-D Tensor of size equal to the rank of x, {found}")
    for axis, (size, source) in enumerate(zip(y, integers(perm) or (), strict=False)):
        expect(op, -count <= source < count, f"perm[{axis}]={source} must be in range [-{count}, {count})")
        if differ(size, x[source]):
            wanted = f"to be equal to x.shape[perm[{source % count}]] ({x[source]})"
            raise invalid(op, f"requires y.shape[{axis}] ({size}) {wanted}")


@folder("Transpose")
def fold_transpose(op: ir.Operation) -> Folded:
    x, order = op.operands[0], integers_of(op.operands[1])
    if order is None:
        return None
    in_place = list(range(len(order)))
    if order == in_place and x.type is op.results[0].type:
        return x
    # In another block, the two may be on different devices.
    inner = producer(x, op.name)
    first = integers_of(inner.operands[1]) if inner and inner.block is op.block else None
    if inner and first is not None and sorted(first) == sorted(order) == in_place:
        return if_same_type(op, inner.operands[0]) if [first[axis] for axis in order] == in_place else None
    return None


@rule("InvertPermutation")
def invert_permutation(x: Tensor) -> Shape:
    require_indices(x, x.dims(1)[0])
    return x.dims(1)


@values("InvertPermutation")
def inverse_permutation(x: Array, *, operand_dtypes: list[str], xp: Form) -> Array:
    order = xp.dims(x)
    places = dict(zip(order, range(len(order)), strict=True))
    inverse: list[Dim] = [places.get(axis, UNKNOWN) for axis in range(len(order))]
    fail_unless(UNKNOWN not in inverse or all_known(order) is None, "x is not a permutation")
    return xp.constant(inverse, (len(order),), operand_dtypes[0])


@verifier("InvertPermutation")
@once_per_case
def verify_invert_permutation(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "requires input x to be 1-dimensional")


@rule("Reverse")
def reverse(tensor: Tensor, dims: Tensor) -> Shape:
    return tensor.shape if tensor.rank in (0, None) else dims_for(tensor, *dims.dims(1))


@values("Reverse")
def reverse_values(x: Array, dims: Array, *, xp: Form) -> Array:
    return _flipped(x, [axis for axis, flag in enumerate(xp.ints(dims)) if flag], xp)


@rule("ReverseV2")
def reverse_v2(tensor: Tensor, axis: Tensor) -> Shape:
    """The kernel does not look at the axes of an empty tensor or a scalar."""
    if tensor.shape and less(0, element_count(tensor.shape)):
        axis.dims(1)
        distinct_axes(axis, len(tensor.shape))
    return tensor.shape


@values("ReverseV2")
def reverse_v2_values(x: Array, axis: Array, *, xp: Form) -> Array:
    return _flipped(x, xp.ints(axis), xp)


def _flipped(x: Array, axes: Sequence[int], xp: Form) -> Array:
    sizes = xp.sizes(x)
    steps = [-1 if axis in axes or axis - len(sizes) in axes else 1 for axis in range(len(sizes))]
    return xp.slice(x, [range(size)[::step] for size, step in zip(sizes, steps, strict=True)])


@rule("ReverseSequence")
def reverse_sequence(tensor: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int) -> Shape:
    (batch,) = seq_lengths.dims(1)
    shape = tensor.at_least(max(seq_dim, batch_dim) + 1)
    require_lengths(seq_lengths, tensor.dim(seq_dim))
    return None if shape is None else replace_dim(shape, batch_dim, same(tensor.dim(batch_dim), batch))


@values("ReverseSequence")
def reverse_sequence_values(x: Array, seq_lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    steps = x.shape[seq_dim]
    fail_unless(min(seq_dim, batch_dim) >= 0 and seq_dim != batch_dim, "seq_dim and batch_dim must be two axes")
    fail_unless(((seq_lengths >= 0) & (seq_lengths <= steps)).all(), f"seq_lengths must be in [0, {steps}]")
    places, lengths = np.arange(steps), seq_lengths[:, None]
    sources = np.where(places < lengths, lengths - 1 - places, places)
    sequences = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    return np.moveaxis(sequences[np.arange(len(lengths))[:, None], sources], (0, 1), (batch_dim, seq_dim))


@rule("Roll")
def roll(tensor: Tensor, shift: Tensor, axis: Tensor) -> Shape:
    merge(shift.at_most(1), axis.at_most(1))
    require_axes(axis, tensor)
    return tensor.at_least(1)


@values("Roll")
def roll_values(x: Array, shift: Array, axis: Array, *, xp: Form) -> Array:
    sizes = xp.sizes(x)
    for amount, each in zip(xp.ints(shift), xp.ints(axis), strict=True):
        along = normalize_axis(each, len(sizes))
        cut = -amount % max(sizes[along], 1)
        x = xp.concatenate([xp.part(x, along, range(cut, sizes[along])), xp.part(x, along, range(cut))], along)
    return x
