"""The least and the greatest element of tensors that are too long to track: ranges, and tensors of one value."""

from collections.abc import Callable
from itertools import zip_longest

from irtool.opdefs.parts import extremes
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Tensor, all_known, as_size, less_equal, product
from irtool.shapes.tensor import ElementRange
from irtool.values import scalars
from irtool.values.extremes import only_value, uniform, unless_wrapped
from irtool.values.numbers import FLOAT_DTYPES, stored
from irtool.values.small_arithmetic import converted


@extremes("Cast")
def cast(x: Tensor, *, Truncate: bool, results: list[Tensor]) -> ElementRange | None:
    dtype = results[0].dtype
    if x.element_range is None or Truncate:
        return None
    if x.dtype in INTEGER_DTYPES and dtype in INTEGER_DTYPES:
        return unless_wrapped(*x.element_range, dtype)
    return uniform(converted(only_value(x), x.dtype, dtype))


def _meets_every_element(x: Tensor, y: Tensor) -> bool:
    """Whether broadcasting pairs each value in one with each value in the other."""
    if only_value(x) is not UNKNOWN or only_value(y) is not UNKNOWN:
        return True
    if x.shape is None or y.shape is None:
        return False
    return all(1 in sizes for sizes in zip_longest(reversed(x.shape), reversed(y.shape), fillvalue=1))


def _combining(
    combine: Callable[[tuple[Dim, Dim], tuple[Dim, Dim]], ElementRange | None],
) -> Callable[..., ElementRange | None]:
    def find(x: Tensor, y: Tensor) -> ElementRange | None:
        is_told = all(tensor.value or tensor.element_range for tensor in (x, y))
        if not is_told or x.dtype not in INTEGER_DTYPES or not _meets_every_element(x, y):
            return None
        ends = combine(x.extremes(), y.extremes())
        return unless_wrapped(*ends, x.dtype) if ends else None

    return find


def _scaled(x: tuple[Dim, Dim], y: tuple[Dim, Dim]) -> ElementRange | None:
    (least, greatest), (factor, other) = (y, x) if x[0] == x[1] else (x, y)
    if factor != other:
        return None
    ends = least * factor, greatest * factor
    return ends if less_equal(0, factor) else (ends[1], ends[0]) if less_equal(factor, 0) else None


def _divided(x: tuple[Dim, Dim], y: tuple[Dim, Dim]) -> ElementRange | None:
    return (x[0] // y[0], x[1] // y[0]) if y[0] == y[1] and less_equal(1, y[0]) else None


extremes("Add AddV2")(_combining(lambda x, y: (x[0] + y[0], x[1] + y[1])))
extremes("Sub")(_combining(lambda x, y: (x[0] - y[1], x[1] - y[0])))
extremes("Mul")(_combining(_scaled))
extremes("FloorDiv")(_combining(_divided))
extremes("Minimum")(_combining(lambda x, y: (scalars.minimum(x[0], y[0]), scalars.minimum(x[1], y[1]))))
extremes("Maximum")(_combining(lambda x, y: (scalars.maximum(x[0], y[0]), scalars.maximum(x[1], y[1]))))


@extremes("Sum")
def sum_(tensor: Tensor, axes: Tensor) -> ElementRange | None:
    element = only_value(tensor)
    summed = None if element is UNKNOWN else all_known(axes.ints())
    if summed is None or tensor.shape is None:
        return None
    count = product([as_size(tensor.dim(axis)) for axis in {axis % len(tensor.shape) for axis in summed}])
    if tensor.dtype in FLOAT_DTYPES:
        from irtool.values.ratios import repeated_sum

        return uniform(repeated_sum(element, count, tensor.dtype))
    return uniform(stored(scalars.multiply(element, count), tensor.dtype))


@extremes("Cumsum")
def running_sum(tensor: Tensor, axis: Tensor, *, exclusive: bool) -> ElementRange | None:
    step = only_value(tensor)
    if not isinstance(step, int) or step < 0 or not isinstance(along := axis.scalar(), int):
        return None
    skipped = step if exclusive else 0
    return unless_wrapped(step - skipped, step * tensor.dim(along) - skipped, tensor.dtype)
