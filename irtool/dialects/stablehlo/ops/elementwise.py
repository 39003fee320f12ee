"""Ops whose result has the shape of their operands. None of them broadcasts, but for a scalar limit or predicate."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, body_of, parts_of
from irtool.dialects.stablehlo.definitions import APPROXIMATED, BINARY, UNARY
from irtool.dialects.stablehlo.elements import bit_width, is_complex, is_float, real_part
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_fit, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, one_shape, ranked, same_dims, same_size, violation
from irtool.dialects.stablehlo.ops.floor_division import noted
from irtool.dialects.stablehlo.ops.quantization import expressed_dtype, insist, quantization_of
from irtool.dialects.stablehlo.ops.regions import scalar_types, signature
from irtool.dialects.stablehlo.ops.verifying import gives, like_result, verify
from irtool.shapes import Dims, Shape, Tensor

_DIVISION_STEPS = ("add", "and", "divide", "remainder", "sign", "subtract")


def elementwise(*operands: Tensor) -> Dims:
    return one_shape("C1", "Operands", operands)


def _noting(operation: str) -> Callable[..., Tensor]:
    return lambda *operands: Tensor(elementwise(*operands), handle=noted(operation, *operands))


for _name in f"{UNARY} {BINARY} complex fma is_finite reduce_precision".split():
    if _name != "convert":
        hlo_rule(_name)(_noting(_name) if _name in _DIVISION_STEPS else elementwise)


@hlo_rule("convert")
def convert(operand: Tensor, *, result_dtypes: list[str]) -> Tensor:
    return operand if operand.dtype == result_dtypes[0] else Tensor(operand.shape)


@hlo_rule("compare")
def compare(
    lhs: Tensor, rhs: Tensor, *, comparison_direction: ir.Attribute, compare_type: ir.Attribute | None = None
) -> Tensor:
    direction = body_of(comparison_direction, "comparison_direction")
    note = noted(direction, lhs, rhs) if has_own_order(lhs.dtype, compare_type) else None
    return Tensor(one_shape("C2", "Operands", (lhs, rhs)), handle=note)


def has_own_order(dtype: str, compare_type: ir.Attribute | None) -> bool:
    """Whether a comparison orders elements by their values, and not by their bits read as another type."""
    own = "FLOAT" if is_float(dtype) else "UNSIGNED" if dtype == "i1" or dtype.startswith("u") else "SIGNED"
    return compare_type is None or body_of(compare_type, "comparison_type") in (own, "NOTYPE")


@hlo_rule("select")
def select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Dims:
    return _scalar_or_alike("C1", "pred", pred, one_shape("C2", "on_true and on_false", (on_true, on_false)))


@hlo_rule("clamp")
def clamp(least: Tensor, operand: Tensor, most: Tensor) -> Dims:
    return _scalar_or_alike("C2", "max", most, _scalar_or_alike("C1", "min", least, ranked(operand)))


def _scalar_or_alike(label: str, name: str, tensor: Tensor, dims: Dims) -> Dims:
    return dims if tensor.shape == () else same_dims(label, f"{name} and the operand", ranked(tensor), dims)


@hlo_rule("map")
def map_(*inputs: Tensor, dimensions: Axes) -> Dims:
    if not inputs:
        raise violation("C2", "Expected at least one input")
    dims = one_shape("C1", "Inputs", inputs)
    if dimensions != tuple(range(len(dims))):
        raise violation("C3", f"dimensions must list all {len(dims)} axes in order, but got {list(dimensions)}")
    return dims


@hlo_rule("bitcast_convert")
def bitcast_convert(operand: Tensor, *, result_dtypes: list[str]) -> Shape:
    dims, before, after = ranked(operand), bit_width(operand.dtype), bit_width(result_dtypes[0])
    if not before or not after:
        return None
    if before == after:
        return dims
    if max(before, after) % min(before, after):
        raise violation("C1", f"Elements of {before} bits cannot be read as elements of {after} bits")
    if after < before:
        return *dims, before // after
    if not dims:
        raise violation("C1", f"A scalar of {before} bits cannot be read as {after} bits")
    same_size("C1", "The last size and the ratio of the elements' widths", dims[-1], after // before)
    return dims[:-1]


def _check_add(op: ir.Operation) -> None:
    """Unlike other arithmetic, it may mix a scale for each index with one for the whole tensor."""
    values = (*op.operands, *op.results)
    lhs, rhs, result = map(quantization_of, values)
    if not (lhs and rhs and result):
        expect_one_element("C1", "Operands and results", *map(dtype, values))
        return
    insist("C3", lhs.integer == rhs.integer == result.integer, "Operands and results must have one storage type")
    expect_one_element("C4", "Operands and results, unquantized,", *map(expressed_dtype, values))
    axes = {lhs.axis, rhs.axis} - {None} or {None}
    insist("C5-C7", axes == {result.axis}, "The result must be quantized along the axis that the operands are")


def _check_accuracy(op: ir.Operation) -> None:
    accuracy = op.attributes.get("result_accuracy")
    parts = parts_of(accuracy.text) if isinstance(accuracy, ir.OpaqueAttr) else None
    if parts and "= -" in parts.body:
        raise violation("", "The tolerances of result_accuracy must not be negative")
    if parts and parts.body.startswith("mode") == ("TOLERANCE" in parts.body):
        raise violation("", "result_accuracy must give a tolerance just when its mode is TOLERANCE")


def _check_bitcast(op: ir.Operation) -> None:
    if is_complex(dtype(op.operands[0])) != is_complex(dtype(op.results[0])):
        raise violation("C2", "Cannot convert between real and complex types")


def _check_map(op: ir.Operation) -> None:
    taken, given = signature(op, 0)
    expect_fit("C4", "What the computation takes and an element of each input", taken, scalar_types(op.operands))
    expect_fit("C4", "What the computation gives and an element of the result", given, scalar_types(op.results))


verify("abs imag real", gives("C2", real_part))
verify("add", _check_add)
verify("bitcast_convert", _check_bitcast)
verify("complex", gives("C3", lambda part: f"complex<{part}>"))
verify("map", _check_map)
verify("select", like_result("C2", slice(1, None)))
verify(APPROXIMATED, _check_accuracy)
verify(BINARY.replace(" add ", " "))
verify("ceil count_leading_zeros floor fma is_finite negate not popcnt round_nearest_afz round_nearest_even sign")
verify("clamp compare convert reduce_precision")
