"""The less common array ops: layouts, cross products, bits and fingerprints."""

import re

from irtool import ir
from irtool.opdefs.common_rules import fixed, unchanged
from irtool.opdefs.parts import exact_dtypes, rule, values, verifier
from irtool.shapes import Shape, ShapeError, Tensor, same
from irtool.values import Array, Elementwise, Form, fail_unless, np, numpy_dtype, scalars
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD, LESS, SELECT, Ufunc
from irtool.values.moving import with_number
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import (
    bit_width,
    element,
    expect_rank,
    shape,
    static,
)

_WIDTHS = re.compile(r"(complex<)?[a-z]+(\d+)")
_REMAINDER = Elementwise(scalars.truncate_modulo, Ufunc("fmod"))

rule("DataFormatDimMap DataFormatVecPermute")(unchanged)


@values("DataFormatDimMap")
def map_axes(x: Array, *, src_format: str, dst_format: str, result_dtypes: list[str], xp: Form) -> Array:
    """An axis before the first leaves a negative remainder, which the kernel takes for the last axis."""
    axes, count = _order(dst_format, src_format, result_dtypes[0], xp), len(src_format)
    places = with_number(_REMAINDER, with_number(ADD, x, count, xp), count, xp)
    return xp.take(
        axes, xp.map(SELECT, with_number(LESS, places, 0, xp), xp.constant([count - 1], (), "i64"), places), 0
    )


@values("DataFormatVecPermute")
def permute_sizes(x: Array, *, src_format: str, dst_format: str, xp: Form) -> Array:
    count, sizes = len(src_format), xp.sizes(x)
    fail_unless(sizes[:1] in ((count,), (count - 2,)) and sizes[1:] in ((), (2,)), "x must have a row for each axis")
    if sizes[0] < count:  # The spatial sizes alone.
        src_format, dst_format = [layout.replace("N", "").replace("C", "") for layout in (src_format, dst_format)]
    return xp.take(x, _order(src_format, dst_format, "i64", xp), 0)


def _order(source: str, target: str, dtype: str, xp: Form) -> Array:
    """For each axis of the layout `target`, its place in `source`."""
    fail_unless(sorted(source) == sorted({*target}) == sorted(target), "One format must be a permutation of the other")
    return xp.constant([*map(source.index, target)], (len(target),), dtype)


rule("Cross")(fixed("[...,3] [...,3] -> [...,3]"))


@values("Cross")
def cross(a: Array, b: Array) -> Array:
    return np.cross(a, b)


@rule("Bitcast")
def bitcast(tensor: Tensor, *, result_dtypes: list[str]) -> Shape:
    if tensor.shape is None or not tensor.dtype or not result_dtypes[0]:
        return None
    source, target = byte_width(tensor.dtype), byte_width(result_dtypes[0])
    if source >= target:
        return tensor.shape if source == target else (*tensor.shape, source // target)
    tensor.at_least(1)
    same(tensor.shape[-1], target // source)
    return tensor.shape[:-1]


def byte_width(dtype: str) -> int:
    match = _WIDTHS.match(dtype)
    if match is None:
        raise ShapeError(f"Cannot bitcast type {dtype}, which has no fixed size")
    return max(int(match[2]) // 8, 1) * (2 if match[1] else 1)


@values("Bitcast")
@exact_dtypes
def bitcast_values(x: Array, *, results: list[Tensor]) -> Array:
    return x.ravel().view(numpy_dtype(results[0].dtype)).reshape(DENSE.sizes(results[0]))


@verifier("Bitcast")
@once_per_case
def verify_bitcast(op: ir.Operation) -> None:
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


@verifier("DataFormatVecPermute")
@once_per_case
def verify_vector_permutation(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], range(1, 3), "requires input of rank 1 or 2")
    match shape(op.operands[0]):
        case (length,):
            expect(op, length in (None, 2, 4), "requires 1D input of size 4 or size 2")
        case (rows, columns):
            expect(op, rows in (None, 4), "requires first dimensions of 2D input to be of size 4")
            expect(op, columns in (None, 2), "requires second dimensions of 2D input to be of size 2")
