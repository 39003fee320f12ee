"""The least and the greatest element of tensors that are too long to track: ranges, and tensors of one value."""

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Element, Tensor
from irtool.shapes.tensor import ElementRange
from irtool.values.numbers import stored


def uniform(element: Element) -> ElementRange:
    return element, element


def only_value(tensor: Tensor) -> Element:
    if tensor.value:
        return tensor.value[0] if len({*tensor.value}) == 1 else UNKNOWN
    least, greatest = tensor.element_range or (UNKNOWN, UNKNOWN)
    return least if least == greatest else UNKNOWN


def unless_wrapped(least: Element, greatest: Element, dtype: str) -> ElementRange | None:
    """Integers that wrap around lose their order."""
    return (least, greatest) if (stored(least, dtype), stored(greatest, dtype)) == (least, greatest) else None


def every_element(tensor: Tensor, *others: object) -> ElementRange | None:
    """For ops whose result, unless it is empty, has each element of the operand and no other."""
    if tensor.value is None:
        return tensor.element_range
    return tensor.extremes() if tensor.dtype in INTEGER_DTYPES else uniform(only_value(tensor))
