"""A module as a SavedModel of one graph with signatures, which is the part that servers and converters read."""

import os
from collections import Counter
from collections.abc import Sequence

from irtool import ir
from irtool.checkpoints import CheckpointError
from irtool.formats.graphdef.export import state
from irtool.formats.graphdef.export.bodies import Context
from irtool.formats.graphdef.export.effects import Access
from irtool.formats.graphdef.export.entries import entry_of
from irtool.formats.graphdef.export.graphs import (
    MAX_MESSAGE_BYTES,
    Graph,
    cannot_write,
    functions_to_write,
    setup_functions,
)
from irtool.formats.graphdef.export.library import Library
from irtool.formats.graphdef.export.nodes import Node, NodeOutput, weights_of
from irtool.formats.graphdef.export.signatures import signature_defs
from irtool.formats.graphdef.messages import Message, message_class
from irtool.formats.graphdef.types import element_of
from irtool.formats.graphdef.wire import field
from irtool.structure.marks import FETCH_ANY

ROOM_FOR_WEIGHTS = MAX_MESSAGE_BYTES - (128 << 20)
"""The rest of the message is for the nodes."""

_META_GRAPH_FIELD, _GRAPH_FIELD = 2, 2
_RESTORE, _INIT = "restore_all", "init_all"
_NEED_CONTENTS = ("tf.VarHandleOp", "tf.Variable", "tf.VariableV2", "tf.HashTable", "tf.HashTableV2")
# A loader wants the name of a tensor that saves. With no such tensor, saving fails aloud.
_NO_SAVE = "this_model_has_no_save_op:0"


def write_saved_model(module: ir.Module, folder: str) -> None:
    try:
        _Writer(module).write(folder)
    except CheckpointError as error:
        raise cannot_write(module, f"cannot write a SavedModel: {error}") from None


