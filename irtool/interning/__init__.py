"""Immutable records of which only one equal copy exists, so that comparing and hashing them is by identity."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

from irtool.interning.table import construct

Result = TypeVar("Result")


class computed(Generic[Result]):
    """`functools.cached_property` without Python 3.11's lock, which costs more than most of these values do."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: object = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


@dataclass_transform(eq_default=False, frozen_default=True)
class _Record:
    """Tells type checkers that subclasses are built from their annotated fields."""


class Interned(_Record):
    """Subclasses list their fields as annotations, and are built from them by position."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[tuple[Any, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)
        cls._defaults += tuple(vars(cls)[name] for name in cls.__annotations__ if name in vars(cls))

    if not TYPE_CHECKING:
        __new__ = staticmethod(construct)

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        """The fields for arguments that no record has yet. Raises TypeError or ValueError if they are wrong."""
        return values

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self._fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self._fields)})"
