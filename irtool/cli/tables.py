"""Rows of values as aligned text."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.reports.records import Row, SpelledShape

HEADER = ("Line", "Node", "Op", "Dtype", "Shape")

# One very long name pushes its own row out of line, and not the whole table.
_MAX_COLUMN_WIDTH = 72


def cells(row: Row) -> tuple[str, ...]:
    return str(row.line or ""), row.label, op_label(row), row.dtype, format_shape(row.shape)


def op_label(row: Row) -> str:
    return row.op.removeprefix("tf.").removeprefix("tf_executor.") if row.op else "argument"


def format_shape(shape: SpelledShape) -> str:
    return "*" if shape is None else f"[{', '.join(['?' if size is None else str(size) for size in shape])}]"


def aligned(rows: Sequence[Sequence[str]], indent: str) -> Iterator[str]:
    """The lines of a table whose first column holds numbers."""
    widths = [min(max(map(len, column)), _MAX_COLUMN_WIDTH) for column in zip(*rows, strict=True)]
    layout = "  ".join([f"{{:>{widths[0]}}}", *(f"{{:{width}}}" for width in widths[1:-1]), "{}"])
    return (one_line(indent + layout.format(*row)) for row in rows)


def one_line(text: str) -> str:
    """A line of output in which users' names stay text."""
    return (text if text.isprintable() else ir.printable(text)) + "\n"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
