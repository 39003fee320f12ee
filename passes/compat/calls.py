"""Calls and returns, and passing types into the functions that an op names."""

from collections.abc import Sequence
from functools import reduce

from irtool import ir
from irtool.structure.call_graph import CALLEE_ATTRIBUTES, call_arguments
from irtool.structure.tasks import Task

from .combining import joined
from .known import NOTHING
from .solver import Solver

_CONTROL_FLOW = frozenset({"tf.Case", "tf.If", "tf.While"})


def types_of(values: Sequence[ir.Value]) -> list[ir.Type]:
    return [value.type for value in values]


def input_types(function: ir.Operation) -> Sequence[ir.Type]:
    return types_of(function.body.arguments) if ir.has_body(function) else ir.function_type(function).inputs


def has_one_user(solver: Solver, function: ir.Operation) -> bool:
    references = solver.call_graph.references[function]
    return references[0] is references[-1]


def accepts_pushes(solver: Solver, op: ir.Operation, function: ir.Operation) -> bool:
    """Whether the arguments of `function` may take the types of the operands of `op`."""
    if not ir.has_body(function) or function in solver.call_graph.recursive:
        return False
    return has_one_user(solver, function) or _calls_agree(solver, op, function)


def push(solver: Solver, op: ir.Operation, function: ir.Operation | None, types: Sequence[ir.Type]) -> Task[None]:
    """Overwrite the types of a function's arguments, if it accepts that, and solve it."""
    if function and accepts_pushes(solver, op, function):
        for argument, type in zip(function.body.arguments, types, strict=False):
            solver.force(argument, type)
        solver.pushers[function] = op
        yield solver.settle(function)
        del solver.pushers[function]
    elif function and op.name in _CONTROL_FLOW and not has_one_user(solver, function):
        _warn_of_reuse(solver, op, function)


def _calls_agree(solver: Solver, op: ir.Operation, function: ir.Operation) -> bool:
    """Whether only calls name `function`, all with the operand types of `op`. A check resumes the last one."""
    calls = solver.call_graph.references[function]

    def operand_types(call: ir.Operation) -> list[ir.Type]:
        return [solver.type_seen(operand, call) for operand in call.operands]

    wanted = operand_types(calls[0])
    types, count = solver.agreeing_calls.get(function, (wanted, 0))
    if types != wanted:
        count = 0
    while count < len(calls) and calls[count].name in CALLEE_ATTRIBUTES and operand_types(calls[count]) == wanted:
        count += 1
    solver.agreeing_calls[function] = wanted, count
    return count == len(calls) and operand_types(op) == wanted


def _warn_of_reuse(solver: Solver, op: ir.Operation, function: ir.Operation) -> None:
    if (function, "warning") not in solver.reports:
        name, count = ir.symbol_name(function), len(set(solver.call_graph.references[function]))
        message = f"expected control flow function @{name} to have exactly 1 use, found {count}."
        solver.reports[function, "warning"] = message
    if solver.era.warns_at_users_of_reused_functions:
        solver.reports[op, "warning"] = "unable to refine shape of attached function arguments and bodies"


def call(solver: Solver, op: ir.Operation) -> Task[None]:
    """A call of TensorFlow's dialect. Constants enter a callee only from its sole user."""
    function = solver.call_graph.function(op, CALLEE_ATTRIBUTES[op.name])
    if function is None:
        return
    operands = call_arguments(op)
    if has_one_user(solver, function) and accepts_pushes(solver, op, function):
        for argument, operand in zip(function.body.arguments, operands, strict=False):
            solver.learn(argument, solver.known.get(operand, NOTHING).passed_on)
    yield push(solver, op, function, types_of(operands))
    for result, (_, known) in zip(op.results, solver.results.get(function, ()), strict=False):
        solver.learn(result, known)
    receive_results(solver, op)


def receive_results(solver: Solver, op: ir.Operation) -> None:
    """All that a call of another dialect does."""
    if function := solver.call_graph.function(op, CALLEE_ATTRIBUTES[op.name]):
        # Replacing can lose sizes, so around a cycle it might never end.
        update = solver.merge if function in solver.call_graph.recursive else solver.replace
        for result, type in zip(op.results, solver.result_types(function), strict=False):
            update(result, type)


def return_(solver: Solver, op: ir.Operation) -> None:
    """Several returns must keep one signature, so they wait for the last to see what is true of all."""
    function = op.parent
    if function is None or function.name != "func.func":
        return
    returns = solver.returns_of(function)
    if len(returns) == 1:
        results = [(solver.returned_type(value), solver.known.get(value, NOTHING).passed_on) for value in op.operands]
    elif op is returns[-1]:
        columns = zip(*[types_of(each.operands) for each in returns], strict=True)
        results = [(reduce(joined, column), None) for column in columns]
    else:
        solver.agenda.defer(returns[-1])
        return
    if results != solver.results.get(function):
        solver.results[function] = results
        pusher = solver.pushers.get(function)
        solver.agenda.wake([user for user in solver.call_graph.references.get(function, ()) if user is not pusher])
