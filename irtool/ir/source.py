"""The text that a module was read from."""

import re
from bisect import bisect_right
from functools import cached_property


class Source:
    """`first_line` is above 1 for a later piece of a split file."""

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_and_column(self, position: int) -> tuple[int, int]:
        """Both count from 1."""
        index = bisect_right(self._line_starts, position) - 1
        return self.first_line + index, position - self._line_starts[index] + 1
