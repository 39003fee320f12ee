"""Quantizing, and the constraints that other families put on quantized operands and results."""

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import hlo_values, violation
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.values import Array
from irtool.values.quantized_types import Quantized, quantized


def quantization_of(value: ir.Value) -> Quantized | None:
    return quantized(dtype(value))


def expressed_dtype(value: ir.Value) -> str:
    stored = quantization_of(value)
    return stored.expressed if stored else dtype(value)


def insist(label: str, holds: bool, message: str) -> None:
    if not holds:
        raise violation(label, message)


def same_expressed_type(op: ir.Operation) -> None:
    expect_one_element(
        "", "The operand and the result, unquantized,", *map(expressed_dtype, (op.operands[0], *op.results))
    )


def moved_axes(label: str, op: ir.Operation) -> tuple[int, int] | None:
    """The quantized axes of the operand and the result, of an op that moves elements and keeps their scales."""
    operand, result = quantization_of(op.operands[0]), quantization_of(op.results[0])
    if operand is None or result is None:
        return None
    is_stretched = "broadcast" in op.name and len(operand.parameters) == 1
    kept = operand.parameters * len(result.parameters) if is_stretched else operand.parameters
    insist(label, result.parameters == kept, "The result must have the scales and zero points of the operand")
    return None if operand.axis is None or result.axis is None else (operand.axis, result.axis)


def check_quantized_product(op: ir.Operation, label: str) -> tuple[Quantized, Quantized | None] | None:
    """What convolutions and dot products share. It gives the quantization of the weights and of the result."""
    values = (*op.operands[:2], *op.results)
    lhs, rhs, result = map(quantization_of, values)
    if not (lhs or rhs or result):
        return None
    if rhs is None or (lhs is None) != (result is None):
        raise violation(label, "rhs must be quantized, with both or neither of lhs and the result")
    expect_one_element("", "Operands and results, unquantized,", *map(expressed_dtype, values))
    if lhs and result:
        insist("", lhs.integer == rhs.integer, "lhs and rhs must have one storage type")
        insist("", rhs.axis is not None or result.axis is None, "Only with rhs may the result have a scale per index")
    return rhs, result


@hlo_values("uniform_dequantize uniform_quantize")
def same_numbers(operand: Array) -> Array:
    """Quantized operands arrive as the numbers that they stand for, and results are quantized afterwards."""
    return operand


verify("uniform_dequantize uniform_quantize", same_expressed_type)
