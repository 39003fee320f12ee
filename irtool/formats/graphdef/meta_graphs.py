"""Finding the graph in a file, with what is stored beside it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.formats.format import Content, NotAModel, file_error
from irtool.formats.graphdef.kinds import binary_kind, text_kind
from irtool.formats.graphdef.messages import Message, is_other_message, new_message, read_message
from irtool.formats.graphdef.wire import Contents
from irtool.formats.registry import SAVED_MODEL_FILES

CHECKPOINT = os.path.join("variables", "variables")

_DEBUG_INFO_FILE = os.path.join("debug", "saved_model_debug_info.pb")
_SERVING_TAGS = ("serve",)


class Model(NamedTuple):
    """The `meta_graph` of a bare GraphDef is empty. `checkpoint` is the prefix that its saver restores from, if any."""

    graph: Message
    meta_graph: Message
    debug_info: Message
    folder: str
    checkpoint: str | None
    contents: Contents


def read_model(content: Content, tags: Sequence[str] | None) -> Model:
    name = content.source.name
    kind, contents = _kind(content), Contents()
    try:
        message = read_message(content, kind, contents)
        if kind == "SavedModel":
            meta_graph = _tagged(message.meta_graphs, tags, name)
        else:
            meta_graph = message if kind == "MetaGraphDef" else new_message("MetaGraphDef")
        graph = message if kind == "GraphDef" else meta_graph.graph_def
        if not any(node.op for node in graph.node) and not any(each.signature.name for each in graph.library.function):
            raise file_error(name, "the file holds no nodes and no functions")
    except ir.Error:
        if kind != "SavedModel" and is_other_message(content):
            complaint = "this protocol buffer is not a GraphDef, a MetaGraph or a SavedModel"
            raise NotAModel([ir.Diagnostic("error", complaint, name)]) from None
        raise
    folder, debug_info = os.path.dirname(name) or os.curdir, graph.debug_info
    beside = os.path.join(folder, _DEBUG_INFO_FILE)
    if os.path.basename(name) in SAVED_MODEL_FILES and os.path.isfile(beside):
        with open(beside, "rb") as file:
            debug_info = read_message(Content(ir.Source(beside, ""), file.read()), "GraphDebugInfo")
    prefix = os.path.join(folder, CHECKPOINT) if kind == "SavedModel" else os.path.splitext(name)[0]
    checkpoint = prefix if meta_graph.saver_def.restore_op_name else None
    return Model(graph, meta_graph, debug_info, folder, checkpoint, contents)


def _kind(content: Content) -> str:
    """What the file starts as, or else what its name suggests."""
    name = os.path.basename(content.source.name).lower()
    by_name = "SavedModel" if name in SAVED_MODEL_FILES else "MetaGraphDef" if name.endswith(".meta") else "GraphDef"
    return text_kind(content.source.text) or binary_kind(content.data) or by_name


def _tagged(meta_graphs: Sequence[Message], tags: Sequence[str] | None, name: str) -> Message:
    """As in TensorFlow's loader, tags must match exactly, and a model of one graph needs none."""
    if not meta_graphs:
        raise file_error(name, "the SavedModel holds no graph")
    if tags is None and len(meta_graphs) == 1:
        return meta_graphs[0]
    wanted = _SERVING_TAGS if tags is None else tags
    for meta_graph in meta_graphs:
        if set(meta_graph.meta_info_def.tags) == set(wanted):
            return meta_graph
    known = " or ".join(f"'{','.join(each.meta_info_def.tags)}'" for each in meta_graphs)
    raise file_error(name, f"no graph has exactly the tags '{','.join(wanted)}'; give --tags {known}")
