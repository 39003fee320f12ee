"""Types and attributes as MLIR text, for the modules that the testers generate."""

import json
import math
import struct
from typing import Any

import numpy as np

from irtool import ir
from irtool.one_op.values import as_dtype
from irtool.opdefs.conversion import element_type
from irtool.opdefs.dtypes import DTYPES_BY_REF_NAME

MODULE_HEADER = "module attributes {tf.versions = {producer = 2474 : i32}} {"

_REF_NAMES = {dtype: name for name, dtype in DTYPES_BY_REF_NAME.items()}


def type_text(shape: ir.StaticShape, dtype: str, is_ref: bool = False) -> str:
    return ir.TensorType(shape, ir.NamedType(f"!tf_type.{_REF_NAMES[dtype]}") if is_ref else element_type(dtype)).text


def dense_text(array: np.ndarray, dtype: str) -> str:
    return f"dense<{_literal(array.tolist()) if array.size else ''}> : {type_text(array.shape, dtype)}"


def _literal(value: Any) -> str:
    match value:
        case list():
            return f"[{', '.join(map(_literal, value))}]"
        case bytes():
            return (
                '"'
                + "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:02X}" for byte in value)
                + '"'
            )
        case complex():
            return f"({value.real:e}, {value.imag:e})"
        case float():
            return f"{value:.17e}"
    return json.dumps(value)


def attribute_text(value: Any, kind: str) -> str:
    match kind:
        case "int":
            return f"{value} : i64"
        case "float":
            return f"{value:.9e} : f32" if math.isfinite(value) else f"0x{struct.pack('>f', value).hex()} : f32"
        case "bool":
            return _literal(value)
        case "string":
            return _literal(value.encode() if isinstance(value, str) else value)
        case "type":
            return element_type(value).text
        case "shape":
            return f"#tf_type.shape<{'*' if value is None else 'x'.join('?' if n is None else str(n) for n in value)}>"
        case "tensor":
            return dense_text(value, as_dtype(value.dtype))
        case "func":
            return f"@{value}"
    return f"[{', '.join(attribute_text(item, kind[5:-1]) for item in value)}]"
