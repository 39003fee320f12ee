"""Tokens, and faults at a place in the text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Token:
    """A piece of `string`. `match` is its pattern's, if it has one.

    `value` is what a span's text was parsed to, or the name of the op whose keyword this is.
    """

    __slots__ = ("end", "match", "start", "string", "terminal", "value")

    def __init__(self, terminal: str, string: str, start: int, end: int, match: Any = None, value: Any = None) -> None:
        self.terminal = terminal
        self.string = string
        self.start = start
        self.end = end
        self.match = match
        self.value = value

    @property
    def text(self) -> str:
        return self.string[self.start : self.end]


class ReadError(Exception):
    """A fault at an offset. It becomes a diagnostic only if it is not a span's, since finding lines is slow."""

    def __init__(self, at: Token | int, message: str, note: tuple[int, str] | None = None) -> None:
        self.position = at if isinstance(at, int) else at.start
        self.message = message
        self.note = note


@contextmanager
def faults_at(at: Token | int) -> Iterator[None]:
    """Gives a position to the ValueError that a bad literal raises."""
    try:
        yield
    except ValueError as error:
        raise ReadError(at, str(error)) from None
