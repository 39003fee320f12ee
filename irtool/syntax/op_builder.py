"""Builds operations in generic form, with their blocks and regions, as the parser recognises them."""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.ir.attributes import dictionary_of
from irtool.syntax.context import Argument, Description, Reader, TypedOperands
from irtool.syntax.messages import unknown_form
from irtool.syntax.old_attributes import modernized
from irtool.syntax.op_forms import name_today, op_form, sign_of
from irtool.syntax.tokens import ReadError, Token

# A generic op's properties, attributes and signature.
Tail = tuple[ir.Attribute | None, ir.DictAttr | None, ir.FunctionType]
ResourceGroup = tuple[Token, list[tuple[Token, Token]]]

# Statements


def op_lines(reader: Reader, _: object, lines: Token, last_location: str | None) -> None:
    for line, tail in lines.value:
        results, wrapper, controls, name, operands, _, location, _ = line.groups()
        op = _generic(reader, name, operands.split(", ") if operands else (), tail, line.start("name") - 1)
        op.location = location or (last_location if line is lines.match else None)
        if wrapper:
            form = op_form(wrapper).custom
            if form is None or form.wrapping is None:
                raise ReadError(line.start("wrapper"), unknown_form(wrapper))
            op = form.wrapping.wrap(reader, op, controls.split(", ") if controls else [], line.start())
        _add(reader, op, results and results.split(", "), line.start())


def statement(reader: Reader, results: Token | None, op: ir.Operation, location: str | None) -> None:
    op.location = location or op.location
    if op.name != "module_terminator":  # 2021's modules may end with this
        groups = re.sub(r"\s|//.*", "", results.text[:-1]).split(",") if results else None
        _add(reader, op, groups, results.start if results else op.position)


def _add(reader: Reader, op: ir.Operation, result_groups: Sequence[str] | None, position: int) -> None:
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
    reader: Reader, name: str, operands: Sequence[str], tail: Tail, position: int, regions: Sequence[ir.Region] = ()
) -> ir.Operation:
    properties, attributes, signature = tail
    written = name, properties, ir.NO_ATTRIBUTES if attributes is None else attributes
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
