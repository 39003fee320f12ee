"""Recording a row with TensorFlow. This module is imported in a worker only."""

import ctypes
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2, function_pb2, node_def_pb2, tensor_pb2

from tools.differential.safety import gives_arbitrary_values, has_stub_kernel, reaches_out
from tools.examples.calls import Function, Node, Value, flat, trace
from tools.examples.rows import Record, Row, failure
from tools.examples.tensors import HANDLES, NUMPY_DTYPES, Literal, Result
from tools.kernels import tensorflow_dtype

_PRODUCER = 2474
_M_PERTURB = -6
_NO_KERNEL = re.compile(
    r"No OpKernel was registered|No registered '\w+' OpKernel|Could not find device|has constraint on attr|CPU impl"
    r"|(only supports|supports only|only support|Only) (the )?ND?HWC"
    r"|(not|only) .{0,40}(on|by|for) (the |device type )?CPU"
)
# The built-in ones are what C++ exceptions become.
_REFUSALS = (tf.errors.OpError, IndexError, MemoryError, OverflowError, RuntimeError, TypeError, ValueError)


def record(row: Row) -> Record:
    functions = trace(row.call)
    nodes = [node for function in functions for node in function.nodes]
    inferred = _inferred(functions)
    if "inferred" in row.marks or any(reaches_out(node.op) or has_stub_kernel(node.op) for node in nodes):
        return inferred
    try:
        results = _repeatable_results(functions, with_xla="xla" in row.marks)
    except _REFUSALS as error:
        lacks_kernel = isinstance(error, tf.errors.UnimplementedError) or _NO_KERNEL.search(str(error))
        if inferred.kind == "fails" or (lacks_kernel and "xla" not in row.marks):
            return inferred
        return _failure(error)
    if "shapes" in row.marks or any(gives_arbitrary_values(node.op) and not _is_seeded(node) for node in nodes):
        results = [result._replace(elements=None) for result in results]
    return Record("lenient" if inferred.kind == "fails" else "gives", tuple(results))


def _is_seeded(node: Node) -> bool:
    """An op whose name starts with `Stateful` keeps its seed in a variable, and a dataset takes it as an operand."""
    has_seed = bool(node.attributes.get("seed") or node.attributes.get("seed2"))
    return has_seed or node.op.startswith("Stateful") or "Dataset" in node.op


def _failure(error: Exception) -> Record:
    message = getattr(error, "message", str(error))
    lines = [line for line in message.splitlines() if line.strip() and not line.startswith(("Graph exec", "Detected"))]
    lines = [line for line in lines if not line.startswith(("Node: ", "  File ", "    "))] or [""]
    return failure(re.sub(r" for '\{\{.*|\{\{.*?\}\}", "", lines[0]))


def _inferred(functions: Sequence[Function]) -> Record:
    """What the shape functions say, when they see the shapes of all operands and the elements of literals."""
    try:
        tensors = _imported(_graph(functions, hides_operands=False), functions[-1].results)[1]
        shapes = [None if tensor.shape.rank is None else tuple(tensor.shape.as_list()) for tensor in tensors]
    except _REFUSALS as error:
        return _failure(error)
    return Record("inferred", tuple(map(Result, [value.dtype for value in functions[-1].results], shapes)))


def _repeatable_results(functions: Sequence[Function], with_xla: bool) -> list[Result]:
    """Some kernels leave a result unset. Two runs with different bytes in new memory show which; it keeps its shape."""
    runs = []
    for filling in (0x5A, 0xC3):
        ctypes.CDLL(None).mallopt(_M_PERTURB, filling)
        runs.append(_run(functions, with_xla))
    return [a if a.text() == b.text() else a._replace(elements=None) for a, b in zip(*runs, strict=True)]


def _run(functions: Sequence[Function], with_xla: bool) -> list[Result]:
    """Shape functions and optimizers see nothing of the operands, so the kernels alone decide."""
    main = functions[-1]
    definition = _graph(functions, hides_operands=True)
    outputs, last = main.results, main.nodes[-1].name
    if with_xla:
        del definition.node[:]
        definition.library.function.append(_function(main))
        inputs = _taken_out_inputs(main, definition.library.function[-1])
        definition.node.extend(inputs)
        call = definition.node.add(name="call", op="StatefulPartitionedCall", input=[node.name for node in inputs])
        call.attr["f"].func.name = main.name
        call.attr["Tin"].list.SetInParent()
        call.attr["Tin"].list.type.extend(node.attr["dtype"].type for node in inputs)
        call.attr["Tout"].CopyFrom(_attribute([value.dtype for value in outputs], "list(type)"))
        call.attr["_XlaMustCompile"].b = True
        outputs, last = [Value("call", value.dtype, index) for index, value in enumerate(outputs)], "call"
    try:
        graph, tensors = _imported(definition, outputs)
    except ValueError:  # A few shape functions insist on knowing a rank.
        if with_xla:
            raise
        graph, tensors = _imported(_graph(functions, hides_operands=False), outputs)
    with graph.as_default():
        fetches = [
            tf.raw_ops.Shape(input=tensor) if value.dtype in HANDLES else tensor
            for tensor, value in zip(tensors, outputs, strict=True)
        ]
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=2)
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        arrays, _ = session.run([fetches, graph.get_operation_by_name(last)])
    return list(map(_result, arrays, outputs))


