"""Ops that compute each element from the elements in the same place."""

from collections.abc import Callable

from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Element, Tensor, as_size, element_count
from irtool.values import scalars
from irtool.values.indexing import Elements, elements_of
from irtool.values.numbers import FLOAT_DTYPES, bit_width
from irtool.values.small_arithmetic import converted, mapped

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


@partial_values("ToBool")
def to_bool(tensor: Tensor) -> Elements | None:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it has no elements."""
    if tensor.shape is None:
        return None
    if tensor.shape:
        return (scalars.less(0, element_count(tuple(map(as_size, tensor.shape)))),)
    (element,) = elements_of(tensor)
    return (bool(element) if isinstance(element, str) else scalars.is_nonzero(element),)
