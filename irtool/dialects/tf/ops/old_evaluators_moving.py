"""Ops that cut, join and rearrange elements."""

from math import prod

from irtool.shapes import Tensor
from irtool.values.indexing import (
    Elements,
    array,
    axes_of,
    chunks,
    elements_of,
    joined,
    numbers,
    places_in,
    sizes_of,
)
from irtool.values.numbers import stored


def concatenate(values: list[Tensor], axis: Tensor, *, results: list[Tensor]) -> Elements:
    sizes = sizes_of(results[0])
    along = 0 if len(sizes) == 1 else axes_of(axis, len(sizes))[0]
    return _interleaved(list(map(elements_of, values)), prod(sizes[:along]))


def _interleaved(parts: list[Elements], rounds: int) -> Elements:
    if not any(parts):
        return ()
    return joined(map(joined, zip(*[chunks(part, rounds) for part in parts], strict=True)))


def transpose(x: Tensor, perm: Tensor) -> Elements:
    source = array(x)
    return source.take(source.whole(axes_of(perm, len(source.sizes))))


def reverse(tensor: Tensor, axis: Tensor) -> Elements:
    source = array(tensor)
    flipped = axes_of(axis, len(source.sizes))
    return source.take((each, range(size)[:: -1 if each in flipped else 1]) for each, size in enumerate(source.sizes))


def pad(tensor: Tensor, paddings: Tensor, *constant_value: Tensor, results: list[Tensor]) -> Elements:
    elements = elements_of(tensor)
    (filler,) = elements_of(*constant_value) if constant_value else (stored(0, tensor.dtype),)
    runs = zip(numbers(paddings.ints())[::2], sizes_of(results[0]), strict=True)
    places = array(places_in(tensor))
    taken = places.take((axis, range(-before, length - before)) for axis, (before, length) in enumerate(runs))
    return tuple(elements[place] if isinstance(place, int) else filler for place in taken)
