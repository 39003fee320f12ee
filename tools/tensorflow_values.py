"""Dtypes and attributes as TensorFlow takes them. Only workers import this."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from irtool.dialects.dtypes import DTYPES_BY_NUMBER

_NUMBERS = {dtype: number for number, dtype in DTYPES_BY_NUMBER.items()}


def tensorflow_dtype(dtype: str) -> tf.DType:
    return tf.as_dtype(_NUMBERS[dtype])


def tensorflow_attributes(attributes: Mapping[str, Any], kinds: Mapping[str, str]) -> dict[str, Any]:
    converters = {"type": tensorflow_dtype, "shape": tf.TensorShape, "tensor": tf.make_tensor_proto}
    converted = {}
    for name, value in attributes.items():
        convert = converters.get(kinds[name].removeprefix("list(").removesuffix(")"), lambda item: item)
        converted[name] = list(map(convert, value)) if kinds[name].startswith("list") else convert(value)
    return converted
