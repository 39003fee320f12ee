"""Writing attributes and types.

Bytecode may hold any of them as text, which every release of MLIR reads. So only those that are large, or that share
their parts, are written in the builtin dialect's encoding.
"""

import re

from irtool import ir
from irtool.formats.bytecode.output import Output, number_in
from irtool.ir.types import scalar_of
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.dense import packed_bits
from irtool.syntax.location_builder import UNKNOWN
from irtool.syntax.reader import parse_attribute
from irtool.syntax.strings import unquote

_FILE_PLACE = re.compile(r'(".*"):(\d+):(\d+)(?: to (\d*):(\d+))?', re.DOTALL)


def _text(out: Output, text: str) -> None:
    out.raw(text.encode("utf-8", "surrogateescape"))
    out.byte(0)


def encode_type(out: Output, type: ir.Type) -> None:
    _text(out, type.text)


def encode_attribute(out: Output, attribute: ir.Attribute) -> str | None:
    match attribute:
        case ir.ArrayAttr(items=items):
            out.unsigned(0)
            out.attributes(encode_attribute, items)
        case ir.DictAttr(entries=entries):
            out.unsigned(1, len(entries))
            for name, value in entries:
                out.attribute(encode_attribute, ir.StringAttr(name))
                out.attribute(encode_attribute, value)
        case ir.StringAttr(value=string):
            out.unsigned(2)
            out.string(string)
        case ir.ResourceAttr(type=type, key=key):
            out.unsigned(16)
            out.type(encode_type, type)
            out.unsigned(number_in(out.tables.resource_keys, key))
        case ir.DenseAttr() if (data := stored_elements(attribute)) is not None:
            out.unsigned(18)
            out.type(encode_type, attribute.type)
            out.blob(data)
        case ir.LocationAttr():
            return encode_location(out, attribute)
        case _:
            _text(out, print_attribute(attribute))
            return None
    return "builtin"


def stored_elements(constant: ir.DenseAttr) -> bytes | memoryview | None:
    """None for strings. Booleans are stored eight to a byte, and one that stands for all fills its byte."""
    scalar = scalar_of(constant.type.element) if isinstance(constant.type, ir.TensorType | ir.ShapedType) else None
    data = constant.stored
    if scalar is None or isinstance(data, tuple):
        return None
    if scalar.width != 1 or scalar.parts != 1:
        return data
    return bytes([0xFF if data[0] else 0]) if len(data) == 1 else packed_bits(bytes(data))


def encode_location(out: Output, location: ir.LocationAttr, has_ranges: bool = True) -> str:
    encoder = encode_location if has_ranges else encode_location_without_ranges
    opening = str(location.parts[0])
    inner = [part for part in location.parts if isinstance(part, ir.LocationAttr)]
    if location is UNKNOWN:
        out.unsigned(15)
    elif opening == "callsite(":
        out.unsigned(10)
        out.attribute(encoder, inner[0])
        out.attribute(encoder, inner[1])
    elif opening.startswith("fused"):
        metadata = opening.removeprefix("fused")[1:-2]
        out.unsigned(13 if metadata else 12)
        out.attributes(encoder, inner)
        if metadata:
            out.attribute(encode_attribute, parse_attribute(metadata))
    elif place := _FILE_PLACE.fullmatch(opening):
        file, line, column, end_line, end_column = place.groups()
        is_range = has_ranges and end_column is not None
        out.unsigned(22 if is_range else 11)
        out.attribute(encode_attribute, ir.StringAttr(unquote(file)))
        numbers = [4, line, column, end_line or line, end_column] if is_range else [line, column]
        out.unsigned(*[int(number) % (1 << 32) for number in numbers])
    else:
        out.unsigned(14)
        out.attribute(encode_attribute, ir.StringAttr(unquote(opening.removesuffix("("))))
        out.attribute(encoder, inner[0] if inner else UNKNOWN)
    return "builtin"


def encode_location_without_ranges(out: Output, location: ir.LocationAttr) -> str:
    """For releases of MLIR in which a place in a file has no end."""
    return encode_location(out, location, has_ranges=False)
