"""One use of an op with concrete operands, and what TensorFlow made of it."""

from typing import Any, NamedTuple

import numpy as np

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.opdefs.signature import Port, Signature

HANDLES = ("resource", "variant")
NUMPY_DTYPES = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "i1": "bool",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    "qint8": "int8",
    "quint8": "uint8",
    "qint16": "int16",
    "quint16": "uint16",
    "qint32": "int32",
}


class Operand(NamedTuple):
    """For a handle, `array` and `held_dtype` describe what it holds; a list holds the rows of `array`."""

    dtype: str
    array: np.ndarray
    held_dtype: str = ""
    is_ref: bool = False

    @property
    def held_shape(self) -> tuple[int, ...]:
        return self.array.shape[1:] if self.dtype == "variant" else self.array.shape


class Sample(NamedTuple):
    """`arrays` has a list per operand port. They hold floats or bytes, and take their dtypes from `attributes`."""

    op: str
    attributes: dict[str, Any]
    arrays: list[list[np.ndarray]]

    @property
    def signature(self) -> Signature:
        return signature_of(self.op)

    def dtypes(self, port: Port) -> list[str]:
        """The dtype of each tensor of a port."""
        dtype = port.type if port.type in DTYPES_BY_NUMBER.values() else self.attributes[port.type]
        if isinstance(dtype, list):
            return dtype
        return [dtype] * (self.attributes[port.length] if port.length else 1)

    def operands(self) -> list[Operand]:
        held = next((self.attributes[name] for name in ("dtype", "element_dtype", "T") if name in self.attributes), "")
        held = held if isinstance(held, str) and held and held not in HANDLES else "f32"
        return [
            Operand(dtype, cast(array, held), held, port.is_ref)
            if dtype in HANDLES
            else Operand(dtype, cast(array, dtype), "", port.is_ref)
            for port, arrays in zip(self.signature.operands, self.arrays, strict=True)
            for dtype, array in zip(self.dtypes(port), arrays, strict=True)
        ]

    def result_dtypes(self) -> list[str]:
        return [dtype for port in self.signature.results for dtype in self.dtypes(port)]


class Result(NamedTuple):
    """A result of a real run. `value` is flat, and is None for a large tensor or a handle."""

    shape: tuple[int, ...]
    value: list[Any] | None


class Verdict(NamedTuple):
    """`builds` says whether TensorFlow's shape function accepts the sample. `results` is None unless it ran."""

    builds: bool
    results: list[Result] | None
    complaint: str


def signature_of(op: str) -> Signature:
    signature = find_signature(f"tf.{op}")
    assert signature is not None
    return signature


def cast(array: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "string":
        texts = [item if isinstance(item, bytes) else b"%d" % item for item in array.ravel().tolist()]
        return np.array(texts, dtype=object).reshape(array.shape)
    numbers = np.zeros(array.shape) if array.dtype == object else array
    target = np.dtype(NUMPY_DTYPES.get(dtype, "float32"))
    return np.asarray((numbers.astype(np.int64) if target.kind in "iub" else numbers).astype(target))
