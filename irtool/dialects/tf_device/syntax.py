"""The custom forms of a replicated region and its return, and of the ops that talk to other hosts."""

from typing import NamedTuple

from irtool import ir
from irtool.syntax.context import Argument, Reader, custom_op_error
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.forms import (
    TERMINATOR_RULE,
    i32_array,
    implied_terminator,
    print_terminator,
    sizes_in,
    terminator,
    terminator_operands,
)
from irtool.syntax.limits import MAX_IMPLIED_RESULTS
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.templates import template
from irtool.syntax.tokens import Token

GRAMMAR = """
form: replicate_start blocks "}" -> replicate
replicate_start: REPLICATE ["(" maybe_separated{replica_input} ")"] dictionary "{" -> open_replicate
replica_input: "[" values "]" "as" block_argument | VALUE "as" block_argument
"""


class Head(NamedTuple):
    keyword: Token
    operands: list[ir.Value]
    attributes: ir.DictAttr
    replicas: int


def open_replicate(
    reader: Reader, keyword: Token, inputs: list[tuple[list[str] | Token, Argument]] | None, attributes: ir.DictAttr
) -> Head:
    """A list of values has one for each replica. A single value is packed, and comes after all the lists."""
    count = attributes.get("n")
    if not isinstance(count, ir.IntegerAttr):
        raise custom_op_error(keyword, "expects 'n' to be at least 2")
    if count.value < 2:
        raise custom_op_error(keyword, f"expects 'n' to be at least 2, got {count.value}")
    replicated = [(values, argument) for values, argument in inputs or () if isinstance(values, list)]
    packed = [([value.text], argument) for value, argument in inputs or () if isinstance(value, Token)]
    for index, (names, _) in enumerate(replicated):
        if len(names) != count.value:
            wanted = f"replicated input {index} to be 'n' ({count.value}), got {len(names)}"
            raise custom_op_error(keyword, f"expects number of operands for {wanted}")
    operands = [_input(reader, keyword, name, each.type) for names, each in replicated + packed for name in names]
    sizes = i32_array([len(operands) - len(packed), len(packed)])
    reader.open_region()
    if operands:
        reader.start_block(None, [argument for _, argument in replicated + packed])
    attributes = attributes.updated({"operandSegmentSizes": sizes, "operand_segment_sizes": None})
    return Head(keyword, operands, attributes, count.value)


def _input(reader: Reader, keyword: Token, name: str, written: ir.Type) -> ir.Value:
    """Only the argument's type is written, even where shape inference has sharpened the operand's."""
    value = reader.untyped(keyword, name, written)
    if isinstance(value.type, ir.TensorType) and isinstance(written, ir.TensorType):
        elements = value.type.element, written.element
        if elements[0] is elements[1] or all(isinstance(element, ir.HandleType) for element in elements):
            return value
    return reader.typed(keyword, [name], [written])[0]


def replicate(reader: Reader, head: Head, _: None) -> ir.Operation:
    region = reader.close_region()
    returned = implied_terminator(head.keyword, region, "tf_device.return", is_strict=True).operands
    if len(returned) * head.replicas > MAX_IMPLIED_RESULTS:
        raise custom_op_error(head.keyword, f"has over {MAX_IMPLIED_RESULTS} results")
    types = [type for type in ir.types_of(returned) for _replica in range(head.replicas)]
    op = reader.build(head.keyword, head.operands, types, head.attributes, [region])
    reader.scope.typed_by_first_use.update(op.results)  # The result types may be vaguer than what the region returns.
    return op


def print_replicate(printer: Printer, op: ir.Operation) -> OpText | None:
    returned, count = terminator_operands(op, "tf_device.return"), op.attributes.get("n")
    sizes = sizes_in(op.attributes.get("operandSegmentSizes")) or [0, 0]
    if returned is None or not isinstance(count, ir.IntegerAttr) or count.value < 2 or len(sizes) != 2:
        return None
    replicas, (replicated, packed) = count.value, sizes
    if replicated + packed != len(op.operands) or replicated % replicas or len(op.results) != len(returned) * replicas:
        return None
    groups = [op.operands[start : start + replicas] for start in range(0, replicated, replicas)]
    groups += [[operand] for operand in op.operands[replicated:]]
    if len(groups) != len(op.body.arguments):
        return None
    # A result's type is written only by its uses, and a use by another of these ops does not write it.
    for result in op.results:
        is_implied = result.type is returned[result.index // replicas].type
        if not is_implied and any(user.name == op.name for user in result.users):
            return None
    inputs = []
    for group, argument in zip(groups, op.body.arguments, strict=True):
        names = printer.operands(group)
        inputs.append(
            f"{names if len(group) == 1 else f'[{names}]'} as {printer.argument(argument, has_location=False)}"
        )
    head = (f"({', '.join(inputs)})" if inputs else "") + printer.dictionary(op.attributes, ["operandSegmentSizes"])
    return [head + " ", Body(op.regions[0], labels_entry=False)]


SYNTAX = DialectSyntax(
    "tf_device",
    [
        Form("REPLICATE", "replicate", print_replicate, regions=1),
        Form("TERMINATOR", "return", print_terminator, results=False),
        template("send", " {operand} {key:string} {dst_host:string}{attributes} : {operand_types}"),
        template("receive", " {key:string} {src_host:string}{attributes} : {type}"),
        template("remote_run", " {host:string} {callee:symbol}({operands}){attributes} : {signature}"),
    ],
    grammar=GRAMMAR + TERMINATOR_RULE,
    builders=[open_replicate, replicate, terminator],
)
