"""Runs a program on TensorFlow's kernels, op by op, so that every value of every iteration and call is seen."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain, count
from math import prod
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context, core

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from tools.kernels import breaks_promise, tensorflow_attributes
from tools.soundness.program import Activation, Block, Program, Run, Statement, Value, captures_of

MAX_ITERATIONS = 8
MAX_ELEMENTS = 20_000
MAX_INTEGER = 300

Tensors = list[tf.Tensor | None]
"""None is the result of an op that failed. TensorFlow prunes such an op, unless something needs it."""

_UNKNOWN_ELEMENT = {"output_types": [tf.float32], "output_shapes": [None]}
_containers = count()


class RunError(Exception):
    """An op that cannot be pruned has failed."""


class World:
    """The state of one run."""

    def __init__(self) -> None:
        self.values: dict[Value, tf.Tensor | None] = {}
        self.container = f"run{next(_containers)}"
        self.is_clean = True
        self.is_contrived = False
        context.ensure_initialized()

    def feed(self, parameters: list[Value], arrays: list[np.ndarray]) -> Tensors:
        return [
            self._argument_variable(int(array)) if parameter.role == "variable" else tf.constant(array)
            for parameter, array in zip(parameters, arrays, strict=True)
        ]

    def variable(self, name: str) -> tf.Tensor:
        return tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=None, container=self.container, shared_name=name)

    def _argument_variable(self, number: int) -> tf.Tensor:
        handle = self.variable(f"v{number}")
        tf.raw_ops.AssignVariableOp(resource=handle, value=np.ones((2,) * number, np.float32))
        return handle

    def run_block(self, block: Block, arguments: Tensors, outer: Activation) -> Tensors:
        activation, saved = Activation(block.name, len(outer.shapes)), self.values
        outer.inner.append(activation)
        self.values = dict(saved)
        try:
            self._define(block.parameters, arguments, activation)
            for statement in block.statements:
                self._define(statement.results, self.run(statement, activation), activation)
            results = [self.values[value] for value in block.returns]
            if any(tensor is None for tensor in results):  # What is said inside a block holds when it finishes.
                outer.inner.remove(activation)
            return results
        finally:
            self.values = saved

    def run_main(self, block: Block, arguments: Tensors) -> tuple[Activation, bool]:
        """Compute all that can be fetched, and say whether the whole program finished."""
        activation, has_failed = Activation(block.name), False
        self._define(block.parameters, arguments, activation)
        for statement in block.statements:
            outputs: Tensors = [None] * len(statement.results)
            finished_inside = len(activation.inner)
            if not (has_failed and statement.is_stateful):
                try:
                    outputs = self.run(statement, activation)
                except (RunError, RecursionError):
                    has_failed, self.is_clean = True, False
                    del activation.inner[finished_inside:]
            self._define(statement.results, outputs, activation)
        return activation, not has_failed and all(self.values[value] is not None for value in block.returns)

    def _define(self, values: list[Value], tensors: Tensors, activation: Activation) -> None:
        for value, tensor in zip(values, tensors, strict=True):
            self.values[value] = tensor
            # A TensorArray's handle is a scalar, but TensorFlow's types give it the two elements that it once had.
            is_array = (value.dtype, value.role) == ("resource", "other")
            if tensor is not None and not is_array and value.role != "ref":
                activation.shapes[value.name] = tensor._shape_tuple()

    def run(self, statement: Statement, activation: Activation) -> Tensors:
        earlier = len(activation.inner)
        outputs = self._run(statement, activation)
        for inner in activation.inner[earlier:]:
            inner.site = statement.results[0].name
        return outputs

    def _run(self, statement: Statement, activation: Activation) -> Tensors:
        inputs = [self.values[value] for value in statement.inputs]
        if statement.blocks and any(self.values[value] is None for value in _captures(statement)):
            raise RunError  # What a branch or a loop might use is computed before it is known whether it does.
        match statement.op:
            case "Call":
                results = self.run_block(statement.blocks[0], inputs, activation)
                if statement.form == "indirect" and any(tensor is None for tensor in (*inputs, *results)):
                    raise RunError  # Nothing prunes into a function that is only a value.
                return results
            case "If":
                results = self.run_block(statement.blocks[not scalar_of(inputs[0])], [], activation)
                if statement.form == "jumps" and any(tensor is None for tensor in results):
                    raise RunError  # Nothing prunes the operands of a jump.
                return results
            case "Case":
                index = scalar_of(inputs[0])
                return self.run_block(
                    statement.blocks[index if 0 <= index < len(statement.blocks) else -1], [], activation
                )
            case "While":
                return self._loop(statement, inputs, activation)
            case "MapDataset":
                return [self._map(statement.blocks[0], inputs[0], activation)]
        outputs = None if any(tensor is None for tensor in inputs) else self._kernel(statement)
        if outputs is None and (statement.is_stateful or not statement.results):
            raise RunError
        self.is_clean &= outputs is not None
        return [None] * len(statement.results) if outputs is None else outputs

    def _loop(self, statement: Statement, state: Tensors, activation: Activation) -> Tensors:
        condition, body = statement.blocks
        for _ in range(MAX_ITERATIONS):
            if any(tensor is None for tensor in state):
                break
            if not scalar_of(self.run_block(condition, state, activation)[0]):
                return state
            state = self.run_block(body, state, activation)
        raise RunError

    def _map(self, block: Block, dataset: tf.Tensor | None, activation: Activation) -> tf.Tensor:
        if dataset is None:
            raise RunError
        return mapped_dataset(dataset, lambda element: self.run_block(block, [element], activation)[0])

    def _kernel(self, statement: Statement) -> Tensors | None:
        if statement.op == "Const":
            return [_constant(statement)]
        if any(value.role == "ref" for value in (*statement.inputs, *statement.results)):
            return self._ref_kernel(statement)
        signature = find_signature(f"tf.{statement.op}")
        assert signature is not None
        arguments: list[Any] = [
            [self.values[value] for value in operand] if isinstance(operand, list) else self.values[operand]
            for operand in statement.operands
        ]
        arguments += chain(*tensorflow_attributes(statement.attributes, signature.attributes).items())
        arguments += ("container", self.container) * (statement.op == "VarHandleOp")
        try:  # What `tf.raw_ops` calls, with the registry's own names.
            outcome = pywrap_tfe.TFE_Py_FastPathExecute(context.context(), statement.op, None, *arguments)
        except (core._NotOkStatusException, MemoryError):
            return None
        outputs = [] if outcome is None else without_chance(statement.op, tf.nest.flatten(outcome))
        self.is_contrived |= statement.op == "TensorListElementShape" and not outputs[0].shape.rank
        if breaks_promise(statement.op, arguments[: len(statement.operands)], outputs):
            return None
        is_wide = any(value.role == "wide" for value in statement.results)
        return outputs if is_wide or all(map(_is_small, outputs)) else None

    def _ref_kernel(self, statement: Statement) -> Tensors | None:
        """Refs do not run eagerly, so a resource variable stands in for one."""
        if statement.op == "VariableV2":
            return [self.variable(f"ref_{statement.results[0].name}")]
        handle, *assigned = [self.values[value] for value in statement.inputs]
        try:
            if not assigned:
                return [tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)]
            validate = statement.attributes["validate_shape"]
            tf.raw_ops.AssignVariableOp(resource=handle, value=assigned[0], validate_shape=validate)
        except tf.errors.OpError:
            return None
        return [handle]


def mapped_dataset(dataset: tf.Tensor, function: Callable[[tf.Tensor], tf.Tensor | None]) -> tf.Tensor:
    """The function runs here on every element, and the new dataset only replays its results."""
    mapped = tf.raw_ops.TensorSliceDataset(components=[tf.zeros(0)], output_shapes=[None])
    try:
        for element in tf.data.experimental.from_variant(dataset, tf.TensorSpec(None)):
            result = function(element)
            if result is None:
                raise RunError
            single = tf.raw_ops.TensorDataset(components=[result], output_shapes=[None])
            mapped = tf.raw_ops.ConcatenateDataset(input_dataset=mapped, another_dataset=single, **_UNKNOWN_ELEMENT)
    except tf.errors.OpError:
        raise RunError from None
    return mapped


def without_chance(op: str, outputs: list[tf.Tensor]) -> list[tf.Tensor]:
    """Random numbers are all 0.5, so that a run can be repeated."""
    return [tf.fill(tf.shape(outputs[0]), 0.5)] if op == "RandomUniform" else outputs


@lru_cache(maxsize=1024)
def _constant(statement: Statement) -> tf.Tensor:
    return tf.constant(statement.attributes["value"])


def dtype_of(tensor: tf.Tensor) -> str:
    return DTYPES_BY_NUMBER[tensor.dtype.as_datatype_enum]


_captures = lru_cache(maxsize=1024)(captures_of)


def scalar_of(tensor: tf.Tensor | None) -> int:
    if tensor is None or tensor._shape_tuple():
        raise RunError
    return int(tensor)


def _is_small(tensor: tf.Tensor) -> bool:
    sizes = tensor._shape_tuple()
    if len(sizes) > 5 or prod(size or 1 for size in sizes) > MAX_ELEMENTS:
        return False
    return tensor.dtype != tf.int32 or bool(np.abs(tensor._numpy()).max(initial=0) <= MAX_INTEGER)


def run_program(program: Program) -> list[Run]:
    runs = []
    for feed in program.feeds:
        world = World()
        main, is_finished = world.run_main(program.main, world.feed(program.main.parameters, feed))
        runs.append(Run(feed, main, is_finished, world.is_clean, world.is_contrived))
    return runs
