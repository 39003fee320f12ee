"""Immutable records of which only one equal copy exists, so that comparing and hashing them is by identity."""

from threading import RLock
from typing import Any, ClassVar, Self, dataclass_transform
from weakref import ref


class _Reference(ref[Any]):
    __slots__ = ("key",)
    key: tuple[Any, ...]


# Weak, so that a long-lived process forgets the modules that it has dropped. `WeakValueDictionary` is twice as slow.
_instances: dict[tuple[Any, ...], _Reference] = {}
_lock = RLock()


def _forget(reference: _Reference) -> None:
    with _lock:
        if _instances.get(reference.key) is reference:
            del _instances[reference.key]


@dataclass_transform(eq_default=False, frozen_default=True)
class _Record:
    """Tells type checkers that subclasses are built from their annotated fields."""


class Interned(_Record):
    """Subclasses list their fields as annotations, and are built from them by position."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)

    def __new__(cls, *values: Any) -> Self:
        if len(values) < len(cls._fields):
            values += tuple([getattr(cls, name) for name in cls._fields[len(values) :]])
        key = (cls, *values)
        reference = _instances.get(key)
        instance: Self | None = reference() if reference else None
        if instance is None:
            with _lock:
                reference = _instances.get(key)  # another thread may have been first
                instance = reference() if reference else None
                if instance is None:
                    instance = object.__new__(cls)
                    instance.__dict__.update(zip(cls._fields, values, strict=True))
                    _instances[key] = reference = _Reference(instance, _forget)
                    reference.key = key
        return instance

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self._fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self._fields)})"
