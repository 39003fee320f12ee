"""The custom forms of TF1's control flow. Most give only the type of their data, which implies the others."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf_executor.syntax.islands import are_controls, control_operands
from irtool.syntax.attribute_builder import number
from irtool.syntax.context import Reader, custom_op_error
from irtool.syntax.dialect import Builder, Form
from irtool.syntax.limits import MAX_IMPLIED_RESULTS
from irtool.syntax.op_printer import OpText, Printer
from irtool.syntax.tokens import ReadError, Token

GRAMMAR = """
form: ROUTING values ":" data_type attributes -> routing
    | SWITCH_N VALUE "," VALUE "of" INTEGER controls ":" data_type attributes -> switch_n
    | ENTER values "frame" STRING maybe{iterations} maybe{invariant} ":" data_type attributes -> enter
    | LOOP_SOURCE ":" type attributes -> loop_source
    | LOOP_SINK "[" VALUE "]" values ":" type attributes -> loop_sink
    | CONTROL_TRIGGER operands attributes -> control_trigger
data_type: separated{type}
iterations: "parallel_iterations" INTEGER
!invariant: "constant"
"""

_INDEX_TENSOR = ir.TensorType((), ir.I32)
_PREDICATE_TENSOR = ir.TensorType((), ir.I1)
_DEFAULT_ITERATIONS = 10


def _implied_types(op_name: str, data: ir.Type) -> tuple[Sequence[ir.Type], Sequence[ir.Type]]:
    """The types of the operands that are not controls, and of the results."""
    if op_name == "tf_executor.Switch":
        return [data, _PREDICATE_TENSOR], [data, data, ir.CONTROL]
    if op_name == "tf_executor.Merge":
        return [data, data], [data, _INDEX_TENSOR, ir.CONTROL]
    return [data], [data, ir.CONTROL]


def _only_type(keyword: Token, types: list[ir.Type]) -> ir.Type:
    if len(types) != 1:
        raise custom_op_error(keyword, " expects only a single data type")  # The second space is TensorFlow's.
    return types[0]


def routing(
    reader: Reader, keyword: Token, names: list[str], types: list[ir.Type], attributes: ir.DictAttr
) -> ir.Operation:
    """An op written with its whole signature, or with only the type of its data."""
    type = _only_type(keyword, types)
    inputs, results = (
        (type.inputs, type.results) if isinstance(type, ir.FunctionType) else _implied_types(keyword.value, type)
    )
    if keyword.value == "tf_executor.Switch" and min(len(names), len(inputs)) < 2:
        raise custom_op_error(keyword, " expects a single data type and a predicate")
    if keyword.value == "tf_executor.Exit" and not isinstance(type, ir.FunctionType):
        values = [reader.untyped(keyword, names[0], type)]  # TensorFlow prints the result's type, even if it differs.
    else:
        values = reader.typed(keyword, names[: len(inputs)], inputs)
    return reader.build(keyword, values + control_operands(reader, keyword, names[len(values) :]), results, attributes)


def print_routing(printer: Printer, op: ir.Operation, details: str = "", omitted: Sequence[str] = ()) -> OpText | None:
    if not op.operands or not op.results:
        return None
    data, results = op.results[0].type, ir.types_of(op.results)
    inputs, implied_results = _implied_types(op.name, data)
    if op.name == "tf_executor.Merge" and len(results) == 3 and not op.results[1].users:
        results[1] = _INDEX_TENSOR  # TensorFlow drops this type; we do too, where nothing depends on it
    has_inputs = op.name == "tf_executor.Exit" or ir.types_of(op.operands[: len(inputs)]) == inputs
    is_short = has_inputs and results == implied_results and are_controls(op.operands[len(inputs) :])
    is_short = is_short and not isinstance(data, ir.FunctionType)
    types = printer.values.types[data] if is_short else printer.signature(op.operands, op.results)
    return f" {printer.operands(op.operands)}{details} : {types}{printer.dictionary(op.attributes, omitted)}"


def switch_n(
    reader: Reader,
    keyword: Token,
    data: Token,
    index: Token,
    count: Token,
    controls: list[str],
    types: list[ir.Type],
    attributes: ir.DictAttr,
) -> ir.Operation:
    type, outputs = _only_type(keyword, types), number(reader, count, None)
    if not isinstance(outputs, ir.IntegerAttr) or outputs.value <= 0:
        raise custom_op_error(keyword, " expects a positive number of outputs")
    if outputs.value > MAX_IMPLIED_RESULTS:
        raise ReadError(count, f"expected at most {MAX_IMPLIED_RESULTS} outputs")
    values = [
        reader.untyped(keyword, data.text, type),
        reader.untyped(keyword, index.text, _INDEX_TENSOR),
        *control_operands(reader, keyword, controls),
    ]
    results = [type] * outputs.value + [ir.CONTROL]
    return reader.build(keyword, values, results, attributes.updated({"num_outs": outputs}))


def print_switch_n(printer: Printer, op: ir.Operation) -> OpText | None:
    outputs, controls = op.results[:-1], op.operands[2:]
    if len(op.operands) < 2 or len(set(ir.types_of(outputs))) != 1 or not are_controls([op.results[-1], *controls]):
        return None
    if op.attributes.get("num_outs") is not ir.IntegerAttr(len(outputs)):
        return None
    text = f" {printer.operands(op.operands[:2])} of {len(outputs)}"
    if controls:
        text += f" ({printer.operands(controls)})"
    return f"{text} : {printer.types(outputs[:1])}{printer.dictionary(op.attributes, ['num_outs'])}"


def enter(
    reader: Reader,
    keyword: Token,
    operands: list[str],
    frame: Token,
    iterations: Token | None,
    constant: Token | None,
    types: list[ir.Type],
    attributes: ir.DictAttr,
) -> ir.Operation:
    implied = {
        "frame_name": ir.StringAttr(reader.unquoted(frame)),
        "parallel_iterations": number(reader, iterations, None) if iterations else ir.IntegerAttr(_DEFAULT_ITERATIONS),
        "is_constant": ir.BoolAttr(constant is not None),
    }
    return routing(reader, keyword, operands, types, attributes.updated(implied))


def print_enter(printer: Printer, op: ir.Operation) -> OpText | None:
    omitted = ["frame_name", "parallel_iterations", "is_constant"]
    match list(map(op.attributes.get, omitted)):
        case [ir.StringAttr() as frame, ir.IntegerAttr(type=ir.I64) | None as count, ir.BoolAttr() | None as flag]:
            details = f" frame {printer.values.attributes[frame]}"
            if isinstance(count, ir.IntegerAttr) and count.value != _DEFAULT_ITERATIONS:
                details += f" parallel_iterations {count.value}"
            if flag is ir.BoolAttr(True):
                details += " constant "
            return print_routing(printer, op, details, omitted)
    return None


def loop_source(reader: Reader, keyword: Token, type: ir.Type, attributes: ir.DictAttr) -> ir.Operation:
    return reader.build(keyword, (), [type, ir.TOKEN, ir.CONTROL], attributes)


def print_loop_source(printer: Printer, op: ir.Operation) -> OpText | None:
    if op.operands or ir.types_of(op.results[1:]) != [ir.TOKEN, ir.CONTROL]:
        return None
    return f" : {printer.types(op.results[:1])}{printer.dictionary(op.attributes)}"


def loop_sink(
    reader: Reader, keyword: Token, token: Token, names: list[str], type: ir.Type, attributes: ir.DictAttr
) -> ir.Operation:
    values = reader.typed(keyword, [token.text, names[0]], [ir.TOKEN, type])
    return reader.build(keyword, values + control_operands(reader, keyword, names[1:]), (), attributes)


def print_loop_sink(printer: Printer, op: ir.Operation) -> OpText | None:
    token, data = op.operands[:1], op.operands[1:]
    if ir.types_of(token) != [ir.TOKEN] or not data or not are_controls(data[1:]):
        return None
    tail = printer.types(data[:1]) + printer.dictionary(op.attributes)
    return f"[{printer.operands(token)}] {printer.operands(data)} : {tail}"


def control_trigger(reader: Reader, keyword: Token, controls: list[str], attributes: ir.DictAttr) -> ir.Operation:
    return reader.build(keyword, control_operands(reader, keyword, controls), [ir.CONTROL], attributes)


def print_control_trigger(printer: Printer, op: ir.Operation) -> OpText | None:
    if not are_controls(op.operands) or ir.types_of(op.results) != [ir.CONTROL]:
        return None
    return f" {printer.operands(op.operands)}{printer.dictionary(op.attributes)}"


BUILDERS: list[Builder] = [routing, switch_n, enter, loop_source, loop_sink, control_trigger]
FORMS = [
    Form("ROUTING", "Switch Merge Exit LoopCond", print_routing),
    Form("SWITCH_N", "_SwitchN", print_switch_n),
    Form("ENTER", "Enter", print_enter),
    Form("LOOP_SOURCE", "NextIteration.Source", print_loop_source),
    Form("LOOP_SINK", "NextIteration.Sink", print_loop_sink, results=False),
    Form("CONTROL_TRIGGER", "ControlTrigger", print_control_trigger),
]
