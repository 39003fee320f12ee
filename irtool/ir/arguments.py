"""Checks on what types and attributes are built from, so that none prints as text that cannot be read."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")

MAX_SIZE = (1 << 63) - 1
_BRACKET = r'"(?:[^"\\\n]++|\\.)*+"|->|[<>]=|([<>()\[\]{}"\0])'
_OPENING = {">": "<", ")": "(", "]": "[", "}": "{"}


def instance_of(kind: type[Item], value: object, role: str) -> Item:
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be of type {kind.__name__}, but is {value!r:.80}")
    return value


def items_in(values: Any, role: str) -> Iterable[Any]:
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"{role} must be a list or a tuple, but is {values!r:.80}")
    items: Iterable[Any] = values
    return items


def instances_of(kind: type[Item], values: object, role: str) -> tuple[Item, ...]:
    items = tuple(items_in(values, role))
    for item in items:
        if not isinstance(item, kind):
            instance_of(kind, item, f"each of {role}")
    return items


def whole_number(value: Any, role: str) -> int:
    """Anything that equals an `int` is accepted, since it would find a record that was made with that `int`."""
    if hasattr(value, "__index__") or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise TypeError(f"{role} must be an integer, but is {value!r:.80}")


def shape_from(sizes: object, least: int = 0) -> tuple[int | None, ...] | None:
    if sizes is None:
        return None
    shape = tuple([None if size is None else whole_number(size, "a size") for size in items_in(sizes, "a shape")])
    for size in shape:
        if size is not None and not least <= size <= MAX_SIZE:
            raise ValueError(f"a size cannot be {size}" + ("; write None for an unknown one" if size < 0 else ""))
    return shape


def text_from(value: object, role: str) -> str:
    """A string that stands for bytes: its only lone surrogates are those of `surrogateescape`."""
    text = str(instance_of(str, value, role))
    if not text.isascii():
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    return text


def spelling_from(value: object, pattern: str, role: str) -> str:
    """Text that is printed as it is: it has the form `pattern`, and its brackets and quotes are balanced."""
    text = str(instance_of(str, value, role))
    opened: list[str] = []
    for bracket in filter(None, re.findall(_BRACKET, text)):
        if opened and opened[-1] == _OPENING.get(bracket):
            opened.pop()
        else:
            opened.append(bracket)
    if opened or not re.fullmatch(pattern, text, re.DOTALL | re.ASCII):
        raise ValueError(f"{text!r:.80} is not {role}")
    return text
