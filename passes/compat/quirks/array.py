"""Ops that reshape, reorder, pad, join and split tensors."""

from irtool.dialects.tf.ops import axes, blocks, identities, joining, padding, sources, splitting
from irtool.dialects.tf.ops.operands import dims_for, distinct_axes, known_axis, rank_only
from irtool.opdefs.common_rules import fixed, unknown
from irtool.opdefs.inferrer import Rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    divide_evenly,
    maximum,
    product,
    replace_dim,
    same,
    unknown_dims,
)
from irtool.values.indexing import numbers

from . import quirk
from .common import (
    is_constant,
    is_static,
    needing_constants,
    only_if,
    ranks_unless_constant,
    with_operand_ranks,
)

# TensorFlow does not work out how many axes are broadcast.
quirk("BroadcastGradientArgs")(fixed("[?] [?] -> [?]"))
# TensorFlow infers nothing for these.
quirk("DebugNumericSummary DebugNumericSummaryV2 HostConst TileGrad _ArrayToList _ListToArray")(unknown)
# Without a constant axis, TensorFlow gives no rank.
quirk("ExpandDims")(needing_constants(axes.expand_dims, 1))
# TensorFlow does not check the padding value.
quirk("PadV2")(padding.grown)
# TensorFlow wants a scalar axis, and gives only a rank unless it is constant.
quirk("Concat")(with_operand_ranks(ranks_unless_constant(joining.concatenate_axis_first, 0), 0))
quirk("ConcatV2 RiscConcat")(with_operand_ranks(ranks_unless_constant(joining.concatenate, 1), None, 0))
# Without a constant axis, TensorFlow gives only a rank.
quirk("Split")(ranks_unless_constant(splitting.split, 0))
# TensorFlow needs every part's shape in full.
quirk("ParallelConcat")(only_if(joining.parallel_concat, is_static))


@quirk("BroadcastArgs")
def broadcast_args(s0: Tensor, s1: Tensor) -> Shape:
    """The result is as long as the longer operand, and the sizes in them are not compared."""
    lengths = (*s0.dims(1), *s1.dims(1))
    return (maximum(*lengths),)


@quirk("Reshape")
def reshape(tensor: Tensor, shape: Tensor) -> Shape:
    """A size is solved for only while each side has at most one that is unknown."""
    target = shape.as_shape()
    if tensor.shape is None or target is None or max(tensor.shape.count(UNKNOWN), target.count(UNKNOWN)) > 1:
        return target
    have, want = _known_count(tensor.shape), _known_count(target)
    if UNKNOWN in tensor.shape:
        if UNKNOWN not in target and have:
            divide_evenly(want, have)
    elif UNKNOWN not in target:
        same(have, want)
    elif want:
        return replace_dim(target, target.index(UNKNOWN), divide_evenly(have, want))
    return target


def _known_count(shape: tuple[Dim, ...]) -> Dim:
    return product(size for size in shape if size is not UNKNOWN)


@quirk("BroadcastTo")
def broadcast_to(tensor: Tensor, shape: Tensor) -> Shape:
    """Only sizes above 1 tell anything of the result."""
    shape.dims(1)
    sizes = None if tensor.shape is None else tuple(size or UNKNOWN for size in tensor.shape)
    return sources.broadcast_to(Tensor(sizes), shape)


@quirk("Transpose ConjugateTranspose")
def transpose(x: Tensor, perm: Tensor) -> Shape:
    """Without a constant permutation only the rank is kept, and an unranked input needs two axes or more."""
    shape = dims_for(x, *perm.dims(1))
    if shape is None or (x.shape is None and len(shape) < 2):
        return None
    return tuple(shape[axis] for axis in numbers(perm.ints())) if is_constant(perm) else rank_only(shape)


@quirk("MirrorPadGrad")
def mirror_pad_grad(tensor: Tensor, paddings: Tensor) -> Shape:
    """The rank comes from the paddings alone."""
    return None if paddings.dim(0) is UNKNOWN else padding.mirror_pad_grad(tensor, paddings)


@quirk("Reverse")
def reverse(tensor: Tensor, dims: Tensor) -> Shape:
    """The mask must be a vector with an element for each axis."""
    return dims_for(tensor, *dims.dims(1))


@quirk("ReverseV2")
def reverse_v2(tensor: Tensor, axis: Tensor) -> Shape:
    """The axes are checked only if the input is ranked, and add nothing to its shape."""
    axis.dims(1)
    if tensor.shape is not None:
        distinct_axes(axis, len(tensor.shape))
    return tensor.shape


@quirk("EnsureShape")
def ensure_shape(tensor: Tensor, *, shape: Shape) -> Tensor | None:
    """With an unranked `shape`, the input's shape is lost."""
    return None if shape is None else identities.ensure_shape(tensor, shape=shape)


@quirk("ConcatOffset")
def concat_offset(axis: Tensor, shapes: list[Tensor]) -> list[Shape]:
    """Each result has the shape of its own operand, and they are not compared."""
    return [shape.shape for shape in shapes]


@quirk("SplitV")
def split_sizes(value: Tensor, size_splits: Tensor, axis: Tensor, *, num_split: int) -> list[Shape] | Shape:
    """Sizes that are only partly known are ignored."""
    if value.shape is None or is_constant(size_splits):
        return splitting.split_sizes(value, size_splits, axis, num_split=num_split)
    along = known_axis(axis, len(value.shape))
    return rank_only(value.shape) if along is None else replace_dim(value.shape, along, UNKNOWN)


def _with_blocks(rule: Rule) -> Rule:
    """The number of blocked axes must be known, and without constant blocks nothing is known of their sizes."""

    def vaguer(tensor: Tensor, block_shape: Tensor, margins: Tensor) -> Shape:
        shape: Shape = rule(tensor, block_shape, margins)
        (count,) = block_shape.dims(1)
        if shape is None or not isinstance(count, int):
            return None
        return shape if is_constant(block_shape) or not count else unknown_dims(count + 1) + shape[count + 1 :]

    return vaguer


# TensorFlow needs constant blocks for any size but the trailing ones.
quirk("BatchToSpaceND")(_with_blocks(blocks.batch_to_space_nd))
quirk("SpaceToBatchND")(_with_blocks(blocks.space_to_batch_nd))
