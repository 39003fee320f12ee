"""The custom forms of the module and of the conversion cast."""

from irtool import ir
from irtool.syntax.context import Reader, TypedOperands
from irtool.syntax.dialect import DialectSyntax, Form, Past
from irtool.syntax.forms import defined_symbol
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.strings import bare_or_quoted
from irtool.syntax.tokens import Token

GRAMMAR = """
form: module_start blocks "}" -> module
    | CONVERSION typed_operands "to" separated{type} attributes -> conversion
module_start: MODULE maybe{SYMBOL} keyword_attributes "{" -> open_module
"""


def open_module(
    reader: Reader, keyword: Token, symbol: Token | None, attributes: ir.DictAttr
) -> tuple[Token, ir.DictAttr]:
    reader.open_region(is_isolated=True)
    return keyword, attributes.updated({"sym_name": defined_symbol(reader, symbol)}) if symbol else attributes


def module(reader: Reader, start: tuple[Token, ir.DictAttr], _: None) -> ir.Operation:
    keyword, attributes = start
    if not reader.scope.block:
        reader.start_block(None)
    return reader.build(keyword, (), (), attributes, [reader.close_region()])


def print_module(printer: Printer, op: ir.Operation) -> OpText | None:
    if op.operands or len(op.regions[0].blocks) != 1 or op.body.arguments:
        return None
    name = ir.symbol_name(op)
    symbol = "" if name is None else f" @{bare_or_quoted(name)}"
    attributes = printer.dictionary(op.attributes, ["sym_name"] if symbol else [], "attributes ")
    return [symbol, attributes, "  " if printer.is_old else " ", Body(op.regions[0], labels_entry=False)]


def conversion(
    reader: Reader, keyword: Token, operands: TypedOperands, types: list[ir.Type], attributes: ir.DictAttr
) -> ir.Operation:
    return reader.build(keyword, reader.typed(keyword, *operands), types, attributes)


def print_conversion(printer: Printer, op: ir.Operation) -> OpText | None:
    if not op.results:
        return None
    return f"{printer.typed_operands(op.operands)} to {printer.types(op.results)}{printer.dictionary(op.attributes)}"


_OPS = ("module", "unrealized_conversion_cast")

SYNTAX = DialectSyntax(
    "builtin",
    [
        Form("MODULE", "module", print_module, regions=1, results=False, default_dialect="builtin"),
        Form("CONVERSION", "unrealized_conversion_cast", print_conversion),
    ],
    grammar=GRAMMAR,
    builders=[open_module, module, conversion],
    past=Past({f"builtin.{op}": op for op in _OPS}, timeless=_OPS),
)
