"""The custom forms of branches."""

from collections.abc import Sequence

from irtool import ir
from irtool.ir.scalars import integer
from irtool.ir.types import scalar_of
from irtool.syntax.context import Reader
from irtool.syntax.dense import Elements, dense_attribute
from irtool.syntax.dialect import DialectSyntax, Form, Past
from irtool.syntax.forms import i32_array, sizes_in
from irtool.syntax.op_printer import OpText, Printer
from irtool.syntax.tokens import Token, faults_at

GRAMMAR = """
form: BRANCH target attributes -> branch
    | CONDITIONAL_BRANCH VALUE maybe{weights} "," target "," target attributes -> conditional_branch
    | SWITCH VALUE ":" type "," "[" "default" ":" target cases "]" attributes -> switch
    | ASSERTION VALUE "," STRING attributes -> assertion
target: BLOCK_NAME ["(" values ":" separated{type} ")"] -> target
weights: "weights" "(" "[" separated{INTEGER} "]" ")"
cases: -> empty | cases "," case -> append
case: INTEGER ":" target
"""

Target = tuple[ir.Block, list[ir.Value]]


def target(reader: Reader, block: Token, operands: list[str] | None, types: list[ir.Type] | None) -> Target:
    return reader.scope.block_named(block), reader.operands(operands or (), types or (), block.start)


def _jump(
    reader: Reader, keyword: Token, selector: list[ir.Value], targets: Sequence[Target], attributes: ir.DictAttr
) -> ir.Operation:
    operands = selector + [value for _, values in targets for value in values]
    return reader.build(keyword, operands, (), attributes, (), [block for block, _ in targets])


def _printed_targets(printer: Printer, op: ir.Operation, start: int, sizes: Sequence[int]) -> list[str]:
    """Each successor with its share of the operands from `start` on, or nothing if the shares do not add up."""
    if len(sizes) != len(op.successors) or start + sum(sizes) != len(op.operands):
        return []
    targets = []
    for block, size in zip(op.successors, sizes, strict=True):
        values = printer.typed_operands(op.operands[start : start + size])
        targets.append(printer.labels[block] + (values and f"({values[1:]})"))
        start += size
    return targets


def branch(reader: Reader, keyword: Token, only: Target, attributes: ir.DictAttr) -> ir.Operation:
    return _jump(reader, keyword, [], [only], attributes)


def print_branch(printer: Printer, op: ir.Operation) -> OpText | None:
    targets = _printed_targets(printer, op, 0, [len(op.operands)])
    return f" {targets[0]}{printer.dictionary(op.attributes)}" if targets else None


def conditional_branch(
    reader: Reader,
    keyword: Token,
    test: Token,
    weights: list[Token] | None,
    yes: Target,
    no: Target,
    attributes: ir.DictAttr,
) -> ir.Operation:
    implied = {"operandSegmentSizes": i32_array([1, len(yes[1]), len(no[1])])}
    if weights:
        with faults_at(weights[0]):
            implied["branch_weights"] = i32_array([integer(weight.text) for weight in weights])
    return _jump(reader, keyword, reader.typed(keyword, [test.text], [ir.I1]), [yes, no], attributes.updated(implied))


def print_conditional_branch(printer: Printer, op: ir.Operation) -> OpText | None:
    targets = _printed_targets(printer, op, 1, sizes_in(op.attributes.get("operandSegmentSizes"))[1:])
    if len(targets) != 2 or op.operands[0].type is not ir.I1:
        return None
    test, omitted = printer.operands(op.operands[:1]), ["operandSegmentSizes"]
    if weights := sizes_in(op.attributes.get("branch_weights")):
        test += f" weights({weights})"
        omitted.append("branch_weights")
    return f" {test}, {', '.join(targets)}{printer.dictionary(op.attributes, omitted)}"


def switch(
    reader: Reader,
    keyword: Token,
    flag: Token,
    type: ir.Type,
    default: Target,
    cases: list[tuple[Token, Target]],
    attributes: ir.DictAttr,
) -> ir.Operation:
    sizes = [len(values) for _, (_, values) in cases]
    implied: dict[str, ir.Attribute] = {
        "operandSegmentSizes": i32_array([1, len(default[1]), sum(sizes)]),
        "case_operand_segments": i32_array(sizes),
    }
    if cases:
        values = Elements((len(cases),), [value.text for value, _ in cases], [])
        with faults_at(cases[0][0]):
            vector = ir.ShapedType(f"vector<{len(cases)}x{type}>", values.shape, type)
            implied["case_values"] = dense_attribute(values, vector)
    targets = [default, *(destination for _, destination in cases)]
    return _jump(reader, keyword, reader.typed(keyword, [flag.text], [type]), targets, attributes.updated(implied))


def print_switch(printer: Printer, op: ir.Operation) -> OpText | None:
    omitted = ["operandSegmentSizes", "case_operand_segments", "case_values"]
    segments, case_sizes, values = map(op.attributes.get, omitted)
    default, *cases = _printed_targets(printer, op, 1, sizes_in(segments)[1:2] + sizes_in(case_sizes)) or [""]
    scalar = scalar_of(op.operands[0].type) if default else None
    if scalar is None or scalar.format:
        return None
    data = values.data if isinstance(values, ir.DenseAttr) and isinstance(values.data, bytes) else b""
    numbers = scalar._replace(signedness="u").spell(data * len(cases) if len(data) == scalar.size else data)
    if len(numbers) != len(cases):
        return None
    lines = [f"default: {default}", *(f"{number}: {case}" for number, case in zip(numbers, cases, strict=True))]
    end = f"\n{printer.indent}]" if cases else "]"
    rows = ",".join([f"\n{printer.indent}  {line}" for line in lines])
    return f"{printer.typed_operands(op.operands[:1])}, [{rows}{end}{printer.dictionary(op.attributes, omitted)}"


def assertion(reader: Reader, keyword: Token, test: Token, message: Token, attributes: ir.DictAttr) -> ir.Operation:
    attributes = attributes.updated({"msg": ir.StringAttr(reader.unquoted(message))})
    return reader.build(keyword, reader.typed(keyword, [test.text], [ir.I1]), (), attributes)


def print_assertion(printer: Printer, op: ir.Operation) -> OpText | None:
    message = op.attributes.get("msg")
    if ir.types_of(op.operands) != [ir.I1] or not isinstance(message, ir.StringAttr):
        return None
    others = printer.dictionary(op.attributes, ["msg"])
    return f" {printer.operands(op.operands)}, {printer.values.attributes[message]}{others}"


SYNTAX = DialectSyntax(
    "cf",
    [
        Form("BRANCH", "br", print_branch, successors=True, results=False),
        Form("CONDITIONAL_BRANCH", "cond_br", print_conditional_branch, successors=True, results=False),
        Form("SWITCH", "switch", print_switch, successors=True, results=False),
        Form("ASSERTION", "assert", print_assertion, results=False),
    ],
    grammar=GRAMMAR,
    builders=[target, branch, conditional_branch, switch, assertion],
    past=Past({f"cf.{op}": f"std.{op}" for op in ("br", "cond_br", "switch", "assert")}, is_new=True),
)
