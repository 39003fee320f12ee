"""What a value function may ask of the run around it, by taking `runtime` or `regions`."""

from collections.abc import Callable, Hashable
from typing import Any, BinaryIO, Protocol, TypeVar

from irtool import ir
from irtool.values.lazy import Array
from irtool.values.state import Variable

State = TypeVar("State")


class Code(Protocol):
    """A function, or a region of the op."""

    @property
    def block(self) -> ir.Block:
        """Its first block, for an op that does better if it knows the code, as a sum does."""

    def __call__(self, *operands: Array) -> list[Array]: ...

    def mapped(self, *operands: Array) -> list[Array]:
        """Run code on scalars for all places of these arrays at once. Raises `NoValues` unless it is elementwise."""


class Runtime(Protocol):
    @property
    def op(self) -> ir.Operation:
        """The op that is running."""

    @property
    def module(self) -> ir.Module: ...

    @property
    def is_compiled(self) -> bool:
        """Whether XLA runs the op, which clamps indices and drops assertions."""

    def function(self, name: str) -> Code:
        """The function that an attribute of the op names. It may be kept and called later, as a dataset does."""

    def shared(self, container: str, name: str, make: Callable[[str], State]) -> State:
        """The resource of this name, or of the node's if that is empty. `make` gets the name, the first time."""

    def variable(self, container: str, name: str, dtype: str) -> Variable:
        """`shared`, for a variable."""

    def own(self, make: Callable[[], State]) -> State:
        """State that this op keeps from one run of it to the next."""

    def cached(self, key: Hashable, make: Callable[[], State]) -> State:
        """Work that is worth doing only once in a run."""

    def entropy(self) -> int:
        """64 fresh bits for a random op with no seed. They follow from the run's seed."""

    def open(self, path: bytes) -> BinaryIO:
        """A file in the model's own folder, for reading."""

    def checkpoint(self, prefix: bytes) -> Any:
        """The `Checkpoint` with this prefix, in the model's own folder."""

    def reserve(self, count: int) -> None:
        """Say how many bytes the op is about to take, where its rule cannot tell. Too many end the run."""

    def count_steps(self, count: int = 1) -> None:
        """Count the turns of a loop that operands could make endless. Too many end the run."""
