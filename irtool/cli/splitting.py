"""`-split-input-file`: the pieces of a file between markers."""

import re

from irtool import ir


def split(source: ir.Source, marker: str) -> tuple[list[ir.Source], list[ir.Diagnostic]]:
    """The pieces, and a warning for each near miss. As in MLIR, a marker counts anywhere in a line."""
    pieces, warnings = [], []
    start, first_line = 0, source.first_line
    # A near miss lacks the last characters of the marker. Dashes beyond a marker that ends in one belong to it.
    stem = marker[:-2] if len(marker) > 3 else marker
    rest = re.escape(marker.removeprefix(stem)) + ("-*" if marker.endswith("-") else "")
    for match in re.finditer(rf"{re.escape(stem)}(?P<rest>{rest}(?!\Z))?", source.text):
        if match["rest"] is None:
            warnings.append(ir.diagnose(source, match.start(), "warning", "near miss with file split marker"))
            continue
        pieces.append(ir.Source(source.name, source.text[start : match.start()], first_line))
        first_line += source.text.count("\n", start, match.end())
        start = match.end()
    return [*pieces, ir.Source(source.name, source.text[start:], first_line)], warnings
