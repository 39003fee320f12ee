"""The tf_executor dialect: graphs, islands, and the nodes of TF1 control flow."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    cast_compatible,
    dtypes_agree,
    expect_operands,
    expect_parent,
    expect_regions,
    expect_results,
    invalid,
    single_block,
)

_GRAPH = "tf_executor.graph"
_SOURCE = "tf_executor.NextIteration.Source"
_SINK = "tf_executor.NextIteration.Sink"


def _body(op: ir.Operation, terminator: str) -> tuple[ir.Block, ir.Operation]:
    block, last = single_block(op, 0)
    if last.name != terminator:
        raise invalid(last, f"invalid {op.name} terminator, {terminator.partition('.')[2]} expected")
    return block, last


@verifier("tf_executor.graph")
def _graph(op: ir.Operation) -> None:
    expect_regions(op, 1)
    expect_operands(op, 0)
    block, fetch = _body(op, "tf_executor.fetch")
    if any(argument.users for argument in block.arguments):
        raise invalid(op, "has arguments, which nothing can give it")
    for node in block:
        if node.name == _GRAPH or not node.name.startswith("tf_executor."):
            where = f"directly inside another {_GRAPH}" if node.name == _GRAPH else f"inside a {_GRAPH} region"
            raise invalid(node, f"unallowed {where}")
    if len(fetch.operands) < len(op.results):
        raise invalid(fetch, "does not have enough operands to cover the graph returned values")
    for index, operand in enumerate(fetch.operands):
        if index >= len(op.results):
            if operand.type is not ir.CONTROL:
                raise invalid(fetch, f"operand #{index} does not have a graph results to bind")
        elif operand.type is ir.CONTROL:
            raise invalid(fetch, f"operand #{index} is a control type, can't be bound to a graph result")
        elif operand.type is not (wanted := op.results[index].type):
            raise invalid(fetch, f"operand #{index} type mismatch graph results ('{wanted}' != '{operand.type}')")


@verifier("tf_executor.fetch")
def _fetch(op: ir.Operation) -> None:
    expect_parent(op, _GRAPH)


@verifier("tf_executor.island")
def _island(op: ir.Operation) -> None:
    """A model is mostly islands, so the checks of its counts are called only when one is sure to fail."""
    results = op.results
    if len(op.regions) != 1 or not results or results[-1].type is not ir.CONTROL:
        expect_regions(op, 1)
        _expect_control_result(op)
    if op.operands:
        _expect_controls(op, 0)
    expect_parent(op, _GRAPH)
    block, terminator = _body(op, "tf_executor.yield")
    if block.arguments:
        raise invalid(op, "expects body without any arguments")
    yielded = terminator.operands
    if len(yielded) != len(results) - 1:
        raise invalid(terminator, f"has {len(yielded)} operand, but island returns {len(results) - 1}")
    for result in results[:-1]:
        if yielded[result.index].type is not result.type:
            raise invalid(terminator, f"operand #{result.index} type mismatch island results")
        if result.type is ir.CONTROL:
            raise invalid(terminator, f"unexpected control type for operand #{result.index}")


@verifier("tf_executor.yield")
def _yield(op: ir.Operation) -> None:
    expect_parent(op, "tf_executor.island")


def _expect_controls(op: ir.Operation, start: int) -> None:
    for index, operand in enumerate(op.operands[start:], start):
        if operand.type is not ir.CONTROL:
            raise invalid(op, f"operand #{index} must be variadic of control, but got '{operand.type}'")


def _expect_control_result(op: ir.Operation) -> None:
    expect_results(op, 1, or_more=True)
    if (last := op.results[-1]).type is not ir.CONTROL:
        raise invalid(op, f"result #{last.index} must be control, but got '{last.type}'")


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


def _expect_same_dtype(op: ir.Operation, inputs: Sequence[ir.Value], outputs: Sequence[ir.Value]) -> None:
    for source in inputs:
        for output in outputs:
            if not dtypes_agree(source.type, output.type):
                raise invalid(op, f"expects data of one dtype, but got '{source.type}' vs '{output.type}'")


@verifier("tf_executor.Enter tf_executor.Exit tf_executor.LoopCond")
def _forwarding(op: ir.Operation) -> None:
    _expect_node(op, inputs=1, outputs=1)


@verifier("tf_executor.Switch")
def _switch(op: ir.Operation) -> None:
    _expect_node(op, inputs=2, outputs=2)
    _expect_same_dtype(op, op.operands[:1], op.results[:-1])


@verifier("tf_executor._SwitchN")
def _switch_n(op: ir.Operation) -> None:
    count = op.attributes.get("num_outs")
    if not isinstance(count, ir.IntegerAttr):
        raise invalid(op, "expects a `num_outs` integer attribute")
    if count.value != len(op.results) - 1:
        raise invalid(op, f"expect `num_outs` ({count.value}) results but got {len(op.results) - 1}")
    _expect_node(op, inputs=2, outputs=count.value)
    _expect_same_dtype(op, op.operands[:1], op.results[:-1])


@verifier("tf_executor.Merge")
def _merge(op: ir.Operation) -> None:
    data = [operand for operand in op.operands if operand.type is not ir.CONTROL]
    if not data:
        raise invalid(op, "expects at least one operand")
    _expect_node(op, inputs=len(data), outputs=2)
    _expect_same_dtype(op, data, op.results[:1])


@verifier("tf_executor.ControlTrigger")
def _control_trigger(op: ir.Operation) -> None:
    _expect_node(op, inputs=0, outputs=0)


@verifier("tf_executor.NextIteration.Source")
def _source(op: ir.Operation) -> None:
    _expect_node(op, inputs=0, outputs=2)
    expect_operands(op, 0)
    token = op.results[1]
    if token.type is not ir.TOKEN:
        raise invalid(op, f"result #1 must be token, but got '{token.type}'")
    if len(token.users) != 1:
        raise invalid(op, "expects a single user for produced token")
    if token.users[0].name != _SINK:
        raise invalid(op, "token should be consumed by a sink op")


@verifier("tf_executor.NextIteration.Sink")
def _sink(op: ir.Operation) -> None:
    expect_parent(op, _GRAPH)
    expect_regions(op, 0)
    expect_results(op, 0)
    expect_operands(op, 2, or_more=True)
    _expect_controls(op, 2)
    token, sent = op.operands[:2]
    source = token.owner
    if not isinstance(source, ir.Operation) or source.name != _SOURCE or token.index != 1:
        raise invalid(op, f"expects a token directly produced by a {_SOURCE} op")
    if not cast_compatible(sent.type, received := source.results[0].type):
        raise invalid(op, f"input type '{sent.type}' mismatch the {_SOURCE} output type: '{received}'")
