"""Generated tables with a line per op. A line is looked into only when its op is seen."""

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
    def _rows(self) -> dict[str, str]:
        return dict([line.partition("\t")[::2] for line in self._lines[1:]])

    @property
    def heading(self) -> str:
        return self._lines[0]

    def row(self, op: str) -> str | None:
        """What follows the op's name on its line."""
        return self._rows.get(op)

    def ops(self) -> list[str]:
        return list(self._rows)
