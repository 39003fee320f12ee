"""TensorFlow's GraphDefs, MetaGraphs and SavedModels, each as text or binary."""

from collections.abc import Sequence
from importlib import import_module

from irtool import ir
from irtool.formats.format import Content, Format, Selection, file_error
from irtool.formats.graphdef.kinds import binary_kind, text_kind


def _read(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    try:
        import_module("google.protobuf")
    except ModuleNotFoundError:
        message = "reading a GraphDef or a SavedModel needs protobuf: pip install protobuf"
        raise file_error(content.source.name, message) from None
    from irtool.formats.graphdef.modules import import_content

    return import_content(content, selection)


FORMATS = (
    Format(binary_kind, _read, (".pb", ".meta", ".graphdef")),
    Format(lambda head: text_kind(head.decode(errors="replace")), _read, (".pbtxt",), is_text=True),
)
