"""Ops that put elements at given indices."""

from collections.abc import Callable
from math import prod

from irtool.dialects.tf.ops import old_evaluators_moving as moving
from irtool.opdefs.parts import partial_values
from irtool.shapes import Element, Tensor
from irtool.values import scalars
from irtool.values.indexing import (
    Elements,
    NotTrackedError,
    broadcast_to,
    chunks,
    elements_of,
    joined,
    numbers,
    places_in,
    sizes_of,
)
from irtool.values.numbers import FLOAT_DTYPES, stored


def _scattered(into: Tensor, places: Elements, updates: Elements, combine: scalars.Binary) -> Elements:
    """The elements of `into`, each combined in turn with the updates to its place."""
    elements = list(elements_of(into))
    if into.dtype in FLOAT_DTYPES and len({*places}) < len(places):  # Rounding would depend on the order.
        raise NotTrackedError
    for place, update in zip(numbers(places), updates, strict=True):
        elements[place] = _fitted(combine(elements[place], update), into.dtype)
    return tuple(elements)


def _fitted(element: Element, dtype: str) -> Element:
    return element if isinstance(element, str) else stored(element, dtype)


def _replace(old: Element, new: Element) -> Element:
    return new


def _filled(result: Tensor, element: Element) -> Tensor:
    return result._replace(value=(element,) * len(elements_of(result)))


def _zeros(result: Tensor) -> Tensor:
    return _filled(result, stored(0, result.dtype))


def _scatter_nd(combine: scalars.Binary) -> Callable[..., Elements]:
    def evaluate(tensor: Tensor, indices: Tensor, updates: Tensor) -> Elements:
        places = moving.gather_nd(places_in(tensor), indices)
        if combine is _replace and len({*places}) < len(places):  # Which of two updates wins is not defined.
            raise NotTrackedError
        return _scattered(tensor, places, elements_of(updates), combine)

    return evaluate


partial_values("TensorScatterAdd")(_scatter_nd(scalars.add))
partial_values("TensorScatterMax")(_scatter_nd(scalars.maximum))
partial_values("TensorScatterMin")(_scatter_nd(scalars.minimum))
partial_values("TensorScatterSub")(_scatter_nd(scalars.subtract))
partial_values("TensorScatterUpdate")(_scatter_nd(_replace))


@partial_values("ScatterNd")
def scatter_nd(indices: Tensor, updates: Tensor, shape: Tensor, *, results: list[Tensor]) -> Elements:
    return _scatter_nd(scalars.add)(_zeros(results[0]), indices, updates)


@partial_values("SparseToDense")
def sparse_to_dense(
    indices: Tensor, shape: Tensor, values: Tensor, default: Tensor, *, results: list[Tensor]
) -> Elements:
    count, depth = (*sizes_of(indices), 1, 1)[:2]
    updates = Tensor((count,), values.dtype)
    return _scatter_nd(_replace)(
        _filled(results[0], *elements_of(default)),
        indices._replace(shape=(count, depth)),
        updates._replace(value=broadcast_to(values, updates)),
    )


@partial_values("DynamicStitch")
def dynamic_stitch(indices: list[Tensor], data: list[Tensor], *, results: list[Tensor]) -> Elements:
    places = joined(moving.gather(places_in(results[0]), each) for each in indices)
    return _scattered(results[0], places, joined(map(elements_of, data)), _replace)


@partial_values("SegmentSum UnsortedSegmentSum")
def segment_sum(data: Tensor, segment_ids: Tensor, *num_segments: Tensor, results: list[Tensor]) -> Elements:
    places = moving.gather(places_in(results[0]), segment_ids)
    return _scattered(_zeros(results[0]), places, elements_of(data), scalars.add)


@partial_values("DynamicPartition")
def dynamic_partition(data: Tensor, partitions: Tensor, *, results: list[Tensor]) -> list[Elements]:
    chosen = numbers(partitions.ints())
    rows = list(zip(chosen, chunks(elements_of(data), len(chosen)), strict=True))
    return [joined(row for part, row in rows if part == index) for index in range(len(results))]


@partial_values("OneHot")
def one_hot(indices: Tensor, depth: Tensor, on: Tensor, off: Tensor, *, axis: int, results: list[Tensor]) -> Elements:
    sizes = sizes_of(results[0])
    rows = chunks(elements_of(indices), prod(sizes[:axis]))
    return tuple(
        scalars.choose(scalars.equal(index, position), *elements_of(on), *elements_of(off))
        for row in rows
        for position in range(sizes[axis])
        for index in row
    )
