"""A dictionary that computes what it lacks, so that a hit costs no call."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")


class Memo(dict[Key, Result]):
    def __init__(self, compute: Callable[[Key], Result]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Result:
        result = self[key] = self._compute(key)
        return result
