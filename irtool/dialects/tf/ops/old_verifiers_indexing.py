"""Slices, gathers, scatters and segments."""

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import at_least, differ, expect_rank, integers, known_shape, rank, shape, static


@verifier("Slice")
@once_per_case
def _slice(op: ir.Operation) -> None:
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


@verifier("StridedSlice")
@once_per_case
def _strided_slice(op: ir.Operation) -> None:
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


@verifier("StridedSliceGrad")
@once_per_case
def _strided_slice_grad(op: ir.Operation) -> None:
    sizes = op.operands[0]
    expect_rank(op, sizes, 1, f"'shape' operand must be 1D tensor, but got {rank(sizes)}D tensor")
    _strided_slice(op)


@verifier("GatherV2")
@once_per_case
def _gather(op: ir.Operation) -> None:
    params, indices, axes = op.operands
    batch = attribute(op, "batch_dims")
    if (count := rank(indices)) is not None:
        expect(op, -count <= batch <= count, f"batch_dims ({batch}) must be in range [{-count}, {count + 1})")
        batch += count if batch < 0 else 0
    expect_rank(op, axes, range(2), "requires axis to have rank at most 1")
    if not (stated := integers(axes)):
        return
    axis = stated[0]
    if (count := rank(params)) is not None:
        expect(op, -count <= axis < count, f"axis ({axis}) must be in range [{-count}, {count})")
        axis %= count
    expect(op, not 0 <= axis < batch, f"requires axis ({axis}) to be greater than or equal to batch_dims ({batch})")


@verifier("TensorScatterUpdate")
@once_per_case
def _tensor_scatter_update(op: ir.Operation) -> None:
    tensor, indices, _ = op.operands
    expect_rank(op, tensor, at_least(1), "requires tensor operand to have at least 1 dimension")
    expect_rank(op, indices, at_least(1), "requires indices operand to have at least 1 dimension")
    if (sizes := shape(indices)) and sizes[-1] is not None:
        wanted = "with rank greater than or equal to the indices operand's last dimensions"
        expect_rank(op, tensor, at_least(sizes[-1]), f"requires tensor operand {wanted}")


@verifier("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
@once_per_case
def _unsorted_segment(op: ir.Operation) -> None:
    data, ids, count = shape(op.operands[0]), shape(op.operands[1]), op.operands[2]
    expect_rank(op, count, 0, "number of segments should be a 0-D tensor")
    if data is not None and ids is not None:
        expect(op, len(ids) <= len(data), "requires segment ids rank to be less than or equal to data's rank")
        for axis, (ours, theirs) in enumerate(zip(ids, data, strict=False)):
            if differ(ours, theirs):
                found = f"but dimension #{axis} differs: {ours} vs. {theirs}"
                raise invalid(op, f"requires segment ids shape to be a prefix of data shape, {found}")
    if stated := integers(count):
        expect(op, stated[0] >= 0, "num of segments cannot be negative")


@verifier("TopKV2")
@once_per_case
def _top_k(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(1), "requires input operand to have at least 1 dimension")
    expect_rank(op, op.operands[1], 0, "requires k operand to be 0D tensor")
