"""How numbers of each element type are laid out in bytes."""

import struct

from irtool.ir.types import Type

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
