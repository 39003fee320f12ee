"""Pieces that the custom forms of several dialects share."""

from collections.abc import Sequence

from irtool import ir
from irtool.ir.scalars import Scalar
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.syntax.attribute_builder import symbol
from irtool.syntax.context import Reader, TypedOperands, custom_op_error
from irtool.syntax.op_printer import Printer
from irtool.syntax.tokens import ReadError, Token


def i32_array(numbers: Sequence[int]) -> ir.DenseArrayAttr:
    """Raises ValueError if one does not fit."""
    return ir.DenseArrayAttr(ir.I32, Scalar(32).encode(list(map(str, numbers))))


def sizes_in(attribute: ir.Attribute | None) -> list[int]:
    """The numbers of an `array<i32: …>` if none is negative, else none."""
    numbers = attribute.elements() if isinstance(attribute, ir.DenseArrayAttr) and attribute.element is ir.I32 else ()
    sizes = [int(number.real) for number in numbers or ()]
    return sizes if min(sizes, default=0) >= 0 else []


def defined_symbol(reader: Reader, token: Token) -> ir.StringAttr:
    """The `sym_name` of an op that is written with `@name`."""
    reference = symbol(reader, token)
    if reference.nested:
        raise ReadError(token, "expected valid '@'-identifier for symbol name")
    return ir.StringAttr(reference.name)


def implied_terminator(keyword: Token, region: ir.Region, name: str, is_strict: bool = False) -> ir.Operation:
    """The last op of a single-block region, which may be left out when it has no operands.

    Another terminator in its place is the verifier's to refuse, unless `is_strict`.
    """
    if len(region.blocks) > 1:
        raise custom_op_error(keyword, "expects a single block region")
    if not region.blocks:
        region.blocks.append(ir.Block())
        region.blocks[0].region = region
    last = region.blocks[0].last
    if is_strict and last and last.name != name and Trait.TERMINATOR in definition_of(last.name).traits:
        raise custom_op_error(keyword, f"expects a {name} terminator")
    if last is None or last.name != name:
        last = ir.Operation(name, position=keyword.start)
        region.blocks[0].append(last)
    return last


def terminator_operands(op: ir.Operation, name: str) -> list[ir.Value] | None:
    """What the op's only block ends by passing on, if it ends with an op of that name."""
    last = op.body.last if len(op.regions[0].blocks) == 1 else None
    return last.operands if last and last.name == name and not last.successors else None


TERMINATOR_RULE = "form: TERMINATOR attributes typed_operands -> terminator\n"


def terminator(reader: Reader, keyword: Token, attributes: ir.DictAttr, operands: TypedOperands) -> ir.Operation:
    return reader.build(keyword, reader.typed(keyword, *operands), (), attributes)


def print_terminator(printer: Printer, op: ir.Operation) -> str:
    return printer.dictionary(op.attributes) + printer.typed_operands(op.operands)
