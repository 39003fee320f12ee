"""Located messages, and the exception that carries them."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from irtool.ir.source import Source

Severity = Literal["error", "warning", "note", "remark"]

# A line can hold a gigabyte of weights, so only this much is quoted on each side of the caret.
_QUOTED_WIDTH = 200
_UNPRINTABLE = r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """`text` on one line, with the characters that a terminal would act on written as escapes."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


class Diagnostic(NamedTuple):
    """`line` and `column` count from 1, and are 0 when unknown. `excerpt` is the source line with its caret."""

    severity: Severity
    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.line else f"{self.file}: " if self.file else ""
        head = printable(f"{place}{self.severity}: {self.message}")
        return "\n".join(filter(None, [head, self.excerpt, *map(str, self.notes)]))


def diagnose(
    source: Source, position: int, severity: Severity, message: str, notes: Iterable[Diagnostic] = ()
) -> Diagnostic:
    """A diagnostic at an offset into `source`, or about the whole file when the offset is -1."""
    if position < 0:
        return Diagnostic(severity, message, source.name, notes=tuple(notes))
    line, column = source.line_and_column(position)
    before = printable(source.text[position - min(column - 1, _QUOTED_WIDTH) : position]).expandtabs()
    after = printable(source.text[position : position + _QUOTED_WIDTH].partition("\n")[0].rstrip("\r"))
    return Diagnostic(severity, message, source.name, line, column, f"{before}{after}\n{' ' * len(before)}^", (*notes,))


class Error(Exception):
    """The one exception that irtool raises for bad input. `diagnostics` says what is wrong, and where."""

    exit_status = 1

    def __init__(self, diagnostics: Iterable[Diagnostic] | str) -> None:
        self.diagnostics = [Diagnostic("error", diagnostics)] if isinstance(diagnostics, str) else list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
