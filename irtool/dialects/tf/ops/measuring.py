"""Ops that read the shape of a tensor."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of, static_sizes
from irtool.opdefs.common_rules import scalar
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.constants import dense
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, product
from irtool.values import Array, Form, OpFails
from irtool.values.moving import shape_vector, sizes_in
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import differ, element, expect_rank, rank, shape

rule("Rank Size")(scalar)


@rule("Shape")
def shape_of(tensor: Tensor) -> Shape:
    return (UNKNOWN if tensor.shape is None else len(tensor.shape),)


@values("Shape")
def shape_values(x: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    _check_counts(x.shape or (), result_dtypes[0])
    return shape_vector(x, result_dtypes[0], xp)


def _check_counts(counts: Sequence[Dim], dtype: str) -> None:
    for count in counts:
        if isinstance(count, int) and count >= 2**31 and dtype == "i32":
            raise OpFails(f"{count} is too large for int32")


@verifier("Shape")
@once_per_case
def verify_shape(op: ir.Operation) -> None:
    expect_shape_of(op, shape(op.operands[0]), op.results[0])


def expect_shape_of(op: ir.Operation, sizes: ir.StaticShape, result: ir.Value, number: str = "") -> None:
    """TensorFlow lets the shape of a scalar have any length."""
    expect_rank(op, result, 1, f"requires 1D type for result{number}")
    if length := shape(result):
        if sizes and differ(length[0], len(sizes)):
            raise invalid(op, f"requires dimension size of result{number} to match rank of operand{number}")
        is_integer = element(result.type) in (ir.I32, ir.I64)
        expect(op, is_integer, f"requires int32 or int64 return type for result{number}")


@folder("Shape")
def fold_shape(op: ir.Operation) -> Folded:
    return sizes_vector(op, op.operands[0].type)


def sizes_vector(op: ir.Operation, type: ir.Type) -> Folded:
    sizes = static_sizes(type)
    return None if sizes is None else _counts(op, sizes, [len(sizes)])


def _counts(op: ir.Operation, counts: Sequence[int], shape: Sequence[int]) -> Folded:
    """The kernel fails if a count is too large for the op's dtype."""
    element = element_of(op.results[0])
    return dense(counts, shape, element) if max(counts, default=0) < (2**31 if element is ir.I32 else 2**63) else None


@rule("ShapeN")
def shapes_of(tensors: list[Tensor]) -> list[Shape]:
    return [shape_of(tensor) for tensor in tensors]


@values("ShapeN")
def shapes_values(tensors: list[Array], *, result_dtypes: list[str], xp: Form) -> list[Array]:
    return [None if x.shape is None else shape_values(x, result_dtypes=result_dtypes, xp=xp) for x in tensors]


@verifier("ShapeN")
@once_per_case
def verify_shape_n(op: ir.Operation) -> None:
    count = len(op.operands)
    expect(op, len(op.results) == count, f"requires {count} result(s), got {len(op.results)} result(s)")
    for operand, result in zip(op.operands, op.results, strict=True):
        expect_shape_of(op, shape(operand), result, f" #{result.index}")


@canonicalization("ShapeN")
def shape_n_to_shape(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return derived(rewriter, op, "tf.Shape", op.operands) if len(op.operands) == 1 else None


@canonicalization("ShapeN")
def shape_n_partial_static_input_shape(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if not rewriter.may_drop_operands(op):
        return None
    replacements: dict[ir.Value, ir.Value] = {}
    for operand, result in zip(op.operands, op.results, strict=True):
        if (sizes := static_sizes(operand.type)) is not None:
            replacements[result] = rewriter.constant(sizes, element_of(result))
    if not replacements:
        return None
    if rest := [result for result in op.results if result not in replacements]:
        smaller = derived(rewriter, op, op.name, [op.operands[result.index] for result in rest], ir.types_of(rest))
        replacements.update(zip(rest, smaller.results, strict=True))
    return [replacements[result] for result in op.results]


@values("Size")
def size_values(x: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    count = product(sizes_in(x))
    _check_counts([count], result_dtypes[0])
    return xp.constant([count], (), result_dtypes[0])


@verifier("Size")
@once_per_case
def verify_size(op: ir.Operation) -> None:
    expect_rank(op, op.results[0], 0, "requires scalar output")


@folder("Size")
def fold_size(op: ir.Operation) -> Folded:
    sizes = static_sizes(op.operands[0].type)
    return None if sizes is None or rank(op.results[0]) != 0 else _counts(op, [prod(sizes)], ())


@values("Rank")
def rank_values(x: Array, *, xp: Form) -> Array:
    return xp.constant([len(sizes_in(x))], (), "i32")


@folder("Rank")
def fold_rank(op: ir.Operation) -> Folded:
    count, sizes = rank(op.operands[0]), static_sizes(op.results[0].type)
    return None if count is None or sizes is None else dense([count], sizes, ir.I32)
