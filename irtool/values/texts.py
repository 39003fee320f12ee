"""Arrays of strings, whose elements are `bytes`."""

from collections.abc import Callable, Iterable
from typing import Any

from irtool.values.lazy import Array, np


def mapped(function: Callable[..., Any], *operands: Array) -> Array:
    """An array of objects. The operands are broadcast, and the function gets Python's own numbers."""
    arrays = np.broadcast_arrays(*operands)
    return np.fromiter(map(function, *[each.ravel().tolist() for each in arrays]), object).reshape(arrays[0].shape)


def string_array(texts: Iterable[bytes]) -> Array:
    return np.fromiter(texts, object)


def encoded(attribute: str) -> bytes:
    """The bytes of a string attribute."""
    return attribute.encode("utf-8", "surrogateescape")
