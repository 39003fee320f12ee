"""A program as a GraphDef, with the shapes that tracing would have left in it, stale as they are for other inputs.

Each function states its arguments' shapes in the first run, and each loop those that its body returned, as a loop
that was rewritten for a gradient does. TensorFlow's runtime ignores both.
"""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2, graph_pb2, node_def_pb2
from tensorflow.python.framework import op_def_library, op_def_registry

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.signature import Port, port_lengths
from tools.kernels import tensorflow_attributes, tensorflow_dtype
from tools.soundness.cases import Written
from tools.soundness.program import Block, Program, Statement, Value, captures_of

_PRODUCER = 2474


def write_graphdef(program: Program, fetches_results: bool) -> Written:
    writer = _Writer()
    main = _Nodes(writer, writer.graph.node, is_function=False)
    for value in program.main.parameters:
        main.add(value.name, "Placeholder", [], {"dtype": _dtype(value), "shape": tf.TensorShape(value.stated_shape)})
        main.tensors[value] = value.name
        writer.results[value.name, "tf.Placeholder"] = [value.name]
    main.write(program.main)
    outputs = [f"output{index}" for index in range(len(program.main.returns))] if fetches_results else []
    for name, value in zip(outputs, program.main.returns, strict=False):
        main.add(name, "Identity", [main.tensors[value], *main.last_effect], {"T": _dtype(value)})
    return Written(writer.graph.SerializeToString(), writer.results, writer.parameters, tuple(outputs))


class _Writer:
    def __init__(self) -> None:
        self.graph = graph_pb2.GraphDef(versions={"producer": _PRODUCER})
        self.results: dict[tuple[str, str], list[str]] = {}
        self.parameters: dict[str, list[str]] = {}

    def function(self, block: Block, captures: list[Value], returns_captures: bool = False) -> str:
        """Write a block as a function, which takes what it captures after its parameters. Gives its name."""
        if block.name in self.parameters:
            return block.name
        self.parameters[block.name] = [value.name for value in block.parameters] + [""] * len(captures)
        function = self.graph.library.function.add()
        function.signature.name = block.name
        function.signature.is_stateful = any(statement.is_stateful for statement in block.statements)
        body = _Nodes(self, function.node_def, is_function=True)
        for index, value in enumerate([*block.parameters, *captures]):
            body.tensors[value] = f"{value.name}_in"
            function.signature.input_arg.add(name=body.tensors[value], type=_dtype(value).as_datatype_enum)
            function.arg_attr[index].attr["_output_shapes"].list.shape.append(_traced(value).as_proto())
            function.attr["_input_shapes"].list.shape.append(_traced(value).as_proto())
        body.write(block)
        for index, value in enumerate([*block.returns, *(captures if returns_captures else [])]):
            function.signature.output_arg.add(name=f"result{index}", type=_dtype(value).as_datatype_enum)
            function.ret[f"result{index}"] = body.tensors[value]
        for control in body.last_effect:
            function.signature.control_output.append("effects")
            function.control_ret["effects"] = control.removeprefix("^")
        return block.name


