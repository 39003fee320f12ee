"""The ops that join tensors, and those that split one."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.declared import grouped
from irtool.verifier.types import (
    at_least,
    differ,
    element,
    expect_rank,
    fits,
    integers,
    listed,
    merged,
    rank,
    shape,
    shapes_agree,
)


def _expect_joinable(op: ir.Operation, values: Sequence[ir.Value], *, but_for_one_axis: bool) -> None:
    common: list[int | None] | None = None
    free_axis = None
    for value in values:
        if (sizes := shape(value)) is None:
            continue
        common = list(sizes) if common is None else common
        problem = f"operand type '{value.type}' is not compatible with preceding operands; expected"
        if len(sizes) != len(common):
            raise InvalidOpError(op, f"{problem} rank: {len(common)}")
        for axis, size in enumerate(sizes):
            if common[axis] is None:
                common[axis] = size
            elif differ(common[axis], size) and axis != free_axis:
                if free_axis is not None or not but_for_one_axis:
                    raise InvalidOpError(op, f"{problem} dimension at index {axis}: {common[axis]}")
                free_axis = axis


@verifier("Concat ConcatV2")
@once_per_case
def _concat(op: ir.Operation) -> None:
    (axis,), values = grouped(op) if op.name == "tf.Concat" else reversed(grouped(op))
    expect_rank(op, axis, range(2), "requires axis to be of scalar type (or vector type for older versions)")
    _expect_joinable(op, values, but_for_one_axis=True)


@verifier("Pack")
@once_per_case
def _pack(op: ir.Operation) -> None:
    _expect_joinable(op, op.operands, but_for_one_axis=False)
    axis = attribute(op, "axis")
    count = next((count for count in map(rank, op.operands) if count is not None), None)
    if count is not None and not -count - 1 <= axis <= count:
        wanted = f"should be within range [{-count - 1}, {count + 1})"
        raise InvalidOpError(op, f"attribute 'axis' {wanted}; actual value: {axis}")


@verifier("Unpack")
@once_per_case
def _unpack(op: ir.Operation) -> None:
    if (sizes := shape(op.operands[0])) is not None:
        axis, count = attribute(op, "axis"), len(sizes)
        expect(op, -count <= axis < count, f"axis attribute must be in the range of [-{count}, {count})")
        expect(op, not differ(sizes[axis], len(op.results)), f"result count must be equal to {sizes[axis]}")


@verifier("ConcatOffset")
@once_per_case
def _concat_offset(op: ir.Operation) -> None:
    axis, *vectors = op.operands
    expect(op, len(vectors) >= 2, f"requires N to be at least 2, got {len(vectors)}")
    if len(vectors) != len(op.results):
        found = f"got sizes {len(vectors)} and {len(op.results)}"
        raise invalid(op, f"requires sizes of shapes and offsets to be the same, {found}")
    expect_rank(op, axis, 0, f"requires concat_dim to be a scalar, got tensor of rank {rank(axis)}")
    common = None
    for index, (vector, offset) in enumerate(zip(vectors, op.results, strict=True)):
        sizes = shape(vector)
        expect(op, shapes_agree(sizes, shape(offset)), f"requires operand and result {index} to have compatible shapes")
        found = f"got tensor of rank {rank(vector)}"
        expect_rank(op, vector, 1, f"requires shape tensor operand {index} to be of rank 1, {found}")
        length = sizes[0] if sizes else None
        if differ(length, common):
            found = f"got tensor (rank 1) of length {length}"
            raise invalid(op, f"requires shape tensor (rank 1) operand {index} to be of length {common}, {found}")
        common = length if common is None else common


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


@verifier("Split")
@once_per_case
def _split(op: ir.Operation) -> None:
    if known := _split_axis(op, op.operands[1], op.operands[0]):
        axis, size = known
        divides = op.results and size % len(op.results) == 0
        expect(op, divides, f"dimension #{axis} not divisible by the number of result tensors")


@verifier("SplitV")
@once_per_case
def _split_v(op: ir.Operation) -> None:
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


@verifier("DynamicStitch")
@once_per_case
def _dynamic_stitch(op: ir.Operation) -> None:
    (indices, data), result = grouped(op), op.results[0]
    expect(op, indices, "requires attribute N with value >= 1")
    expect_rank(op, result, at_least(1), "requires non scalar output")
    item = None
    for index, part in zip(indices, data, strict=True):
        for position in integers(index) or ():
            expect(op, position >= 0, f"requires non-negative index values; found {position}")
        item = _stitched_item(op, index, part, item)
    stated = list(map(integers, indices))
    if None in stated:
        return
    positions = sorted({position for each in stated for position in each or ()})
    for wanted, position in enumerate(positions):
        expect(op, position == wanted, f"missing index {wanted}")
    if item is not None:
        inferred = ir.TensorType((len(positions), *item), element(result.type))
        problem = f"has invalid output type; should be compatible with inferred type '{inferred}'"
        expect(op, fits(result.type, inferred), problem)


def _stitched_item(op: ir.Operation, index: ir.Value, part: ir.Value, item: ir.StaticShape) -> ir.StaticShape:
    """The shape of one item, from what the parts before gave and from this one."""
    outer, sizes = shape(index), shape(part)
    if outer is None or sizes is None:
        return item
    if not shapes_agree(outer, sizes[: len(outer)]):
        wanted = f"to have prefix matching with shape of the corresponding index type '{index.type}'"
        raise invalid(op, f"requires shape of data with type '{part.type}' {wanted}")
    inner = sizes[len(outer) :]
    if item is not None and not shapes_agree(item, inner):
        found = f"inferred item shapes [{listed(item)}] and [{listed(inner)}] don't match"
        raise invalid(op, f"has inconsistent shaped data and index pairs; {found}")
    return merged(item, inner)
