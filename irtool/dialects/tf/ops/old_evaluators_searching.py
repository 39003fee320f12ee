"""Ops that find elements or sort them."""

from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import cast

from irtool.dialects.tf.ops.searching import constant_elements
from irtool.opdefs.parts import partial_values
from irtool.shapes import Tensor
from irtool.values.indexing import Array, Elements, NotTrackedError, axes_of, joined, numbers, sizes_of


def _constants(tensor: Tensor) -> Elements:
    elements = constant_elements(tensor)
    if elements is None:
        raise NotTrackedError
    return elements


@partial_values("Where")
def where(condition: Tensor) -> Elements:
    elements = _constants(condition)
    places = product(*map(range, sizes_of(condition))) if elements else ()
    return joined(place for place, element in zip(places, elements, strict=True) if element)


@partial_values("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2")
def unique(x: Tensor, *axis: Tensor, results: list[Tensor]) -> list[Elements]:
    x.dims(1)
    elements = _constants(x)
    counts = Counter(elements)
    places = {element: place for place, element in enumerate(counts)}
    values: list[Elements] = [tuple(counts), tuple(places[element] for element in elements), tuple(counts.values())]
    return values[: len(results)]


@partial_values("ListDiff")
def list_diff(x: Tensor, y: Tensor) -> list[Elements]:
    removed = {*_constants(y)}
    kept = {place: element for place, element in enumerate(_constants(x)) if element not in removed}
    return [tuple(kept.values()), tuple(kept)]


def _ordering(lane: Elements, descending: bool) -> list[int]:
    """The places of the elements in sorted order. Equal ones keep theirs."""
    return sorted(range(len(lane)), key=cast(tuple[float, ...], lane).__getitem__, reverse=descending)


def _arg_extreme(descending: bool) -> Callable[..., Elements]:
    def evaluate(tensor: Tensor, dimension: Tensor) -> Elements:
        source = Array(sizes_of(tensor), _constants(tensor))
        return tuple(_ordering(lane, descending)[0] for lane in source.lanes(axes_of(dimension, len(source.sizes))))

    return evaluate


partial_values("ArgMax")(_arg_extreme(descending=True))
partial_values("ArgMin")(_arg_extreme(descending=False))


@partial_values("TopKV2")
def top_k(tensor: Tensor, k: Tensor, *, sorted: bool) -> list[Elements] | None:
    """`tf.sort` and `tf.argsort` are made of this."""
    if not sorted:
        return None
    source, (count,) = Array(sizes_of(tensor), _constants(tensor)), numbers(k.ints())
    tops = [(lane, _ordering(lane, descending=True)[:count]) for lane in source.lanes([len(source.sizes) - 1])]
    return [joined(map(lane.__getitem__, places) for lane, places in tops), joined(places for _, places in tops)]
