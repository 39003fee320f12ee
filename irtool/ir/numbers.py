"""How numbers of each element type are laid out in bytes."""

import struct
from collections.abc import Iterable
from typing import Any

from irtool.ir.arguments import instance_of, whole_number
from irtool.ir.scalars import Scalar
from irtool.ir.types import Type, scalar_of

Number = bool | int | float | complex

_STRUCT_CODES = {
    "i1": "?",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "index": "q",
    "ui8": "B",
    "ui16": "H",
    "ui32": "I",
    "ui64": "Q",
    "f16": "e",
    "f32": "f",
    "f64": "d",
}


def decode(data: bytes, element: Type) -> tuple[Number, ...] | None:
    """The numbers in little-endian `data`, or None when Python has no number for this element type."""
    code = _STRUCT_CODES.get(element.text)
    if code is None:
        return None
    return struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)


def scalar_for(element: object) -> Scalar:
    """The layout of a type of real numbers. Raises TypeError or ValueError for anything else."""
    scalar = scalar_of(instance_of(Type, element, "the type of a number"))
    if scalar is None or scalar.parts != 1:
        raise ValueError(f"expected integer or float type, got: '{element}'")
    return scalar


def encode(values: Iterable[Any], element: Type) -> bytes:
    """Little-endian data. Raises TypeError or ValueError for a value that is not a number of this type."""
    scalar = scalar_of(element) or scalar_for(element)
    if scalar.parts == 2:
        values = [part for value in values for part in (complex(value).real, complex(value).imag)]
    return b"".join([_bits(value, scalar).to_bytes(scalar.size, "little") for value in values])


def _bits(value: Any, scalar: Scalar) -> int:
    if scalar.format is None:
        return scalar.integer_bits(whole_number(value.item() if hasattr(value, "item") else value, "an element"))
    if not hasattr(value, "__float__"):
        raise TypeError(f"expected a number, but got {value!r:.80}")
    return scalar.format.encode(float(value))
