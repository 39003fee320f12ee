"""The few custom forms of TensorFlow Lite: its binary ops, and the node that orders an op after others."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.syntax.irregular import print_unquoted_generic, unquoted_generic
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.forms import implied_terminator, terminator_operands
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.tokens import Token

GRAMMAR = """
form: BINARY values attributes ":" type -> binary
    | BINARY "(" operands ")" op_tail -> unquoted_generic
    | CONTROL_NODE controls "controls" generic -> short_control_node
    | CONTROL_NODE controls region attributes -> control_node
controls: -> empty | "(" operands ")"
"""

_ACTIVATED = "add div mul sub"
_OTHER_BINARY = """
    floor_div greater greater_equal less less_equal logical_and logical_or not_equal pow squared_difference
"""
_CONTROL = ir.NamedType("!tfl.control")
_YIELD = "tfl.yield"


def binary(reader: Reader, keyword: Token, names: list[str], attributes: ir.DictAttr, type: ir.Type) -> ir.Operation:
    return reader.build(keyword, reader.typed(keyword, names, [type] * len(names)), [type], attributes)


def print_binary(printer: Printer, op: ir.Operation) -> str | None:
    if len(op.results) != 1 or set(ir.types_of(op.operands)) != {op.results[0].type}:
        return print_unquoted_generic(printer, op)
    return f" {printer.operands(op.operands)}{printer.dictionary(op.attributes)} : {printer.types(op.results)}"


def control_node(
    reader: Reader, keyword: Token, names: Sequence[str], region: ir.Region, attributes: ir.DictAttr = ir.NO_ATTRIBUTES
) -> ir.Operation:
    types = [*ir.types_of(implied_terminator(keyword, region, _YIELD).operands), _CONTROL]
    return reader.build(keyword, reader.typed(keyword, names, [_CONTROL] * len(names)), types, attributes, [region])


def short_control_node(reader: Reader, keyword: Token, names: Sequence[str], inner: ir.Operation) -> ir.Operation:
    block = ir.Block()
    block.append(inner)
    block.append(ir.Operation(_YIELD, inner.results, position=inner.position))
    return control_node(reader, keyword, names, ir.Region([block]))


def print_control_node(printer: Printer, op: ir.Operation) -> OpText | None:
    yielded = terminator_operands(op, _YIELD)
    if yielded is None or op.body.arguments or ir.types_of(op.results) != [*ir.types_of(yielded), _CONTROL]:
        return None
    if any(operand.type is not _CONTROL for operand in op.operands):
        return None
    controls = f"({printer.operands(op.operands)})" if op.operands else ""
    inner = op.body.first
    if inner and inner.next is op.body.last and inner.results == yielded and not op.attributes:
        text = printer.generic(inner)
        return [f"{controls} controls ", *([text] if isinstance(text, str) else text)]
    return [f"{controls} ", Body(op.regions[0]), printer.dictionary(op.attributes)]


SYNTAX = DialectSyntax(
    "tfl",
    [
        Form("BINARY", _ACTIVATED, print_binary, properties=["fused_activation_function"]),
        Form("BINARY", _OTHER_BINARY, print_binary),
        # TensorFlow has no such form, so it is never printed. It is read since irtool 0.1 wrote it.
        Form("BINARY", "floor_mod", lambda printer, op: None),
        Form("CONTROL_NODE", "control_node", print_control_node, regions=1),
    ],
    grammar=GRAMMAR,
    builders=[binary, control_node, short_control_node, unquoted_generic],
    result_names={"tfl.control_node": lambda op, is_old: ["outputs*", "control"]},
)
