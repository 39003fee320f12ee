"""The files of a SavedModel beside its graph: the checkpoint, and the assets."""

import os
from collections.abc import Iterator, Mapping
from itertools import count
from shutil import copyfileobj
from typing import Any

from irtool import ir
from irtool.checkpoints import Checkpoint, open_inside, write_checkpoint
from irtool.checkpoints.reader import is_readable
from irtool.formats.graphdef.export.attributes import tensor_type
from irtool.formats.graphdef.export.bodies import Context
from irtool.formats.graphdef.export.forms import Forms
from irtool.formats.graphdef.export.graphs import Graph
from irtool.formats.graphdef.export.nodes import Node, NodeOutput
from irtool.formats.graphdef.meta_graphs import CHECKPOINT
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.definition import Trait
from irtool.rewrite import constant_of
from irtool.rewrite.constants import layout_of
from irtool.structure.queries import has_trait, underlying
from irtool.values.dtypes import numpy_dtype

PATH = ir.TensorType((), ir.STRING)


def move_weights_out(graph: Graph, prefix: NodeOutput, restore: Node) -> dict[str, ir.DenseAttr]:
    """Make variables of the large constants, and give those by their keys in the checkpoint.

    All of them move, even if fewer would make the graph fit: loading copies a graph many times, but no variable.
    """
    forms = graph.library.context.forms
    constants = [(node, value, scope) for scope in graph.scopes for node in scope if (value := node.form.weights)]
    taken = {node.form.shared_name for scope in graph.scopes for node in scope}
    free_keys = (key for number in count() if ir.StringAttr(key := f"irtool/constant_{number}") not in taken)
    keys: dict[ir.DenseAttr, str] = {}
    for node, value, scope in constants:
        type = tensor_type(value.type)
        handle_type = ir.TensorType((), ir.HandleType("resource", (type,)))
        is_new = value not in keys
        key = keys[value] = next(free_keys) if is_new else keys[value]
        form = forms.made("VarHandleOp", (), [handle_type], shared_name=key)
        # In a TF1 loop, the control inputs put the handle in the loop's frame.
        handle = Node(f"{node.name}/variable", form, (), node.controls)
        node.form = forms.made("ReadVariableOp", [handle_type], [type])
        node.inputs, node.controls = [NodeOutput(handle, 0, handle_type)], []
        scope.append(handle)
        if is_new:
            variable = NodeOutput(Node(key, form), 0, handle_type)
            graph.nodes += [variable.node, *_restoring(forms, prefix, key, variable, type)]
            restore.controls.append(graph.nodes[-1])
    return {key: value for value, key in keys.items()}


def _restoring(forms: Forms, prefix: NodeOutput, key: str, variable: NodeOutput, type: ir.TensorType) -> list[Node]:
    """The last node assigns the variable."""
    listed = ir.TensorType((1,), ir.STRING)
    names, slices = (
        Node(f"{key}/{role}", forms.made("Const", (), [listed], value=ir.DenseAttr(listed, (text,))))
        for role, text in (("key", key), ("slice", ""))
    )
    inputs = [prefix, NodeOutput(names, 0, listed), NodeOutput(slices, 0, listed)]
    read = Node(f"{key}/restore", forms.made("RestoreV2", [PATH, listed, listed], [type]), inputs)
    assign = forms.made("AssignVariableOp", [variable.type, type], ())
    return [names, slices, read, Node(f"{key}/assign", assign, [variable, NodeOutput(read, 0, type)])]


def _restored_keys(context: Context, restore: ir.Operation) -> set[str] | None:
    """The keys that the function and its callees read, or None if they are not all constants."""
    keys: set[str] = set()
    for op in context.accesses.call_graph.ops_under([restore]):
        if has_trait(op, Trait.RESTORES):
            listed = constant_of(underlying(op.operands[1], through_casts=True))
            if not isinstance(listed, ir.DenseAttr) or not isinstance(listed.data, tuple):
                return None
            keys.update(listed.data)
    return keys


def write_variables(
    context: Context, restore: ir.Operation | None, added: Mapping[str, ir.DenseAttr], folder: str
) -> None:
    """The new checkpoint holds what `restore` reads of the old one, and the `added` constants."""
    stored = context.module.stored
    old = Checkpoint(stored.checkpoint, stored.folder) if restore and stored and stored.checkpoint else None
    keys = _restored_keys(context, restore) if restore else None
    kept = [old.entry(key) for key in sorted(old.entries if keys is None else keys)] if old else []
    prefix = os.path.join(folder, CHECKPOINT)
    if old and stored and not added and (len(kept) == len(old.entries) or not all(map(is_readable, kept))):
        old.check_files()
        source, start = os.path.split(old.prefix)
        for name in os.listdir(source or os.curdir):
            if name == f"{start}.index" or name.startswith(f"{start}.data-"):
                _copy_file(stored.folder, os.path.join(source, name), prefix + name.removeprefix(start))
        return

    def tensors() -> Iterator[tuple[str, Any]]:
        yield from ((entry.key, old.read(entry.key)) for entry in kept if old)
        for key, constant in added.items():
            yield key, _array(constant)

    write_checkpoint(prefix, tensors(), {entry.key: entry.dtype for entry in kept})


def _array(constant: ir.DenseAttr) -> Any:
    import numpy as np

    (shape, element), data = layout_of(constant), constant.stored
    assert not isinstance(data, tuple), "only numbers count as weights"
    return np.frombuffer(data, numpy_dtype(dtype_of(element))).reshape(shape)


def _copy_file(model: str, source: str, target: str) -> None:
    """The model names its own files, so one outside its folder is refused, and not handed on."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open_inside(model, source) as reading, open(target, "wb") as writing:
        copyfileobj(reading, writing)


def copy_assets(model: str, target: str) -> None:
    for folder, _, files in (
        each for name in ("assets", "assets.extra") for each in os.walk(os.path.join(model, name))
    ):
        for path in (os.path.join(folder, file) for file in files):
            _copy_file(model, path, os.path.join(target, os.path.relpath(path, model)))
