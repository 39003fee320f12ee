"""Generated tables with a line per op, searched rather than parsed so that start-up does not grow with them."""

from functools import cached_property, lru_cache


class OpTable:
    def __init__(self, path: str) -> None:
        self.path = path
        self.row = lru_cache(maxsize=4096)(self._row)

    @cached_property
    def _text(self) -> str:
        with open(self.path, encoding="utf-8") as file:
            return file.read()

    @property
    def heading(self) -> str:
        return self._text[: self._text.index("\n")]

    def _row(self, op: str) -> str | None:
        """What follows the op's name on its line. The first line of a table is a comment."""
        start = self._text.find(f"\n{op}\t")
        return None if start < 0 else self._text[start + len(op) + 2 : self._text.index("\n", start + 1)]

    def ops(self) -> list[str]:
        return [line.partition("\t")[0] for line in self._text.splitlines()[1:]]
