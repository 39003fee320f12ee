"""The least and the greatest element of tensors that are too long to track: ranges, and tensors of one value."""

from collections.abc import Callable
from itertools import zip_longest

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Element, Tensor
from irtool.shapes.tensor import ElementRange
from irtool.values.numbers import stored


def uniform(element: Element) -> ElementRange:
    return element, element


def only_value(tensor: Tensor) -> Element:
    if tensor.value:
        return tensor.value[0] if len({*tensor.value}) == 1 else UNKNOWN
    least, greatest, *_ = tensor.element_range or (UNKNOWN, UNKNOWN)
    return least if least == greatest else UNKNOWN


def unless_wrapped(least: Element, greatest: Element, dtype: str) -> ElementRange | None:
    """Integers that wrap around lose their order."""
    return (least, greatest) if (stored(least, dtype), stored(greatest, dtype)) == (least, greatest) else None


def every_element(tensor: Tensor, *others: object) -> ElementRange | None:
    """For ops whose result, unless it is empty, has each element of the operand and no other."""
    if tensor.value is None:
        return tensor.element_range
    return tensor.extremes() if tensor.dtype in INTEGER_DTYPES else uniform(only_value(tensor))


def _meets_every_element(x: Tensor, y: Tensor) -> bool:
    """Whether broadcasting pairs each value in one with each value in the other."""
    if only_value(x) is not UNKNOWN or only_value(y) is not UNKNOWN:
        return True
    if x.shape is None or y.shape is None:
        return False
    return all(1 in sizes for sizes in zip_longest(reversed(x.shape), reversed(y.shape), fillvalue=1))


def combining(
    combine: Callable[[tuple[Dim, Dim], tuple[Dim, Dim]], ElementRange | None],
) -> Callable[..., ElementRange | None]:
    """The extremes of an elementwise op on integers, from those of its two operands."""

    def find(x: Tensor, y: Tensor) -> ElementRange | None:
        is_told = all(tensor.value or tensor.element_range for tensor in (x, y))
        if not is_told or x.dtype not in INTEGER_DTYPES or not _meets_every_element(x, y):
            return None
        ends = combine(x.extremes(), y.extremes())
        return unless_wrapped(ends[0], ends[1], x.dtype) if ends else None

    return find
