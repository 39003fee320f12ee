"""What handles stand for while a model runs."""

from collections.abc import Callable
from typing import Any

from irtool.values.lazy import Array
from irtool.values.outcomes import OpFails


class Contents:
    """What a resource, a variant or a tuple holds: a table, a list, a dataset."""

    def arrays(self) -> list[Array] | None:
        """All that it holds, by which two are compared. None if that cannot be told."""
        return None


class Deferred:
    """A stored tensor that is read when an op first needs it. Identities and assignments hand it on unread."""

    def __init__(self, shape: tuple[int, ...] | None, dtype: Any, read: Callable[[], Array]) -> None:
        self.shape = shape
        self.dtype = dtype
        self._read = read
        self._array: Array | None = None

    def array(self) -> Array:
        if self._array is None:
            self._array = self._read()
            self.shape = self._array.shape
        return self._array


class Variable(Contents):
    """A resource variable, or one of TF1's. An update gives it a new array, so earlier reads keep what they saw.

    A resource's handle is the variable `boxed`. An operand or a result that is a reference is the variable itself.
    """

    def __init__(self, name: str, dtype: str, held: Array | Deferred | None = None) -> None:
        self.name = name
        self.dtype = dtype
        self.held = held

    @property
    def shape(self) -> tuple[int, ...] | None:
        return None if self.held is None else self.held.shape

    def read(self) -> Array:
        if self.held is None:
            raise OpFails(f"the variable '{self.name}' is read before it has a value")
        return self.held.array() if isinstance(self.held, Deferred) else self.held

    def assign(self, value: Array | Deferred) -> None:
        self.held = value

    def arrays(self) -> list[Array]:
        return [] if self.held is None else [self.read()]


def loaded(operand: Array | Deferred | Variable) -> Array:
    if isinstance(operand, Variable):
        return operand.read()
    return operand.array() if isinstance(operand, Deferred) else operand


def variable_of(operand: Array | Variable) -> Variable:
    """The variable behind a handle or a reference."""
    variable = operand if isinstance(operand, Variable) else operand.flat[0]
    if not isinstance(variable, Variable):
        raise OpFails("the operand is not a variable")
    return variable
