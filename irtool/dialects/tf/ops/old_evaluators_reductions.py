"""Reductions and scans."""

from collections.abc import Callable
from functools import reduce

from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Element, Tensor
from irtool.values import scalars
from irtool.values.indexing import Array, Elements, array, axes_of, broadcast_to, joined
from irtool.values.numbers import FLOAT_DTYPES, exact_sum, stored

Combine = Callable[[Elements, str], Element]


def _folding(function: scalars.Binary, if_empty: Element = UNKNOWN) -> Combine:
    def combine(elements: Elements, dtype: str) -> Element:
        return reduce(lambda a, b: stored(function(a, b), dtype), elements) if elements else stored(if_empty, dtype)

    return combine


def _sum(elements: Elements, dtype: str) -> Element:
    return exact_sum(elements, dtype) if dtype in FLOAT_DTYPES else _folding(scalars.add, 0)(elements, dtype)


def _product(elements: Elements, dtype: str) -> Element:
    # How a longer product of floats is rounded depends on the order.
    return UNKNOWN if dtype in FLOAT_DTYPES and len(elements) > 2 else _folding(scalars.multiply, 1)(elements, dtype)


def _mean(elements: Elements, dtype: str) -> Element:
    """Kernels add integers in a wider type, and may multiply floats by a reciprocal."""
    if dtype in FLOAT_DTYPES:
        exact = len(elements).bit_count() == 1
        return stored(scalars.divide(_sum(elements, dtype), float(len(elements))), dtype) if exact else UNKNOWN
    total = _sum(elements, "i64")
    return scalars.divide(total, len(elements)) if stored(total, dtype) == total else UNKNOWN


def _reducing(combine: Combine) -> Callable[..., Elements | None]:
    def evaluate(tensor: Tensor, axes: Tensor) -> Elements | None:
        source = array(tensor)
        return tuple([combine(lane, tensor.dtype) for lane in source.lanes(axes_of(axes, len(source.sizes)))])

    return evaluate


def _scanning(combine: Combine) -> Callable[..., Elements | None]:
    def evaluate(tensor: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool) -> Elements | None:
        if not tensor.value:
            return tensor.value
        source = array(tensor)
        (along,) = axes_of(axis, len(source.sizes))
        step = -1 if reverse else 1
        scanned = joined(
            _scan(combine, lane[::step], tensor.dtype, exclusive)[::step] for lane in source.lanes([along])
        )
        # The lanes have the scanned axis last.
        moved = Array((*source.sizes[:along], *source.sizes[along + 1 :], source.sizes[along]), scanned)
        last = len(source.sizes) - 1
        return moved.take(moved.whole([*range(along), last, *range(along, last)]))

    return evaluate


def _scan(combine: Combine, lane: Elements, dtype: str, exclusive: bool) -> list[Element]:
    totals = [combine((), dtype)]
    for count, element in enumerate(lane, 1):
        totals.append(combine(lane[:count] if dtype in FLOAT_DTYPES else (totals[-1], element), dtype))
    return totals[:-1] if exclusive else totals[1:]


partial_values("All")(_reducing(_folding(scalars.logical_and, True)))
partial_values("Any")(_reducing(_folding(scalars.logical_or, False)))
partial_values("Max")(_reducing(_folding(scalars.maximum)))
partial_values("Mean")(_reducing(_mean))
partial_values("Min")(_reducing(_folding(scalars.minimum)))
partial_values("Prod")(_reducing(_product))
partial_values("Sum")(_reducing(_sum))
partial_values("Cumprod")(_scanning(_product))
partial_values("Cumsum")(_scanning(_sum))


@partial_values("AddN")
def add_n(inputs: list[Tensor], *, results: list[Tensor]) -> Elements:
    columns = zip(*[broadcast_to(tensor, results[0]) for tensor in inputs], strict=True)
    return tuple(_sum(column, results[0].dtype) for column in columns)
