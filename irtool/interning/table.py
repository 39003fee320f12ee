"""The table of interned records. It is apart from their class so that it can be compiled."""

from importlib import import_module
from typing import Any, Final, TypeVar
from weakref import KeyedRef, ref

Record = TypeVar("Record")

# Weak, so that a long-lived process forgets the modules that it has dropped. `WeakValueDictionary` is twice as slow.
_instances: Final[dict[Any, Any]] = {}
# What `WeakValueDictionary` uses to do without a lock.
_remove_if_dead: Final = import_module("_weakref")._remove_dead_weakref
_new_object: Final[Any] = object.__new__
_new_reference: Final[Any] = ref.__new__


def construct(cls: Any, *values: Any) -> Any:
    """The record with these arguments. They are checked only if there is none yet, so that a hit costs nothing more."""
    missing = len(cls._fields) - len(values)
    if missing:
        if not 0 < missing <= len(cls._defaults):
            raise TypeError(f"{cls.__name__} takes ({', '.join(cls._fields)}), but was given {len(values)} arguments")
        values += cls._defaults[-missing:]
    try:
        reference = _instances.get((cls, values))
    except TypeError:  # A list, say, which the class may turn into a tuple.
        reference = None
    instance = None if reference is None else reference()
    return interned(cls, cls._checked(*values)) if instance is None else instance


def interned(cls: type[Record], values: tuple[Any, ...]) -> Record:
    """The record with all these fields, which the caller has checked."""
    key: object = (cls, values)
    reference = _instances.get(key)
    instance: Any = None if reference is None else reference()
    if instance is None:
        instance = _new_object(cls)
        state: dict[str, Any] = instance.__dict__
        fields: tuple[str, ...] = instance._fields
        for index, name in enumerate(fields):
            state[name] = values[index]
        reference = _new_reference(KeyedRef, instance, _forget)
        reference.key = key
        while (first := _instances.setdefault(key, reference)) is not reference:
            if (other := first()) is not None:  # Another thread was first.
                instance = other
                break
            _remove_if_dead(_instances, key)
    record: Record = instance
    return record


def _forget(reference: Any) -> None:
    _remove_if_dead(_instances, reference.key)
