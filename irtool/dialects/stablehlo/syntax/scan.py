"""The form of `scan`, which `chlo` and `mhlo` have."""

from irtool import ir
from irtool.syntax.attribute_builder import number
from irtool.syntax.context import Reader, custom_op_error
from irtool.syntax.dialect import Form
from irtool.syntax.forms import i32_array, sizes_in
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.tokens import Token

GRAMMAR = """
form: SCAN "(" operands ")" "inits" "(" operands ")" "dimension" "=" INTEGER scan_body -> scan
scan_body: keyword_attributes region attributes ":" function_type
"""

_SHOWN = ("dimension", "operandSegmentSizes", "resultSegmentSizes")


def scan(
    reader: Reader,
    keyword: Token,
    inputs: list[str],
    initial: list[str],
    dimension: Token,
    body: tuple[ir.DictAttr, ir.Region, ir.DictAttr, ir.FunctionType],
) -> ir.Operation:
    """jaxlib writes the attributes before the region, and TensorFlow after it."""
    before, region, after, signature = body
    outputs = len(signature.results) - len(initial)
    if outputs < 0:
        raise custom_op_error(keyword, "expected a result for each initial value")
    shown = (
        number(reader, dimension, ir.I64),
        i32_array([len(inputs), len(initial)]),
        i32_array([outputs, len(initial)]),
    )
    attributes = before.updated(dict(after.entries) | dict(zip(_SHOWN, shown, strict=True)))
    operands = reader.typed(keyword, [*inputs, *initial], signature.inputs)
    return reader.build(keyword, operands, signature.results, attributes, [region])


def _input_count(op: ir.Operation) -> int:
    return (sizes_in(op.attributes.get("operandSegmentSizes")) or [0])[0]


def print_scan(printer: Printer, op: ir.Operation) -> OpText | None:
    dimension, operand_sizes, result_sizes = map(op.attributes.get, _SHOWN)
    inputs, initial = op.operands[: _input_count(op)], op.operands[_input_count(op) :]
    sizes = [len(inputs), len(initial), len(op.results) - len(initial), len(initial)]
    if not isinstance(dimension, ir.IntegerAttr) or sizes_in(operand_sizes) + sizes_in(result_sizes) != sizes:
        return None
    head = f"({printer.operands(inputs)}) inits ({printer.operands(initial)}) dimension={dimension.value} "
    tail = f"{printer.dictionary(op.attributes, _SHOWN)} : {printer.signature(op.operands, op.results)}"
    return [head, Body(op.regions[0]), tail]


def _name_arguments(op: ir.Operation) -> list[str]:
    return ["input" if argument.index < _input_count(op) else "carry" for argument in op.body.arguments]


FORM = Form("SCAN", "scan", print_scan, regions=1, name_arguments=_name_arguments)
