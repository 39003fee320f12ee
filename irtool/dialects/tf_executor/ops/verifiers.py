"""The checks of graphs, islands, and the nodes of TF1 control flow."""

from typing import Final

from irtool import ir
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.declaration import ANY_TENSOR, TypeConstraint, attribute_constraint
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    dtypes_agree,
    expect,
    expect_attribute,
    expect_operands,
    expect_parent,
    expect_regions,
    expect_results,
    invalid,
    is_graph_node,
    single_block,
)
from irtool.verifier.declared import expect_constraints
from irtool.verifier.types import broadcast_sizes, is_broadcastable, shape, without_ref

_GRAPH: Final = "tf_executor.graph"
_ISLAND: Final = "tf_executor.island"
_SOURCE = "tf_executor.NextIteration.Source"
_SINK = "tf_executor.NextIteration.Sink"

_BOOLEANS = TypeConstraint("tensor of 1-bit signless integer values", elements=frozenset({"i1"}))
_INTEGERS = TypeConstraint("tensor of 32-bit signless integer values", elements=frozenset({"i32"}))
_ENTER_ATTRIBUTES = {
    "frame_name": attribute_constraint("string attribute"),
    "is_constant": attribute_constraint("bool attribute"),
    "parallel_iterations": attribute_constraint("64-bit signless integer attribute"),
}


def _wrong_terminator(op: ir.Operation, last: ir.Operation, wanted: str) -> Exception:
    return invalid(last, f"invalid {op.name} terminator, {wanted} expected")


@verifier(_GRAPH)
def _graph(op: ir.Operation) -> None:
    expect_regions(op, 1)
    expect_operands(op, 0)
    block, fetch = single_block(op, 0, name="body")
    if any(argument.users for argument in block.arguments):
        raise invalid(op, "has arguments, which nothing can give it")
    for node in block:
        if node.name != _ISLAND and (node.name == _GRAPH or not node.name.startswith("tf_executor.")):
            where = f"directly inside another {_GRAPH}" if node.name == _GRAPH else f"inside a {_GRAPH} region"
            raise invalid(node, f"unallowed {where}")
    if fetch.name != "tf_executor.fetch":
        raise _wrong_terminator(op, fetch, "fetch")
    if len(fetch.operands) < len(op.results):
        raise invalid(fetch, "does not have enough operands to cover the graph returned values")
    for index, operand in enumerate(fetch.operands):
        if operand.type is ir.CONTROL:
            if index < len(op.results):
                raise invalid(fetch, f"operand #{index} is a control type, can't be bound to a graph result")
            break
        if index >= len(op.results):
            raise invalid(fetch, f"operand #{index} does not have a graph results to bind")
        if operand.type is not (wanted := op.results[index].type):
            raise invalid(fetch, f"operand #{index} type mismatch graph results ('{wanted}' != '{operand.type}')")


@verifier("tf_executor.fetch")
def _fetch(op: ir.Operation) -> None:
    expect_parent(op, _GRAPH)
    _data_before_controls(op)


@verifier(_ISLAND)
def _island(op: ir.Operation) -> None:
    """A model is mostly islands, so the checks of its counts are called only when one is sure to fail."""
    results = op.results
    if len(op.regions) != 1 or not results or results[-1].type is not ir.CONTROL:
        expect_regions(op, 1)
        _expect_control_result(op)
    expect_parent(op, _GRAPH)
    if op.operands:
        _expect_controls(op, 0)
    block, terminator = single_block(op, 0, None, "body")
    if block.arguments:
        raise invalid(op, "expects body without any arguments")
    if terminator.name != "tf_executor.yield":
        raise _wrong_terminator(op, terminator, "yield")
    yielded = terminator.operands
    if len(yielded) != len(results) - 1:
        raise invalid(terminator, f"has {len(yielded)} operand, but island returns {len(results) - 1}")
    for index, value in enumerate(yielded):
        if value.type is not results[index].type:
            raise invalid(terminator, f"operand #{index} type mismatch island results")
        if value.type is ir.CONTROL:
            raise invalid(terminator, f"unexpected control type for operand #{index}")


@verifier("tf_executor.yield")
def _yield(op: ir.Operation) -> None:
    expect_parent(op, _ISLAND)


def _data_before_controls(op: ir.Operation) -> list[ir.Value]:
    data = [operand for operand in op.operands if operand.type is not ir.CONTROL]
    has_seen_control = False
    for index, operand in enumerate(op.operands):
        if operand.type is ir.CONTROL:
            has_seen_control = True
        elif has_seen_control:
            sequel = "failed to verify that all control inputs must appear after any non-control input"
            raise invalid(op, f"found non-control operand #{index} after control operand", sequel=sequel)
    return data


def _expect_controls(op: ir.Operation, start: int) -> None:
    for index, operand in enumerate(op.operands[start:], start):
        if operand.type is not ir.CONTROL:
            raise invalid(op, f"operand #{index} must be variadic of control, but got '{operand.type}'")


def _expect_control_result(op: ir.Operation) -> None:
    expect_results(op, 1, or_more=True)
    if (last := op.results[-1]).type is not ir.CONTROL:
        raise invalid(op, f"result #{last.index} must be control, but got '{last.type}'")


def _expect_type(op: ir.Operation, side: str, index: int, constraint: TypeConstraint) -> None:
    type = (op.operands if side == "operand" else op.results)[index].type
    if not constraint.accepts(without_ref(type) if is_graph_node(op) else type):
        raise invalid(op, f"{side} #{index} must be {constraint.description}, but got '{type}'")


