"""MLIR's own two formats."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from irtool import ir
from irtool.formats.format import Content, Format, Piece, Selection, WriteOptions


def _is_text(head: bytes) -> bool:
    """These are only the usual starts. A file that no format claims is read as MLIR text too."""
    return head.lstrip().startswith((b"//", b"module", b"func", b"#loc"))


def _read_text(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    from irtool.syntax.reader import read

    return read(content.source), selection.outputs


def _write_text(module: ir.Module, options: WriteOptions) -> Iterable[Piece]:
    from irtool.syntax.printer import PrintOptions, module_pieces

    return module_pieces(module, options.printing or PrintOptions())


def _read_bytecode(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    return import_module("irtool.formats.bytecode").read(content.data, content.source.name), selection.outputs


TEXT = Format(_is_text, _read_text, (".mlir",), is_text=True, write=_write_text)
BYTECODE = Format(lambda head: head.startswith(b"ML\xefR"), _read_bytecode, (".mlirbc",))
FORMATS = (TEXT, BYTECODE)
