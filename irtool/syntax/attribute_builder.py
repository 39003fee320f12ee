"""Builds attributes as the parser recognises them."""

import re

from irtool import ir
from irtool.interning.table import interned
from irtool.ir.attributes import constant_layout, dictionary_of
from irtool.ir.types import scalar_of
from irtool.shapes.shape import MAX_RANK
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.context import Reader
from irtool.syntax.dense import Elements, dense_attribute
from irtool.syntax.location_builder import location_attribute
from irtool.syntax.strings import quote
from irtool.syntax.tokens import ReadError, Token, faults_at
from irtool.syntax.type_builder import check_alias, dialect_spelling, read_by_dialect, shape_in

_SYMBOL_PART = r'@("(?:[^"\\]|\\.)*+"|[\w$.]+)'


def _opaque(text: str) -> ir.Attribute:
    return interned(ir.OpaqueAttr, (text,))


def _literals(numbers: Token | None) -> list[str]:
    return "".join(numbers.text.split()).split(",") if numbers else []


def unit(reader: Reader) -> ir.Attribute:
    return ir.UNIT


def true(reader: Reader) -> ir.Attribute:
    return ir.BoolAttr(True)


def false(reader: Reader) -> ir.Attribute:
    return ir.BoolAttr(False)


def type_attribute(reader: Reader, type: ir.Type) -> ir.Attribute:
    attribute = ir.TypeAttr(type)
    reader.nest(attribute, [type])
    return attribute


def number(reader: Reader, literal: Token, type: ir.Type | None) -> ir.Attribute:
    type = type or (ir.F64 if literal.terminal == "$FLOAT" else ir.I64)
    scalar = scalar_of(type)
    if scalar is None or scalar.parts != 1 or (literal.terminal == "$FLOAT" and not scalar.format):
        kind = "floating point value" if literal.terminal == "$FLOAT" else "integer literal"
        raise ReadError(literal, f"{kind} not valid for specified type")
    with faults_at(literal):
        bits = scalar.bits(literal.text)
    if scalar.format:
        return ir.FloatAttr(bits.to_bytes(scalar.size, "little"), type)
    return ir.BoolAttr(bool(bits)) if scalar.is_bool else interned(ir.IntegerAttr, (scalar.value(bits), type))


def string(reader: Reader, literal: Token, type: ir.Type | None) -> ir.Attribute:
    value = reader.unquoted(literal)
    return _opaque(f"{quote(value)} : {type}") if type else interned(ir.StringAttr, (value,))


def symbol(reader: Reader, token: Token) -> ir.SymbolRefAttr:
    text = token.text
    names = [reader.unquoted(token, part) for part in (re.findall(_SYMBOL_PART, text) if ":" in text else [text[1:]])]
    return interned(ir.SymbolRefAttr, (names[0], tuple(names[1:])))


def no_symbol(reader: Reader) -> ir.SymbolRefAttr:
    return ir.SymbolRefAttr("")


def array(reader: Reader, items: list[ir.Attribute]) -> ir.Attribute:
    attribute = interned(ir.ArrayAttr, (tuple(items),))
    reader.nest(attribute, items)
    return attribute


def dictionary(reader: Reader, entries: list[tuple[Token, ir.Attribute | None]]) -> ir.DictAttr:
    mapping: dict[str, ir.Attribute] = {}
    for key, value in entries:
        name = reader.unquoted(key)
        if not name:
            raise ReadError(key, "expected valid attribute name")
        if name in mapping:
            raise ReadError(key, f"duplicate key '{name}' in dictionary attribute")
        mapping[name] = ir.UNIT if value is None else value
    attribute = dictionary_of(mapping)
    reader.nest(attribute, mapping.values())
    return attribute


def no_attributes(reader: Reader) -> ir.DictAttr:
    return ir.NO_ATTRIBUTES


def dense_array(reader: Reader, element: ir.Type, numbers: Token | None) -> ir.Attribute:
    scalar = scalar_of(element)
    if scalar is None or scalar.parts != 1:
        raise ReadError(numbers or reader.position, f"expected integer or float type, got: '{element}'")
    with faults_at(numbers or 0):
        return ir.DenseArrayAttr(element, scalar.encode(_literals(numbers)))


def shape(reader: Reader, name: Token, sizes: Token | None) -> ir.Attribute:
    dialect_spelling(reader, name, None)
    return ir.ShapeAttr(shape_in(sizes))


def func(reader: Reader, name: Token, symbol: ir.SymbolRefAttr, attributes: ir.DictAttr) -> ir.Attribute:
    dialect_spelling(reader, name, None)
    attribute = ir.FuncAttr(symbol, attributes)
    reader.nest(attribute, [symbol, attributes])
    return attribute


