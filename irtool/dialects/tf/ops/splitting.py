"""Splitting a tensor along an axis."""

from itertools import accumulate, pairwise

from irtool import ir
from irtool.dialects.tf.ops.joining import HOISTED_UNARY
from irtool.dialects.tf.ops.operands import checked_size, insert_dim, known_axis, rank_only
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    at_most,
    divide_evenly,
    less_equal,
    replace_dim,
    require,
    same,
    total,
)
from irtool.values import Array, Form
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import at_least, differ, expect_rank, integers, shape, shapes_agree


@rule("Unpack")
def unpack(value: Tensor, *, num: int, axis: int) -> Shape:
    same(value.dim(axis), num)
    return None if value.shape is None else replace_dim(value.shape, axis)


@values("Unpack")
def unpack_values(x: Array, *, axis: int, results: list[Tensor], xp: Form) -> list[Array]:
    sizes = xp.sizes(results[0]) if results else ()
    along = axis % (len(sizes) + 1)
    return [xp.reshape(xp.part(x, along, range(index, index + 1)), sizes) for index in range(len(results))]


@verifier("Unpack")
@once_per_case
def verify_unpack(op: ir.Operation) -> None:
    if (sizes := shape(op.operands[0])) is not None:
        axis, count = attribute(op, "axis"), len(sizes)
        expect(op, -count <= axis < count, f"axis attribute must be in the range of [-{count}, {count})")
        expect(op, not differ(sizes[axis], len(op.results)), f"result count must be equal to {sizes[axis]}")


@canonicalization("Unpack")
def hoist_cwise_unary_out_of_unpack(unpack: ir.Operation, rewriter: Rewriter) -> None:
    users = [user for result in unpack.results for user in result.users]
    if not users or users[0].name not in HOISTED_UNARY or any(user.name != users[0].name for user in users):
        return
    mapped = derived(rewriter, unpack, users[0].name, unpack.operands, ir.types_of(unpack.operands))
    parts = derived(rewriter, unpack, unpack.name, [mapped], **given(unpack, "axis"))
    for user in users:
        rewriter.replace(user, parts.results[user.operands[0].index])
    rewriter.erase(unpack)


@rule("Split")
def split(axis: Tensor, value: Tensor, *, num_split: int) -> Shape:
    if value.shape is None:
        return None
    along = known_axis(axis, len(value.shape))
    if along is None:
        return value.shape if num_split == 1 else rank_only(value.shape)
    return replace_dim(value.shape, along, divide_evenly(value.shape[along], num_split))


@values("Split")
def split_values(axis: Array, x: Array, *, results: list[Tensor], xp: Form) -> list[Array]:
    along = xp.ints(axis)[0] % len(xp.sizes(x))
    ends = accumulate([xp.sizes(result)[along] for result in results], initial=0)
    return [xp.part(x, along, range(start, stop)) for start, stop in pairwise(ends)]


@verifier("Split")
@once_per_case
def verify_split(op: ir.Operation) -> None:
    if known := _split_axis(op, op.operands[1], op.operands[0]):
        axis, size = known
        divides = op.results and size % len(op.results) == 0
        expect(op, divides, f"dimension #{axis} not divisible by the number of result tensors")


def _split_axis(op: ir.Operation, value: ir.Value, axis: ir.Value) -> tuple[int, int] | None:
    """The axis and its size, if both are known."""
    expect_rank(op, axis, 0, "split dimension should be an integer scalar tensor")
    expect_rank(op, value, at_least(1), "cannot split scalar input tensor")
    sizes, stated = shape(value), integers(axis)
    if sizes is None or not stated:
        return None
    count = len(sizes)
    expect(op, -count <= stated[0] < count, f"split dimension must be in range [-{count}, {count})")
    size = sizes[stated[0]]
    return None if size is None else (stated[0] % count, size)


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


@values("SplitV")
def split_sizes_values(x: Array, size_splits: Array, axis: Array, *, results: list[Tensor], xp: Form) -> list[Array]:
    return split_values(axis, x, results=results, xp=xp)


@verifier("SplitV")
@once_per_case
def verify_split_v(op: ir.Operation) -> None:
    value, splits, axis = op.operands
    if shape(splits) is None:
        return
    count = len(op.results)
    expect(op, shapes_agree(shape(splits), (count,)), f"split sizes should be a 1D tensor of {count} elements")
    known, parts = _split_axis(op, value, axis), integers(splits)
    if known is None or parts is None:
        return
    expect(op, parts.count(-1) <= 1, "cannot have more than one dynamic dimension in split sizes")
    total, size = sum(part for part in parts if part != -1), known[1]
    found = f"the dimension size along split dimension, found {total} vs {size}"
    if -1 in parts:
        expect(op, total <= size, f"split sizes must sum up to be less than or equal to {found}")
    else:
        expect(op, total == size, f"split sizes must sum up to {found}")
