"""Generated tables with a line per op. A line is looked into only when its op is seen."""

from bisect import bisect_left
from functools import cached_property


class OpTable:
    """The first line of a table is a comment."""

    def __init__(self, path: str) -> None:
        self.path = path

    @cached_property
    def _lines(self) -> list[str]:
        with open(self.path, encoding="utf-8") as file:
            return file.read().splitlines()

    @cached_property
    def _sorted_rows(self) -> list[str]:
        return sorted(self._lines[1:])

    @property
    def heading(self) -> str:
        return self._lines[0]

    def row(self, op: str) -> str | None:
        """What follows the op's name on its line."""
        rows = self._sorted_rows
        index = bisect_left(rows, op)  # A tab sorts before any character of a name.
        name, _, rest = rows[index].partition("\t") if index < len(rows) else (None, "", "")
        return rest if name == op else None

    def ops(self) -> list[str]:
        return [line.partition("\t")[0] for line in self._lines[1:]]
