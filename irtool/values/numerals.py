"""Numbers from text, and text from numbers, as TensorFlow's kernels read and write them."""

import re
from typing import Any

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np
from irtool.values.outcomes import OpFails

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


def numeral(element: Any) -> bytes:
    """How a number is written where no format is asked for. A float has six significant digits."""
    if isinstance(element, float):
        return b"%g" % element
    return element if isinstance(element, bytes) else b"%d" % element