def verbatim(reader: Reader, name: Token, body: str) -> ir.Attribute:
    return _opaque(name.text + body)


def distinct(reader: Reader, number: Token, value: ir.Attribute | None) -> ir.Attribute:
    return _opaque(f"distinct[{number.text}]<{'' if value is None else print_attribute(value)}>")


def dialect_attribute(reader: Reader, name: Token, body: str | None, type: ir.Type | None) -> ir.Attribute:
    if body is None and "." not in name.text:
        return aliased_attribute(reader, name)
    text = dialect_spelling(reader, name, body)
    if type and (proto := re.fullmatch(r'#tf_type<\s*tensor_proto\s*:\s*"0x(\w*)"\s*>', text)):
        return ir.DialectElementsAttr(type, f'#tf_type<tensor_proto : "0x{proto[1].upper()}">')
    if type:
        return _opaque(f"{text} : {type}")
    attribute: ir.Attribute | None = read_by_dialect(reader, name, text)
    return _opaque(text) if attribute is None else attribute


def aliased_attribute(reader: Reader, name: Token) -> ir.Attribute:
    if name.text in reader.aliases.attributes:
        attribute = reader.aliases.attributes[name.text]
    elif name.text in reader.aliases.locations:
        attribute = location_attribute(reader, name.text)
    else:
        raise ReadError(name, f"undefined symbol alias id '{name.text[1:]}'")
    reader.count_alias(name, attribute)
    return attribute


def define_attribute(reader: Reader, name: Token, attribute: ir.Attribute) -> None:
    check_alias(name, "attribute", name.text in reader.aliases.attributes)
    reader.aliases.attributes[name.text] = attribute


# Constant tensors


def number_elements(reader: Reader, numbers: Token) -> Elements:
    return Elements(None, _literals(numbers), [])


def string_element(reader: Reader, string: Token) -> Elements:
    return Elements(None, [], [string])


def complex_element(reader: Reader, numbers: Token) -> Elements:
    if len(literals := _literals(numbers)) != 2:
        raise ReadError(numbers, "expected two numbers in a complex element")
    return Elements(None, literals, [], 2)


def nested_elements(reader: Reader, items: list[Elements]) -> Elements:
    if not items:
        return Elements((0,), [], [])
    inner, _, _, parts = items[0]
    if any(item.shape != inner or item.parts != parts for item in items):
        raise ReadError(reader.position, "tensor literal is invalid; ranks are not consistent between elements")
    if inner and len(inner) >= MAX_RANK:
        raise ReadError(reader.position, f"tensor literal has more than {MAX_RANK} dimensions")
    numbers = [number for item in items for number in item.numbers]
    strings = [string for item in items for string in item.strings]
    return Elements((len(items), *inner) if inner else (len(numbers) // parts + len(strings),), numbers, strings, parts)


def dense(reader: Reader, keyword: Token, elements: Elements | None, type: ir.Type) -> ir.DenseAttr:
    with faults_at(keyword):
        if elements and elements.shape is None and len(elements.numbers) > elements.parts:
            raise ValueError("expected '[' before a list of elements")
        return dense_attribute(elements, type)


def sparse(
    reader: Reader, keyword: Token, indices: Elements | None, values: Elements | None, type: ir.Type
) -> ir.Attribute:
    with faults_at(keyword):
        shape, element = constant_layout(type)
    if indices and not values:  # a single index and a single value were read as one run of numbers
        indices, values = Elements(None, indices.numbers[:1], []), Elements(None, indices.numbers[1:], [])
        if not values.numbers:
            raise ReadError(keyword, "expected ',' and the values after the indices")
    index_shape = (indices.shape or (1, len(shape))) if indices else (0, len(shape))
    value_shape = (values and values.shape) or index_shape[:1]
    if index_shape not in ((*value_shape, len(shape)), value_shape if len(shape) == 1 else None):
        raise ReadError(keyword, f"expected one index of rank {len(shape)} for each sparse value")
    index_type, value_type = ir.TensorType(index_shape, ir.I64), ir.TensorType(value_shape, element)
    return ir.SparseAttr(type, dense(reader, keyword, indices, index_type), dense(reader, keyword, values, value_type))


def dense_resource(reader: Reader, key: Token, type: ir.Type) -> ir.Attribute:
    return ir.ResourceAttr(type, reader.unquoted(key))


def opaque_elements(reader: Reader, dialect: Token, data: Token, type: ir.Type) -> ir.Attribute:
    reader.syntaxes.add("2021")
    if dialect.text == '"tf"':
        return ir.DialectElementsAttr(type, f"#tf_type<tensor_proto : {quote(reader.unquoted(data))}>")
    return ir.DialectElementsAttr(type, f"opaque<{quote(reader.unquoted(dialect))}, {quote(reader.unquoted(data))}>")
