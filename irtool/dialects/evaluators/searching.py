"""Ops that find elements, and ops that put elements at given indices."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from irtool.dialects.evaluators.indexing import Elements, NotTrackedError, chunks, elements_of, joined, numbers
from irtool.dialects.evaluators.moving import gather, gather_nd
from irtool.dialects.registry import evaluator
from irtool.dialects.rules.searching import constant_elements
from irtool.shapes import UNKNOWN, Element, Tensor


def _constants(tensor: Tensor) -> Elements:
    elements = constant_elements(tensor)
    if elements is None:
        raise NotTrackedError
    return elements


@evaluator("Where")
def where(condition: Tensor) -> Elements:
    elements = _constants(condition)
    places = product(*map(range, numbers(condition.shape))) if elements else ()
    return joined(place for place, element in zip(places, elements, strict=True) if element)


@evaluator("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2")
def unique(x: Tensor, *axis: Tensor, results: list[Tensor]) -> list[Elements]:
    x.dims(1)
    elements = _constants(x)
    counts = Counter(elements)
    places = {element: place for place, element in enumerate(counts)}
    values: list[Elements] = [tuple(counts), tuple(places[element] for element in elements), tuple(counts.values())]
    return values[: len(results)]


@evaluator("ListDiff")
def list_diff(x: Tensor, y: Tensor) -> list[Elements]:
    removed = {*_constants(y)}
    kept = {place: element for place, element in enumerate(_constants(x)) if element not in removed}
    return [tuple(kept.values()), tuple(kept)]


@evaluator("DynamicPartition")
def dynamic_partition(data: Tensor, partitions: Tensor, *, results: list[Tensor]) -> list[Elements]:
    chosen = numbers(partitions.ints())
    rows = list(zip(chosen, chunks(elements_of(data), len(chosen)), strict=True))
    return [joined(row for part, row in rows if part == index) for index in range(len(results))]


@evaluator("DynamicStitch")
def dynamic_stitch(indices: list[Tensor], data: list[Tensor], *, results: list[Tensor]) -> Elements:
    places = joined(gather(_places(results[0]), each) for each in indices)
    return _overwritten(elements_of(results[0]), places, joined(map(elements_of, data)))


@evaluator("TensorScatterUpdate")
def scatter_update(tensor: Tensor, indices: Tensor, updates: Tensor) -> Elements | None:
    places = gather_nd(_places(tensor), indices)
    # Which of two updates to one place wins is not defined.
    return _overwritten(elements_of(tensor), places, elements_of(updates)) if len({*places}) == len(places) else None


def _places(tensor: Tensor) -> Tensor:
    """A tensor of the same shape, in which each element is its own flat index."""
    return Tensor(tensor.shape, "i64", tuple(range(len(elements_of(tensor)))))


def _overwritten(elements: Elements, places: Elements, updates: Iterable[Element]) -> Elements:
    if UNKNOWN in places:
        raise NotTrackedError
    written = dict(zip(places, updates, strict=True))
    return tuple(written.get(place, element) for place, element in enumerate(elements))
