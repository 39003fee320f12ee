"""The forms of Shardy's ops, which show an attribute without its name."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.syntax.fields import SYMBOL_NAME
from irtool.dialects.stablehlo.syntax.irregular import CONSTANT_GRAMMAR, constant, print_constant, unquoted_generic
from irtool.syntax.context import Argument, Reader
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.forms import TERMINATOR_RULE, print_terminator, terminator
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.template_fields import Kind
from irtool.syntax.templates import template
from irtool.syntax.tokens import Token

GRAMMAR = """
form: computation_start blocks "}" attributes ":" function_type -> computation
computation_start: MANUAL "(" operands ")" manual_attributes parameters "{" -> open_computation
    | NAMED named_operands named_attributes parameters "{" -> open_named_computation
manual_attributes: "in_shardings" "=" bracketed "out_shardings" "=" bracketed "manual_axes" "=" braced
named_operands: "<" STRING ">" "(" operands ")"
named_attributes: ["in_shardings" "=" bracketed] ["out_shardings" "=" bracketed]
parameters: "(" maybe_separated{block_argument} ")"

!bracketed: "[" balanced "]" -> extent
!braced: "{" balanced "}" -> extent
"""

Head = tuple[Token, list[str], dict[str, ir.Attribute]]


def _between(prefix: str, grammar: str, suffix: str = "") -> Kind:
    """An attribute of which only the text between `prefix` and `suffix` is written."""
    opening = prefix + {"body": "<", "braced": "{", "bracketed": "["}[grammar]

    def write(printer: Printer, attribute: ir.Attribute) -> str | None:
        text = attribute.text if isinstance(attribute, ir.OpaqueAttr) else ""
        return text.removeprefix(prefix).removesuffix(suffix) if text.startswith(opening) else None

    return Kind(grammar, lambda reader, body: ir.OpaqueAttr(prefix + body + suffix), write)


def _one_of(*cases: str) -> Kind:
    """A number that is written as a word."""
    numbers: list[ir.Attribute] = [ir.IntegerAttr(index, ir.I32) for index in range(len(cases))]

    def read(reader: Reader, word: Token) -> ir.Attribute:
        if word.text not in cases:
            raise ValueError(f"expected one of: {', '.join(cases)}")
        return numbers[cases.index(word.text)]

    return Kind("WORD", read, lambda printer, number: cases[numbers.index(number)] if number in numbers else None)


_SHARDINGS = _between("#sdy.sharding_per_value<", "bracketed", ">")
_OF_COMPUTATIONS = {
    "in_shardings": _SHARDINGS,
    "out_shardings": _SHARDINGS,
    "manual_axes": _between("#sdy<manual_axes", "braced", ">"),
}
_KINDS = {
    "axes": _between("#sdy<axis_ref_list", "braced", ">"),
    "axis_lists": _between("#sdy<list_of_axis_ref_lists", "bracketed", ">"),
    "direction": _one_of("NONE", "FORWARD", "BACKWARD", "BOTH"),
    "mesh": _between("#sdy.mesh", "body"),
    "moves": _between("#sdy<all_to_all_param_list", "bracketed", ">"),
    "name": SYMBOL_NAME,
    "reduction": _one_of("sum", "max", "min"),
    "sharding": _between("#sdy.sharding", "body"),
}
_COLLECTIVE = " {operand} out_sharding={out_sharding:sharding}{attributes} : {type}"
_TEMPLATES = {
    "all_gather": " {gathering_axes:axis_lists}" + _COLLECTIVE,
    "all_reduce": "(? {reduction_op:reduction}?) {reduction_axes:axes}" + _COLLECTIVE,
    "all_slice": " {slicing_axes:axis_lists}" + _COLLECTIVE,
    "all_to_all": " {params:moves}" + _COLLECTIVE,
    "collective_permute": _COLLECTIVE,
    "data_flow_edge": " {operand}(? sharding={sharding:sharding}?){attributes} : {type}",
    "func_data_flow_edge": " {operand}{attributes} : {type}",
    "mesh": " {sym_name:name} = {mesh:mesh}{attributes}",
    "propagation_barrier": " {operand} allowed_direction={allowed_direction:direction}{attributes} : {type}",
    "reduce_scatter": "(? {reduction_op:reduction}?) {reduce_scatter_axes:axis_lists}" + _COLLECTIVE,
    "replicated_to_unreduced": " {axes:axes}" + _COLLECTIVE,
    "reshard sharding_constraint": " {operand} {sharding:sharding}{attributes} : {type}",
    "sharded_to_unreduced": " {axes:axis_lists}" + _COLLECTIVE,
    "sharding_group": " {operand} group_id={group_id:integer}{attributes} : {operand_types}",
}


def _eliding_sum(form: Form) -> Form:
    """A sum goes without saying, and releases that have no other reduction do not read its name."""

    def print_op(printer: Printer, op: ir.Operation) -> OpText | None:
        text: OpText | None = form.print(printer, op)
        return text[2:] if isinstance(text, list) and text[:2] == [" ", "sum"] else text

    return form._replace(print=print_op)


def open_computation(
    reader: Reader, keyword: Token, names: list[str], texts: Sequence[str | None], arguments: list[Argument]
) -> Head:
    given = zip(_OF_COMPUTATIONS.items(), texts, strict=False)
    attributes = {name: kind.read(reader, text) for (name, kind), text in given if text}
    reader.open_region()
    reader.start_block(None, arguments)
    return keyword, names, attributes


def open_named_computation(
    reader: Reader,
    keyword: Token,
    start: tuple[Token, list[str]],
    texts: Sequence[str | None],
    arguments: list[Argument],
) -> Head:
    _, names, attributes = open_computation(reader, keyword, start[1], texts, arguments)
    return keyword, names, attributes | {"name": ir.StringAttr(reader.unquoted(start[0]))}


def computation(reader: Reader, head: Head, _: None, others: ir.DictAttr, signature: ir.FunctionType) -> ir.Operation:
    keyword, names, attributes = head
    region = reader.close_region()
    operands = reader.typed(keyword, names, signature.inputs)
    return reader.build(keyword, operands, signature.results, others.updated(attributes), [region])


def _print_computation(printer: Printer, op: ir.Operation, start: str, shown: list[str], *hidden: str) -> OpText | None:
    texts = [_OF_COMPUTATIONS[key].write(printer, op.attributes.get(key) or ir.UNIT) for key in shown]
    if None in texts or len(op.regions[0].blocks) != 1:
        return None
    attributes = "".join([f" {key}={text}" for key, text in zip(shown, texts, strict=True)])
    arguments = ", ".join(map(printer.argument, op.body.arguments))
    end = f"{printer.dictionary(op.attributes, [*shown, *hidden])} : {printer.signature(op.operands, op.results)}"
    head = f"{start}({printer.operands(op.operands)}){attributes} ({arguments}) "
    return [head, Body(op.regions[0], labels_entry=False), end]


def _print_manual(printer: Printer, op: ir.Operation) -> OpText | None:
    return _print_computation(printer, op, "", list(_OF_COMPUTATIONS))


def _print_named(printer: Printer, op: ir.Operation) -> OpText | None:
    name = op.attributes.get("name")
    if not isinstance(name, ir.StringAttr):
        return None
    shown = [key for key in ("in_shardings", "out_shardings") if key in op.attributes]
    return _print_computation(printer, op, f"<{printer.values.attributes[name]}>", shown, "name")


SYNTAX = DialectSyntax(
    "sdy",
    [
        *[_eliding_sum(template(ops, text, kinds=_KINDS)) for ops, text in _TEMPLATES.items()],
        Form("CONSTANT", "constant", print_constant, properties=["value"]),
        Form("MANUAL", "manual_computation", _print_manual, regions=1, properties=list(_OF_COMPUTATIONS)),
        Form("NAMED", "named_computation", _print_named, 1, properties=["in_shardings", "name", "out_shardings"]),
        Form("TERMINATOR", "return", print_terminator, results=False),
    ],
    grammar=GRAMMAR + CONSTANT_GRAMMAR + TERMINATOR_RULE,
    builders=[computation, constant, open_computation, open_named_computation, terminator, unquoted_generic],
    lists_booleans=True,
)
