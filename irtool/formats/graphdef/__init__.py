"""TensorFlow's GraphDefs, MetaGraphs and SavedModels, each as text or binary."""

from collections.abc import Sequence

from irtool import ir
from irtool.formats.format import Content, Format, Selection
from irtool.formats.graphdef.kinds import binary_kind, text_kind


def _read(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    from irtool.formats.graphdef.modules import import_content

    return import_content(content, selection)


FORMATS = (
    Format(binary_kind, _read, (".pb", ".meta", ".graphdef")),
    Format(lambda head: text_kind(head.decode(errors="replace")), _read, (".pbtxt",), is_text=True),
)
