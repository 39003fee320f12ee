"""What the worker asks of TensorFlow: its op definitions, its shape functions, its kernels and its pass."""

import re
from functools import lru_cache
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import node_def_pb2
from tensorflow.python.eager import context, execute
from tensorflow.python.framework import op_def_library, op_def_registry, ops
from tensorflow.python.ops import handle_data_util

from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from tools.differential.safety import may_execute
from tools.differential.samples import HANDLES, Operand, Result, Sample, Verdict
from tools.kernels import breaks_promise, tensorflow_attributes, tensorflow_dtype
from tools.verdicts import complaint as verifier_complaint  # noqa: F401 (the worker calls it by name)

_MAX_VALUE_ELEMENTS = 1024
# The built-in ones are what C++ exceptions become.
_REFUSALS = (tf.errors.OpError, IndexError, MemoryError, OverflowError, RuntimeError, TypeError, ValueError)


def constraints(op: str) -> dict[str, tuple[list[str], int | None]]:
    """For each attribute, the values that it allows (none listed means any) and its minimum."""
    return {
        attribute.name: (
            [text.decode() for text in attribute.allowed_values.list.s]
            + [DTYPES_BY_NUMBER[number] for number in attribute.allowed_values.list.type],
            attribute.minimum if attribute.has_minimum else None,
        )
        for attribute in op_def_registry.get(op).attr
    }


def encoded(format: str) -> bytes:
    """The contents of a small file, for the ops that decode one."""
    image = tf.zeros((4, 6, 3), tf.uint8)
    files = {
        "png": lambda: tf.io.encode_png(image),
        "jpeg": lambda: tf.io.encode_jpeg(image),
        "wav": lambda: tf.audio.encode_wav(tf.zeros((5, 2)), 8000),
        "tensor": lambda: tf.io.serialize_tensor(tf.zeros((2, 3))),
    }
    return bytes(files[format]().numpy())


def run_pass(text: str) -> str | None:
    """TensorFlow's output, or None if it refuses the module or prints what is not IR, such as a negative size."""
    try:
        output = str(tf.mlir.experimental.run_pass_pipeline(text, "tf-shape-inference"))
    except _REFUSALS:
        return None
    return output if output.startswith("module") and not re.search(r"tensor<[\d?x]*-\d", output) else None


def accepted_ranks(sample: Sample, limit: int) -> list[list[int]]:
    """For each operand, the ranks below `limit` that the shape function accepts when it knows nothing else."""
    operands = sample.operands()

    def accepts(position: int, rank: int) -> bool:
        inputs = [
            _placeholder(sample.op, operand.dtype, operand.is_ref, (None,) * rank if index == position else None)
            for index, operand in enumerate(operands)
        ]
        return not _build(sample, inputs)

    return [[rank for rank in range(limit) if accepts(position, rank)] for position in range(len(operands))]


def judge(sample: Sample, insist: bool) -> Verdict:
    """A sample that the shape function refuses is run only if we `insist`, because such runs often abort."""
    operands = sample.operands()
    complaint = _build(sample, [_graph_input(sample.op, operand) for operand in operands])
    if (complaint and not insist) or not may_execute(sample.op):
        return Verdict(not complaint, None, complaint)
    try:
        return Verdict(not complaint, _run(sample, operands), complaint)
    except _REFUSALS as error:
        return Verdict(not complaint, None, complaint or str(error))


@lru_cache(maxsize=1)
def _graph(op: str) -> tf.Graph:
    """A graph per op, so that the nodes of past ops are freed."""
    _placeholder.cache_clear()
    _constant.cache_clear()
    graph, removal = tf.Graph(), op_def_registry.get(op).deprecation.version
    if removal:  # A graph is as old as the oldest one imported into it, and only an older one may hold this op.
        with graph.as_default():
            tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": removal - 1}))
    return graph


@lru_cache(maxsize=4096)
def _placeholder(op: str, dtype: str, is_ref: bool, shape: Any, held: tuple[Any, str] | None = None) -> tf.Tensor:
    with _graph(op).as_default():
        tensor = (tf.raw_ops.VariableV2 if is_ref else tf.raw_ops.Placeholder)(
            dtype=tensorflow_dtype(dtype), shape=shape
        )
    if held:
        handle_data_util.set_handle_data(
            tensor, handle_data_util.create_handle_data(tf.TensorShape(held[0]), tensorflow_dtype(held[1]))
        )
    return tensor


@lru_cache(maxsize=4096)
def _constant(op: str, dtype: str, shape: tuple[int, ...], elements: tuple[int, ...]) -> tf.Tensor:
    with _graph(op).as_default():
        return tf.constant(elements, tensorflow_dtype(dtype), shape)


def _graph_input(op: str, operand: Operand) -> tf.Tensor:
    dtype, array, held_dtype, is_ref = operand
    if dtype in HANDLES:
        # The shape functions of lists want more of a handle than its subtype, or nothing.
        return _placeholder(op, dtype, is_ref, (), None if "TensorList" in op else (operand.held_shape, held_dtype))
    if dtype in ("i32", "i64") and array.size <= 16 and not is_ref:
        return _constant(op, dtype, array.shape, tuple(array.ravel().tolist()))
    return _placeholder(op, dtype, is_ref, array.shape)


def _build(sample: Sample, inputs: list[tf.Tensor]) -> str:
    """The shape function's complaint, if it has one."""
    graph, definition = _graph(sample.op), op_def_registry.get(sample.op)
    node = node_def_pb2.NodeDef(op=sample.op, name=graph.unique_name("node"))
    try:
        for name, value in tensorflow_attributes(sample.attributes, sample.signature.attributes).items():
            node.attr[name].CopyFrom(op_def_library.value_to_attr_value(value, sample.signature.attributes[name], name))
        ops._create_c_op(graph, node, inputs, [], definition, extract_traceback=False)
    except _REFUSALS as error:
        return str(error)
    return ""


def _run(sample: Sample, operands: list[Operand]) -> list[Result]:
    context.ensure_initialized()
    attributes = tuple(chain(*tensorflow_attributes(sample.attributes, sample.signature.attributes).items()))
    inputs = list(map(_eager_input, operands))
    count = len(sample.result_dtypes())
    outputs = execute.execute(sample.op.encode(), count, inputs, attributes, context.context()) or []
    if breaks_promise(sample.op, inputs, outputs):
        raise ValueError("the item is not of the stated element_shape")
    return list(map(_result, outputs))


def _eager_input(operand: Operand) -> tf.Tensor:
    dtype = tensorflow_dtype(operand.held_dtype or operand.dtype)
    tensor = tf.bitcast(operand.array, dtype) if dtype.is_quantized else tf.constant(operand.array, dtype)
    if operand.dtype == "variant":
        return tf.raw_ops.TensorListFromTensor(tensor=tensor, element_shape=np.array(operand.held_shape, np.int32))
    if operand.dtype == "resource":
        handle = tf.raw_ops.VarHandleOp(dtype=dtype, shape=tensor.shape, shared_name=context.anonymous_name())
        tf.raw_ops.AssignVariableOp(resource=handle, value=tensor)
        return handle
    return tensor


def _result(tensor: tf.Tensor) -> Result:
    shape = tuple(tensor.shape)
    is_plain = tensor.dtype not in (tf.resource, tf.variant) and not tensor.dtype.is_quantized
    return Result(shape, np.ravel(tensor.numpy()).tolist() if is_plain and prod(shape) <= _MAX_VALUE_ELEMENTS else None)
