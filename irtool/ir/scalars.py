"""Number literals of each element type, to and from the little-endian bytes that attributes hold."""

import re
from functools import lru_cache
from typing import NamedTuple

from irtool.ir.floats import FLOAT_FORMATS, FloatFormat

MAX_INTEGER_WIDTH = 4096
_INTEGER_TYPE = re.compile(r"([su]?)i(0|[1-9]\d{0,7})", re.ASCII)
_INTEGER = re.compile(r"-?(?:0x[\dA-Fa-f]+|\d+)", re.ASCII)
_FLOAT = re.compile(r"-?\d+\.\d*(?:[eE][-+]?\d+)?", re.ASCII)


def integer(literal: str) -> int:
    """The value of a decimal or hexadecimal literal. Raises ValueError."""
    if not _INTEGER.fullmatch(literal):
        raise ValueError(
            "expected integer elements, but parsed floating-point" if "." in literal else "expected a number"
        )
    if len(literal) > MAX_INTEGER_WIDTH // 3:
        raise ValueError("integer constant out of range")
    return int(literal, 16 if "x" in literal else 10)


class Scalar(NamedTuple):
    """An integer or floating-point type. `signedness` is "s", "u", or empty. A complex number has two `parts`."""

    width: int
    signedness: str = ""
    format: FloatFormat | None = None
    parts: int = 1

    @property
    def size(self) -> int:
        """The bytes in one part."""
        return (self.width + 7) // 8 or 1

    @property
    def is_bool(self) -> bool:
        return self.width == 1 and not self.signedness

    def bits(self, literal: str) -> int:
        """Raises ValueError if the literal is not of this type."""
        if literal in ("true", "false"):
            if self.width != 1:
                raise ValueError("expected i1 type for 'true' or 'false' values")
            return int(literal == "true")
        if self.format and _FLOAT.fullmatch(literal):
            return self.format.encode(float(literal))
        value = integer(literal)
        if self.format and not literal.startswith("0x"):
            raise ValueError("unexpected decimal integer literal for a floating point value; add a trailing dot")
        return self.integer_bits(value)

    def integer_bits(self, value: int) -> int:
        """Raises ValueError if the value is out of range."""
        if value < 0 and self.signedness == "u":
            raise ValueError("negative integer literal not valid for unsigned integer type")
        limit = 1 << self.width
        if not -(limit // 2) <= value < (max(limit // 2, 1) if self.signedness == "s" else limit):
            raise ValueError("integer constant out of range for its type")
        return value % limit

    def value(self, bits: int) -> int:
        """The integer with these bits."""
        bits %= 1 << self.width
        return bits - (1 << self.width) if self.signedness != "u" and 2 * bits >= 1 << self.width else bits

    def encode(self, literals: list[str]) -> bytes:
        size = self.size
        encoded = {literal: self.bits(literal).to_bytes(size, "little") for literal in dict.fromkeys(literals)}
        return b"".join([encoded[literal] for literal in literals])

    def spell(self, data: bytes) -> list[str]:
        """The literal of each element."""
        size = self.size
        numbers = [int.from_bytes(data[start : start + size], "little") for start in range(0, len(data), size)]
        if self.format:
            literals = [self.format.spell(bits % (1 << self.width)) for bits in numbers]
        elif self.width == 1:
            literals = ["true" if bits else "false" for bits in numbers]
        else:
            literals = [str(self.value(bits)) for bits in numbers]
        if self.parts == 1:
            return literals
        return [f"({real},{imaginary})" for real, imaginary in zip(literals[::2], literals[1::2], strict=True)]


@lru_cache(maxsize=256)
def scalar_named(name: str) -> Scalar | None:
    """None for a type whose elements are not numbers."""
    if name in FLOAT_FORMATS:
        return Scalar(FLOAT_FORMATS[name].width, format=FLOAT_FORMATS[name])
    if name == "index":
        return Scalar(64, "s")
    if name.startswith("complex<") and (part := scalar_named(name[len("complex<") : -1])):
        return part._replace(parts=2)
    match = _INTEGER_TYPE.fullmatch(name)
    return Scalar(int(match[2]), match[1]) if match and int(match[2]) <= MAX_INTEGER_WIDTH else None
