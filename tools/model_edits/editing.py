"""What the worker does: edit one node of a model, and ask TensorFlow to load the result."""

from collections.abc import Callable, Collection
from random import Random
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import function_def_to_graph

_DTYPES = [
    dtype.as_datatype_enum for dtype in (tf.float32, tf.float16, tf.float64, tf.int32, tf.int64, tf.bool, tf.string)
]
_STRINGS = (b"SAME", b"VALID", b"EXPLICIT", b"NCHW", b"NHWC", b"other", b"")

Body = Any
"""The nodes of the graph, or of one function."""


def _parsed(data: bytes) -> tuple[Any, Any]:
    """The whole message, and its graph. Recorded shapes are dropped, since any edit makes them stale."""
    try:
        model = saved_model_pb2.SavedModel.FromString(data)
        graph = model.meta_graphs[0].graph_def
    except (DecodeError, IndexError):
        graph = None
    if graph is None or not graph.node:  # A GraphDef with a library can parse as a SavedModel with an empty graph.
        model = graph = tf.compat.v1.GraphDef.FromString(data)
    for nodes in _bodies(graph).values():
        for node in nodes:
            node.attr.pop("_output_shapes", None)
    return model, graph


def _bodies(graph: Any) -> dict[str, Body]:
    return {"": graph.node, **{function.signature.name: function.node_def for function in graph.library.function}}


def edited(data: bytes, kind: str, used: Collection[tuple[str, str]], seed: int) -> tuple[bytes, str, str] | None:
    """The edited model, the function that was edited, and what was done. `used` has (function, node) pairs."""
    random = Random(seed)
    model, graph = _parsed(data)
    bodies = _bodies(graph)
    nodes = [(name, node) for name, body in bodies.items() for node in body if (name, node.name) in used]
    # Each op is as likely as any other, or constants would get most of the edits.
    ops = sorted({node.op for _, node in nodes})
    for op in random.sample(ops, len(ops)):
        function, node = random.choice([each for each in nodes if each[1].op == op])
        if change := EDITS[kind](node, bodies[function], random):
            return model.SerializeToString(), function, f"{node.op} '{node.name}' of @{function or 'main'}: {change}"
    return None


def refusal(data: bytes, function: str) -> str:
    """What TensorFlow says when it loads the graph, and then that function. Empty if it has no objection."""
    _, graph = _parsed(data)
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(graph, name="")
            for each in graph.library.function:
                if each.signature.name == function:
                    function_def_to_graph.function_def_to_graph(each)
    except (tf.errors.OpError, KeyError, TypeError, ValueError) as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return ""


def _change_dtype(node: Any, _: Body, random: Random) -> str | None:
    names = [name for name in sorted(node.attr) if node.attr[name].type]
    if not names:
        return None
    name = random.choice(names)
    node.attr[name].type = random.choice([dtype for dtype in _DTYPES if dtype != node.attr[name].type])
    return f"{name} = {tf.as_dtype(node.attr[name].type).name}"


def _change_attribute(node: Any, _: Body, random: Random) -> str | None:
    names = [name for name in sorted(node.attr) if not name.startswith("_") and not node.attr[name].type]
    if not names:
        return None
    name = random.choice(names)
    value = node.attr[name]
    if value.HasField("i"):
        value.i = random.choice((-7, -1, 0, 1, 2, 3, 9, value.i + 1))
    elif value.HasField("s"):
        value.s = random.choice(_STRINGS)
    elif value.HasField("b"):
        value.b = not value.b
    elif value.list.i and random.random() < 0.6:
        value.list.i[random.randrange(len(value.list.i))] = random.choice((-1, 0, 2, 9))
    elif listed := value.list.i or value.list.type or value.list.shape:
        del listed[-1]
    else:
        del node.attr[name]
        return f"no {name}"
    return f"{name} = {' '.join(str(value).split())}"


def _swap_operands(node: Any, _: Body, random: Random) -> str | None:
    positions = [position for position, text in enumerate(node.input) if not text.startswith("^")]
    if len(positions) < 2:
        return None
    a, b = random.sample(positions, 2)
    node.input[a], node.input[b] = node.input[b], node.input[a]
    return f"inputs {a} and {b} swapped"


def _drop_cast(node: Any, body: Body, _: Random) -> str | None:
    if node.op != "Cast":
        return None
    for user in body:
        user.input[:] = [node.input[0] if text.partition(":")[0] == node.name else text for text in user.input]
    return "dropped"


EDITS: dict[str, Callable[[Any, Body, Random], str | None]] = {
    "dtype": _change_dtype,
    "attribute": _change_attribute,
    "swap": _swap_operands,
    "cast": _drop_cast,
}
