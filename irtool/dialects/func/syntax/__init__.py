"""The custom forms of functions, calls and returns."""

from irtool import ir
from irtool.dialects.func.syntax import functions
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax, Form, Past
from irtool.syntax.forms import TERMINATOR_RULE, print_terminator, terminator
from irtool.syntax.op_printer import OpText, Printer
from irtool.syntax.tokens import Token

GRAMMAR = """
form: CALL symbol "(" operands ")" attributes ":" function_type -> call
    | CALL_INDIRECT VALUE "(" operands ")" attributes ":" function_type -> call_indirect
    | CONSTANT attributes symbol ":" function_type -> function_constant
"""


def call(
    reader: Reader,
    keyword: Token,
    callee: ir.SymbolRefAttr,
    operands: list[str],
    attributes: ir.DictAttr,
    type: ir.FunctionType,
) -> ir.Operation:
    values = reader.typed(keyword, operands, type.inputs)
    return reader.build(keyword, values, type.results, attributes.updated({"callee": callee}))


def print_call(printer: Printer, op: ir.Operation) -> OpText | None:
    callee = op.attributes.get("callee")
    if not isinstance(callee, ir.SymbolRefAttr):
        return None
    tail = f"{printer.dictionary(op.attributes, ['callee'])} : {printer.signature(op.operands, op.results)}"
    return f" {printer.values.attributes[callee]}({printer.operands(op.operands)}){tail}"


def call_indirect(
    reader: Reader, keyword: Token, callee: Token, operands: list[str], attributes: ir.DictAttr, type: ir.FunctionType
) -> ir.Operation:
    values = reader.typed(keyword, [callee.text, *operands], [type, *type.inputs])
    return reader.build(keyword, values, type.results, attributes)


def print_call_indirect(printer: Printer, op: ir.Operation) -> OpText | None:
    callee, arguments = op.operands[:1], op.operands[1:]
    if ir.types_of(callee) != [ir.FunctionType(tuple(ir.types_of(arguments)), tuple(ir.types_of(op.results)))]:
        return None
    tail = f"{printer.dictionary(op.attributes)} : {printer.types(callee)}"
    return f" {printer.operands(callee)}({printer.operands(arguments)}){tail}"


def function_constant(
    reader: Reader, keyword: Token, attributes: ir.DictAttr, function: ir.SymbolRefAttr, type: ir.FunctionType
) -> ir.Operation:
    """Its keyword may be `constant` in either syntax, so it is a sign of neither."""
    return ir.Operation("func.constant", (), [type], attributes.updated({"value": function}), position=keyword.start)


def print_constant(printer: Printer, op: ir.Operation) -> OpText | None:
    value = op.attributes.get("value")
    if op.operands or len(op.results) != 1 or not isinstance(op.results[0].type, ir.FunctionType):
        return None
    if not isinstance(value, ir.SymbolRefAttr):
        return None
    attributes = printer.dictionary(op.attributes, ["value"])
    return f"{attributes} {printer.values.attributes[value]} : {printer.types(op.results)}"


_SHORT = ("return", "call", "call_indirect")

SYNTAX = DialectSyntax(
    "func",
    [
        Form("FUNCTION", "func", functions.print_function, regions=1, results=False, default_dialect="func"),
        Form("TERMINATOR", "return", print_terminator, results=False),
        Form("CALL", "call", print_call),
        Form("CALL_INDIRECT", "call_indirect", print_call_indirect),
        Form("CONSTANT", "constant", print_constant),
    ],
    grammar=GRAMMAR + TERMINATOR_RULE + functions.GRAMMAR,
    builders=[call, call_indirect, function_constant, terminator, *functions.BUILDERS],
    past=Past(
        names={"func.func": "func"} | {f"func.{op}": f"std.{op}" for op in (*_SHORT, "constant")},
        other_names={"builtin.func": "func.func"},
        timeless=_SHORT,
        is_new=True,
        attributes={"func.func": (functions.attributes_today, functions.attributes_in_2021)},
    ),
)
# One op gave both numbers and functions. arith reads it, and tells them apart.
del SYNTAX.names_today["std.constant"]
