"""Builds types as the parser recognises them."""

import re
from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.interning.table import interned
from irtool.ir.arguments import MAX_SIZE
from irtool.ir.scalars import MAX_INTEGER_WIDTH, scalar_named
from irtool.ir.types import can_be_element, scalar_of
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.context import Reader
from irtool.syntax.dialect import find_syntax
from irtool.syntax.quantized import canonical_quantized
from irtool.syntax.tokens import ReadError, Token, faults_at

_MAX_DIALECT_DEPTH = 16  # Each level is parsed by a call inside the last.
_PRETTY_BODY = r'(?s)<("?)([A-Za-z][\w.]*+(?:<.*>)?)\1>'


def shape_in(token: Token | None) -> ir.StaticShape:
    text = token.text if token else ""
    if text.startswith("*"):
        return None
    sizes: list[int | None] = []
    for piece in text.split("x"):
        size = piece.strip(" \t\r\n\f\v[]")
        if size == "?":
            sizes.append(None)
        elif len(size) > 18 and (len(size) > 20 or abs(int(size)) > MAX_SIZE):
            raise ReadError(token or 0, "invalid dimension: it does not fit in 64 bits")
        elif size:
            sizes.append(int(size))
    return tuple(sizes)


def dialect_spelling(reader: Reader, name: Token, body: str | None) -> str:
    """Today's spelling of a dialect's type or attribute: `!tf<"string">` is `!tf_type.string`."""
    text = name.text + (body or "")
    if "." not in name.text and body and (pretty := re.fullmatch(_PRETTY_BODY, body)):
        text = f"{name.text}.{pretty[2]}" if not pretty[1] or name.text[1:] == "tf" else text
    if text.startswith("tf.", 1):
        reader.syntaxes.add("2021")
        return f"{text[0]}tf_type{text[3:]}"
    if text.startswith("tf_type", 1):
        reader.syntaxes.add("today")
    return text


def extent(reader: Reader, opening: Token, _: None, closing: Token) -> str:
    text = opening.string[opening.start : closing.end]
    if "\0" in text:
        raise ReadError(opening, "unexpected NUL character in a dialect's type or attribute")
    if "\n" in text or "\r" in text:  # To a CI runner, a line of output that starts with `::` is a command.
        return re.sub(r"[\r\n][ \t]*+(?=::)", " ", text.replace("\r\n", "\n"))
    return text


