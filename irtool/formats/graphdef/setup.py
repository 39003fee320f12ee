"""The code that a loader runs before a model's signatures: restoring the checkpoint, and then initializing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError

from irtool import ir
from irtool.formats.graphdef.bodies import build_function
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.messages import GraphError, Message, new_message
from irtool.formats.graphdef.meta_graphs import Model
from irtool.formats.graphdef.places import NO_LOCATION
from irtool.formats.graphdef.references import CONTROL_PORT, TensorId, node_of
from irtool.ir.stored import SETUP_OP

RESTORE_FUNCTION, INIT_FUNCTION = "__restore", "__init"
INIT_SIGNATURE = "__saved_model_init_op"
TABLE_INITIALIZER = "init_all_tables"

_MAIN_OP_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_PATH = ir.TensorType((), ir.STRING)


class Stage(NamedTuple):
    """The nodes to run, and the path to feed for each tensor that names a file."""

    function: str
    targets: Sequence[str]
    files: Mapping[str, str]


def setup_stages(model: Model) -> list[Stage]:
    """A frozen graph often keeps the names of nodes that it no longer has. Those are left out."""
    saver, assets = model.meta_graph.saver_def, dict(_assets(model))
    present = {node.name for node in model.graph.node}
    wanted = [(INIT_FUNCTION, _initializers(model.meta_graph), assets)]
    if model.checkpoint:
        files = {saver.filename_tensor_name: model.checkpoint, **assets}
        wanted.insert(0, (RESTORE_FUNCTION, [saver.restore_op_name], files))
    return [
        Stage(function, nodes, {tensor: path for tensor, path in files.items() if node_of(tensor) in present})
        for function, targets, files in wanted
        if (nodes := [node for node in map(node_of, targets) if node in present])
    ]


def restore_keras_variables(model: Model) -> None:
    """`tf.saved_model.save` of a Keras 3 model restores a copy of each variable, and not the one that signatures read.

    Python's loader gives the signatures the stored values all the same, so here the restore gets the originals.
    """
    if not model.meta_graph.HasField("object_graph_def"):
        return
    nodes = {node.name: node for node in model.graph.node}
    restore = nodes.get(model.meta_graph.saver_def.restore_op_name)
    restored = list(restore.input) if restore else []
    taken = set(restored)
    for position, name in enumerate(restored):
        read = nodes.get(f"{name}/Initializer/ReadVariableOp")
        if restore and read and read.input and read.input[0] not in taken:
            restore.input[position] = read.input[0]


def _initializers(meta_graph: Message) -> list[str]:
    """The model's initializers. Versions of TensorFlow name them in several ways, and the first one present counts."""
    if INIT_SIGNATURE in meta_graph.signature_def:
        return [info.name for info in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    collections = meta_graph.collection_def
    for key in _MAIN_OP_COLLECTIONS:
        if key in collections:
            return list(collections[key].node_list.value)
    if not collections:
        return [TABLE_INITIALIZER]
    local = collections["local_variables"].bytes_list.value if "local_variables" in collections else ()
    tables = collections["table_initializer"].node_list.value if "table_initializer" in collections else ()
    return [*(_decoded("VariableDef", each).initializer_name for each in local), *tables]


def _assets(model: Model) -> Iterator[tuple[str, str]]:
    assets, collections = model.meta_graph.asset_file_def, model.meta_graph.collection_def
    if not assets and "saved_model_assets" in collections:
        assets = [_decoded("AssetFileDef", each.value) for each in collections["saved_model_assets"].any_list.value]
    for asset in assets:
        yield asset.tensor_info.name, os.path.join(model.folder, "assets", asset.filename)


def _decoded(kind: str, data: bytes) -> Message:
    try:
        return new_message(kind).FromString(data)
    except DecodeError:
        raise GraphError(f"a collection holds a damaged {kind}") from None


def stage_nodes(graph: Graph, stage: Stage) -> list[str]:
    return graph.order(stage.targets, _feeds(graph, stage))


def _feeds(graph: Graph, stage: Stage) -> dict[TensorId, str]:
    return {graph.resolve_one(tensor): path for tensor, path in stage.files.items()}


def setup_function(graph: Graph, stage: Stage) -> tuple[ir.Operation, ir.Setup]:
    """The function for one stage. Its arguments are the paths of just those files that it reads."""
    taken = {tensor for node in stage_nodes(graph, stage) for tensor in graph.inputs[node]}
    feeds = {tensor: path for tensor, path in _feeds(graph, stage).items() if tensor in taken}
    listed = {
        "control_outputs": ",".join(stage.targets),
        "inputs": ",".join(f"{node}:{port}" for node, port in feeds),
        "outputs": "",
    }
    attributes = {"sym_name": stage.function, "sym_visibility": "private", "tf.entry_function": listed}
    function = build_function(
        graph,
        dict(ir.DictAttr.of(attributes).items()),
        [(tensor, _PATH) for tensor in feeds],
        [(node, CONTROL_PORT) for node in stage.targets],
        stage.targets,
    )
    return function, ir.Setup(stage.function, tuple(feeds.values()), stage.function == RESTORE_FUNCTION)


def setup_op(stages: Sequence[Stage]) -> ir.Operation:
    """The functions are private, since they are no entry points. This op names them, so that passes keep them."""
    functions = [ir.SymbolRefAttr(stage.function) for stage in stages]
    return ir.Operation(SETUP_OP, attributes={"functions": functions}, location=NO_LOCATION)
