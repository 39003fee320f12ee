"""The forms of `constant`, `optimization_barrier`, `while` and `reduce`, in `stablehlo` and in `mhlo`."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.dialects.stablehlo.syntax.attributes import integer_list, listed
from irtool.dialects.stablehlo.syntax.fields import numbers_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.syntax.context import Argument, Reader, custom_op_error
from irtool.syntax.dialect import Builder, Form
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.tokens import Token

CONSTANT_GRAMMAR = """
form: CONSTANT attributes typed_attribute -> constant
    | CONSTANT "(" operands ")" op_tail -> unquoted_generic
"""

GRAMMAR = """
form: BARRIER attributes values ":" separated{type} -> barrier
    | BARRIER attributes "(" ")" -> barrier
    | while_body blocks "}" -> close_last_region
    | reducer_start blocks "}" -> close_last_region
    | REDUCE reduced "applies" WORD across -> short_reduce

while_start: WHILE "(" maybe_separated{carried} ")" [":" separated{type}] keyword_attributes "cond" "{" -> open_while
while_body: while_start blocks "}" "do" "{" -> open_while_body
carried: VALUE "=" VALUE

reducer_start: REDUCE reduced across "reducer" reducer_pairs "{" -> open_reducer
reduced: separated{initialized}
initialized: "(" VALUE "init" ":" VALUE ")"
across: "across" "dimensions" "=" integer_list attributes ":" function_type
reducer_pairs: reducer_pair -> first | reducer_pairs reducer_pair -> append
reducer_pair: "(" block_argument "," block_argument ")"
"""

OpTail = tuple[ir.Attribute | None, ir.DictAttr | None, ir.FunctionType]
Across = tuple[list[Token], ir.DictAttr, ir.FunctionType]


class Head(NamedTuple):
    """An op whose last region is being read, with these `arguments`."""

    keyword: Token
    operands: list[ir.Value]
    result_types: Sequence[ir.Type]
    attributes: ir.DictAttr
    arguments: Sequence[Argument]
    regions: Sequence[ir.Region] = ()


def _dialect(name: str) -> str:
    return name.partition(".")[0]


def _open_region(reader: Reader, head: Head) -> Head:
    reader.open_region()
    if head.arguments:
        reader.start_block(None, head.arguments)
    return head


def close_last_region(reader: Reader, head: Head, _: None) -> ir.Operation:
    regions = [*head.regions, reader.close_region()]
    return reader.build(head.keyword, head.operands, head.result_types, head.attributes, regions)


def unquoted_generic(reader: Reader, keyword: Token, names: list[str], tail: OpTail) -> ir.Operation:
    """The generic form, but for the quotes around the name."""
    properties, attributes, signature = tail
    if properties is not None and not isinstance(properties, ir.DictAttr):
        raise custom_op_error(keyword, "expected a dictionary of properties")
    merged = (attributes or ir.NO_ATTRIBUTES).updated(dict(properties.entries) if properties else {})
    return reader.build(keyword, reader.typed(keyword, names, signature.inputs), signature.results, merged)


def print_unquoted_generic(printer: Printer, op: ir.Operation) -> str | None:
    text = printer.generic(op)
    return text.removeprefix(f'"{op.name}"') if isinstance(text, str) else None


def constant(reader: Reader, keyword: Token, attributes: ir.DictAttr, value: ir.Attribute) -> ir.Operation:
    if not isinstance(value, ir.ElementsAttr):
        raise custom_op_error(keyword, "invalid kind of attribute specified")
    return reader.build(keyword, (), [value.type], attributes.updated({"value": value}))


def print_constant(printer: Printer, op: ir.Operation) -> str | None:
    value = op.attributes.get("value")
    if op.operands or not isinstance(value, ir.ElementsAttr) or ir.types_of(op.results) != [value.type]:
        return print_unquoted_generic(printer, op)
    return f"{printer.dictionary(op.attributes, ['value'])} {printer.values.attributes[value]}"


def barrier(
    reader: Reader, keyword: Token, attributes: ir.DictAttr, names: Sequence[str] = (), types: Sequence[ir.Type] = ()
) -> ir.Operation:
    return reader.build(keyword, reader.typed(keyword, names, types), types, attributes)


def print_barrier(printer: Printer, op: ir.Operation) -> str | None:
    if ir.types_of(op.operands) != ir.types_of(op.results):
        return None
    return printer.dictionary(op.attributes) + (printer.typed_operands(op.operands) or "()")


def open_while(
    reader: Reader,
    keyword: Token,
    carried: list[tuple[Token, Token]],
    types: list[ir.Type] | None,
    attributes: ir.DictAttr,
) -> Head:
    operands = reader.typed(keyword, [initial.text for _, initial in carried], types or ())
    arguments = [Argument(name, operand.type) for (name, _), operand in zip(carried, operands, strict=True)]
    return _open_region(reader, Head(keyword, operands, types or (), attributes, arguments))


def open_while_body(reader: Reader, head: Head, _: None) -> Head:
    return _open_region(reader, head._replace(regions=[reader.close_region()]))


def print_while(printer: Printer, op: ir.Operation) -> OpText | None:
    if any(len(region.blocks) != 1 for region in op.regions):
        return None
    condition, body = (region.blocks[0].arguments for region in op.regions)
    types = ir.types_of(op.operands)
    if any(ir.types_of(values) != types for values in (condition, body, op.results)):
        return None
    pairs = zip(body, op.operands, strict=True)
    carried = ", ".join(
        [f"{printer.operands([argument])} = {printer.operands([initial])}" for argument, initial in pairs]
    )
    head = f"({carried})" + (f" : {printer.types(op.operands)}" if types else "")
    head += printer.dictionary(op.attributes, keyword="attributes ")
    first, second = (Body(region, labels_entry=False) for region in op.regions)
    return [f"{head}\n{printer.indent}cond ", first, " do ", second]


def _reduce_head(reader: Reader, keyword: Token, reduced: list[tuple[Token, Token]], across: Across) -> Head:
    axes, attributes, signature = across
    names = [pair[side].text for side in (0, 1) for pair in reduced]
    try:
        dimensions = integer_list(_dialect(keyword.value), numbers_of(axes))
    except ValueError as error:
        raise custom_op_error(keyword, str(error)) from None
    operands = reader.typed(keyword, names, signature.inputs)
    return Head(keyword, operands, signature.results, attributes.updated({"dimensions": dimensions}), ())


def open_reducer(
    reader: Reader,
    keyword: Token,
    reduced: list[tuple[Token, Token]],
    across: Across,
    pairs: list[tuple[Argument, Argument]],
) -> Head:
    arguments = [pair[side] for side in (0, 1) for pair in pairs]
    return _open_region(reader, _reduce_head(reader, keyword, reduced, across)._replace(arguments=arguments))


def _may_be_applied(inner: str, outer: str) -> bool:
    return _dialect(inner) == _dialect(outer) and Trait.COMMUTATIVE in definition_of(inner).traits


def _scalar_of(value: ir.Value) -> ir.Type | None:
    return ir.TensorType((), value.type.element) if isinstance(value.type, ir.TensorType) else None


def short_reduce(
    reader: Reader, keyword: Token, reduced: list[tuple[Token, Token]], applied: Token, across: Across
) -> ir.Operation:
    head = _reduce_head(reader, keyword, reduced, across)
    scalar = _scalar_of(head.operands[0])
    if not _may_be_applied(applied.text, keyword.value):
        raise custom_op_error(keyword, "expected the inner-op to be a commutative binary-op of the same dialect")
    if scalar is None:
        raise custom_op_error(keyword, "expected the input to be a tensor")
    block = ir.Block([scalar, scalar])
    block.argument_locations = [(keyword.start, None)] * 2
    inner = ir.Operation(applied.text, block.arguments, [scalar], position=keyword.start)
    block.append(inner)
    block.append(ir.Operation(f"{_dialect(keyword.value)}.return", inner.results, position=keyword.start))
    return reader.build(keyword, head.operands, head.result_types, head.attributes, [ir.Region([block])])


def _applied_op(op: ir.Operation) -> str | None:
    """The op that the body consists of, if its name says all about the body."""
    inner, last = op.body.first, op.body.last
    if inner is None or last is None or inner.next is not last or not _may_be_applied(inner.name, op.name):
        return None
    is_plain = not (inner.attributes or inner.regions or last.attributes) and last.name.endswith(".return")
    is_direct = inner.operands == op.body.arguments and last.operands == inner.results
    is_scalar = ir.types_of([*inner.operands, *inner.results]) == [_scalar_of(op.operands[0])] * 3
    return inner.name if is_plain and is_direct and is_scalar else None


def print_reduce(printer: Printer, op: ir.Operation) -> OpText | None:
    axes, count = listed(_dialect(op.name), op.attributes.get("dimensions")), len(op.operands) // 2
    if (
        axes is None
        or len(op.regions[0].blocks) != 1
        or not 0 < 2 * count == len(op.operands) == len(op.body.arguments)
    ):
        return None
    names = [printer.operands([operand]) for operand in op.operands]
    reduced = ", ".join([f"({names[index]} init: {names[count + index]})" for index in range(count)])
    attributes = printer.dictionary(op.attributes, ["dimensions"])
    across = f" across dimensions = {axes}{attributes} : {printer.signature(op.operands, op.results)}"
    if applied := _applied_op(op):
        return f"{reduced} applies {applied}{across}"
    arguments = list(map(printer.argument, op.body.arguments))
    pairs = "".join([f"({arguments[index]}, {arguments[count + index]}) " for index in range(count)])
    return [f"{reduced}{across}\n{printer.indent} reducer{pairs} ", Body(op.regions[0], labels_entry=False)]


FORMS = [
    Form("CONSTANT", "constant", print_constant),
    Form("BARRIER", "optimization_barrier", print_barrier),
    Form("WHILE", "while", print_while, regions=2, name_arguments=lambda op: "iterArg"),
    Form("REDUCE", "reduce", print_reduce, regions=1),
]
BUILDERS: list[Builder] = [
    barrier,
    close_last_region,
    constant,
    open_reducer,
    open_while,
    open_while_body,
    short_reduce,
    unquoted_generic,
]
