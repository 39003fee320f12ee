"""Lines of text that fit a width: aligned columns, and colour."""

import re
from collections.abc import Iterator, Sequence
from textwrap import TextWrapper, wrap
from typing import Literal, NamedTuple

from irtool import ir
from irtool.ir.diagnostics import printable

Style = Literal["plain", "bold", "faint", "symbolic", "unresolved", "error", "warning", "added", "removed"]

_ESCAPES: dict[Style, str] = {
    "bold": "1",
    "faint": "2",
    "symbolic": "36",
    "unresolved": "33",
    "error": "1;31",
    "warning": "1;35",
    "added": "32",
    "removed": "31",
}
_GAP = "  "
_NO_BREAK_SPACE = "\xa0"
_HANGING = 2
_NARROWEST_UNIT = 2


class Page(NamedTuple):
    width: int
    has_colour: bool = False

    def paint(self, text: str, style: Style) -> str:
        return f"\x1b[{_ESCAPES[style]}m{text}\x1b[0m" if self.has_colour and text and style != "plain" else text

    def paragraph(self, text: str, indent: int = 0, style: Style = "plain") -> Iterator[str]:
        indent = min(indent, self.width // 2)
        wrapper = TextWrapper(self.width, " " * indent, " " * (indent + _HANGING), break_on_hyphens=False)
        for line in wrapper.wrap(ir.printable(text)):
            yield self.paint(line, style) + "\n"


class Column(NamedTuple):
    """A cell that is too wide wraps, or else loses its middle. A column with no `share` is never narrowed."""

    title: str
    share: int = 0
    wraps: bool = False
    is_number: bool = False


class Cells(NamedTuple):
    texts: Sequence[str]
    styles: Sequence[Style]


class Note(NamedTuple):
    """Text across the columns, between two rows. `indent` counts from the first column of names."""

    text: str
    indent: int
    style: Style


def table(
    page: Page, columns: Sequence[Column], rows: Sequence[Cells | Note], indent: int = 2, has_titles: bool = True
) -> Iterator[str]:
    """Columns with nothing in them are left out."""
    rows = [row._replace(texts=list(map(printable, row.texts))) if isinstance(row, Cells) else row for row in rows]
    cells = [row.texts for row in rows if isinstance(row, Cells)]
    longest = [max([len(texts[index]) for texts in cells], default=0) for index in range(len(columns))]
    used = [index for index, length in enumerate(longest) if length]
    natural = {index: max(longest[index], len(columns[index].title) if has_titles else 0) for index in used}
    widths = _fitted(natural, columns, page.width - indent - len(_GAP) * (len(used) - 1))
    if has_titles and used:
        rows = [Cells([column.title for column in columns], ["faint"] * len(columns)), *rows]
    margin = indent + (widths[0] + len(_GAP) if 0 in widths and columns[0].is_number else 0)
    for row in rows:
        if isinstance(row, Note):
            yield from page.paragraph(row.text, margin + row.indent, row.style)
        else:
            yield from _lines(page, columns, widths, row, indent)


def _fitted(natural: dict[int, int], columns: Sequence[Column], room: int) -> dict[int, int]:
    """Narrow the columns that are past their share, until all fit. Room left over goes to those that wrap."""
    for unit in range(room, _NARROWEST_UNIT - 1, -1):
        widths = {index: min(width, unit * columns[index].share or width) for index, width in natural.items()}
        if sum(widths.values()) <= room:
            break
    for index in sorted(widths, key=lambda index: not columns[index].wraps):
        widths[index] = min(natural[index], widths[index] + max(room - sum(widths.values()), 0))
    return widths


def _lines(page: Page, columns: Sequence[Column], widths: dict[int, int], row: Cells, indent: int) -> Iterator[str]:
    pieces = {index: _pieces(row.texts[index], width, columns[index]) for index, width in widths.items()}
    for number in range(max(map(len, pieces.values()), default=0)):
        parts = []
        for index, width in widths.items():
            text = pieces[index][number] if number < len(pieces[index]) else ""
            painted, padding = page.paint(text, row.styles[index]), " " * (width - len(text))
            parts.append(padding + painted if columns[index].is_number else painted + padding)
        yield (" " * indent + _GAP.join(parts)).rstrip() + "\n"


def _pieces(text: str, width: int, column: Column) -> list[str]:
    if len(text) <= width:
        return [text]
    if column.wraps:
        return wrapped_shape(text, width)
    name = text.lstrip(" ")
    indent = min(len(text) - len(name), max(width - len(name), width // 3))
    return [" " * indent + cut(name, width - indent)]


def wrapped_shape(text: str, width: int) -> list[str]:
    """It breaks between its sizes, where it can."""
    unbreakable = re.sub(r"(?<!,) ", _NO_BREAK_SPACE, text)
    lines = wrap(unbreakable, width, subsequent_indent=" ", break_on_hyphens=False)
    return [line.replace(_NO_BREAK_SPACE, " ") for line in lines]


def cut(text: str, width: int) -> str:
    """Shorten a text to this width. Names differ most at their ends, so the middle is left out."""
    tail = 2 * (width - 1) // 3
    return text if len(text) <= width else f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
