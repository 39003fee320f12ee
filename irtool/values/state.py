"""What handles stand for while a model runs."""

from collections.abc import Callable
from typing import Any, TypeVar

from irtool.values.dtypes import as_array, boxed, is_inexact
from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, OpFails


class Contents:
    """What a resource, a variant or a tuple holds: a table, a list, a dataset."""

    def arrays(self) -> list[Array] | None:
        """All that it holds, by which two are compared. None if that cannot be told."""
        return None

    def zeros_like(self) -> "Contents":
        raise NoValues("with this kind of variant")

    def __add__(self, other: Any) -> "Contents":
        """Gradients are summed inside variants."""
        raise NoValues("with this kind of variant")


Kind = TypeVar("Kind", bound=Contents)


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


class NamedHandle(bytes):
    """An element of one of TF1's handles, which are strings."""

    contents: Contents


def handle_to(contents: Contents, dtype: str, shape: tuple[int, ...] = ()) -> Array:
    handle = np.empty(shape, object)
    if dtype == "string":
        name = NamedHandle()
        name.contents = contents
        handle.fill(name)
    else:
        handle.fill(contents)
    return handle


def held(handle: Array | Variable, kind: type[Kind]) -> Kind:
    """What a resource, a variant or one of TF1's handles stands for."""
    handle = loaded(handle)
    item = handle.flat[0] if handle.size else None
    item = item.contents if isinstance(item, NamedHandle) else item
    if not isinstance(item, kind):
        raise OpFails(f"the handle is not of a {kind.__name__}")
    return item


def require_dtype(found: str, wanted: str, what: str) -> None:
    """Floats may differ, since a run in double precision changes the dtypes of operands but not of attributes."""
    if found != wanted and not (is_inexact(found) and is_inexact(wanted)):
        raise OpFails(f"{what} holds {found}, not {wanted}")


def zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """An array of zeros, or of empty strings, that takes no memory."""
    return np.broadcast_to(np.array(b"" if dtype.hasobject else 0, dtype), shape)


def zeros_like(array: Array) -> Array:
    if array.dtype.hasobject and array.ndim == 0 and isinstance(array.item(), Contents):
        return boxed(array.item().zeros_like())
    return zeros(array.shape, array.dtype)


def added(a: Array, b: Array) -> Array:
    """The sum of two tensors that variants hold."""
    if a.shape != b.shape:
        raise OpFails(f"tensors of the shapes {list(a.shape)} and {list(b.shape)} cannot be added")
    return as_array(a + b, a.dtype)
