"""The primitives. Only they are written twice: for NumPy's arrays, and for small tensors with symbolic elements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from irtool.shapes import Element
from irtool.values.lazy import Array

Sizes = Sequence[int]


class Elementwise(NamedTuple):
    """A function of elements in the same place. Its result has the dtype of its last operand, unless it is a test."""

    on_scalars: Callable[..., Element] | None
    on_arrays: Callable[..., Any]
    is_test: bool = False


class Form(ABC):
    """What a value function takes as `xp`. Axes are not negative, and sizes fit.

    The small form gives unknown elements where it cannot tell, or raises `NotTrackedError` if it can tell none.
    """

    @abstractmethod
    def sizes(self, x: Array) -> tuple[int, ...]:
        """The shape, as numbers. It also takes one of the `results`."""

    @abstractmethod
    def ints(self, x: Array) -> tuple[int, ...]:
        """The elements of an integer tensor, flat, as numbers."""

    @abstractmethod
    def constant(self, elements: Sequence[Element], sizes: Sizes, dtype: str) -> Array:
        """`elements` are flat, or one stands for all. They may be the sizes in an operand's `shape`."""

    @abstractmethod
    def iota(self, length: int, dtype: str) -> Array: ...

    @abstractmethod
    def map(self, function: Elementwise, *operands: Array) -> Array:
        """The operands are broadcast together."""

    @abstractmethod
    def convert(self, x: Array, dtype: str) -> Array: ...

    @abstractmethod
    def reshape(self, x: Array, sizes: Sizes) -> Array: ...

    @abstractmethod
    def broadcast_to(self, x: Array, sizes: Sizes) -> Array: ...

    @abstractmethod
    def transpose(self, x: Array, axes: Sizes) -> Array: ...

    @abstractmethod
    def slice(self, x: Array, runs: Sequence[range]) -> Array:
        """The indices to take along each axis."""

    @abstractmethod
    def concatenate(self, parts: Sequence[Array], axis: int) -> Array: ...

    @abstractmethod
    def pad(self, x: Array, filler: Array, low: Sizes, high: Sizes) -> Array:
        """A negative amount cuts."""

    @abstractmethod
    def take(self, x: Array, indices: Array, axis: int) -> Array:
        """The axis gives way to those of `indices`. An index out of range fails."""

    @abstractmethod
    def reduce(self, function: Elementwise, x: Array, axes: Sizes, initial: Element | None) -> Array:
        """The axes are dropped. `initial` is the result where they are empty."""
