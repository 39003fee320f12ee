"""Arithmetic, logic and the functions of floats. None of them broadcasts."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, parts_of
from irtool.dialects.stablehlo.definitions import APPROXIMATED, BINARY, UNARY
from irtool.dialects.stablehlo.elements import bit_width, is_complex, real_part
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_fit, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import (
    hlo_rule,
    hlo_values,
    one_shape,
    violation,
)
from irtool.dialects.stablehlo.ops.floor_division import step_of_result
from irtool.dialects.stablehlo.ops.quantization import expressed_dtype, insist, quantization_of
from irtool.dialects.stablehlo.ops.regions import converted, scalar_types, signature
from irtool.dialects.stablehlo.ops.verifying import gives, verify
from irtool.shapes import Dims, Tensor
from irtool.values import Array, Code, Elementwise, Form, np
from irtool.values.dtypes import doubled
from irtool.values.elementwise import (
    ABSOLUTE,
    ADD,
    AND,
    BITWISE_AND,
    BITWISE_OR,
    BITWISE_XOR,
    CEIL,
    DIVIDE,
    FLOOR,
    INVERT,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    NEGATE,
    NOT,
    NOT_EQUAL,
    OR,
    POWER,
    REMAINDER,
    ROUND_TO_EVEN,
    SIGN,
    SUBTRACT,
    Ufunc,
    shift,
)
from irtool.values.floats import rounded_away
from irtool.values.functions import complex_from, rsqrt, sigmoid

_DIVISION_STEPS = ("add", "and", "divide", "remainder", "sign", "subtract")


def elementwise(*operands: Tensor) -> Dims:
    return one_shape("C1", "Operands", operands)


def _division_step(operation: str) -> Callable[..., Tensor]:
    return lambda *operands: Tensor(elementwise(*operands), handle=step_of_result(operation, *operands))


for _name in f"{UNARY} {BINARY} complex fma is_finite".split():
    if _name != "convert":
        hlo_rule(_name)(_division_step(_name) if _name in _DIVISION_STEPS else elementwise)


# What each op does to numbers, and to booleans.
_PRIMITIVES = {
    "add": (ADD, OR),
    "and": (BITWISE_AND, AND),
    "ceil": (CEIL, CEIL),
    "divide": (DIVIDE, DIVIDE),
    "floor": (FLOOR, FLOOR),
    "maximum": (MAXIMUM, OR),
    "minimum": (MINIMUM, AND),
    "multiply": (MULTIPLY, AND),
    "negate": (NEGATE, NEGATE),
    "not": (INVERT, NOT),
    "or": (BITWISE_OR, OR),
    "power": (POWER, POWER),
    "remainder": (REMAINDER, REMAINDER),
    "round_nearest_even": (ROUND_TO_EVEN, ROUND_TO_EVEN),
    "sign": (SIGN, SIGN),
    "subtract": (SUBTRACT, SUBTRACT),
    "xor": (BITWISE_XOR, NOT_EQUAL),
}


def _mapping(on_numbers: Elementwise, on_booleans: Elementwise) -> Callable[..., Array]:
    return lambda *operands, result_dtypes, xp: xp.map(
        on_booleans if result_dtypes[0] == "i1" else on_numbers, *operands
    )


for _name, _primitives in _PRIMITIVES.items():
    hlo_values(_name)(_mapping(*_primitives))


@hlo_values("abs")
def abs_values(operand: Array, *, operand_dtypes: list[str], result_dtypes: list[str], xp: Form) -> Array:
    size = xp.map(ABSOLUTE, operand)
    return xp.convert(size, result_dtypes[0]) if is_complex(operand_dtypes[0]) else size


@hlo_values("shift_left")
def shift_left_values(lhs: Array, rhs: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    return xp.map(shift(result_dtypes[0], is_left=True), lhs, rhs)


@hlo_values("shift_right_arithmetic")
def shift_right_arithmetic_values(lhs: Array, rhs: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    """It copies the top bit even of an unsigned number."""
    return _shifted_right(lhs, rhs, result_dtypes[0], result_dtypes[0].removeprefix("u"), xp)


@hlo_values("shift_right_logical")
def shift_right_logical_values(lhs: Array, rhs: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    return _shifted_right(lhs, rhs, result_dtypes[0], "u" + result_dtypes[0].removeprefix("u"), xp)


def _shifted_right(lhs: Array, rhs: Array, dtype: str, read_as: str, xp: Form) -> Array:
    if read_as == dtype:
        return xp.map(shift(dtype, is_left=False), lhs, rhs)
    return xp.convert(xp.map(shift(read_as, is_left=False), xp.convert(lhs, read_as), xp.convert(rhs, read_as)), dtype)


def _bits(operand: Array, width: int) -> Array:
    return operand.view(f"u{operand.itemsize}") & (2**width - 1)


@hlo_values("popcnt")
def popcnt_values(operand: Array, *, result_dtypes: list[str]) -> Array:
    return np.bitwise_count(_bits(operand, bit_width(result_dtypes[0]) or 0))


@hlo_values("count_leading_zeros")
def count_leading_zeros_values(operand: Array, *, result_dtypes: list[str]) -> Array:
    width = bit_width(result_dtypes[0]) or 0
    bits = _bits(operand, width)
    for power in range((width - 1).bit_length()):  # Set every bit below the highest.
        bits = bits | bits >> 2**power
    return width - np.bitwise_count(bits)


def _atan2(y: Array, x: Array) -> Array:
    return -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)) if x.dtype.kind == "c" else np.arctan2(y, x)


def of_floats(function: Callable[..., Array]) -> Callable[..., Array]:
    """NumPy's complex functions lose digits, so those are computed in double precision."""
    return lambda *operands: function(*[doubled(x) if x.dtype.kind == "c" else x for x in operands])


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "atan2": _atan2,
    "cbrt": lambda x: x ** (1 / 3) if x.dtype.kind == "c" else np.cbrt(x),
    "complex": complex_from,
    "cosine": Ufunc("cos"),
    "exp2": Ufunc("exp2"),
    "exponential": Ufunc("exp"),
    "exponential_minus_one": Ufunc("expm1"),
    "fma": lambda a, b, c: doubled(a) * b + c,
    "imag": Ufunc("imag"),
    "is_finite": Ufunc("isfinite"),
    "log": Ufunc("log"),
    "log2": Ufunc("log2"),
    "log_plus_one": Ufunc("log1p"),
    "logistic": sigmoid,
    "real": Ufunc("real"),
    "round_nearest_afz": rounded_away,
    "rsqrt": rsqrt,
    "sine": Ufunc("sin"),
    "sqrt": Ufunc("sqrt"),
    "tan": Ufunc("tan"),
    "tanh": Ufunc("tanh"),
}
for _name, _function in _FUNCTIONS.items():
    hlo_values(_name)(of_floats(_function))


@hlo_rule("map")
def map_(*inputs: Tensor, dimensions: Axes) -> Dims:
    if not inputs:
        raise violation("C2", "Expected at least one input")
    dims = one_shape("C1", "Inputs", inputs)
    if dimensions != tuple(range(len(dims))):
        raise violation("C3", f"dimensions must list all {len(dims)} axes in order, but got {list(dimensions)}")
    return dims


@hlo_values("map")
def map_values(*inputs: Array, operand_dtypes: list[str], regions: list[Code]) -> Array:
    return regions[0].mapped(*converted(inputs, operand_dtypes))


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


def _check_map(op: ir.Operation) -> None:
    taken, given = signature(op, 0)
    expect_fit("C4", "What the computation takes and an element of each input", taken, scalar_types(op.operands))
    expect_fit("C4", "What the computation gives and an element of the result", given, scalar_types(op.results))


verify("abs imag real", gives("C2", real_part))
verify("add", _check_add)
verify("complex", gives("C3", lambda part: f"complex<{part}>"))
verify("map", _check_map)
verify(APPROXIMATED, _check_accuracy)
verify(BINARY.replace(" add ", " "))
verify("ceil count_leading_zeros floor fma is_finite negate not popcnt round_nearest_afz round_nearest_even sign")
