"""Constants, shapes, and the ops that rearrange a tensor."""

from math import prod

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.opdefs.parts import verifier
from irtool.shapes.shape import MAX_RANK
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import (
    bit_width,
    constant_shape,
    differ,
    element,
    expect_inferred,
    expect_rank,
    fits,
    integers,
    rank,
    shape,
    static,
)


@verifier("Const")
@once_per_case
def _const(op: ir.Operation) -> None:
    value = op.attributes["value"]
    if isinstance(value, ir.ElementsAttr) and value.type is not op.results[0].type:
        expect_inferred(op, [value.type], may_broadcast=True)


@verifier("ToBool")
@once_per_case
def _to_bool(op: ir.Operation) -> None:
    expect_inferred(op, [ir.TensorType((), ir.I1)])


@verifier("Fill")
@once_per_case
def _fill(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "requires dims to be a 1D tensor")
    expect_rank(op, op.operands[1], 0, "requires value to be a scalar")


@verifier("RandomUniform")
@once_per_case
def _random_uniform(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "shape must be 1D tensor")


@verifier("OneHot")
@once_per_case
def _one_hot(op: ir.Operation) -> None:
    indices, depth, on_value, off_value = op.operands
    axis, count = attribute(op, "axis"), rank(indices)
    if count is not None:
        expect(op, -1 <= axis <= count, f"expected axis ({axis}) to be -1 or between [0, {count}]")
    expect(op, axis >= -1, f"expected axis ({axis}) to be -1 or between [0, rank(indices()))")
    for name, value in (("depth", depth), ("on_value", on_value), ("off_value", off_value)):
        expect_rank(op, value, 0, f"requires {name} to be a scalar")
    if stated := integers(depth):
        expect(op, constant_shape(depth) == (), "requires depth to be a scalar")
        expect(op, stated[0] >= 0, f"depth must be non-negative, got: {stated[0]}")


@verifier("Size")
@once_per_case
def _size(op: ir.Operation) -> None:
    expect_rank(op, op.results[0], 0, "requires scalar output")


@verifier("Shape")
@once_per_case
def _shape(op: ir.Operation) -> None:
    _expect_shape_of(op, shape(op.operands[0]), op.results[0])


@verifier("ShapeN")
@once_per_case
def _shape_n(op: ir.Operation) -> None:
    count = len(op.operands)
    expect(op, len(op.results) == count, f"requires {count} result(s), got {len(op.results)} result(s)")
    for operand, result in zip(op.operands, op.results, strict=True):
        _expect_shape_of(op, shape(operand), result, f" #{result.index}")


@verifier("VariableShape")
@once_per_case
def _variable_shape(op: ir.Operation) -> None:
    sizes, handle = static(shape(op.operands[0])), element(op.operands[0].type)
    expect(op, sizes is None or prod(sizes) == 1, "requires input to have one resource")
    subtypes = handle.subtypes if isinstance(handle, ir.HandleType) else ()
    expect(op, len(subtypes) <= 1, "requires resource input type to have at most 1 subtype")
    _expect_shape_of(op, subtypes[0].shape if subtypes else None, op.results[0])


def _expect_shape_of(op: ir.Operation, sizes: ir.StaticShape, result: ir.Value, number: str = "") -> None:
    """TensorFlow lets the shape of a scalar have any length."""
    expect_rank(op, result, 1, f"requires 1D type for result{number}")
    if length := shape(result):
        if sizes and differ(length[0], len(sizes)):
            raise invalid(op, f"requires dimension size of result{number} to match rank of operand{number}")
        is_integer = element(result.type) in (ir.I32, ir.I64)
        expect(op, is_integer, f"requires int32 or int64 return type for result{number}")


@verifier("Reshape")
@once_per_case
def _reshape(op: ir.Operation) -> None:
    (tensor, target), (result,) = op.operands, op.results
    expected = ir.TensorType(_reshaped(op, static(shape(tensor)), target), element(tensor.type))
    if shape(result) is None:
        return
    before, after = static(shape(tensor)), static(shape(result))
    if before is not None and after is not None and prod(before) != prod(after):
        counts = f"but got {prod(after)} and {prod(before)}"
        raise invalid(op, f"requires 'output' number of elements to match 'tensor' number of elements, {counts}")
    if not fits(result.type, expected):
        wanted = f"to be cast compatible with expected type '{expected}'"
        raise invalid(op, f"requires 'output' type '{result.type}' {wanted}")