def _expect_node(op: ir.Operation, inputs: int, outputs: int) -> None:
    """A node takes its data and then any control inputs, and gives its data and then one control token."""
    expect_regions(op, 0)
    expect_results(op, outputs + 1)
    expect_operands(op, inputs, or_more=True)
    expect_parent(op, _GRAPH)
    _expect_controls(op, inputs)
    _expect_control_result(op)
    for side, values in (("operand", op.operands[:inputs]), ("result", op.results[:-1])):
        for index, value in enumerate(values):
            if value.type is ir.CONTROL:
                raise invalid(op, f"{side} #{index} must be data, but got '{value.type}'")


def _expect_forwarded(op: ir.Operation, *results: str) -> None:
    for name, result in zip(results, op.results, strict=False):
        if not is_broadcastable(op.operands[0].type, result.type):
            raise invalid(op, f"failed to verify that data operand must be broadcastable to {name}")


def _expect_routed(op: ir.Operation, data: ir.Value, output: ir.Value, if_unfit: str) -> None:
    """A ref may become a value, but a value no ref. What handles hold makes no difference."""
    found = f"but got '{data.type}' vs '{output.type}'"
    if is_ref(output.type) and not is_ref(data.type) and not is_graph_node(op):
        raise invalid(op, f"expects same operand and output element type {found}")
    sizes = broadcast_sizes(shape(data) or (), shape(output) or ())
    expect(op, dtypes_agree(data.type, output.type) and sizes is not None, f"{if_unfit} {found}")


@verifier("tf_executor.Exit")
def _exit(op: ir.Operation) -> None:
    _expect_node(op, inputs=1, outputs=1)
    _expect_forwarded(op, "result")


@verifier("tf_executor.Enter")
def _enter(op: ir.Operation) -> None:
    _exit(op)
    expect_attribute(op, "frame_name", ir.StringAttr)
    expect_constraints(op, _ENTER_ATTRIBUTES)


@verifier("tf_executor.LoopCond")
def _loop_condition(op: ir.Operation) -> None:
    _expect_node(op, inputs=1, outputs=1)
    _expect_type(op, "operand", 0, _BOOLEANS)
    _expect_type(op, "result", 0, _BOOLEANS)


@verifier("tf_executor.Switch")
def _switch(op: ir.Operation) -> None:
    _expect_node(op, inputs=2, outputs=2)
    _expect_type(op, "operand", 1, _BOOLEANS)
    _expect_forwarded(op, "true result", "false result")


@verifier("tf_executor._SwitchN")
def _switch_n(op: ir.Operation) -> None:
    _expect_node(op, inputs=2, outputs=max(len(op.results) - 1, 0))
    _expect_type(op, "operand", 1, _INTEGERS)
    count, data = expect_attribute(op, "num_outs", ir.IntegerAttr).value, op.operands[0].type
    expect(op, count == len(op.results) - 1, f"expect `num_outs` ({count}) results but got {len(op.results) - 1}")
    expect(op, ANY_TENSOR.accepts(data), f"expects data operand to have tensor type but got '{data}'")
    for result in op.results[:-1]:
        expect(op, ANY_TENSOR.accepts(result.type), f"expects outputs to have tensor type but got '{result.type}'")
        _expect_routed(op, op.operands[0], result, "expects data operand to be broadcastable with all output types")


@verifier("tf_executor.Merge")
def _merge(op: ir.Operation) -> None:
    data = _data_before_controls(op)
    _expect_node(op, inputs=len(data), outputs=2)
    _expect_type(op, "result", 0, ANY_TENSOR)
    _expect_type(op, "result", 1, _INTEGERS)
    expect(op, op.operands, "expects at least one operand")
    expect(op, data, "expects a non-control input")
    for operand in data:
        expect(
            op, ANY_TENSOR.accepts(operand.type), f"expects data operands to have tensor type but got '{operand.type}'"
        )
        _expect_routed(op, operand, op.results[0], "expects all operands to be broadcastable with output type")


@verifier("tf_executor.ControlTrigger")
def _control_trigger(op: ir.Operation) -> None:
    _expect_node(op, inputs=0, outputs=0)


@verifier(_SOURCE)
def _source(op: ir.Operation) -> None:
    expect_operands(op, 0)
    _expect_node(op, inputs=0, outputs=2)
    token = op.results[1]
    expect(op, token.type is ir.TOKEN, f"result #1 must be token, but got '{token.type}'")
    expect(op, len(token.users) == 1, "expects a single user for produced token")
    expect(op, all(user.name == _SINK for user in token.users), "token should be consumed by a sink op")


@verifier(_SINK)
def _sink(op: ir.Operation) -> None:
    expect_regions(op, 0)
    expect_results(op, 0)
    expect_operands(op, 2, or_more=True)
    expect_parent(op, _GRAPH)
    token, sent = op.operands[:2]
    expect(op, token.type is ir.TOKEN, f"operand #0 must be token, but got '{token.type}'")
    _expect_controls(op, 2)
    source = token.owner
    if not isinstance(source, ir.Operation):
        raise invalid(op, f"expects a token directly produced by a {_SOURCE} op: ")
    expect(op, source.name == _SOURCE, f"expects a token produced by a {_SOURCE} op: ")
    received = source.results[0].type
    if sent.type is not received:
        raise invalid(op, f"input type '{sent.type}' mismatch the {_SOURCE} output type: '{received}'")
