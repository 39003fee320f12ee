"""Numbers from text, and text from numbers, as TensorFlow's kernels read and write them."""

import re
from math import copysign, inf, isfinite
from typing import Any

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np
from irtool.values.outcomes import OpFails
from irtool.values.texts import mapped

_INTEGER = rb"[+-]?\d{1,4000}"
_DECIMAL = rb"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)"
_HEXADECIMAL = rb"[+-]?0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)(?:p[+-]?\d{1,3})?"


def parsed_numbers(texts: Array, dtype: str) -> Array:
    """Raises `OpFails` for a text that is no number of this dtype."""
    held = numpy_dtype(dtype)
    parse = _integer if held.kind in "iu" else _float
    numbers = [parse(text.strip(), held) for text in texts.flat]
    if None in numbers:
        raise OpFails(f"{texts.flat[numbers.index(None)][:80]!r} is not a valid {dtype}")
    return np.array(numbers, held).reshape(texts.shape)


def _integer(text: bytes, dtype: Any) -> int | None:
    if not re.fullmatch(_INTEGER, text) or (dtype.kind == "u" and text.startswith(b"-")):
        return None
    limit = 1 << (8 * dtype.itemsize - (dtype.kind == "i"))
    return int(text) if -limit <= int(text) < limit else None


def _float(text: bytes, dtype: Any) -> float | None:
    if re.fullmatch(_DECIMAL, text, re.IGNORECASE):
        return float(text)
    return float.fromhex(text.decode()) if re.fullmatch(_HEXADECIMAL, text, re.IGNORECASE) else None


def numerals(x: Array) -> Array:
    """Integers in decimal. Strings are kept."""
    return x if x.dtype.hasobject else mapped(b"%d".__mod__, x)


def formatted(x: Array, flags: str, conversion: str) -> Array:
    """As C's `printf` writes each number. It pads infinities and NaN with spaces, and gives NaN its sign."""
    pattern, spaced = f"%{flags}{conversion}".encode(), f"%{flags.removeprefix('0')}{conversion}".encode()

    def write(number: Any) -> bytes:
        if isinstance(number, complex):
            return b"(%s,%s)" % (write(number.real), write(number.imag))
        if number != number and copysign(1, number) < 0:
            return (spaced % -inf).replace(b"inf", b"nan")
        return bytes((pattern if isfinite(number) else spaced) % number)

    return mapped(write, x)
