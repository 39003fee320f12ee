"""Arithmetic, logic and comparisons."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of
from irtool.dialects.stablehlo.ops.elementwise import has_own_order
from irtool.dialects.stablehlo.ops.floor_division import floored
from irtool.dialects.tf.ops.old_evaluators_elementwise import cast, shift_left, shift_right
from irtool.opdefs.parts import partial_values
from irtool.shapes import INTEGER_DTYPES, Element, Tensor
from irtool.values import scalars
from irtool.values.indexing import Elements
from irtool.values.numbers import stored
from irtool.values.small_arithmetic import mapped

Function = Callable[..., Element]

# What each op does to numbers, and to booleans.
FUNCTIONS: dict[str, tuple[Function, Function | None]] = {
    "abs": (scalars.absolute, None),
    "add": (scalars.add, scalars.logical_or),
    "and": (scalars.bitwise_and, scalars.logical_and),
    "ceil": (scalars.ceil, None),
    "divide": (scalars.divide, None),
    "floor": (scalars.floor, None),
    "maximum": (scalars.maximum, scalars.logical_or),
    "minimum": (scalars.minimum, scalars.logical_and),
    "multiply": (scalars.multiply, scalars.logical_and),
    "negate": (scalars.negate, None),
    "not": (scalars.invert, scalars.logical_not),
    "or": (scalars.bitwise_or, scalars.logical_or),
    "power": (scalars.power, None),
    "remainder": (scalars.truncate_modulo, None),
    "round_nearest_even": (scalars.round_to_even, None),
    "sign": (scalars.sign, None),
    "subtract": (scalars.subtract, None),
    "xor": (scalars.bitwise_xor, scalars.not_equal),
}

_COMPARISONS: dict[str, Function] = {
    "EQ": scalars.equal,
    "NE": scalars.not_equal,
    "GE": scalars.greater_equal,
    "GT": scalars.greater,
    "LE": scalars.less_equal,
    "LT": scalars.less,
}


def mapping(on_numbers: Function, on_booleans: Function | None) -> Callable[..., Elements | None]:
    def evaluate(*operands: Tensor, results: list[Tensor]) -> Elements | None:
        function = on_booleans if results[0].dtype == "i1" else on_numbers
        return function and mapped(function, results[0], *operands)

    return evaluate


for _name, _functions in FUNCTIONS.items():
    partial_values(f"stablehlo.{_name}")(mapping(*_functions))

partial_values("stablehlo.shift_left")(shift_left)


@partial_values("stablehlo.shift_right_arithmetic")
def shift_right_arithmetic(lhs: Tensor, rhs: Tensor, *, results: list[Tensor]) -> Elements | None:
    """It copies the top bit even of an unsigned number, which dividing does not."""
    return None if lhs.dtype.startswith("u") else shift_right(lhs, rhs, results=results)


@partial_values("stablehlo.shift_right_logical")
def shift_right_logical(lhs: Tensor, rhs: Tensor, *, results: list[Tensor]) -> Elements | None:
    is_natural = all(scalars.less_equal(0, element) == 1 for element in lhs.value or ())
    return shift_right(lhs, rhs, results=results) if is_natural else None


@partial_values("stablehlo.compare")
def compare(
    lhs: Tensor,
    rhs: Tensor,
    *,
    comparison_direction: ir.Attribute,
    compare_type: ir.Attribute | None = None,
    results: list[Tensor],
) -> Elements | None:
    if not has_own_order(lhs.dtype, compare_type):
        return None
    return mapped(_COMPARISONS[body_of(comparison_direction, "comparison_direction")], results[0], lhs, rhs)


@partial_values("stablehlo.select")
def select(pred: Tensor, on_true: Tensor, on_false: Tensor, *, results: list[Tensor]) -> Elements | None:
    exact = floored(pred, on_true, on_false)
    if exact is not None:
        return (stored(exact, results[0].dtype),)
    return mapped(scalars.choose, results[0], pred, on_true, on_false)


@partial_values("stablehlo.clamp")
def clamp(least: Tensor, operand: Tensor, most: Tensor, *, results: list[Tensor]) -> Elements | None:
    def clamped(low: Element, element: Element, high: Element) -> Element:
        return scalars.minimum(scalars.maximum(element, low), high)

    return mapped(clamped, results[0], least, operand, most)


@partial_values("stablehlo.convert")
def convert(operand: Tensor, *, results: list[Tensor]) -> Elements | None:
    """The specification does not say how a number is rounded to a narrow float."""
    dtype = results[0].dtype
    if dtype == operand.dtype:
        return operand.value
    is_defined = dtype in INTEGER_DTYPES or dtype in ("i1", "f32", "f64")
    return cast(operand, Truncate=False, results=results) if is_defined else None
