"""The holes that a template can have."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from irtool import ir
from irtool.ir.scalars import Scalar
from irtool.syntax.attribute_builder import number
from irtool.syntax.context import Reader, TypedOperands
from irtool.syntax.op_printer import Body, Printer
from irtool.syntax.tokens import Token


class Draft:
    """An op being read. Without `operand_types`, its operands have the types that they were defined with."""

    def __init__(self, keyword: Token) -> None:
        self.keyword = keyword
        self.operands: list[str] = []
        self.operand_types: Sequence[ir.Type] | None = None
        self.result_types: Sequence[ir.Type] = ()
        self.attributes: dict[str, ir.Attribute] = {}
        self.regions: list[ir.Region] = []


class Field(NamedTuple):
    """`grammar` is one symbol, `[symbol]`, or empty for a hole that is only implied. `read` takes its value.

    `write` gives the hole's text, or None if that would not read back as the op. `attributes` are those it covers.
    """

    grammar: str
    read: Callable[[Reader, Draft, Any], None]
    write: Callable[[Printer, ir.Operation], str | Body | None]
    attributes: Sequence[str] = ()


class Kind(NamedTuple):
    """A way to write one attribute. `write` gives None for an attribute that cannot be written so."""

    grammar: str
    read: Callable[[Reader, Any], ir.Attribute]
    write: Callable[[Printer, ir.Attribute], str | None]


def attribute_field(name: str, kind: Kind) -> Field:
    def read(reader: Reader, draft: Draft, parsed: Any) -> None:
        draft.attributes[name] = kind.read(reader, parsed)

    def write(printer: Printer, op: ir.Operation) -> str | None:
        return kind.write(printer, op.attributes[name]) if name in op.attributes else None

    return Field(kind.grammar, read, write, [name])


# Operands, regions and the dictionary, which depend on the other holes


def operand_field(index: int) -> Field:
    return Field(
        "VALUE",
        lambda reader, draft, name: draft.operands.append(name.text),
        lambda printer, op: printer.operands([op.operands[index]]),
    )


def operands_field(start: int, is_optional: bool) -> Field:
    return Field(
        "[values]" if is_optional else "values",
        lambda reader, draft, names: draft.operands.extend(names),
        lambda printer, op: printer.operands(op.operands[start:]) or ("" if is_optional else None),
    )


def region_field(index: int) -> Field:
    return Field(
        "region", lambda reader, draft, region: draft.regions.append(region), lambda _, op: Body(op.regions[index])
    )


def read_dictionary(reader: Reader, draft: Draft, dictionary: ir.DictAttr) -> None:
    draft.attributes = dict(dictionary.entries) | draft.attributes


# Types


def _read_signature(reader: Reader, draft: Draft, signature: ir.FunctionType) -> None:
    draft.operand_types, draft.result_types = signature.inputs, signature.results


def _read_type(reader: Reader, draft: Draft, type: ir.Type) -> None:
    draft.operand_types, draft.result_types = [type] * len(draft.operands), [type]


def _write_type(printer: Printer, op: ir.Operation) -> str | None:
    is_uniform = len(op.results) == 1 and all(operand.type is op.results[0].type for operand in op.operands)
    return printer.types(op.results) if is_uniform else None


def _read_operand_types(reader: Reader, draft: Draft, types: list[ir.Type]) -> None:
    draft.operand_types = types


def _read_result_types(reader: Reader, draft: Draft, types: list[ir.Type]) -> None:
    draft.result_types = types


def _read_typed_operands(reader: Reader, draft: Draft, operands: TypedOperands) -> None:
    draft.operands, draft.operand_types = list(operands[0]), operands[1]


FIELDS = {
    "signature": Field(
        "function_type", _read_signature, lambda printer, op: printer.signature(op.operands, op.results)
    ),
    "type": Field("type", _read_type, _write_type),
    "operand_types": Field(
        "separated{type}", _read_operand_types, lambda printer, op: printer.types(op.operands) or None
    ),
    "result_types": Field("separated{type}", _read_result_types, lambda printer, op: printer.types(op.results) or None),
    "typed_operands": Field(
        "typed_operands", _read_typed_operands, lambda printer, op: printer.typed_operands(op.operands)
    ),
}


# Attributes


def _as_printed(grammar: str, read: Callable[[Reader, Any], ir.Attribute], kind: type[ir.Attribute]) -> Kind:
    """An attribute of one class, written as it is in a dictionary."""
    return Kind(
        grammar, read, lambda printer, value: printer.values.attributes[value] if isinstance(value, kind) else None
    )


def _integer(type: ir.Type) -> Kind:
    def write(printer: Printer, value: ir.Attribute) -> str | None:
        return str(value.value) if isinstance(value, ir.IntegerAttr) and value.type is type else None

    return Kind("INTEGER", lambda reader, literal: number(reader, literal, type), write)


def _read_integers(reader: Reader, literals: list[Token]) -> ir.Attribute:
    return ir.DenseArrayAttr(ir.I64, Scalar(64).encode([literal.text for literal in literals]))


def _write_integers(printer: Printer, value: ir.Attribute) -> str | None:
    return (
        str(list(value.elements() or ())) if isinstance(value, ir.DenseArrayAttr) and value.element is ir.I64 else None
    )


KINDS = {
    "attribute": _as_printed("attribute", lambda reader, value: value, ir.Attribute),
    "boolean": _as_printed("boolean", lambda reader, value: value, ir.BoolAttr),
    "symbol": _as_printed("symbol", lambda reader, value: value, ir.SymbolRefAttr),
    "string": _as_printed("STRING", lambda reader, literal: ir.StringAttr(reader.unquoted(literal)), ir.StringAttr),
    "integer": _integer(ir.I64),
    "i32": _integer(ir.I32),
    "integers": Kind("integer_list", _read_integers, _write_integers),
}