class _Nodes:
    """The nodes of the graph or of one function. Control edges keep those with state in order."""

    def __init__(self, writer: _Writer, nodes: Any, is_function: bool) -> None:
        self.writer, self.nodes, self.is_function = writer, nodes, is_function
        self.tensors: dict[Value, str] = {}
        self.last_effect: list[str] = []

    def write(self, block: Block) -> None:
        for position, statement in enumerate(block.statements):
            name = statement.results[0].name if statement.results else f"{block.name}_effect{position}"
            captures = captures_of(statement)
            op, attributes = self._structure(statement, captures) if statement.blocks else _plain(statement)
            inputs = [self.tensors[value] for value in (*statement.inputs, *captures)]
            if statement.is_stateful:
                inputs += self.last_effect
                self.last_effect = [f"^{name}"]
            self.add(name, op, inputs, attributes)
            ports, names = _ports(op, attributes), [value.name for value in statement.results]
            self.writer.results[name, f"tf.{op}"] = names + [""] * (len(ports) - len(names))
            for index, (value, port) in enumerate(zip(statement.results, ports, strict=False)):
                self.tensors[value] = f"{name}:{port}" if self.is_function else f"{name}:{index}"

    def add(self, name: str, op: str, inputs: list[str], attributes: dict[str, Any]) -> None:
        node = node_def_pb2.NodeDef(name=name, op=op, input=inputs)
        for declared in op_def_registry.get(op).attr:
            if declared.name in attributes:
                node.attr[declared.name].CopyFrom(_attribute(attributes[declared.name], declared))
        self.nodes.append(node)

    def _structure(self, statement: Statement, captures: list[Value]) -> tuple[str, dict[str, Any]]:
        op, passed = statement.op, _dtypes([*statement.inputs, *captures])
        names = [
            self.writer.function(block, captures, returns_captures=op == "While" and index == 1)
            for index, block in enumerate(statement.blocks)
        ]
        results = {"Tout": _dtypes(statement.results)}
        match op:
            case "Call":
                op = "StatefulPartitionedCall" if statement.is_stateful else "PartitionedCall"
                return op, {"f": names[0], "Tin": passed, **results}
            case "MapDataset":
                element = {"output_types": [tf.float32], "output_shapes": [tf.TensorShape(None)]}
                return op, {"f": names[0], "Targuments": passed[1:], **element}
            case "If":
                branches = {"then_branch": names[0], "else_branch": names[1]}
                return op, {**branches, "Tcond": passed[0], "Tin": passed[1:], **results}
            case "Case":
                return op, {"branches": names, "Tin": passed[1:], **results}
        shapes = [_traced(value) for value in (*statement.blocks[1].returns, *captures)]
        return op, {"cond": names[0], "body": names[1], "T": passed, "output_shapes": shapes}


def _plain(statement: Statement) -> tuple[str, dict[str, Any]]:
    """With the attributes that the types of the operands and results imply."""
    signature = find_signature(f"tf.{statement.op}")
    assert signature is not None
    implied: dict[str, Any] = {}
    for port, operand in zip(signature.operands, statement.operands, strict=True):
        implied |= _implied(port, operand if isinstance(operand, list) else [operand])
    lengths = port_lengths(signature.results, len(statement.results), statement.attributes) or []
    start = 0
    for port, length in zip(signature.results, lengths, strict=True):
        implied |= _implied(port, statement.results[start : start + length])
        start += length
    return statement.op, implied | tensorflow_attributes(statement.attributes, signature.attributes)


def _implied(port: Port, values: Sequence[Value]) -> dict[str, Any]:
    if port.length == port.type:
        return {port.type: _dtypes(values)}
    return {port.type: _dtype(values[0]), port.length: len(values)}


def _ports(op: str, attributes: dict[str, Any]) -> list[str]:
    """How a function's nodes name each result of an op."""
    ports = []
    for output in op_def_registry.get(op).output_arg:
        if output.type_list_attr:
            count = len(attributes[output.type_list_attr])
        else:
            count = attributes[output.number_attr] if output.number_attr else 1
        ports += [f"{output.name}:{index}" for index in range(count)]
    return ports


def _attribute(value: Any, declared: Any) -> Any:
    if declared.type == "func":
        return attr_value_pb2.AttrValue(func={"name": value})
    if declared.type == "list(func)":
        return attr_value_pb2.AttrValue(list={"func": [{"name": name} for name in value]})
    return op_def_library.value_to_attr_value(value, declared.type, declared.name)


def _dtype(value: Value) -> tf.DType:
    return tensorflow_dtype(value.dtype)


def _dtypes(values: Sequence[Value]) -> list[tf.DType]:
    return list(map(_dtype, values))


def _traced(value: Value) -> tf.TensorShape:
    return tf.TensorShape(value.traced_shape)
