"""Sums, products, quotients and roundings of elements."""

from collections.abc import Callable
from functools import partial, reduce

from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.handles import any_of, changing_values
from irtool.opdefs.common_rules import broadcasting, merged, unchanged
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Element, Shape, Tensor, merge
from irtool.values import Array, Elementwise, Form, NoValues, fail_unless, np, scalars
from irtool.values import elementwise as primitives
from irtool.values.dtypes import is_float
from irtool.values.elementwise import Ufunc, is_integer, mapping
from irtool.values.functions import complex_from
from irtool.values.numbers import FLOAT_DTYPES, exact_sum


def _squared_difference(x: Array, y: Array) -> Array:
    difference = x - y
    difference *= difference.conj()
    return difference


def _rounded(x: Array) -> Array:
    if is_integer(x):
        raise NoValues("of integers, for which the kernel gives nothing of use")
    return np.rint(x)


def _unless_zero(test: Array, outcome: Array) -> Array:
    return np.where(test == 0, 0, outcome)


UNARY = {
    "Abs": primitives.ABSOLUTE,
    "Ceil": primitives.CEIL,
    "Floor": primitives.FLOOR,
    "Neg": primitives.NEGATE,
    "Rint Round": Elementwise(scalars.round_to_even, _rounded),
    "Sign": primitives.SIGN,
    "Sqrt": primitives.SQUARE_ROOT,
    "Square": Elementwise(lambda a: scalars.multiply(a, a), Ufunc("square")),
}
_BINARY = {
    "Add AddV2": primitives.ADD,
    "DivNoNan": Elementwise(lambda a, b: 0.0 if b == 0 else scalars.divide(a, b), lambda x, y: _unless_zero(y, x / y)),
    "Maximum": primitives.MAXIMUM,
    "Minimum": primitives.MINIMUM,
    "Mul": primitives.MULTIPLY,
    "SquaredDifference": Elementwise(lambda a, b: scalars.power(scalars.subtract(a, b), 2), _squared_difference),
    "Sub": primitives.SUBTRACT,
}

rule(*UNARY)(unchanged)
rule(*_BINARY)(broadcasting)
for _ops, _function in (UNARY | _BINARY).items():
    values(_ops)(mapping(_function))

rule("Div FloorDiv FloorMod Mod MulNoNan Pow RealDiv TruncateDiv TruncateMod Xdivy")(broadcasting)
values("MulNoNan")(lambda x, y: _unless_zero(y, x * y))
values("Xdivy")(lambda x, y: _unless_zero(x, x / y))


def _checked(function: Elementwise, is_allowed: Callable[[Array], Array], message: str) -> Callable[..., Array]:
    """The values of an op whose kernel refuses some integers as the second operand. XLA refuses none."""

    def on_arrays(x: Array, y: Array) -> Array:
        fail_unless(not is_integer(y) or not x.size or is_allowed(y).all(), message)
        return function.on_arrays(x, y)

    checked = function._replace(on_arrays=on_arrays)
    return lambda x, y, *, xp: xp.map(function if xp.is_compiled else checked, x, y)


_dividing = partial(_checked, is_allowed=lambda y: y != 0, message="Integer division by zero")
_floor_quotient = _dividing(primitives.FLOOR_DIVIDE)

values("Div RealDiv")(_dividing(primitives.DIVIDE))
values("TruncateDiv")(_dividing(primitives.TRUNCATE_DIVIDE))
values("FloorMod")(_dividing(primitives.FLOOR_MODULO))
values("Mod TruncateMod")(_dividing(primitives.REMAINDER))
values("Pow")(_checked(primitives.POWER, lambda y: y >= 0, "Integers to negative integer powers are not allowed"))


@values("FloorDiv")
def floor_quotient(x: Array, y: Array, *, operand_dtypes: list[str], xp: Form) -> Array:
    """The quotient of floats is rounded to their type before its floor is taken."""
    if is_float(operand_dtypes[0]):
        return xp.map(primitives.FLOOR, xp.map(primitives.DIVIDE, x, y))
    return _floor_quotient(x, y, xp=xp)


@rule("AddN")
def add_n(inputs: list[Tensor]) -> Tensor:
    return Tensor(merged(inputs), handle=changing_values(any_of(inputs)).handle)


@rule("AccumulateNV2")
def accumulate_n(inputs: list[Tensor], *, shape: Shape) -> Shape:
    return merge(shape, merged(inputs))


@values("AddN AccumulateNV2")
def sum_of(inputs: list[Array], *, result_dtypes: list[str], xp: Form) -> Array:
    """The contents of variants, such as lists, are added with `+`."""
    in_any_order = Elementwise(partial(_sum_in_any_order, result_dtypes[0]), lambda *terms: reduce(np.add, terms))
    if result_dtypes[0] in FLOAT_DTYPES and len(inputs) > 2:
        return xp.map(in_any_order, *inputs)
    return reduce(partial(xp.map, primitives.ADD), inputs)


def _sum_in_any_order(dtype: str, *terms: Element) -> Element:
    return exact_sum(terms, dtype)


@rule("ClipByValue")
def clip(tensor: Tensor, low: Tensor, high: Tensor) -> Shape:
    """Each limit is a scalar or has the tensor's shape."""
    for limit in (low, high):
        if limit.shape:
            check_shape(limit.shape, tensor.shape, "A limit that is not a scalar")
    return tensor.shape


def _clipped(value: Element, least: Element, most: Element) -> Element:
    is_ordered = scalars.less_equal(least, most) == 1
    return scalars.maximum(scalars.minimum(value, most), least) if is_ordered else UNKNOWN


def _clipped_array(x: Array, low: Array, high: Array) -> Array:
    if x.dtype.kind == "c":
        return complex_from(_clipped_array(x.real, low.real, high.real), _clipped_array(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)


values("ClipByValue")(mapping(Elementwise(_clipped, _clipped_array)))
