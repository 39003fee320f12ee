"""The data of `dense<…>` constants, from their literals."""

from binascii import a2b_hex
from math import prod
from typing import NamedTuple

from irtool import ir
from irtool.interning.table import interned
from irtool.ir.attributes import constant_layout
from irtool.ir.elements import compacted
from irtool.ir.scalars import Scalar
from irtool.ir.types import scalar_of
from irtool.syntax.strings import unquote
from irtool.syntax.tokens import Token


class Elements(NamedTuple):
    """A literal's numbers and strings, flat. `shape` is None without brackets, and `parts` is 2 for complex ones."""

    shape: tuple[int, ...] | None
    numbers: list[str]
    strings: list[Token]
    parts: int = 1


def dense_attribute(elements: Elements | None, type: ir.Type) -> ir.DenseAttr:
    """Raises ValueError when the literal does not suit the type."""
    shape, element = constant_layout(type)
    scalar = scalar_of(element)
    if elements is None:
        if 0 not in shape:
            raise ValueError(f"parsed zero elements, but type ({type}) expected at least 1")
        return ir.DenseAttr(type, b"" if scalar else ())
    if elements.shape not in (None, shape):
        raise ValueError(f"inferred shape of elements literal ({[*elements.shape]}) does not match type ({[*shape]})")
    if scalar is None:
        if elements.numbers:
            raise ValueError(f"expected string token, got {elements.numbers[0][:40]}")
        strings = tuple([unquote(token.text) for token in elements.strings])
        return ir.DenseAttr(type, strings)
    if elements.strings:
        if elements.shape is not None:
            raise ValueError("expected a number, but found a string")
        data = _hex_data(elements.strings[0], scalar, prod(shape))
    elif elements.numbers and elements.parts != scalar.parts:
        raise ValueError(f"expected {'complex' if scalar.parts == 2 else 'real'} elements for type '{element}'")
    else:
        data = scalar.encode(elements.numbers)
    return interned(ir.DenseAttr, (type, compacted(data, scalar.size * scalar.parts)))


def _hex_data(string: Token, scalar: Scalar, count: int) -> bytes:
    text, start, end = string.string, string.start, string.end
    try:
        data = a2b_hex(text[start + 3 : end - 1] if text.startswith('"0x', start) else "?")
    except ValueError:
        raise ValueError("expected string containing hex digits starting with `0x`") from None
    size = scalar.size * scalar.parts
    if scalar.width == 1 and scalar.parts == 1:  # MLIR once wrote eight to a byte, and now writes a byte each.
        if data in (b"\x00", b"\xff"):
            return bytes([data[0] & 1])
        if len(data) == (count + 7) // 8:
            return unpacked_bits(data, count)
        if len(data) in (1, count) and not data.strip(b"\0\1"):
            return data
    elif len(data) in (size, size * count):
        return data
    raise ValueError("elements hex data size is invalid for provided type")


def packed_bits(data: bytes) -> bytes:
    """A bit for each byte."""
    bits = data[::-1].translate(b"0" + b"1" * 255)
    return int(bits or b"0", 2).to_bytes((len(data) + 7) // 8, "little")


def unpacked_bits(data: bytes, count: int) -> bytes:
    """A byte for each of the first `count` bits."""
    bits = f"{int.from_bytes(data, 'little'):0{count}b}"[::-1][:count]
    return bits.encode().translate(bytes.maketrans(b"01", b"\0\1"))