class _Writer:
    def __init__(self, module: ir.Module) -> None:
        library = Library(module)
        self._context = context = library.context
        functions, steps = functions_to_write(context), list(setup_functions(context))
        _require_servable(context, functions, has_setup=bool(steps))
        self._signatures = [entry_of(context, function) for function in functions]
        setup = [(step, entry_of(context, each, target=_RESTORE if step.restores else _INIT)) for step, each in steps]
        self._graph = graph = Graph(library, [*self._signatures, *(entry for _, entry in setup)])
        self._restoring = next((entry.function for step, entry in setup if step.restores), None)
        targets = {step.restores: graph.node(entry.targets[0]) for step, entry in setup}
        self._restore, self._init = targets.get(True), targets.get(False)
        self._files = {
            graph.node(tensor.node): path
            for step, entry in setup
            for tensor, path in zip(entry.inputs.values(), step.files, strict=True)
        }

    def write(self, folder: str) -> None:
        module, graph = self._context.module, self._graph
        meta_graph = message_class("MetaGraphDef")()
        initializer = self._restore or self._init
        variables = self._listed_variables() if initializer else []
        is_large = sum(len(weights_of(node)) for scope in graph.scopes for node in scope) > ROOM_FOR_WEIGHTS
        # For variables that are listed without a saver, TensorFlow makes its own, which looks for them in a checkpoint.
        prefix = self._prefix() if self._restoring or is_large or variables else None
        moved = state.move_weights_out(graph, prefix, self._restore) if prefix and self._restore and is_large else {}
        encoded = graph.encode()

        self._describe(meta_graph)
        if prefix and self._restore:
            saver = meta_graph.saver_def
            saver.filename_tensor_name, saver.restore_op_name = f"{prefix.node.name}:0", self._restore.name
            saver.save_tensor_name, saver.version = _NO_SAVE, saver.V2
            state.write_variables(self._context, self._restoring, moved, folder)
        if initializer and variables:
            listed = [_variable_def(handle, read, initializer) for handle, read in variables]
            meta_graph.collection_def["variables"].bytes_list.value.extend(listed)
        os.makedirs(os.path.join(folder, "variables"), exist_ok=True)
        if module.stored and (meta_graph.asset_file_def or self._context.originals.meta_graph.meta_info_def.tags):
            state.copy_assets(module.stored.folder, folder)

        described = [meta_graph.SerializeToString(deterministic=True), *field(_GRAPH_FIELD, encoded)]
        version = message_class("SavedModel")(saved_model_schema_version=1).SerializeToString()
        pieces = [version, *field(_META_GRAPH_FIELD, described)]
        if sum(map(len, pieces)) > MAX_MESSAGE_BYTES:
            raise cannot_write(module, "the graph has more than 2 GB even without its large constants")
        with open(os.path.join(folder, "saved_model.pb"), "wb") as file:
            file.writelines(pieces)

    def _prefix(self) -> NodeOutput:
        """The Placeholder for the checkpoint's prefix. A model that restored nothing gets one, and a node to run."""
        forms, stored = self._context.forms, self._context.module.stored
        node = next((node for node, path in self._files.items() if stored and path == stored.checkpoint), None)
        if node is None:
            self._graph.nodes.append(node := Node("saver_filename", forms.made("Placeholder", (), [state.PATH])))
        if self._restore is None:
            self._restore = Node(_RESTORE, forms.made("NoOp", (), ()))
            self._graph.nodes.append(self._restore)
        return NodeOutput(node, 0, state.PATH)

    def _describe(self, meta_graph: Message) -> None:
        stored, original = self._context.module.stored, self._context.originals.meta_graph.meta_info_def
        info = meta_graph.meta_info_def
        info.tags.extend(original.tags or ["serve"])
        info.tensorflow_version, info.tensorflow_git_version = (
            original.tensorflow_version,
            original.tensorflow_git_version,
        )
        used = {node.form.op for scope in self._graph.scopes for node in scope}
        info.stripped_op_list.op.extend(each for each in original.stripped_op_list.op if each.name in used)
        for key, signature in signature_defs(self._graph, self._signatures):
            meta_graph.signature_def[key].CopyFrom(signature)
        if self._init:
            meta_graph.collection_def["saved_model_main_op"].node_list.value.append(self._init.name)
        for node, path in self._files.items():
            if stored and path != stored.checkpoint:
                name = os.path.relpath(path, os.path.join(stored.folder, "assets"))
                if name.startswith(os.pardir + os.sep):
                    raise cannot_write(self._context.module, f"the asset '{path}' is outside the model's assets")
                meta_graph.asset_file_def.add(filename=name, tensor_info={"name": f"{node.name}:0"})

    def _listed_variables(self) -> list[tuple[Node, Node]]:
        """The handle of each variable that Python is to make an object of, and a node that reads it.

        That object takes the place of one node, so a variable with several is left to be shared by its name.
        """
        counts = Counter(node.form.shared_name for scope in self._graph.scopes for node in scope)
        listed = []
        for handle in self._graph.nodes:
            if handle.form.op == "VarHandleOp" and counts[handle.form.shared_name] == 1:
                dtype = message_class("NodeDef").FromString(handle.form.encoded).attr["dtype"].type
                types = [ir.TensorType((), ir.HandleType("resource"))], [ir.TensorType(None, element_of(dtype))]
                form = self._context.forms.made("ReadVariableOp", *types)
                listed.append(
                    (handle, Node(f"{handle.name}/Read/ReadVariableOp", form, [NodeOutput(handle, 0, types[0][0])]))
                )
        self._graph.nodes += [read for _, read in listed]
        return listed


def _variable_def(handle: Node, read: Node, initializer: Node) -> bytes:
    names = {
        "variable_name": f"{handle.name}:0",
        "snapshot_name": f"{read.name}:0",
        "initializer_name": initializer.name,
    }
    encoded: bytes = message_class("VariableDef")(**names, is_resource=True).SerializeToString()
    return encoded


def _require_servable(context: Context, functions: Sequence[ir.Operation], *, has_setup: bool) -> None:
    if not functions:
        raise cannot_write(context.module, "a SavedModel needs a public function for its signature")
    for function in functions:
        if FETCH_ANY in function.attributes and context.accesses.of_function(function) is Access.WRITES:
            raise context.refusal(function, "its signature would assign variables; name the outputs with --output")
    if not has_setup and not context.originals.meta_graph.signature_def:
        for op in context.accesses.call_graph.ops_under(functions):
            if op.name in _NEED_CONTENTS:
                raise context.refusal(op, "nothing gives it its contents, which MLIR and GraphDef files do not hold")
