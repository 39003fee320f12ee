"""The kinds of element that StableHLO tells apart, by the spelling of their types."""

import re
from functools import lru_cache
from typing import NamedTuple

_NUMBER = re.compile(r"(?:[su]?i|b?f)(\d+)(?:E\w+)?")
_QUANTIZED = re.compile(r"!quant\.uniform<(\w+(?:<[^>]*>)?):(\w+)(?::(\d+))?,\s*(.*)>")


class Quantized(NamedTuple):
    """`storage` includes any limits. `axis` is None for one scale for the whole tensor."""

    storage: str
    expressed: str
    axis: int | None
    parameters: tuple[str, ...]
    """Each is a scale, with `:` and the zero point unless that is 0."""

    @property
    def integer(self) -> str:
        """The signless type that holds an element."""
        return "i" + self.storage.partition("<")[0][1:]


@lru_cache(maxsize=256)
def quantized(dtype: str) -> Quantized | None:
    match = _QUANTIZED.fullmatch(dtype)
    if match is None:
        return None
    storage, expressed, axis, parameters = match.groups()
    listed = tuple(parameter.strip() for parameter in parameters.strip("{}").split(","))
    return Quantized(storage, expressed, None if axis is None else int(axis), listed)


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
