"""Tokens, and faults at a place in the text."""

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


class faults_at:
    """A context that gives a position to the ValueError that a bad literal raises."""

    def __init__(self, at: Token | int) -> None:
        self._at = at

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise ReadError(self._at, str(error)) from None
