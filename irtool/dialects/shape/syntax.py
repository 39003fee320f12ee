"""The `shape` dialect's text."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.syntax.attributes import dense_integers, integers_in
from irtool.dialects.stablehlo.syntax.fields import numbers_of
from irtool.dialects.tensor.short_types import implied_result
from irtool.syntax.attribute_builder import number
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.forms import (
    TERMINATOR_RULE,
    implied_terminator,
    print_terminator,
    terminator,
    terminator_operands,
)
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.template_fields import Kind
from irtool.syntax.templates import template
from irtool.syntax.tokens import Token

GRAMMAR = """
form: ASSUMING VALUE ["->" result_types] region attributes -> assuming
    | REDUCE "(" values ")" ":" simple_type ["->" result_types] region attributes -> reduce
"""

_SHAPE, _SIZE, _WITNESS = (ir.NamedType(f"!shape.{name}") for name in ("shape", "size", "witness"))
_ASSUMING_YIELD = "shape.assuming_yield"


def _read_extents(reader: Reader, literals: list[Token]) -> ir.Attribute:
    return dense_integers((len(literals),), numbers_of(literals), ir.INDEX)


def _write_extents(printer: Printer, attribute: ir.Attribute) -> str | None:
    extents = integers_in(attribute)
    is_whole = extents is not None and dense_integers((len(extents),), extents, ir.INDEX) is attribute
    return str(extents) if is_whole else None


def _write_index(printer: Printer, attribute: ir.Attribute) -> str | None:
    return str(attribute.value) if isinstance(attribute, ir.IntegerAttr) and attribute.type is ir.INDEX else None


_FIELDS = {
    "boolean": implied_result(ir.I1),
    "index": implied_result(ir.INDEX),
    "shape": implied_result(_SHAPE),
    "size": implied_result(_SIZE),
    "value_shape": implied_result(ir.NamedType("!shape.value_shape")),
    "witness": implied_result(_WITNESS),
}
_KINDS = {
    "extents": Kind("integer_list", _read_extents, _write_extents),
    "index": Kind("INTEGER", lambda reader, literal: number(reader, literal, ir.INDEX), _write_index),
}

_ARROW = """
    add any broadcast concat dim div get_extent max min mul num_elements rank shape_of to_extent_tensor value_as_shape
"""
_TYPED = " {operands}{attributes} : {operand_types}"
_TEMPLATES = {
    _ARROW: _TYPED + " -> {result_types}",
    "cstr_broadcastable cstr_eq": _TYPED + "{witness}",
    "from_extent_tensor from_extents": _TYPED + "{shape}",
    "is_broadcastable shape_eq": _TYPED + "{boolean}",
    "size_to_index": _TYPED + "{index}",
    "with_shape": _TYPED + "{value_shape}",
    "assuming_all": " {operands}{attributes}{witness}",
    "const_shape": " {attributes}{shape:extents} : {result_types}",
    "const_size": " {value:index}{attributes}{size}",
    "const_witness": " {passing:boolean}{attributes}{witness}",
    "cstr_require": " {operand}, {msg:string}{attributes}{witness}",
    "index_to_size": " {operand}{attributes}{size}",
    "meet": " {operands}(?, error = {error:string}?){attributes} : {operand_types} -> {result_types}",
    "value_of": " {operand}{attributes} : {result_types}",
}


def assuming(
    reader: Reader,
    keyword: Token,
    witness: Token,
    types: Sequence[ir.Type] | None,
    region: ir.Region,
    attributes: ir.DictAttr,
) -> ir.Operation:
    implied_terminator(keyword, region, _ASSUMING_YIELD)
    return reader.build(keyword, reader.typed(keyword, [witness.text], [_WITNESS]), types or (), attributes, [region])


def print_assuming(printer: Printer, op: ir.Operation) -> OpText | None:
    yielded = terminator_operands(op, _ASSUMING_YIELD)
    if ir.types_of(op.operands) != [_WITNESS] or yielded is None:
        return None
    results = f" -> ({printer.types(op.results)})" if op.results else ""
    body = Body(op.regions[0], prints_terminator=bool(op.results or yielded))
    return [f" {printer.operands(op.operands)}{results} ", body, printer.dictionary(op.attributes)]


def reduce(
    reader: Reader,
    keyword: Token,
    names: list[str],
    shape: ir.Type,
    types: Sequence[ir.Type] | None,
    region: ir.Region,
    attributes: ir.DictAttr,
) -> ir.Operation:
    return reader.build(
        keyword, reader.typed(keyword, names, [shape, *(types or ())]), types or (), attributes, [region]
    )


def print_reduce(printer: Printer, op: ir.Operation) -> OpText | None:
    if not op.results or ir.types_of(op.operands[1:]) != ir.types_of(op.results):
        return None
    results = printer.types(op.results) if len(op.results) == 1 else f"({printer.types(op.results)})"
    head = f"({printer.operands(op.operands)}) : {printer.types(op.operands[:1])} -> {results} "
    return [head, Body(op.regions[0]), printer.dictionary(op.attributes)]


def _name_size(op: ir.Operation, is_old: bool) -> list[str]:
    value = op.attributes.get("value")
    return [f"c{value.value}"] if isinstance(value, ir.IntegerAttr) else []


SYNTAX = DialectSyntax(
    "shape",
    [
        *[template(ops, text, _FIELDS, _KINDS) for ops, text in _TEMPLATES.items()],
        Form("ASSUMING", "assuming", print_assuming, regions=1),
        Form("REDUCE", "reduce", print_reduce, regions=1),
        Form("TERMINATOR", "assuming_yield yield", print_terminator, results=False),
    ],
    grammar=GRAMMAR + TERMINATOR_RULE,
    builders=[assuming, reduce, terminator],
    result_names={"shape.const_size": _name_size},
)
