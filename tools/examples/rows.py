"""The files of example rows. A row is a call, and below it a line with the record of that call."""

import re
from pathlib import Path
from typing import NamedTuple

from tools.examples.tensors import Result, RowError

FOLDER = Path(__file__).absolute().parents[2] / "tests" / "unit" / "examples"

_ARROW = "  => "
_MARK = re.compile(r"@(\w+)(?:=(\S+))?\s+")
_MARKS = ("shapes", "inferred", "no_values", "tolerance", "xla", "reference")


class Record(NamedTuple):
    """What the framework did with a call. `kind` is one of these:

    - `gives`: it ran, and gave `results`.
    - `lenient`: the same, but TensorFlow's shape function refuses the call. So irtool may refuse it too.
    - `inferred`: it could not be run, and `results` are from TensorFlow's shape function.
    - `fails`: `reason` has the start of the framework's message, for the reader.
    """

    kind: str
    results: tuple[Result, ...] = ()
    reason: str = ""

    @staticmethod
    def parse(text: str) -> "Record":
        kind, _, rest = text.partition(": ")
        if kind == "fails":
            return Record(kind, reason=rest)
        if kind not in ("lenient", "inferred"):
            kind, rest = "gives", text
        return Record(kind, () if rest == "nothing" else tuple(map(Result.parse, rest.split("; "))))

    def text(self, all_digits: bool = False) -> str:
        rest = self.reason or "; ".join(result.text(all_digits) for result in self.results) or "nothing"
        return rest if self.kind == "gives" else f"{self.kind}: {rest}"


def failure(message: str) -> Record:
    return Record("fails", reason=" ".join(message.split())[:90].strip() or "no message")


class Row(NamedTuple):
    """`written` is the call with its marks, as it stands in the file. `line` counts from 1."""

    written: str
    record: str | None = None
    line: int = 0

    @property
    def call(self) -> str:
        return self._split()[1]

    @property
    def marks(self) -> dict[str, str | None]:
        return self._split()[0]

    @property
    def tolerance(self) -> float | None:
        return float(text) if (text := self.marks.get("tolerance")) else None

    @property
    def is_mlir(self) -> bool:
        return bool(re.match(r'%|"?[a-z_]+\.', self.call))

    def _split(self) -> tuple[dict[str, str | None], str]:
        marks, rest = {}, self.written
        while match := _MARK.match(rest):
            if match[1] not in _MARKS:
                raise RowError(f"@{match[1]} is not one of the marks: {', '.join(_MARKS)}")
            marks[match[1]], rest = match[2], rest[match.end() :]
        return marks, " ".join(line.strip() for line in rest.splitlines())


def read_entries(path: Path) -> list[Row | str]:
    """The rows of a file, and its comments and empty lines. An indented line continues a call."""
    entries: list[Row | str] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        last = entries[-1] if entries else None
        if not line.strip() or line.startswith("#"):
            entries.append(line)
        elif not line[0].isspace():
            entries.append(Row(line, None, number))
        elif not isinstance(last, Row) or last.record is not None:
            raise RowError(f"{path}:{number}: this indented line belongs to no call")
        elif line.startswith(_ARROW):
            entries[-1] = last._replace(record=line.removeprefix(_ARROW))
        else:
            entries[-1] = last._replace(written=f"{last.written}\n{line}")
    return entries


def read_rows(path: Path) -> list[Row]:
    return [entry for entry in read_entries(path) if isinstance(entry, Row)]


def write_entries(path: Path, entries: list[Row | str]) -> None:
    lines = []
    for entry in entries:
        lines.append(entry if isinstance(entry, str) else entry.written)
        if isinstance(entry, Row) and entry.record is not None:
            lines.append(_ARROW + entry.record)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
