"""Exporting a model, and recording what TensorFlow does with it."""

import json
from pathlib import Path
from random import Random
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tools.trial.models import Model

Shapes = dict[str, list[int]]

_RUNS = 24


def record(model: Model, folder: Path, random: Random, weights: int | None) -> None:
    """Write the SavedModel, without its variables, and `runs.json`. It tries this many widened `weights`, or all."""
    specs = {
        name: tf.TensorSpec([None if isinstance(size, str) else size for size in shape], dtype, name)
        for name, (dtype, shape) in model.inputs.items()
    }
    function = tf.function(lambda **inputs: _keyed(model.function(**inputs)), autograph=False)
    concrete = function.get_concrete_function(**specs)
    holder = tf.Module()
    holder.weights = list(concrete.variables)
    tf.saved_model.save(holder, str(folder), signatures=concrete)
    for checkpoint in (folder / "variables").iterdir():
        checkpoint.unlink()

    drawn = [_draw(model, random) for _ in range(_RUNS)]
    runs = [{"inputs": shapes, "outputs": _run(concrete, model, shapes)} for shapes in drawn]
    fitting = [run["inputs"] for run in runs if run["outputs"] is not None]
    candidates = [
        (node, variable, axis) for node, variable in _variables(concrete, folder) for axis in range(variable.shape.rank)
    ]
    if weights is not None:
        candidates = random.sample(candidates, min(weights, len(candidates)))
    widened = [
        {"node": node, "axis": axis, "runs": _runs_widened(concrete, model, variable, axis, fitting)}
        for node, variable, axis in candidates
        if fitting
    ]
    (folder / "runs.json").write_text(json.dumps({"runs": runs, "widened": widened}))


def _keyed(outputs: Any) -> dict[str, tf.Tensor]:
    return {f"out{index}": tensor for index, tensor in enumerate(tf.nest.flatten(outputs))}


def _draw(model: Model, random: Random) -> Shapes:
    """Sizes of one name mostly agree. Now and then each input gets its own."""
    shared = {name: random.choice(values) for name, values in model.sizes.items()}
    is_mixed = len(model.inputs) > 1 and random.random() < 0.25

    def size_of(size: int | str) -> int:
        if isinstance(size, int):
            return size
        return random.choice(model.sizes[size]) if is_mixed and random.random() < 0.5 else shared[size]

    return {name: list(map(size_of, shape)) for name, (_, shape) in model.inputs.items()}


def _run(concrete: Any, model: Model, shapes: Shapes) -> Shapes | None:
    # 3 is a valid id, and pads nothing.
    inputs = {name: tf.fill(shape, tf.constant(3, model.inputs[name][0])) for name, shape in shapes.items()}
    try:
        return {key: list(tensor.shape) for key, tensor in concrete(**inputs).items()}
    except tf.errors.OpError:
        return None


def read_saved_model(folder: Path) -> SavedModel:
    return SavedModel.FromString((folder / "saved_model.pb").read_bytes())


def _variables(concrete: Any, folder: Path) -> list[tuple[str, tf.Variable]]:
    """Each float variable, with the name of its node. The signature's call takes the captures last, in order."""
    graph = read_saved_model(folder).meta_graphs[0]
    call_name = next(iter(graph.signature_def["serving_default"].outputs.values())).name.partition(":")[0]
    call = next(node for node in graph.graph_def.node if node.name == call_name)
    captures = concrete.captured_inputs
    nodes = {
        id(capture): node for capture, node in zip(captures, call.input[len(call.input) - len(captures) :], strict=True)
    }
    return [(nodes[id(each.handle)], each) for each in concrete.variables if each.dtype == tf.float32]


def _runs_widened(concrete: Any, model: Model, variable: tf.Variable, axis: int, inputs: list[Shapes]) -> bool:
    original = variable.read_value()
    margins = [[0, int(each == axis)] for each in range(variable.shape.rank)]
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=tf.pad(original, margins))
    runs = any(_run(concrete, model, shapes) is not None for shapes in inputs)
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=original)
    return runs