def _reshaped(op: ir.Operation, before: tuple[int, ...] | None, target: ir.Value) -> ir.StaticShape:
    length, sizes = shape(target), integers(target)
    if length is None:
        return None
    expect(op, len(length) == 1, f"requires 'shape' to be rank 1, but got {len(length)}")
    if sizes is None:
        return None if length[0] is None else (None,) * min(length[0], MAX_RANK + 1)
    missing = None
    for axis, size in enumerate(sizes):
        expect(op, size >= -1, f"requires 'shape' to have dimensions greater than -1, but got {size} at index {axis}")
        if size == -1 and missing is not None:
            found = f"but got multiple dynamic dimensions at indices {missing} and {axis}"
            raise invalid(op, f"requires 'shape' to have at most one dynamic dimension, {found}")
        missing = axis if size == -1 else missing
    filled = None if before is None or missing is None else _missing_size(op, before, sizes)
    return tuple(filled if size == -1 else size for size in sizes)


def _missing_size(op: ir.Operation, before: tuple[int, ...], sizes: tuple[int, ...]) -> int:
    """Where both shapes have a zero, the zeros are left out of both products."""
    are_empty = 0 in sizes and 0 in before
    count = prod(filter(None, before)) if are_empty else prod(before)
    divisor = prod(size for size in sizes if size > 0)
    if count % divisor and not are_empty:
        raise invalid(op, f"requires 'tensor' number of elements be a multiple of {divisor}, but got {count}")
    return count // divisor


@verifier("Squeeze")
@once_per_case
def _squeeze(op: ir.Operation) -> None:
    if (count := rank(op.operands[0])) is not None:
        for axis in attribute(op, "squeeze_dims"):
            expect(op, -count <= axis < count, f"squeeze dimension {axis} not in [{-count}, {count})")


@verifier("Tile")
@once_per_case
def _tile(op: ir.Operation) -> None:
    input, multiples = op.operands
    before, length, after = shape(input), shape(multiples), shape(op.results[0])
    expect_rank(op, multiples, 1, f"expected multiples to be rank 1, got rank = {rank(multiples)}")
    if before is not None and length and differ(length[0], len(before)):
        found = f"got multiples of size {length[0]}, and input of rank {len(before)}"
        raise invalid(op, f"expected size of multiples equal to rank of input, {found}")
    if before is None or after is None:
        return
    if len(before) != len(after):
        found = f"got input of rank {len(before)}, and output of rank {len(after)}"
        raise invalid(op, f"expected rank of input to equal to rank of output, {found}")
    for axis, (size, times, tiled) in enumerate(zip(before, integers(multiples) or (), after, strict=False)):
        expect(op, times >= 0, f"expected multiples to be non-negative, got multiples[{axis}] = {times}")
        if size is not None and differ(size * times, tiled):
            wanted = f"to be equal to output.shape[{axis}] ({tiled})"
            raise invalid(op, f"requires input.shape[{axis}] ({size}) * {times} {wanted}")


@verifier("Transpose")
@once_per_case
def _transpose(op: ir.Operation) -> None:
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


@verifier("InvertPermutation")
@once_per_case
def _invert_permutation(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "requires input x to be 1-dimensional")


@verifier("Bitcast")
@once_per_case
def _bitcast(op: ir.Operation) -> None:
    """The side with the narrower elements has one more axis."""
    values = {"input": op.operands[0], "output": op.results[0]}
    shapes = {side: sizes for side, value in values.items() if (sizes := static(shape(value))) is not None}
    bits = {side: width for side, value in values.items() if (width := bit_width(element(value.type)))}
    if len(shapes) < 2 or len(bits) < 2:
        return
    before, after = shapes["input"], shapes["output"]
    if bits["input"] == bits["output"]:
        expect(op, before == after, "output tensor shape shall be equal to input tensor shape")
        return
    narrow, wide = sorted(bits, key=bits.__getitem__)
    parts, rest = divmod(bits[wide], bits[narrow])
    expect(op, not rest, f"{wide} element bitwidth is not multiple of {narrow} element bitwidth")
    wanted = len(before) + 1 if narrow == "output" else (len(before) - 1) % 2**64
    if len(after) != wanted:
        expected = f"rank of output tensor is expected to be {wanted}, instead of {len(after)}."
        raise invalid(op, f"rank of input tensor is {len(before)}. {expected}")
    if shapes[narrow][-1] != parts:
        expected = f"the last dimension of {narrow} is expected to be {parts}"
        raise invalid(op, f"{narrow} rightmost dimension size is not equal to the divisor. {expected}")
    for axis, (old, new) in enumerate(zip(before, after, strict=False)):
        if old != new:
            other = f"It is not equal to the one in input tensor, which is {old}"
            raise invalid(op, f"the {axis}th dim of output tensor is {new}. {other}")
