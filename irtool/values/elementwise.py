"""The elementwise primitives that shape arithmetic passes through, each in both its forms.

Where kernels fail or differ, as in a division of integers by zero, they give what XLA does.
"""

from collections.abc import Callable
from typing import Any

from irtool.shapes import UNKNOWN
from irtool.values import scalars
from irtool.values.form import Elementwise
from irtool.values.lazy import Array, np
from irtool.values.numbers import integer_width
from irtool.values.outcomes import fail_unless


class Ufunc:
    """One of NumPy's universal functions, by name, so that naming it imports nothing."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *operands: Array) -> Any:
        return getattr(np, self.name)(*operands)

    def reduce(self, x: Array, **options: Any) -> Any:
        return getattr(np, self.name).reduce(x, **options)


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def _quotient(x: Array, y: Array) -> Array:
    return np.where(y == 0, ~np.zeros((), x.dtype), (x - np.fmod(x, y)) // y) if is_integer(x) else x / y


def _remainder(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, np.fmod(x, y)) if is_integer(x) else np.fmod(x, y)


def _floor_quotient(x: Array, y: Array) -> Array:
    return np.where(y == 0, ~(x < 0).astype(x.dtype), x // y) if is_integer(x) else np.floor(x / y)


def _floor_modulo(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, x % y) if is_integer(x) else x % y


def _power(x: Array, y: Array) -> Array:
    if is_integer(x):
        return np.where(y >= 0, x ** np.maximum(y, 0), np.where(abs(x) == 1, x ** (y & 1), 0))
    if y.ndim == 0 and y in (2, 3):  # NumPy takes hundreds of times as long for the power of a negative number.
        return x * x if y == 2 else x * x * x
    if y.ndim == 0 and y == 0.5:  # NumPy would take the square root, which is NaN for one power that is infinite.
        return np.where(np.isneginf(x), np.inf, np.sqrt(x))
    return np.power(x, y)


def _sign(x: Array) -> Array:
    return np.copysign(np.sign(x), x) if x.dtype.kind == "f" else np.sign(x)


def mapping(function: Elementwise) -> Callable[..., Array]:
    """The values of an op that is one primitive."""
    return lambda *operands, xp: xp.map(function, *operands)


def shift(dtype: str, *, is_left: bool) -> Elementwise:
    """A count past the width of the type shifts out every bit. A shift to the right keeps the sign."""
    width, scale = integer_width(dtype), scalars.multiply if is_left else scalars.floor_divide
    return Elementwise(
        lambda x, count: scale(x, 1 << count if isinstance(count, int) and 0 <= count < width else UNKNOWN),
        Ufunc("left_shift" if is_left else "right_shift"),
    )


ADD = Elementwise(scalars.add, Ufunc("add"))
SUBTRACT = Elementwise(scalars.subtract, Ufunc("subtract"))
MULTIPLY = Elementwise(scalars.multiply, Ufunc("multiply"))
MAXIMUM = Elementwise(scalars.maximum, Ufunc("maximum"))
MINIMUM = Elementwise(scalars.minimum, Ufunc("minimum"))
NEGATE = Elementwise(scalars.negate, Ufunc("negative"))
DIVIDE = Elementwise(scalars.divide, _quotient)
FLOOR_DIVIDE = Elementwise(scalars.floor_divide, _floor_quotient)
REMAINDER = Elementwise(scalars.truncate_modulo, _remainder)
FLOOR_MODULO = Elementwise(scalars.floor_modulo, _floor_modulo)
POWER = Elementwise(scalars.power, _power)
ABSOLUTE = Elementwise(scalars.absolute, Ufunc("absolute"))
SIGN = Elementwise(scalars.sign, _sign)
SQUARE_ROOT = Elementwise(scalars.square_root, Ufunc("sqrt"))
FLOOR = Elementwise(scalars.floor, Ufunc("floor"))
CEIL = Elementwise(scalars.ceil, Ufunc("ceil"))
ROUND_TO_EVEN = Elementwise(scalars.round_to_even, Ufunc("rint"))

BITWISE_AND = Elementwise(scalars.bitwise_and, Ufunc("bitwise_and"))
BITWISE_OR = Elementwise(scalars.bitwise_or, Ufunc("bitwise_or"))
BITWISE_XOR = Elementwise(scalars.bitwise_xor, Ufunc("bitwise_xor"))
INVERT = Elementwise(scalars.invert, Ufunc("invert"))

EQUAL = Elementwise(scalars.equal, Ufunc("equal"), is_test=True)
NOT_EQUAL = Elementwise(scalars.not_equal, Ufunc("not_equal"), is_test=True)
LESS = Elementwise(scalars.less, Ufunc("less"), is_test=True)
LESS_EQUAL = Elementwise(scalars.less_equal, Ufunc("less_equal"), is_test=True)
GREATER = Elementwise(scalars.greater, Ufunc("greater"), is_test=True)
GREATER_EQUAL = Elementwise(scalars.greater_equal, Ufunc("greater_equal"), is_test=True)

AND = Elementwise(scalars.logical_and, Ufunc("logical_and"))
OR = Elementwise(scalars.logical_or, Ufunc("logical_or"))
NOT = Elementwise(scalars.logical_not, Ufunc("logical_not"))
SELECT = Elementwise(scalars.choose, Ufunc("where"))


def checked_quotient(x: Array, y: Array) -> Array:
    """As the CPU's kernels divide: integers round toward zero, and an integer divisor of 0 is a failure."""
    fail_unless(not is_integer(x) or y.all(), "Integer division by zero")
    return _quotient(x, y)
