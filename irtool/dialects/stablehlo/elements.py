"""The kinds of element that StableHLO tells apart, by the spelling of their types."""

import re

from irtool.values.quantized_types import quantized

_NUMBER = re.compile(r"(?:[su]?i|b?f)(\d+)(?:E\w+)?")


def is_complex(dtype: str) -> bool:
    return dtype.startswith("complex<")


def is_float(dtype: str) -> bool:
    return dtype.startswith(("f", "bf", "tf32"))


def is_integer(dtype: str) -> bool:
    """Booleans are integers too."""
    return dtype.startswith(("i", "si", "ui")) and dtype != "index"


def real_part(dtype: str) -> str:
    return dtype[len("complex<") : -1] if is_complex(dtype) else dtype


def bit_width(dtype: str) -> int | None:
    if is_complex(dtype):
        width = bit_width(real_part(dtype))
        return width and 2 * width
    if stored := quantized(dtype):
        dtype = stored.integer
    match = _NUMBER.fullmatch(dtype)
    return int(match[1]) if match else None
