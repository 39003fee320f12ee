"""Ops that compute each element from the elements in the same place."""

from collections.abc import Callable
from functools import cache, partial
from math import isfinite

from irtool.opdefs.parts import partial_values
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Element, Expr, Tensor, as_size, element_count
from irtool.shapes.tensor import MAX_OTHER_ELEMENTS, Ratio
from irtool.values import scalars
from irtool.values.indexing import Elements, broadcast_to, elements_of
from irtool.values.numbers import FLOAT_DTYPES, bit_width, rounded, stored, wrapped

_FUNCTIONS: dict[str, Callable[..., Element]] = {
    "Abs": scalars.absolute,
    "Add AddV2": scalars.add,
    "BitwiseAnd": scalars.bitwise_and,
    "BitwiseOr": scalars.bitwise_or,
    "BitwiseXor": scalars.bitwise_xor,
    "Ceil": scalars.ceil,
    "Div RealDiv": scalars.divide,
    "Equal": scalars.equal,
    "Floor": scalars.floor,
    "FloorMod": scalars.floor_modulo,
    "Greater": scalars.greater,
    "GreaterEqual": scalars.greater_equal,
    "Invert": scalars.invert,
    "Less": scalars.less,
    "LessEqual": scalars.less_equal,
    "LogicalAnd": scalars.logical_and,
    "LogicalNot": scalars.logical_not,
    "LogicalOr": scalars.logical_or,
    "Maximum": scalars.maximum,
    "Minimum": scalars.minimum,
    "Mod TruncateMod": scalars.truncate_modulo,
    "Mul": scalars.multiply,
    "Neg": scalars.negate,
    "NotEqual": scalars.not_equal,
    "Pow": scalars.power,
    "Relu": scalars.rectify,
    "Rint Round": scalars.round_to_even,
    "SelectV2": scalars.choose,
    "Sign": scalars.sign,
    "Sqrt": scalars.square_root,
    "Square": lambda a: scalars.multiply(a, a),
    "SquaredDifference": lambda a, b: scalars.power(scalars.subtract(a, b), 2),
    "Sub": scalars.subtract,
    "TruncateDiv": scalars.truncate_divide,
}


# What these give lies between their operands and 0, so it fits the type whenever the operands do.
_NEVER_OVERFLOWING = (scalars.choose, scalars.floor_divide, scalars.floor_modulo, scalars.maximum, scalars.minimum)


def mapped(function: Callable[..., Element], result: Tensor, *operands: Tensor) -> Elements | None:
    if all(operand.value is None for operand in operands):
        return None
    rows = list(zip(*[broadcast_to(operand, result) for operand in operands], strict=False))
    compute = partial(_computed, function, source=operands[-1].dtype, dtype=result.dtype)
    # Only integers and booleans come in such numbers, so there is no -0.0 to take for 0.0.
    return tuple(map(cache(compute) if len(rows) > MAX_OTHER_ELEMENTS else compute, rows))


def _computed(function: Callable[..., Element], elements: Elements, source: str, dtype: str) -> Element:
    if Ratio in map(type, elements):
        from irtool.values import ratios  # Few models need it, and it imports `fractions`.

        return ratios.computed(function, elements, source, dtype)
    outcome = function(*elements)
    return (
        outcome
        if isinstance(outcome, Expr) and dtype in INTEGER_DTYPES and function in _NEVER_OVERFLOWING
        else stored(outcome, dtype)
    )


def mapping(function: Callable[..., Element]) -> Callable[..., Elements | None]:
    return lambda *operands, results: mapped(function, results[0], *operands)


for _ops, _function in _FUNCTIONS.items():
    partial_values(_ops)(mapping(_function))


@partial_values("FloorDiv")
def floor_divide(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    (result,) = results
    if x.dtype not in FLOAT_DTYPES:
        return mapped(scalars.floor_divide, result, x, y)
    return mapped(scalars.floor, result, result._replace(value=mapped(scalars.divide, result, x, y)))


@partial_values("LeftShift")
def shift_left(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    return mapped(lambda a, count: scalars.multiply(a, _shift_factor(count, x.dtype)), results[0], x, y)


@partial_values("RightShift")
def shift_right(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    return mapped(lambda a, count: scalars.floor_divide(a, _shift_factor(count, x.dtype)), results[0], x, y)


def _shift_factor(count: Element, dtype: str) -> Element:
    """Shifts past the width of the type are not defined."""
    return 1 << count if isinstance(count, int) and 0 <= count < bit_width(dtype) else UNKNOWN


@partial_values("DivNoNan")
def divide_or_zero(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    return mapped(lambda a, b: 0.0 if b == 0 else scalars.divide(a, b), results[0], x, y)


@partial_values("Select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor, *, results: list[Tensor]) -> Elements | None:
    if condition.rank == 1:
        condition = condition._replace(shape=(condition.dim(0), *[1] * ((results[0].rank or 1) - 1)))
    return mapped(scalars.choose, results[0], condition, then, otherwise)


@partial_values("ClipByValue")
def clip(tensor: Tensor, low: Tensor, high: Tensor, *, results: list[Tensor]) -> Elements | None:
    def clipped(value: Element, least: Element, most: Element) -> Element:
        ordered = scalars.less_equal(least, most) == 1
        return scalars.maximum(scalars.minimum(value, most), least) if ordered else UNKNOWN

    return mapped(clipped, results[0], tensor, low, high)


@partial_values("Cast _HostCast")
def cast(x: Tensor, *, Truncate: bool, results: list[Tensor]) -> Elements | None:
    dtype = results[0].dtype
    if Truncate and dtype in FLOAT_DTYPES:
        return None
    return None if x.value is None else tuple([converted(element, x.dtype, dtype) for element in x.value])


def converted(element: Element, source: str, dtype: str) -> Element:
    """An element of the dtype `source`, cast to `dtype`."""
    if isinstance(element, Ratio) or (isinstance(element, Expr) and dtype in FLOAT_DTYPES):
        from irtool.values import ratios

        return ratios.converted(element, source, dtype)
    if isinstance(element, Expr) and dtype in (source, "i64") and source != "ui64":
        return element
    return stored(_converted_number(element, dtype), dtype)


def _converted_number(element: Element, dtype: str) -> Element:
    if dtype == "i1":
        return scalars.is_nonzero(element)
    if isinstance(element, float) and dtype in INTEGER_DTYPES:
        fits = isfinite(element) and wrapped(int(element), dtype) == int(element)
        return int(element) if fits else UNKNOWN
    if isinstance(element, int | float) and dtype in ("bf16", "f16"):
        return rounded(element, "f32")  # Kernels go through single precision.
    return element


@partial_values("ToBool")
def to_bool(tensor: Tensor) -> Elements | None:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it has no elements."""
    if tensor.shape is None:
        return None
    if tensor.shape:
        return (scalars.less(0, element_count(tuple(map(as_size, tensor.shape)))),)
    (element,) = elements_of(tensor)
    return (bool(element) if isinstance(element, str) else scalars.is_nonzero(element),)
