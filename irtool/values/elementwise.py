"""The elementwise primitives that shape arithmetic passes through, each in both its forms."""

from typing import Any

from irtool.values import scalars
from irtool.values.form import Elementwise
from irtool.values.lazy import Array, np


class Ufunc:
    """One of NumPy's universal functions, by name, so that naming it imports nothing."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *operands: Array) -> Any:
        return getattr(np, self.name)(*operands)

    def reduce(self, x: Array, **options: Any) -> Any:
        return getattr(np, self.name).reduce(x, **options)


ADD = Elementwise(scalars.add, Ufunc("add"))
SUBTRACT = Elementwise(scalars.subtract, Ufunc("subtract"))
MULTIPLY = Elementwise(scalars.multiply, Ufunc("multiply"))
MAXIMUM = Elementwise(scalars.maximum, Ufunc("maximum"))
MINIMUM = Elementwise(scalars.minimum, Ufunc("minimum"))
NEGATE = Elementwise(scalars.negate, Ufunc("negative"))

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
