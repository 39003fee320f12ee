"""Runs a module's IR on TensorFlow's kernels, so that its results can be compared before and after a pass."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context, execute

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.conversion import dtype_of, plain_attributes
from irtool.opdefs.interfaces import Branch, Call, Loop
from irtool.opdefs.signature import Port, port_lengths
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import Body, blocks_of, edges, interface_of, passed_operands
from irtool.syntax.locations import node_name
from tools.kernels import tensorflow_dtype
from tools.soundness.graph_executor import Values, run_graph
from tools.soundness.interpreter import MAX_ITERATIONS, RunError, World, mapped_dataset, scalar_of, without_chance

_MAX_JUMPS = 10_000


class Ref:
    """A ref variable. Any op but an assignment reads it at the moment that it runs."""

    def __init__(self) -> None:
        self.tensor: tf.Tensor | None = None


def read(value: Any) -> Any:
    if not isinstance(value, Ref):
        return value
    if value.tensor is None:
        raise RunError("a ref variable is read before it is assigned")
    return value.tensor


class Executor:
    """One run. `inputs` are by name, in the order of `main`'s arguments if it has any."""

    def __init__(self, module: ir.Module, call_graph: CallGraph, world: World, inputs: dict[str, Any]) -> None:
        self._module, self._call_graph, self._world, self._inputs = module, call_graph, world, inputs

    def run_main(self) -> list[Any]:
        main = self._module.lookup("main")
        assert main is not None
        return self._run_body(main, list(self._inputs.values())[: len(main.body.arguments)], {})

    def _run_body(self, body: Body, arguments: Sequence[Any], outer: Values) -> list[Any]:
        block = blocks_of(body)[0]
        values = {} if isinstance(body, ir.Operation) else dict(outer)
        if block.arguments:  # The regions of a branch take none.
            values.update(zip(block.arguments, arguments, strict=True))
        return self._run_blocks(block, values)

    def _run_blocks(self, block: ir.Block, values: Values) -> list[Any]:
        for _ in range(_MAX_JUMPS):
            *ops, terminator = block
            for op in ops:
                results = self._run(op, [values[operand] for operand in op.operands], values)
                values.update(zip(op.results, results, strict=True))
            if not terminator.successors:
                return [values[operand] for operand in terminator.operands]
            is_second = terminator.name == "cf.cond_br" and not scalar_of(values[terminator.operands[0]])
            block, passed = list(edges(block))[1 if is_second else 0]
            values.update(zip(block.arguments, [values[value] for value in passed or ()], strict=True))
        raise RunError("the jumps do not end")

    def _run(self, op: ir.Operation, inputs: list[Any], values: Values) -> list[Any]:
        match op.name:
            case "tf_executor.graph":
                return run_graph(op, values, self._run_blocks)
            case "tf.Const" | "arith.constant":
                return [_constant(op.attributes["value"])]
            case "tf.Placeholder":
                return [self._inputs[node_name(self._module, op) or ""]]
            case "tensor.extract" | "tensor.cast":
                return inputs[:1]
            case "arith.select":
                return [inputs[1] if scalar_of(inputs[0]) else inputs[2]]
            case "arith.xori":
                return [inputs[0] ^ inputs[1]]
            case "func.constant":
                return [self._call_graph.function(op, "value")]
            case "func.call_indirect":
                return self._run_body(inputs[0], inputs[1:], {})
            case "tf.VariableV2":
                return [Ref()]
            case "tf.Assign":
                return [_assign(op, inputs[0], read(inputs[1]))]
        inputs = list(map(read, inputs))
        match op.name:
            case "tf.MapDataset":
                function = self._call_graph.function(op, "f")
                return [mapped_dataset(inputs[0], lambda item: self._run_body(function, [item, *inputs[1:]], {})[0])]
            case "tf.Cast" if inputs[0].dtype == _dtype(op.results[0]):
                return inputs
            case "tf.ResourceReload":
                tf.raw_ops.AssignVariableOp(resource=inputs[0], value=inputs[1])
                return []
        if isinstance(interface_of(op), Branch | Call | Loop):
            return self._run_control_flow(op, inputs, values)
        return self._run_kernel(op, inputs)

    def _run_control_flow(self, op: ir.Operation, inputs: list[Any], values: Values) -> list[Any]:
        interface, bodies = interface_of(op), self._call_graph.bodies(op)
        passed = inputs[len(inputs) - len(passed_operands(op)) :]
        if isinstance(interface, Call):
            return self._run_body(bodies[0], passed, values)
        if isinstance(interface, Branch):
            index = scalar_of(inputs[0])
            if interface.is_boolean:
                index = 0 if index else 1
            return self._run_body(bodies[index if 0 <= index < len(bodies) else -1], passed, values)
        for _ in range(MAX_ITERATIONS):
            if not scalar_of(self._run_body(bodies[0], passed, values)[0]):
                return passed
            passed = self._run_body(bodies[1], passed, values)
        raise RunError("the loop does not end")

    def _run_kernel(self, op: ir.Operation, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        name = op.name.removeprefix("tf.")
        attributes = _attributes(op)
        if name == "VarHandleOp":
            attributes += ("container", self._world.container)
        try:
            outputs = execute.quick_execute(name.encode(), len(op.results), inputs, attributes, context.context())
        except tf.errors.OpError as error:
            raise RunError(f"{op.name}: {error.message}") from None
        return without_chance(name, outputs or [])


def _assign(op: ir.Operation, ref: Ref, value: tf.Tensor) -> Ref:
    is_validated = op.attributes.get("validate_shape") is not ir.BoolAttr(False)
    if is_validated and ref.tensor is not None and ref.tensor.shape != value.shape:
        raise RunError("tf.Assign: the shapes differ")
    ref.tensor = value
    return ref


@lru_cache(maxsize=4096)
def _constant(value: ir.Attribute) -> tf.Tensor:
    if isinstance(value, ir.BoolAttr | ir.IntegerAttr):
        return tf.constant(value.value)
    assert isinstance(value, ir.ElementsAttr) and isinstance(value.type, ir.TensorType)
    dtype = tensorflow_dtype(dtype_of(value.type.element))
    sizes = [size or 0 for size in value.type.shape or ()]
    return tf.constant(np.array(value.elements(), dtype.as_numpy_dtype).reshape(sizes))


def _dtype(value: ir.Value) -> tf.DType:
    assert isinstance(value.type, ir.TensorType)
    return tensorflow_dtype(dtype_of(value.type.element))


@lru_cache(maxsize=4096)
def _attributes(op: ir.Operation) -> tuple[Any, ...]:
    """Names and values in turn, with those that the IR leaves to the types. Stated shapes are left open."""
    signature = find_signature(op.name)
    if signature is None:
        raise RunError(f"the tester cannot run {op.name}")
    written = plain_attributes(op.attributes)
    kinds = signature.attributes
    found = {name: _converted(value, kinds[name]) for name, value in written.items() if name in kinds}
    found |= _implied(signature.operands, op.operands, written) | _implied(signature.results, op.results, written)
    # The tester's handles all hold one f32 tensor.
    contents = {"dtype": tf.float32.as_datatype_enum, "element_dtype": tf.float32.as_datatype_enum}
    contents |= {"output_types": [tf.float32.as_datatype_enum], "output_shapes": [None], "shape": None}
    found = {name: value for name, value in contents.items() if name in kinds} | found
    found.pop("container", None)
    return tuple(chain(*[(name, value) for name, value in found.items() if name in kinds]))


def _implied(ports: Sequence[Port], values: Sequence[ir.Value], written: dict[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    dtypes = [_dtype(value).as_datatype_enum for value in values]
    for port, length in zip(ports, port_lengths(ports, len(values), written) or (), strict=True):
        own, dtypes = dtypes[:length], dtypes[length:]
        implied |= {port.type: own} if port.length == port.type else {port.type: own[0], port.length: length}
    return implied


def _converted(value: Any, kind: str) -> Any:
    if kind.startswith("list"):
        return [_converted(item, kind[5:-1]) for item in value]
    if kind == "shape":
        return None if value is None else [size if isinstance(size, int) else -1 for size in value]
    if kind == "bool":
        return bool(value)
    return tensorflow_dtype(value).as_datatype_enum if kind == "type" else value
