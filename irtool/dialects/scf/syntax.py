"""The forms of `for`, `while` and `if`, and of their terminators."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.syntax.context import Argument, Reader, TypedOperands
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.forms import TERMINATOR_RULE, implied_terminator, print_terminator, terminator, terminator_operands
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.tokens import Token

GRAMMAR = """
form: for_start blocks "}" attributes -> for_loop
    | while_condition "do" region keyword_attributes -> while_loop
    | IF VALUE ["->" result_types] region ["else" region] attributes -> conditional
    | CONDITION "(" VALUE ")" attributes typed_operands -> condition

for_start: FOR [unsigned] bounds [iterated] [":" type] "{" -> open_for
unsigned: "unsigned" -> true
bounds: VALUE "=" VALUE "to" VALUE "step" VALUE
iterated: "iter_args" assignments "->" result_types

while_condition: while_start blocks "}" -> close_condition
while_start: WHILE [assignments] ":" function_type "{" -> open_while
assignments: "(" maybe_separated{assignment} ")"
assignment: VALUE "=" VALUE
"""

_YIELD = "scf.yield"
_UNSIGNED = "unsignedCmp"

Assignments = Sequence[tuple[Token, Token]]


class Head(NamedTuple):
    """A loop whose first region is being read."""

    keyword: Token
    operands: list[ir.Value]
    result_types: Sequence[ir.Type]
    is_unsigned: bool = False


def _open_region(reader: Reader, names: Sequence[Token], types: Sequence[ir.Type]) -> None:
    reader.open_region()
    if names:
        reader.start_block(None, list(map(Argument, names, types)))


def _ended(keyword: Token, region: ir.Region) -> ir.Region:
    implied_terminator(keyword, region, _YIELD, is_strict=True)
    return region


def open_for(
    reader: Reader,
    keyword: Token,
    unsigned: ir.Attribute | None,
    bounds: Sequence[Token],
    iterated: tuple[Assignments, Sequence[ir.Type]] | None,
    counter_type: ir.Type | None,
) -> Head:
    counter, *limits = bounds
    assignments, types = iterated or ((), ())
    counter_type = counter_type or ir.INDEX
    names = [name.text for name in (*limits, *[initial for _, initial in assignments])]
    operands = reader.typed(keyword, names, [*[counter_type] * 3, *types])
    _open_region(reader, [counter, *[name for name, _ in assignments]], [counter_type, *types])
    return Head(keyword, operands, types, unsigned is not None)


def for_loop(reader: Reader, head: Head, _: None, attributes: ir.DictAttr) -> ir.Operation:
    body = _ended(head.keyword, reader.close_region())
    attributes = attributes.updated({_UNSIGNED: ir.UNIT}) if head.is_unsigned else attributes
    return reader.build(head.keyword, head.operands, head.result_types, attributes, [body])


def open_while(reader: Reader, keyword: Token, assignments: Assignments | None, signature: ir.FunctionType) -> Head:
    operands = reader.typed(keyword, [initial.text for _, initial in assignments or ()], signature.inputs)
    _open_region(reader, [name for name, _ in assignments or ()], signature.inputs)
    return Head(keyword, operands, signature.results)


def close_condition(reader: Reader, head: Head, _: None) -> tuple[Head, ir.Region]:
    return head, reader.close_region()


def while_loop(reader: Reader, start: tuple[Head, ir.Region], body: ir.Region, attributes: ir.DictAttr) -> ir.Operation:
    head, first = start
    return reader.build(head.keyword, head.operands, head.result_types, attributes, [first, body])


def conditional(
    reader: Reader,
    keyword: Token,
    predicate: Token,
    types: Sequence[ir.Type] | None,
    then: ir.Region,
    otherwise: ir.Region | None,
    attributes: ir.DictAttr,
) -> ir.Operation:
    regions = [_ended(keyword, then), _ended(keyword, otherwise) if otherwise else ir.Region([])]
    return reader.build(keyword, reader.typed(keyword, [predicate.text], [ir.I1]), types or (), attributes, regions)


def condition(
    reader: Reader, keyword: Token, predicate: Token, attributes: ir.DictAttr, forwarded: TypedOperands
) -> ir.Operation:
    operands = reader.typed(keyword, [predicate.text, *forwarded[0]], [ir.I1, *forwarded[1]])
    return reader.build(keyword, operands, (), attributes)


def _assignments(printer: Printer, arguments: Sequence[ir.Value], initial: Sequence[ir.Value]) -> str:
    pairs = zip(arguments, initial, strict=True)
    return f"({', '.join([f'{printer.operands([name])} = {printer.operands([value])}' for name, value in pairs])})"


def _body(region: ir.Region) -> Body:
    """A yield of nothing goes without saying."""
    last = region.blocks[0].last
    is_implied = last is not None and last.name == _YIELD and not last.operands and not last.attributes
    return Body(region, labels_entry=False, prints_terminator=not is_implied)


def print_for(printer: Printer, op: ir.Operation) -> OpText | None:
    if terminator_operands(op, _YIELD) is None or not op.body.arguments:
        return None
    counter, *carried = op.body.arguments
    types = ir.types_of(carried)
    if ir.types_of(op.operands) != [*[counter.type] * 3, *types] or ir.types_of(op.results) != types:
        return None
    head = " unsigned" if _UNSIGNED in op.attributes else ""
    head += " {} = {} to {} step {}".format(*[printer.operands([each]) for each in (counter, *op.operands[:3])])
    if carried:
        head += f" iter_args{_assignments(printer, carried, op.operands[3:])} -> ({printer.types(carried)})"
    head += " " if counter.type is ir.INDEX else f"  : {counter.type} "
    return [head, _body(op.regions[0]), printer.dictionary(op.attributes, [_UNSIGNED])]


def print_while(printer: Printer, op: ir.Operation) -> OpText | None:
    if len(op.regions[0].blocks) != 1 or ir.types_of(op.body.arguments) != ir.types_of(op.operands):
        return None
    head = f" {_assignments(printer, op.body.arguments, op.operands)}" if op.operands else ""
    head += f" : {printer.signature(op.operands, op.results)} "
    attributes = printer.dictionary(op.attributes, keyword="attributes ")
    return [head, Body(op.regions[0], labels_entry=False), " do ", Body(op.regions[1]), attributes]


def print_if(printer: Printer, op: ir.Operation) -> OpText | None:
    then, otherwise = op.regions
    if terminator_operands(op, _YIELD) is None or ir.types_of(op.operands) != [ir.I1] or len(otherwise.blocks) > 1:
        return None
    head = f" {printer.operands(op.operands)}" + (f" -> ({printer.types(op.results)})" if op.results else "")
    other: list[str | Body] = [" else ", _body(otherwise)] if otherwise.blocks else []
    return [f"{head} ", _body(then), *other, printer.dictionary(op.attributes)]


def print_condition(printer: Printer, op: ir.Operation) -> str | None:
    if ir.types_of(op.operands[:1]) != [ir.I1]:
        return None
    predicate, *forwarded = op.operands
    return f"({printer.operands([predicate])}){printer.dictionary(op.attributes)}{printer.typed_operands(forwarded)}"


SYNTAX = DialectSyntax(
    "scf",
    [
        Form("FOR", "for", print_for, regions=1, properties=[_UNSIGNED]),
        Form("WHILE", "while", print_while, regions=2),
        Form("IF", "if", print_if, regions=2),
        Form("CONDITION", "condition", print_condition, results=False),
        Form("TERMINATOR", "yield", print_terminator, results=False),
    ],
    grammar=GRAMMAR + TERMINATOR_RULE,
    builders=[close_condition, condition, conditional, for_loop, open_for, open_while, terminator, while_loop],
)
