"""Pieces of the commands' text."""

from irtool import ir
from irtool.reports.records import SpelledShape


def shape_text(shape: SpelledShape) -> str:
    return "*" if shape is None else f"[{', '.join(['?' if size is None else str(size) for size in shape])}]"


def one_line(text: str) -> str:
    """A line of output in which users' names stay text."""
    return ir.printable(text) + "\n"
