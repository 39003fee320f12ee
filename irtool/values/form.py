"""The primitives. Only they are written twice: for NumPy's arrays, and for small tensors with symbolic elements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from irtool.shapes import Dims, Element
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

    is_compiled = False
    """Whether XLA runs the op. It clamps the indices that it reads at, and drops the writes that are out of range."""

    @abstractmethod
    def sizes(self, x: Array) -> tuple[int, ...]:
        """The shape, as numbers. It also takes one of the `results`."""

    @abstractmethod
    def ints(self, x: Array) -> tuple[int, ...]:
        """The elements of an integer tensor, flat, as numbers."""

    @abstractmethod
    def dims(self, x: Array) -> Dims:
        """`ints`, for a function that can do with elements that are symbolic or unknown."""

    @abstractmethod
    def constant(self, elements: Sequence[Element], sizes: Sizes, dtype: str) -> Array:
        """`elements` are flat, or one stands for all. They may be the sizes in an operand's `shape`."""

    def zeros(self, sizes: Sizes, dtype: str) -> Array:
        return self.constant(["" if dtype == "string" else 0], sizes, dtype)

    @abstractmethod
    def unspecified(self, x: Array) -> Array:
        """One of several right answers, such as zeros where a kernel writes nothing. Only a run may use it."""

    @abstractmethod
    def iota(self, length: int, dtype: str) -> Array: ...

    @abstractmethod
    def progression(self, start: Array, step: Array, length: int) -> Array:
        """`start + step * iota`, in their dtype."""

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

    def part(self, x: Array, axis: int, run: range) -> Array:
        """A slice of one axis."""
        return self.slice(x, [run if each == axis else range(size) for each, size in enumerate(self.sizes(x))])

    @abstractmethod
    def concatenate(self, parts: Sequence[Array], axis: int) -> Array: ...

    @abstractmethod
    def pad(self, x: Array, filler: Array, low: Sizes, high: Sizes, steps: Sizes = ()) -> Array:
        """A negative amount cuts. `steps` first move the elements so far apart."""

    @abstractmethod
    def take(self, x: Array, indices: Array, axis: int) -> Array:
        """The axis gives way to those of `indices`. An index out of range fails."""

    @abstractmethod
    def gather(self, x: Array, coordinates: Sequence[Array]) -> Array:
        """`take` along the first axes, with an array of indices for each. There is one at least, and they broadcast."""

    @abstractmethod
    def scatter(self, function: Elementwise | None, x: Array, coordinates: Sequence[Array], updates: Array) -> Array:
        """`x`, where what `gather` would read is combined with each update in turn. `updates` broadcast to that.

        With no function they replace it, in any order.
        """

    @abstractmethod
    def nonzero(self, x: Array) -> Array:
        """A row of coordinates for each element that is not 0."""

    @abstractmethod
    def find(self, x: Array, among: Array) -> Array:
        """For each element of a vector, the first place of its equal in another, or -1."""

    @abstractmethod
    def top(self, x: Array, count: int, *, is_least: bool = False) -> Array:
        """The places of the greatest elements along the last axis, in order. Of equal ones the earlier is first."""

    @abstractmethod
    def reduce(self, function: Elementwise, x: Array, axes: Sizes, initial: Element | None) -> Array:
        """The axes are dropped. `initial` is the result where they are empty."""

    @abstractmethod
    def scan(self, function: Elementwise, x: Array, axis: int) -> Array:
        """Each element is reduced with those that come before it along the axis."""
