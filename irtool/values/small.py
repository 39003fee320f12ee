"""The primitives on `Tensor`s of a few elements, any of which may be symbolic or unknown. They need no NumPy."""

from collections.abc import Sequence
from functools import reduce
from itertools import product, zip_longest
from math import prod
from typing import cast

from irtool.shapes import UNKNOWN, Dims, Element, Tensor
from irtool.values import scalars
from irtool.values.form import Elementwise, Form, Sizes
from irtool.values.indexing import (
    Elements,
    NotTrackedError,
    array,
    broadcast_to,
    chunks,
    constant_elements,
    elements_of,
    joined,
    numbers,
    places_in,
    sizes_of,
)
from irtool.values.numbers import FLOAT_DTYPES, exact_sum, stored
from irtool.values.small_arithmetic import converted, mapped


class Small(Form):
    def sizes(self, x: Tensor) -> tuple[int, ...]:
        return sizes_of(x)

    def ints(self, x: Tensor) -> tuple[int, ...]:
        return numbers(x.ints())

    def dims(self, x: Tensor) -> Dims:
        elements = x.ints()
        if elements is None:
            raise NotTrackedError
        return elements

    def unspecified(self, x: Tensor) -> Tensor:
        return Tensor(x.shape, x.dtype)

    def constant(self, elements: Sequence[Element], sizes: Sizes, dtype: str) -> Tensor:
        held = tuple([stored(each, dtype or "i64") if isinstance(each, int | float) else each for each in elements])
        return Tensor(tuple(sizes), dtype, held * prod(sizes) if len(held) == 1 else held)

    def iota(self, length: int, dtype: str) -> Tensor:
        return self.constant(range(length), (length,), dtype)

    def progression(self, start: Tensor, step: Tensor, length: int) -> Tensor:
        if start.dtype in FLOAT_DTYPES:
            terms = elements_of(start), elements_of(step)
            sums = [exact_sum(terms[0] + terms[1] * index, start.dtype) for index in range(length)]
        else:
            first, stride = start.scalar(), step.scalar()
            sums = [stored(first + index * stride, start.dtype or "i64") for index in range(length)]
        return Tensor((length,), start.dtype, tuple(sums))

    def map(self, function: Elementwise, *operands: Tensor) -> Tensor:
        sizes = _common_sizes(operands)
        result = Tensor(sizes, "i1" if function.is_test else operands[-1].dtype)
        return Tensor(sizes, result.dtype, function.on_scalars and mapped(function.on_scalars, result, *operands))

    def convert(self, x: Tensor, dtype: str) -> Tensor:
        return Tensor(x.shape, dtype, x.value and tuple([converted(element, x.dtype, dtype) for element in x.value]))

    def reshape(self, x: Tensor, sizes: Sizes) -> Tensor:
        return Tensor(tuple(sizes), x.dtype, x.value)

    def broadcast_to(self, x: Tensor, sizes: Sizes) -> Tensor:
        return _holding(broadcast_to(x, Tensor(tuple(sizes))), sizes, x)

    def transpose(self, x: Tensor, axes: Sizes) -> Tensor:
        source = array(x)
        return _holding(source.take(source.whole(axes)), [source.sizes[axis] for axis in axes], x)

    def slice(self, x: Tensor, runs: Sequence[range]) -> Tensor:
        return _holding(array(x).take(enumerate(runs)), [*map(len, runs)], x)

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        sizes, pieces = [*sizes_of(parts[0])], [*map(elements_of, parts)]
        (sizes[axis],) = numbers([sum([part.dim(axis) for part in parts])])
        if (rounds := prod(sizes[:axis])) > 1:
            pieces = [piece for row in zip(*[chunks(each, rounds) for each in pieces], strict=True) for piece in row]
        return _holding(joined(pieces), sizes, parts[0])

    def pad(self, x: Tensor, filler: Tensor, low: Sizes, high: Sizes, steps: Sizes = ()) -> Tensor:
        if any(step > 1 for step in steps):
            raise NotTrackedError
        elements, (fill,) = elements_of(x), elements_of(filler)
        runs = [range(-before, size + after) for size, before, after in zip(sizes_of(x), low, high, strict=True)]
        places = array(places_in(x)).take(enumerate(runs))
        padded = tuple([elements[place] if isinstance(place, int) else fill for place in places])
        return _holding(padded, [*map(len, runs)], x)

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        source = array(x)
        sizes = (*source.sizes[:axis], *sizes_of(indices), *source.sizes[axis + 1 :])
        return _holding(source.along(axis, indices.ints() or ()), sizes, x)

    def gather(self, x: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
        source, outer = array(x), _common_sizes(coordinates)
        rest = source.whole(range(len(coordinates), len(source.sizes)))
        places = zip(*[cast(Dims, broadcast_to(each, Tensor(outer))) for each in coordinates], strict=True)
        rows = [source.take([*[(axis, [index]) for axis, index in enumerate(place)], *rest]) for place in places]
        return _holding(joined(rows), outer + source.sizes[len(coordinates) :], x)

    def scatter(
        self, function: Elementwise | None, x: Tensor, coordinates: Sequence[Tensor], updates: Tensor
    ) -> Tensor:
        targets = self.gather(places_in(x), coordinates)
        places, elements = numbers(targets.value), list(elements_of(x))
        combine = function and function.on_scalars
        is_rounded = combine in (scalars.add, scalars.subtract, scalars.multiply) and x.dtype in FLOAT_DTYPES
        if (function and not combine) or (len({*places}) < len(places) and (is_rounded or not combine)):
            raise NotTrackedError  # The order of the updates would matter.
        for place, update in zip(places, broadcast_to(updates, targets), strict=True):
            outcome = combine(elements[place], update) if combine else update
            elements[place] = outcome if isinstance(outcome, str) else stored(outcome, x.dtype)
        return x._replace(value=tuple(elements))

    def nonzero(self, x: Tensor) -> Tensor:
        elements, sizes = _constants(x), sizes_of(x)
        places = [place for place, element in zip(product(*map(range, sizes)), elements, strict=True) if element]
        return Tensor((len(places), len(sizes)), "i64", joined(places))

    def find(self, x: Tensor, among: Tensor) -> Tensor:
        places = {element: place for place, element in reversed([*enumerate(_constants(among))])}
        return Tensor(x.shape, "i64", tuple([places.get(element, -1) for element in _constants(x)]))

    def top(self, x: Tensor, count: int, *, is_least: bool = False) -> Tensor:
        *outer, length = sizes_of(x)
        lanes = chunks(cast(tuple[float, ...], _constants(x)), prod(outer))
        orders = [sorted(range(length), key=lane.__getitem__, reverse=not is_least)[:count] for lane in lanes]
        return Tensor((*outer, count), "i64", joined(orders))

    def reduce(self, function: Elementwise, x: Tensor, axes: Sizes, initial: Element | None) -> Tensor:
        source = array(x)
        sizes = [size for axis, size in enumerate(source.sizes) if axis not in axes]
        return _holding(tuple([_reduced(function, lane, x.dtype, initial) for lane in source.lanes(axes)]), sizes, x)

    def scan(self, function: Elementwise, x: Tensor, axis: int) -> Tensor:
        source = array(x)
        totals = joined(_scanned(function, lane, x.dtype) for lane in source.lanes([axis]))
        *others, last = range(len(source.sizes))
        lanes = _holding(totals, (*source.sizes[:axis], *source.sizes[axis + 1 :], source.sizes[axis]), x)
        return self.transpose(lanes, [*others[:axis], last, *others[axis:]])


def _holding(elements: Elements, sizes: Sizes, like: Tensor) -> Tensor:
    return Tensor(tuple(sizes), like.dtype, elements)


def _common_sizes(operands: Sequence[Tensor]) -> tuple[int, ...]:
    columns = zip_longest(*[sizes_of(operand)[::-1] for operand in operands], fillvalue=1)
    return tuple([max(column) if all(column) else 0 for column in columns])[::-1]


def _constants(x: Tensor) -> Elements:
    elements = constant_elements(x)
    if elements is None:
        raise NotTrackedError
    return elements


def _reduced(function: Elementwise, lane: Elements, dtype: str, initial: Element | None) -> Element:
    """Floats are known only if every order of the operations rounds alike."""
    combine = function.on_scalars
    if combine is None:
        raise NotTrackedError
    if not lane:
        return UNKNOWN if initial is None else stored(initial, dtype)
    if dtype in FLOAT_DTYPES and combine is scalars.add:
        return exact_sum(lane, dtype)
    if dtype in FLOAT_DTYPES and combine is scalars.multiply and len(lane) > 2:
        return UNKNOWN
    return reduce(lambda a, b: stored(combine(a, b), dtype), lane)


def _scanned(function: Elementwise, lane: Elements, dtype: str) -> list[Element]:
    totals = [*lane[:1]]
    for count, element in enumerate(lane[1:], 2):
        totals.append(_reduced(function, lane[:count] if dtype in FLOAT_DTYPES else (totals[-1], element), dtype, None))
    return totals


SMALL = Small()
