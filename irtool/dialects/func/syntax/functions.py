"""The custom form of a function, and its attributes in 2021's generic form."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.syntax.context import Argument, Reader, custom_op_error
from irtool.syntax.dialect import Builder
from irtool.syntax.forms import defined_symbol
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.strings import bare_or_quoted
from irtool.syntax.tokens import ReadError, Token
from irtool.syntax.type_builder import function_type

GRAMMAR = """
form: function_head -> function_declaration
    | function_start blocks "}" -> function
function_start: function_head "{" -> open_function
function_head: FUNCTION maybe{WORD} SYMBOL "(" parameters ")" outputs keyword_attributes -> function_head
parameters: maybe_separated{parameter}
parameter: VALUE named_type -> parameter | described_type -> unnamed_parameter
outputs: -> empty | "->" simple_type -> single_output | "->" "(" maybe_separated{output} ")"
output: type attributes
"""

DescribedType = tuple[ir.Type, ir.DictAttr | None, str | None]
Output = tuple[ir.Type, ir.DictAttr]
_VISIBILITIES = ("public", "private", "nested")


class Parameter(NamedTuple):
    name: Token | None
    type: ir.Type
    attributes: ir.DictAttr
    location: str | None


class Head(NamedTuple):
    """What stands before the body."""

    keyword: Token
    attributes: ir.DictAttr
    parameters: Sequence[Parameter]


def parameter(reader: Reader, name: Token | None, described: DescribedType) -> Parameter:
    type, attributes, location = described
    return Parameter(name, type, ir.NO_ATTRIBUTES if attributes is None else attributes, location)


def unnamed_parameter(reader: Reader, described: DescribedType) -> Parameter:
    return parameter(reader, None, described)


def single_output(reader: Reader, type: ir.Type) -> list[Output]:
    return [(type, ir.NO_ATTRIBUTES)]


def function_head(
    reader: Reader,
    keyword: Token,
    visibility: Token | None,
    symbol: Token,
    parameters: list[Parameter],
    outputs: list[Output],
    attributes: ir.DictAttr,
) -> Head:
    signature = function_type(reader, [each.type for each in parameters], [type for type, _ in outputs])
    implied: dict[str, ir.Attribute] = {
        "sym_name": defined_symbol(reader, symbol),
        "function_type": ir.TypeAttr(signature),
    }
    for name in implied:
        if name in attributes:
            message = f"'{name}' is an inferred attribute and should not be specified in the explicit dictionary"
            raise custom_op_error(keyword, message)
    if visibility:
        if visibility.text not in _VISIBILITIES:
            raise ReadError(visibility, "expected 'public', 'private', 'nested' or a symbol name")
        implied["sym_visibility"] = ir.StringAttr(visibility.text)
    argument_notes, result_notes = [each.attributes for each in parameters], [notes for _, notes in outputs]
    for name, items in ("arg_attrs", argument_notes), ("res_attrs", result_notes):
        if any(items):
            implied[name] = ir.ArrayAttr(tuple(items))
    return Head(keyword, attributes.updated(implied), parameters)


def function_declaration(reader: Reader, head: Head) -> ir.Operation:
    return reader.build(head.keyword, (), (), head.attributes, [ir.Region()])


def open_function(reader: Reader, head: Head) -> Head:
    reader.open_region(is_isolated=True)
    arguments = [Argument(each.name, each.type, each.location) for each in head.parameters if each.name]
    if arguments:
        if len(arguments) != len(head.parameters):
            raise ReadError(head.keyword, "expected a name for every argument of the function, or for none")
        reader.start_block(None, arguments)
    return head


def function(reader: Reader, head: Head, _: None) -> ir.Operation:
    if not reader.scope.block:
        raise custom_op_error(head.keyword, "expected non-empty function body")
    return reader.build(head.keyword, (), (), head.attributes, [reader.close_region()])


BUILDERS: list[Builder] = [
    parameter,
    unnamed_parameter,
    single_output,
    function_head,
    function_declaration,
    open_function,
    function,
]


def print_function(printer: Printer, op: ir.Operation) -> OpText | None:
    name, signature = ir.symbol_name(op), _signature_in(op.attributes.get("function_type"))
    if op.operands or name is None or signature is None:
        return None
    inputs, results, has_body = signature.inputs, signature.results, ir.has_body(op)
    input_notes = _dictionaries(printer, op.attributes.get("arg_attrs"), len(inputs))
    result_notes = _dictionaries(printer, op.attributes.get("res_attrs"), len(results))
    if input_notes is None or result_notes is None:
        return None
    if has_body and (ir.types_of(op.body.arguments) != list(inputs) or not op.body.first or _is_entry_a_target(op)):
        return None
    types = printer.values.types
    if has_body:
        parameters = [printer.argument(value, input_notes[value.index]) for value in op.body.arguments]
    else:
        parameters = [types[type] + note for type, note in zip(inputs, input_notes, strict=True)]
    outputs = ", ".join([types[type] + note for type, note in zip(results, result_notes, strict=True)])
    if len(results) > 1 or any(result_notes) or outputs.startswith("("):
        outputs = f"({outputs})"
    omitted = ["sym_name", "function_type", "arg_attrs", "res_attrs"]
    head = f" @{bare_or_quoted(name)}({', '.join(parameters)}){outputs and f' -> {outputs}'}"
    visibility = op.attributes.get("sym_visibility")
    if isinstance(visibility, ir.StringAttr) and visibility.value in _VISIBILITIES:
        head = f" {visibility.value}{head}"
        omitted.append("sym_visibility")
    head += printer.dictionary(op.attributes, omitted, "attributes ")
    return [head + " ", Body(op.regions[0], labels_entry=False)] if has_body else head


def _signature_in(attribute: ir.Attribute | None) -> ir.FunctionType | None:
    type = attribute.value if isinstance(attribute, ir.TypeAttr) else None
    return type if isinstance(type, ir.FunctionType) else None


def _dictionaries(printer: Printer, array: ir.Attribute | None, count: int) -> list[str] | None:
    if array is None:
        return [""] * count
    if not isinstance(array, ir.ArrayAttr) or len(array.items) != count:
        return None
    texts = [printer.dictionary(item) for item in array.items if isinstance(item, ir.DictAttr)]
    return texts if len(texts) == count else None


def _is_entry_a_target(op: ir.Operation) -> bool:
    return any(block.last and op.body in block.last.successors for block in op.regions[0].blocks)


def attributes_today(attributes: ir.DictAttr) -> ir.DictAttr:
    """In 2021 the signature was `type`, and each argument and result had a dictionary of its own: `arg0`, `result0`."""
    signature = _signature_in(attributes.get("type"))
    if signature is None or "function_type" in attributes:
        return attributes
    changes: dict[str, ir.Attribute | None] = {"type": None, "function_type": attributes["type"]}
    for name, prefix, types in ("arg_attrs", "arg", signature.inputs), ("res_attrs", "result", signature.results):
        old_names = [f"{prefix}{index}" for index in range(len(types))]
        if any(old_name in attributes for old_name in old_names):
            items = [attributes.get(old_name) or ir.NO_ATTRIBUTES for old_name in old_names]
            changes.update(dict.fromkeys(old_names))
            changes[name] = ir.ArrayAttr(tuple(items))
    return attributes.updated(changes)


def attributes_in_2021(attributes: ir.DictAttr) -> ir.DictAttr:
    changes = {"function_type": None, "type": attributes.get("function_type")}
    for name, prefix in ("arg_attrs", "arg"), ("res_attrs", "result"):
        if isinstance(array := attributes.get(name), ir.ArrayAttr):
            changes[name] = None
            changes.update({f"{prefix}{index}": item for index, item in enumerate(array.items) if item})
    return attributes.updated(changes)