def scalar_type(reader: Reader, word: Token) -> ir.Type:
    if word.text == "none" or scalar_named(word.text):
        return interned(ir.NamedType, (word.text,))
    if re.fullmatch(r"[su]?i[1-9]\d+", word.text):
        raise ReadError(word, f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")
    raise ReadError(word, f"expected a type or an attribute value, but found '{word.text[:40]}'")


def control_type(reader: Reader) -> ir.Type:
    return ir.CONTROL


def complex_type(reader: Reader, part: ir.Type) -> ir.Type:
    if (scalar := scalar_of(part)) is None or scalar.parts != 1:
        raise ReadError(reader.position, f"invalid element type for complex: '{part}'")
    return ir.NamedType(f"complex<{part}>")


def tuple_type(reader: Reader, items: list[ir.Type]) -> ir.Type:
    type = ir.TupleType(tuple(items))
    reader.nest(type, items)
    return type


def function_type(reader: Reader, inputs: Sequence[ir.Type], results: Sequence[ir.Type]) -> ir.FunctionType:
    type = interned(ir.FunctionType, (tuple(inputs), tuple(results)))
    reader.nest(type, [*inputs, *results])
    return type


def tensor_type(reader: Reader, sizes: Token | None, element: ir.Type, encoding: ir.Attribute | None) -> ir.Type:
    if not can_be_element(element):
        raise ReadError(sizes or reader.position, f"invalid tensor element type: '{element}'")
    if sizes and "[" in sizes.text:
        raise ReadError(sizes, "only a vector can have scalable dimensions")
    shape = shape_in(sizes)
    if shape is None and encoding is not None:
        raise ReadError(sizes or 0, "cannot apply encoding to unranked tensor")
    type = interned(ir.TensorType, (shape, element, None if encoding is None else print_attribute(encoding)))
    reader.nest(type, [element] if encoding is None else [element, encoding])
    return type


def vector_type(reader: Reader, sizes: Token | None, element: ir.Type) -> ir.Type:
    return _shaped_type(reader, "vector", sizes, element, [])


def memref_type(reader: Reader, sizes: Token | None, element: ir.Type, layout: list[ir.Attribute] | None) -> ir.Type:
    return _shaped_type(reader, "memref", sizes, element, layout or [])


def _shaped_type(
    reader: Reader, kind: str, sizes: Token | None, element: ir.Type, extras: list[ir.Attribute]
) -> ir.Type:
    parts = ["".join(sizes.text.split()) + element.text if sizes else element.text]
    parts += [print_attribute(extra).removesuffix(" : i64") for extra in extras]
    type = interned(ir.ShapedType, (f"{kind}<{', '.join(parts)}>", shape_in(sizes), element))
    reader.nest(type, [element, *extras])
    return type


def handle_type(reader: Reader, name: Token, subtypes: list[ir.Type] | None) -> ir.Type:
    tensors = tuple(subtype for subtype in subtypes or () if isinstance(subtype, ir.TensorType))
    if len(tensors) != len(subtypes or ()):
        raise ReadError(name, f"invalid subtype of '{name.text}': expected a tensor type")
    dialect_spelling(reader, name, None)
    type = interned(ir.HandleType, (name.match[1], tensors))
    reader.nest(type, tensors)
    return type


def dialect_type(reader: Reader, name: Token, body: str | None) -> ir.Type:
    if body is None and "." not in name.text:
        if name.text not in reader.aliases.types:
            raise ReadError(name, f"undefined symbol alias id '{name.text[1:]}'")
        reader.count_alias(name, reader.aliases.types[name.text])
        return reader.aliases.types[name.text]
    text = dialect_spelling(reader, name, body)
    if text.partition("<")[0] in ("!tf_type.resource", "!tf_type.variant"):
        if "<" in text:
            raise ReadError(name, f"write this type as '{text}'")
        return ir.HandleType(text.partition(".")[2])
    if text.startswith("!quant.uniform<"):
        return interned(ir.NamedType, (canonical_quantized(text),))
    type: ir.Type | None = read_by_dialect(reader, name, text)
    return type or interned(ir.NamedType, (text,))


def read_by_dialect(reader: Reader, name: Token, text: str) -> Any:
    """What its dialect makes of a type's or an attribute's text, or None."""
    if text not in reader.dialect_values:
        syntax = find_syntax(text[1:].partition("<")[0].partition(".")[0])
        read = syntax and (syntax.read_type if text[0] == "!" else syntax.read_attribute)
        if read and reader.dialect_depth >= _MAX_DIALECT_DEPTH:
            raise ReadError(name, f"dialects' types and attributes are nested more than {_MAX_DIALECT_DEPTH} deep")
        reader.position = name.start
        reader.dialect_depth += 1
        try:
            with faults_at(name):
                reader.dialect_values[text] = read(reader, text) if read else None
        finally:
            reader.dialect_depth -= 1
    return reader.dialect_values[text]


def define_type(reader: Reader, name: Token, type: ir.Type) -> None:
    check_alias(name, "type", name.text in reader.aliases.types)
    reader.aliases.types[name.text] = type


def check_alias(name: Token, kind: str, is_defined: bool) -> None:
    if is_defined:
        raise ReadError(name, f"redefinition of {kind} alias id '{name.text[1:]}'")
    if "." in name.text:
        raise ReadError(name, f"{kind} names with a '.' are reserved for dialect-defined names")
