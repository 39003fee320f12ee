"""TensorFlow's GraphDefs, MetaGraphs and SavedModels, each as text or binary."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.formats.format import Content, Format, Piece, Selection, WriteOptions
from irtool.formats.graphdef.kinds import binary_kind, text_kind


def _read(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    from irtool.formats.graphdef.modules import import_content

    return import_content(content, selection)


def _write_binary(module: ir.Module, options: WriteOptions) -> Iterable[Piece]:
    from irtool.formats.graphdef.export.graph_defs import graph_def_pieces

    return graph_def_pieces(module)


def _write_text(module: ir.Module, options: WriteOptions) -> Iterable[Piece]:
    from irtool.formats.graphdef.export.graph_defs import graph_def_text

    return graph_def_text(module)


def _write_folder(module: ir.Module, folder: str) -> None:
    from irtool.formats.graphdef.export.saved_models import write_saved_model

    write_saved_model(module, folder)


def _is_text(head: bytes) -> str | None:
    return text_kind(head.decode(errors="replace"))


# The first two recognise all of these files. The others are for a name that says MetaGraph, and for a folder.
FORMATS = (
    Format(binary_kind, _read, (".pb", ".graphdef"), write=_write_binary, keeps_state=True),
    Format(_is_text, _read, (".pbtxt",), is_text=True, write=_write_text, keeps_state=True),
    Format(lambda head: False, _read, (".meta",)),
    Format(lambda head: False, write_folder=_write_folder, keeps_state=True),
)