def _taken_out_inputs(function: Function, written: Any) -> list[Any]:
    """Makes arguments of the fed constants, and gives those. XLA would fold constants with the CPU's kernels."""
    inputs = []
    for node, inner in zip(function.nodes, written.node_def, strict=True):
        if node.op == "Const" and node.is_fed:
            inputs.append(_node(node, [], None))
            argument = written.signature.input_arg.add(name=f"fed{len(inputs)}", type=inner.attr["dtype"].type)
            inner.op = "Identity"
            inner.input.insert(0, argument.name)
            inner.ClearField("attr")
            inner.attr["T"].type = argument.type
    return inputs


def _result(fetched: Any, value: Value) -> Result:
    if value.dtype in HANDLES:
        return Result(value.dtype, tuple(fetched.tolist()))
    array = np.array(fetched, object) if value.dtype == "string" else np.asarray(fetched)
    return Result.of(array.view(NUMPY_DTYPES[value.dtype]) if value.dtype.startswith("q") else array, value.dtype)


def _imported(definition: Any, outputs: Sequence[Value]) -> tuple[tf.Graph, list[tf.Tensor]]:
    graph = tf.Graph()
    with graph.as_default():
        tf.import_graph_def(definition, name="")
    return graph, [graph.get_tensor_by_name(f"{value.owner}:{value.index}") for value in outputs]


def _graph(functions: Sequence[Function], hides_operands: bool) -> Any:
    # Only a graph that is older than an op's removal may hold that op.
    removals = [node.signature.removed_in for function in functions for node in function.nodes]
    graph = tf.compat.v1.GraphDef(versions={"producer": min([_PRODUCER, *(at - 1 for at in removals if at)])})
    graph.library.function.extend(map(_function, functions[:-1]))
    previous = None
    for node in functions[-1].nodes:
        written = _node(node, [f"{value.owner}:{value.index}" for value in flat(node.operands)], previous)
        if node.op == "Const" and (node.is_fed or hides_operands):
            written.name += "_default"
            veil = graph.node.add(name=node.name, op="PlaceholderWithDefault", input=[written.name])
            shape = None if hides_operands else node.attributes["value"].array.shape
            veil.attr["shape"].CopyFrom(_attribute(shape, "shape"))
            veil.attr["dtype"].CopyFrom(written.attr["dtype"])
        graph.node.append(written)
        previous = node
    return graph


def _function(function: Function) -> Any:
    def name(value: Value) -> str:
        return f"{value.owner}:{value.port}" if value.port else value.owner

    written = function_pb2.FunctionDef()
    written.signature.name = function.name
    written.signature.is_stateful = any(node.signature.is_stateful for node in function.nodes)
    for value in function.arguments:
        written.signature.input_arg.add(name=value.owner, type=tensorflow_dtype(value.dtype).as_datatype_enum)
    for index, value in enumerate(function.results):
        written.signature.output_arg.add(name=f"r{index}", type=tensorflow_dtype(value.dtype).as_datatype_enum)
        written.ret[f"r{index}"] = name(value)
    for previous, node in zip([None, *function.nodes], function.nodes, strict=False):
        written.node_def.append(_node(node, list(map(name, flat(node.operands))), previous))
    if function.nodes:
        written.signature.control_output.append("last")
        written.control_ret["last"] = function.nodes[-1].name
    return written


def _node(node: Node, inputs: list[str], previous: Node | None) -> Any:
    """Each node waits for the one before it, so they run in the order in which they are written."""
    written = node_def_pb2.NodeDef(
        name=node.name, op=node.op, input=[*inputs, f"^{previous.name}"] if previous else inputs
    )
    for name, value in node.attributes.items():
        written.attr[name].CopyFrom(_attribute(value, node.signature.attributes[name]))
    return written


def _attribute(value: Any, kind: str) -> Any:
    is_list = kind.startswith("list")
    field, convert = _FIELDS[kind[5:-1] if is_list else kind]
    if is_list:
        return attr_value_pb2.AttrValue(list={field: list(map(convert, value))})
    return attr_value_pb2.AttrValue(**{field: convert(value)})


def _tensor(literal: Literal) -> Any:
    array = literal.array
    content = {"string_val": list(array.flat)} if literal.dtype == "string" else {"tensor_content": array.tobytes()}
    dtype, shape = tensorflow_dtype(literal.dtype).as_datatype_enum, tf.TensorShape(array.shape).as_proto()
    return tensor_pb2.TensorProto(dtype=dtype, tensor_shape=shape, **content)


_FIELDS: dict[str, tuple[str, Any]] = {
    "int": ("i", int),
    "float": ("f", float),
    "bool": ("b", bool),
    "string": ("s", lambda text: text.encode() if isinstance(text, str) else text),
    "type": ("type", lambda dtype: tensorflow_dtype(dtype).as_datatype_enum),
    "shape": ("shape", lambda shape: tf.TensorShape(shape).as_proto()),
    "tensor": ("tensor", _tensor),
    "func": ("func", lambda function: attr_value_pb2.NameAttrList(name=function.name)),
}
