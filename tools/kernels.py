"""Calling TensorFlow's kernels: what the workers of both testers share."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from irtool.opdefs.dtypes import NUMBERS_BY_DTYPE


def tensorflow_dtype(dtype: str) -> tf.DType:
    return tf.as_dtype(NUMBERS_BY_DTYPE[dtype])


def tensorflow_attributes(attributes: Mapping[str, Any], kinds: Mapping[str, str]) -> dict[str, Any]:
    converters = {"type": tensorflow_dtype, "shape": tf.TensorShape, "tensor": tf.make_tensor_proto}
    converted = {}
    for name, value in attributes.items():
        convert = converters.get(kinds[name].removeprefix("list(").removesuffix(")"), lambda item: item)
        converted[name] = list(map(convert, value)) if kinds[name].startswith("list") else convert(value)
    return converted


def breaks_promise(op: str, inputs: Sequence[Any], outputs: Sequence[tf.Tensor]) -> bool:
    """Whether a list's item is not of the shape that the op states. No kernel checks that, and both passes trust it."""
    if op not in ("TensorListGetItem", "TensorListPopBack"):
        return False
    stated = inputs[-1].numpy()
    return stated.ndim > 0 and not outputs[-1].shape.is_compatible_with([None if n < 0 else n for n in stated.flat])
