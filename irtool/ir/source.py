"""The text that a module was read from."""

from functools import cached_property

_STRETCH = 1024


class Source:
    """`first_line` is above 1 for a later piece of a split file."""

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line

    @cached_property
    def _marks(self) -> list[tuple[int, int]]:
        """Where each stretch of the text starts: the number of line breaks before it, and the offset of the last."""
        marks = [(0, -1)]
        for start in range(0, len(self.text), _STRETCH):
            marks.append(self._advanced(marks[-1], start, start + _STRETCH))
        return marks

    def _advanced(self, mark: tuple[int, int], start: int, stop: int) -> tuple[int, int]:
        return mark[0] + self.text.count("\n", start, stop), max(mark[1], self.text.rfind("\n", start, stop))

    def line_and_column(self, position: int) -> tuple[int, int]:
        """Both count from 1."""
        stretch = min(position, len(self.text)) // _STRETCH
        breaks, last_break = self._advanced(self._marks[stretch], stretch * _STRETCH, position)
        return self.first_line + breaks, position - last_break
