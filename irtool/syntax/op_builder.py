"""Builds operations in generic form, with their blocks and regions, as the parser recognises them."""

import re
from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.ir.attributes import dictionary_of
from irtool.opdefs.declaration import unreadable_property
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.context import Argument, Description, Reader, TypedOperands
from irtool.syntax.messages import unknown_form
from irtool.syntax.old_attributes import modernized
from irtool.syntax.op_forms import name_today, op_form, sign_of
from irtool.syntax.parser import Line
from irtool.syntax.tokens import ReadError, Token

# A generic op's properties, attributes and signature.
Tail = tuple[ir.Attribute | None, ir.DictAttr | None, ir.FunctionType]
ResourceGroup = tuple[Token, list[tuple[Token, Token]]]

# Statements


def op_lines(reader: Reader, _: object, token: Token, last_location: str | None) -> None:
    lines: list[Line] = token.value
    wrapping, last_wrapper = None, ""
    for line in lines:
        results: str | None = line.groups[0]
        wrapper: str | None = line.groups[1]
        controls: str | None = line.groups[2]
        start: int = line.match.start()
        name_start: int = line.match.start(4)
        op = _generic(reader, line.groups[3], _names_in(line.groups[4]), line.tail, name_start - 1, ())
        op.location = line.groups[6] or (last_location if line is lines[-1] else None)
        if wrapper is not None:
            if wrapper != last_wrapper:
                form = op_form(wrapper).custom
                wrapping, last_wrapper = form.wrapping if form else None, wrapper
            if wrapping is None:
                raise ReadError(line.match.start(2), unknown_form(wrapper))
            op = wrapping.wrap(reader, op, _names_in(controls), start)
        _add(reader, op, _names_in(results), start)


def _names_in(text: str | None) -> list[str]:
    if text is None:
        return []
    return text.split(", ") if "," in text else [text]


def statement(reader: Reader, results: Token | None, op: ir.Operation, location: str | None) -> None:
    op.location = location or op.location
    if op.name != "module_terminator":  # 2021's modules may end with this
        names = results.text[:-1] if results else ""
        groups = "".join((re.sub("//.*", "", names) if "//" in names else names).split()).split(",") if results else []
        _add(reader, op, groups, results.start if results else op.position)


def _add(reader: Reader, op: ir.Operation, result_groups: list[str], position: int) -> None:
    scope = reader.scope
    if result_groups:
        scope.define_results(result_groups, op.results, position)
    (scope.block or scope.start_block()).append(op)


def define_resources(reader: Reader, sections: list[tuple[Token, list[ResourceGroup]]]) -> None:
    for section, groups in sections:
        for group, entries in groups:
            values = reader.resources.setdefault(reader.unquoted(section), {}).setdefault(reader.unquoted(group), {})
            for key, value in entries:
                values[reader.unquoted(key)] = value.text


# The generic form


def split_values(reader: Reader, token: Token) -> list[str]:
    return token.text.split(", ")


def more_values(reader: Reader, names: list[str], token: Token) -> list[str]:
    names += split_values(reader, token)
    return names


def no_operands(reader: Reader) -> TypedOperands:
    return (), ()


def generic(
    reader: Reader,
    name: Token,
    operands: list[str],
    successors: list[Token],
    properties: ir.Attribute | None,
    regions: list[ir.Region],
    attributes: ir.DictAttr,
    signature: ir.FunctionType,
) -> ir.Operation:
    if name.text == '""':
        raise ReadError(name, "empty operation name is invalid")
    tail = properties, attributes, signature
    op = _generic(reader, reader.unquoted(name), operands, tail, name.start, regions or ())
    op.successors = [reader.scope.block_named(successor) for successor in successors] or ()
    return op


def _generic(
    reader: Reader, name: str, operands: list[str], tail: Tail, position: int, regions: Sequence[ir.Region]
) -> ir.Operation:
    properties, attributes, signature = tail
    written: Any = name, properties, ir.NO_ATTRIBUTES if attributes is None else attributes
    description = reader.descriptions.get(written)
    if description is None:
        description = reader.descriptions[written] = _describe(reader, written, position)
    values = reader.operands(operands, signature.inputs, position)
    op = ir.Operation(description[0], values, signature.results, description[2], regions, (), position)
    op.properties = description[1]
    return op


def _describe(reader: Reader, written: Description, position: int) -> Description:
    """Today's name for an op, and its properties merged into its attributes if it is known."""
    written_name, properties, attributes = written
    name = name_today(written_name)
    sign = "2021" if name != written_name else "today" if properties is not None else sign_of(name, name)
    if sign:
        reader.syntaxes.add(sign)
    form = op_form(name)
    if properties is None or not form.is_registered:
        return name, properties, modernized(name, attributes) if form.properties else attributes
    if not isinstance(properties, ir.DictAttr):
        raise ReadError(position, f"invalid properties for op {name}: expected a dictionary")
    if bad := unreadable_property(name, properties):
        fault = f"Invalid attribute `{bad}` in property conversion: {print_attribute(properties[bad])}"
        raise ReadError(position, f"invalid properties {print_attribute(properties)} for op {name}: {fault}")
    # As in MLIR, those that the op does not have are dropped.
    kept = [entry for entry in modernized(name, properties).entries if entry[0] in form.properties]
    return name, None, dictionary_of(dict([*kept, *attributes.entries]))


# Regions and blocks


def open_region(reader: Reader) -> None:
    reader.open_region()


def close_region(reader: Reader, _start: None, _blocks: None) -> ir.Region:
    return reader.close_region()


def block_argument(reader: Reader, name: Token, type: ir.Type, location: str | None) -> Argument:
    return Argument(name, type, location)


def label(reader: Reader, name: Token, arguments: Sequence[Argument] | None) -> None:
    reader.start_block(name, arguments or ())
