"""Constraints on quantized operands and results."""

from math import prod

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of, fields_of, read_convolution
from irtool.dialects.stablehlo.elements import Quantized, quantized
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.dialects.stablehlo.ops.old_verifiers_types import dtype, expect_one_element
from irtool.opdefs.conversion import plain_value
from irtool.verifier.checks import Check
from irtool.verifier.types import shape, static


def _stored(value: ir.Value) -> Quantized | None:
    return quantized(dtype(value))


def _expressed(value: ir.Value) -> str:
    stored = _stored(value)
    return stored.expressed if stored else dtype(value)


def _expect(label: str, holds: bool, message: str) -> None:
    if not holds:
        raise violation(label, message)


def _same_expressed_type(op: ir.Operation) -> None:
    expect_one_element("", "The operand and the result, unquantized,", *map(_expressed, (op.operands[0], *op.results)))


def _add(op: ir.Operation) -> None:
    """Unlike other arithmetic, it may mix a scale for each index with one for the whole tensor."""
    values = (*op.operands, *op.results)
    lhs, rhs, result = map(_stored, values)
    if not (lhs and rhs and result):
        expect_one_element("C1", "Operands and results", *map(dtype, values))
        return
    _expect("C3", lhs.integer == rhs.integer == result.integer, "Operands and results must have one storage type")
    expect_one_element("C4", "Operands and results, unquantized,", *map(_expressed, values))
    axes = {lhs.axis, rhs.axis} - {None} or {None}
    _expect("C5-C7", axes == {result.axis}, "The result must be quantized along the axis that the operands are")


def _moved(label: str, op: ir.Operation) -> tuple[int, int] | None:
    """The quantized axes of the operand and the result, of an op that moves elements and keeps their scales."""
    operand, result = _stored(op.operands[0]), _stored(op.results[0])
    if operand is None or result is None:
        return None
    is_stretched = "broadcast" in op.name and len(operand.parameters) == 1
    kept = operand.parameters * len(result.parameters) if is_stretched else operand.parameters
    _expect(label, result.parameters == kept, "The result must have the scales and zero points of the operand")
    return None if operand.axis is None or result.axis is None else (operand.axis, result.axis)


def _broadcast(op: ir.Operation) -> None:
    if axes := _moved("C1", op):
        expected = plain_value(op.attributes["broadcast_dimensions"])[axes[0]]
        _expect("C6", axes[1] == expected, f"The result must be quantized along axis {expected}")


def _transpose(op: ir.Operation) -> None:
    if axes := _moved("C1", op):
        expected = plain_value(op.attributes["permutation"]).index(axes[0])
        _expect("C4", axes[1] == expected, f"The result must be quantized along axis {expected}")


def _reshape(op: ir.Operation) -> None:
    axes = _moved("C1", op)
    before, after = static(shape(op.operands[0])), static(shape(op.results[0]))
    if axes and before and after:
        is_kept = prod(before[: axes[0]]) == prod(after[: axes[1]])
        _expect("C3", is_kept, "The axes before the quantized one must hold as many elements in the result")


def _product(op: ir.Operation, label: str) -> tuple[Quantized, Quantized | None] | None:
    """What convolutions and dot products share. It gives the quantization of the weights and of the result."""
    values = (*op.operands[:2], *op.results)
    lhs, rhs, result = map(_stored, values)
    if not (lhs or rhs or result):
        return None
    if rhs is None or (lhs is None) != (result is None):
        raise violation(label, "rhs must be quantized, with both or neither of lhs and the result")
    expect_one_element("", "Operands and results, unquantized,", *map(_expressed, values))
    if lhs and result:
        _expect("", lhs.integer == rhs.integer, "lhs and rhs must have one storage type")
        _expect("", rhs.axis is not None or result.axis is None, "Only with rhs may the result have a scale per index")
    return rhs, result


def _convolution(op: ir.Operation) -> None:
    if found := _product(op, "C28"):
        kernel, result = found
        axes = read_convolution(body_of(op.attributes["dimension_numbers"], "conv"))
        _expect("C29", kernel.axis in (None, axes.kernel.feature), "rhs must be quantized along its output features")
        is_along_features = result is None or result.axis in (None, axes.output.feature)
        _expect("C30", is_along_features, "The result must be quantized along its features")
    else:
        expect_one_element("C27", "lhs and rhs", *map(dtype, op.operands[:2]))


def _dot_general(op: ir.Operation) -> None:
    if found := _product(op, "C14"):
        weights = found[0]
        contracted = fields_of(op.attributes["dot_dimension_numbers"], "dot")["rhs_contracting_dimensions"]
        _expect("C15", not any(":" in each for each in weights.parameters), "The zero points of rhs must be 0")
        _expect("C16", weights.axis not in contracted, "rhs cannot be quantized along a contracted axis")


CHECKS: dict[str, Check] = {
    "add": _add,
    "dynamic_broadcast_in_dim dynamic_reshape uniform_dequantize uniform_quantize": _same_expressed_type,
    "broadcast_in_dim": _broadcast,
    "transpose": _transpose,
    "reshape": _reshape,
    "convolution dynamic_conv": _convolution,
    "dot_general": _dot_general,
}
