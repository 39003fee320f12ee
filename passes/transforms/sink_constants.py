"""`-sink-constant-arguments`: bring constants to the ops that use them, where a call could not be inlined."""

from irtool import ir
from irtool.opdefs.interfaces import Call
from irtool.rewrite import Rewriter, constant_of
from irtool.rewrite.rewriter import without
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import interface_of, passed_span

from ..engine.write_back import update_signature

_BY_ARGUMENT = ("arg_attrs", "tf._input_shapes")


def run(module: ir.Module) -> bool:
    """Move the constant operands of a private function's only call into that function."""
    call_graph, rewriter = CallGraph(module.operation), Rewriter()
    for function in [each for group in reversed(call_graph.components) for each in group]:  # Callers come first.
        calls = call_graph.references.get(function, [])
        is_hidden = ir.has_body(function) and not ir.is_public(function)
        if is_hidden and len(calls) == 1 and isinstance(interface_of(calls[0]), Call):
            _sink(calls[0], function, rewriter)
    return rewriter.edits > 0


def _sink(call: ir.Operation, function: ir.Operation, rewriter: Rewriter) -> None:
    span, body = passed_span(call), function.body
    if len(call.operands[span]) != len(body.arguments) or not body.first or not rewriter.may_drop_operands(call):
        return
    sunk = set()
    for argument, operand in zip(body.arguments, call.operands[span], strict=True):
        # A constant that other ops use too would be stored twice.
        if constant_of(operand) is not None and len(operand.users) == 1 and isinstance(operand.owner, ir.Operation):
            rewriter.replace_uses(argument, rewriter.before(body.first).insert(operand.owner.clone()))
            sunk.add(argument.index)
    if not sunk:
        return
    rewriter.set_operands(call, without(call.operands, {span.start + each for each in sunk}))
    rewriter.remove_arguments(body, sunk)
    update_signature(function, ir.function_type(function).results)
    for holder, name in [(holder, name) for holder in (function, call) for name in _BY_ARGUMENT]:
        if isinstance(listed := holder.attributes.get(name), ir.ArrayAttr):
            holder.set_attribute(name, ir.ArrayAttr(tuple(without(listed.items, sunk))))
