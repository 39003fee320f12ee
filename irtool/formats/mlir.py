"""MLIR's own two formats."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from irtool import ir
from irtool.formats.format import Content, Format, Piece, Selection, WriteOptions

_PORTABLE_WRITER = "irtool.dialects.vhlo.bytecode.writer"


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


def _write_plain_bytecode(module: ir.Module, options: WriteOptions) -> Iterable[Piece]:
    """A portable artifact only if a version is asked for."""
    pieces: Iterable[Piece] = (
        import_module(_PORTABLE_WRITER).portable_artifact(module, options.target_version)
        if options.target_version
        else import_module("irtool.formats.bytecode.writer").write(module)
    )
    return pieces


def _write_bytecode(module: ir.Module, options: WriteOptions) -> Iterable[Piece]:
    """A portable artifact for StableHLO, and plain bytecode for any other module."""
    portable = import_module(_PORTABLE_WRITER)
    if not portable.is_portable(module):
        return _write_plain_bytecode(module, options)
    pieces: Iterable[Piece] = portable.portable_artifact(module, options.target_version)
    return pieces


TEXT = Format(_is_text, _read_text, (".mlir",), is_text=True, write=_write_text)
BYTECODE = Format(lambda head: head.startswith(b"ML\xefR"), _read_bytecode, (".mlirbc",), write=_write_bytecode)
PLAIN_BYTECODE = BYTECODE._replace(write=_write_plain_bytecode)
FORMATS = (TEXT, BYTECODE)
