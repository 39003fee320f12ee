"""The primitives on `Tensor`s of a few elements, any of which may be symbolic or unknown. They need no NumPy."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from math import prod

from irtool.shapes import UNKNOWN, Element, Tensor
from irtool.values import scalars
from irtool.values.form import Elementwise, Form, Sizes
from irtool.values.indexing import (
    Elements,
    NotTrackedError,
    array,
    broadcast_to,
    chunks,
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

    def constant(self, elements: Sequence[Element], sizes: Sizes, dtype: str) -> Tensor:
        held = tuple([stored(each, dtype) if isinstance(each, int | float) else each for each in elements])
        return Tensor(tuple(sizes), dtype, held * prod(sizes) if len(held) == 1 else held)

    def iota(self, length: int, dtype: str) -> Tensor:
        return self.constant(range(length), (length,), dtype)

    def map(self, function: Elementwise, *operands: Tensor) -> Tensor:
        columns = zip_longest(*[sizes_of(operand)[::-1] for operand in operands], fillvalue=1)
        sizes = tuple([max(column) if all(column) else 0 for column in columns])[::-1]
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
        sizes = [*sizes_of(parts[0])]
        sizes[axis] = sum(sizes_of(part)[axis] for part in parts)
        rows = zip(*[chunks(elements_of(part), prod(sizes[:axis])) for part in parts], strict=True)
        return _holding(joined(map(joined, rows)), sizes, parts[0])

    def pad(self, x: Tensor, filler: Tensor, low: Sizes, high: Sizes) -> Tensor:
        elements, (fill,) = elements_of(x), elements_of(filler)
        runs = [range(-before, size + after) for size, before, after in zip(sizes_of(x), low, high, strict=True)]
        places = array(places_in(x)).take(enumerate(runs))
        padded = tuple([elements[place] if isinstance(place, int) else fill for place in places])
        return _holding(padded, [*map(len, runs)], x)

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        source = array(x)
        sizes = (*source.sizes[:axis], *sizes_of(indices), *source.sizes[axis + 1 :])
        return _holding(source.along(axis, indices.ints() or ()), sizes, x)

    def reduce(self, function: Elementwise, x: Tensor, axes: Sizes, initial: Element | None) -> Tensor:
        source = array(x)
        sizes = [size for axis, size in enumerate(source.sizes) if axis not in axes]
        return _holding(tuple([_reduced(function, lane, x.dtype, initial) for lane in source.lanes(axes)]), sizes, x)


def _holding(elements: Elements, sizes: Sizes, like: Tensor) -> Tensor:
    return Tensor(tuple(sizes), like.dtype, elements)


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


SMALL = Small()
