"""The forms of the assertions."""

from irtool import ir
from irtool.syntax.attribute_builder import number
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.op_printer import Printer
from irtool.syntax.template_fields import Draft, Field, Kind
from irtool.syntax.templates import template


def _number_of(type: ir.Type) -> Kind:
    """A number that is written without its type."""

    def write(printer: Printer, value: ir.Attribute) -> str | None:
        is_fit = isinstance(value, ir.IntegerAttr | ir.FloatAttr) and value.type is type
        return printer.values.attributes[value].partition(" : ")[0] if is_fit else None

    return Kind("literal", lambda reader, literal: number(reader, literal, type), write)


def _read_expected(reader: Reader, draft: Draft, value: ir.Attribute) -> None:
    if not isinstance(value, ir.ElementsAttr):
        raise ValueError("expected a constant tensor")
    draft.attributes["value"], draft.operand_types = value, [value.type]


def _write_expected(printer: Printer, op: ir.Operation) -> str | None:
    value = op.attributes.get("value")
    is_fit = isinstance(value, ir.ElementsAttr) and ir.types_of(op.operands) == [value.type] and not op.results
    return printer.values.attributes[value] if value and is_fit else None


def _read_shared_type(reader: Reader, draft: Draft, type: ir.Type) -> None:
    draft.operand_types = [type] * len(draft.operands)


def _write_shared_type(printer: Printer, op: ir.Operation) -> str | None:
    return printer.types(op.operands[:1]) if len({*ir.types_of(op.operands)}) == 1 and not op.results else None


_FIELDS = {
    "expected": Field("typed_attribute", _read_expected, _write_expected, ["value"]),
    "shared_type": Field("type", _read_shared_type, _write_shared_type),
}
_KINDS = {name: _number_of(ir.NamedType(name)) for name in ("f64", "ui32", "ui64")}
_TOLERANCE = "(?, tolerance = {tolerance:f64}?)"
_TEMPLATES = {
    "expect_almost_eq": " {operand}, {operand}" + _TOLERANCE + "{attributes} : {shared_type}",
    "expect_almost_eq_const": " {operand}, {expected}" + _TOLERANCE + "{attributes}",
    "expect_close": " {operand}, {operand}, max_ulp_difference = {max_ulp_difference:ui64}"
    "(?, min_ulp_difference = {min_ulp_difference:ui64}?) :{attributes} {operand_types}",
    "expect_eq": " {operand}, {operand}{attributes} : {shared_type}",
    "expect_eq_const": " {operand}, {expected}{attributes}",
    "expect_serialized_eq": " {operand}, probe_id = {probe_id:string}(?, iter = {iteration:ui32}?)"
    "{attributes} : {shared_type}",
}

SYNTAX = DialectSyntax(
    "check",
    [template(op, text, _FIELDS, _KINDS) for op, text in _TEMPLATES.items()],
    grammar="literal: INTEGER | FLOAT\n",
    lists_booleans=True,
)
