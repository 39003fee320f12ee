"""Addressing the flat elements of a small tensor by axis."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeVar, cast

from irtool.shapes import UNKNOWN, Dim, Element, Expr, Shape, ShapeError, Tensor, Unknown, all_known
from irtool.shapes.tensor import MAX_INTEGER_ELEMENTS

Elements = tuple[Element, ...]
Item = TypeVar("Item")

Pick = tuple[int, Iterable[Dim]]
"""An axis, and the indices to take along it."""


class NotTrackedError(ShapeError):
    """Too little is known of an operand to compute anything."""


class Array(NamedTuple):
    sizes: tuple[int, ...]
    elements: Elements

    def take(self, picks: Iterable[Pick]) -> Elements:
        """Every combination of the picks, the last varying fastest. Unknown or outlying indices give UNKNOWN."""
        offsets: list[Dim] = [0]
        for axis, indices in picks:
            stride, size = prod(self.sizes[axis + 1 :]), self.sizes[axis]
            steps = [index * stride if isinstance(index, int) and 0 <= index < size else UNKNOWN for index in indices]
            offsets = [offset + step for offset in offsets for step in steps]
        return tuple([self.elements[offset] if isinstance(offset, int) else UNKNOWN for offset in offsets])

    def along(self, axis: int, indices: Iterable[Dim]) -> Elements:
        """These indices of one axis, and all of the others."""
        picks = self.whole(range(len(self.sizes)))
        picks[axis] = (axis % len(self.sizes), indices)
        return self.take(picks)

    def whole(self, axes: Iterable[int]) -> list[Pick]:
        return [(axis, range(self.sizes[axis])) for axis in axes]

    def lanes(self, axes: Sequence[int]) -> list[Elements]:
        """The elements that differ only along `axes`, for each place along the other axes."""
        others = [axis for axis in range(len(self.sizes)) if axis not in axes]
        return chunks(self.take(self.whole([*others, *axes])), prod(self.sizes[axis] for axis in others))


def array(tensor: Tensor) -> Array:
    return Array(sizes_of(tensor), elements_of(tensor))


def sizes_of(tensor: Tensor) -> tuple[int, ...]:
    """Sizes that are small enough to loop over, which those of an empty tensor need not be."""
    return _small_sizes(tensor.shape)


@lru_cache(maxsize=1024)
def _small_sizes(shape: Shape) -> tuple[int, ...]:
    sizes = numbers(shape)
    if prod(filter(None, sizes)) > MAX_INTEGER_ELEMENTS:
        raise NotTrackedError
    return sizes


def places_in(tensor: Tensor) -> Tensor:
    """A tensor of the same shape, in which each element is its own flat index."""
    return Tensor(tensor.shape, "i64", tuple(range(prod(sizes_of(tensor)))))


def elements_of(tensor: Tensor) -> Elements:
    elements = tensor.elements()
    if elements is None:
        raise NotTrackedError
    return elements


def constant_elements(tensor: Tensor) -> Elements | None:
    """The elements, if all are known and can be compared. NaN equals nothing, itself included."""
    elements = tensor.elements()
    if elements is None or any(isinstance(element, Unknown | Expr) or element != element for element in elements):
        return None
    return elements


def numbers(elements: Iterable[Element] | None) -> tuple[int, ...]:
    known = all_known(cast("Iterable[Dim] | None", elements))
    if known is None:
        raise NotTrackedError
    return known


def chunks(elements: tuple[Item, ...], count: int) -> list[tuple[Item, ...]]:
    """`elements` in this many equal parts."""
    length = len(elements) // max(count, 1)
    return [elements[index * length : (index + 1) * length] for index in range(count)]


def joined(parts: Iterable[Iterable[Element]]) -> Elements:
    return tuple([element for part in parts for element in part])


def broadcast_to(tensor: Tensor, result: Tensor) -> Elements:
    if tensor.value is not None and tensor.shape == result.shape:
        return tensor.value
    target = sizes_of(result)
    if tensor.value is None or 0 in target:
        return (UNKNOWN,) * prod(target)
    sizes, elements = array(tensor)
    if len(elements) == 1:
        return elements * prod(target)
    sizes = (1,) * (len(target) - len(sizes)) + sizes
    return Array(sizes, elements).take(
        (axis, range(count) if size > 1 else [0] * count)
        for axis, (size, count) in enumerate(zip(sizes, target, strict=True))
    )
