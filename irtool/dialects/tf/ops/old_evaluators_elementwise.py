"""Ops that compute each element from the elements in the same place."""

from collections.abc import Callable

from irtool.shapes import UNKNOWN, Element, Tensor
from irtool.values import scalars
from irtool.values.indexing import Elements
from irtool.values.numbers import FLOAT_DTYPES, bit_width
from irtool.values.small_arithmetic import converted, mapped


def mapping(function: Callable[..., Element]) -> Callable[..., Elements | None]:
    return lambda *operands, results: mapped(function, results[0], *operands)


def shift_left(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    return mapped(lambda a, count: scalars.multiply(a, _shift_factor(count, x.dtype)), results[0], x, y)


def shift_right(x: Tensor, y: Tensor, *, results: list[Tensor]) -> Elements | None:
    return mapped(lambda a, count: scalars.floor_divide(a, _shift_factor(count, x.dtype)), results[0], x, y)


def _shift_factor(count: Element, dtype: str) -> Element:
    """Shifts past the width of the type are not defined."""
    return 1 << count if isinstance(count, int) and 0 <= count < bit_width(dtype) else UNKNOWN


def cast(x: Tensor, *, Truncate: bool, results: list[Tensor]) -> Elements | None:
    dtype = results[0].dtype
    if Truncate and dtype in FLOAT_DTYPES:
        return None
    return None if x.value is None else tuple([converted(element, x.dtype, dtype) for element in x.value])
