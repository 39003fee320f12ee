"""Calls and returns, and passing types into the functions that an op names."""

from collections.abc import Sequence
from functools import reduce

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop
from irtool.structure.queries import Body, has_trait, interface_of, passed_operands
from irtool.structure.tasks import Task

from ..engine.write_back import keeps_signature
from .combining import joined, same_dtype
from .known import NOTHING
from .solver import CompatSolver


def input_types(function: ir.Operation) -> Sequence[ir.Type]:
    return ir.types_of(function.body.arguments) if ir.has_body(function) else ir.function_type(function).inputs


def has_one_user(solver: CompatSolver, function: ir.Operation) -> bool:
    references = solver.call_graph.references[function]
    return references[0] is references[-1]


def accepts_types(solver: CompatSolver, op: ir.Operation, function: ir.Operation) -> bool:
    """Whether the arguments of `function` may take the types of the operands of `op`."""
    if not ir.has_body(function) or function in solver.call_graph.recursive:
        return False
    return has_one_user(solver, function) or _users_agree(solver, op, function)


def propagate(solver: CompatSolver, op: ir.Operation, function: Body, types: Sequence[ir.Type]) -> Task[None]:
    """Overwrite the types of a function's arguments, if it accepts that, and solve it."""
    if not isinstance(function, ir.Operation):
        return
    if accepts_types(solver, op, function):
        for argument, type in zip(function.body.arguments, types, strict=False):
            if same_dtype(argument.type, type):  # A GraphDef's loop may be given another dtype than its body takes.
                solver.force(argument, type)
        solver.solved_for[function] = op
        yield solver.solve_function(function)
        del solver.solved_for[function]
        solver.reports.pop((function, "warning"), None)
    elif isinstance(interface_of(op), Branch | Loop) and not has_one_user(solver, function):
        _warn_of_reuse(solver, op, function)


def _users_agree(solver: CompatSolver, op: ir.Operation, function: ir.Operation) -> bool:
    """Whether the ops that name `function` all have the operand types of `op`.

    All must be calls, except the first, which may be a loop. The users that agreed last time are not compared again.
    """
    users = solver.call_graph.references[function]

    def operand_types(user: ir.Operation) -> list[ir.Type]:
        return [solver.type_seen(operand, user) for operand in user.operands]

    if not isinstance(interface_of(users[0]), Call | Loop):
        return False
    wanted = operand_types(users[0])
    types, count = solver.agreeing_users.get(function, (wanted, 1))
    if types != wanted:
        count = 1
    while count < len(users) and isinstance(interface_of(users[count]), Call) and operand_types(users[count]) == wanted:
        count += 1
    solver.agreeing_users[function] = wanted, count
    return count == len(users) and operand_types(op) == wanted


def _warn_of_reuse(solver: CompatSolver, op: ir.Operation, function: ir.Operation) -> None:
    if (function, "warning") not in solver.reports:
        name, count = ir.symbol_name(function), len(set(solver.call_graph.references[function]))
        message = f"expected control flow function @{name} to have exactly 1 use, found {count}."
        solver.reports[function, "warning"] = message
    if solver.era.warns_at_users_of_reused_functions:
        solver.reports[op, "warning"] = "unable to refine shape of attached function arguments and bodies"


def call(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    """A call that takes refined operands. Constants enter a callee only from its sole user."""
    (function,) = solver.call_graph.bodies(op)
    if not isinstance(function, ir.Operation):
        return
    operands = passed_operands(op)
    if has_one_user(solver, function) and accepts_types(solver, op, function):
        for argument, operand in zip(function.body.arguments, operands, strict=False):
            solver.learn(argument, solver.known.get(operand, NOTHING).passed_on)
    first_user = solver.call_graph.references[function][0]
    if isinstance(interface_of(first_user), Loop):
        _leave_arguments_to_loop(solver, op, function, first_user)
    else:
        yield propagate(solver, op, function, ir.types_of(operands))
    for result, (_, known) in zip(op.results, solver.results.get(function, ()), strict=False):
        solver.learn(result, known)
    receive_results(solver, op)


def _leave_arguments_to_loop(solver: CompatSolver, op: ir.Operation, body: ir.Operation, loop: ir.Operation) -> None:
    """For a function that is both called and a loop's body, let the loop set the types of the arguments.

    The loop's types hold for a call with the same operand types, but the call's may not hold for a later iteration.
    """
    if body not in solver.called_loop_bodies and accepts_types(solver, op, body):
        solver.called_loop_bodies.add(body)
        solver.agenda.wake([loop])


def receive_results(solver: CompatSolver, op: ir.Operation) -> None:
    """Give a call its callee's result types. At a call that needs exact types, TensorFlow does no more than this."""
    (function,) = solver.call_graph.bodies(op)
    if isinstance(function, ir.Operation):
        # Replacing can lose sizes, so around a cycle it might never end.
        update = solver.merge if function in solver.call_graph.recursive else solver.replace
        for result, type in zip(op.results, solver.result_types(function), strict=False):
            update(result, type)


def return_(solver: CompatSolver, op: ir.Operation) -> None:
    """Record what a function returns. With several returns, that is the join of all, taken at the last one."""
    function = op.parent
    if function is None or not has_trait(function, Trait.FUNCTION):
        return
    if keeps_signature(solver.call_graph, function):
        return
    returns = solver.returns_of(function)
    if len(returns) == 1:
        results = [(solver.returned_type(value), solver.known.get(value, NOTHING).passed_on) for value in op.operands]
    elif op is returns[-1]:
        columns = zip(*[ir.types_of(each.operands) for each in returns], strict=True)
        results = [(reduce(joined, column), None) for column in columns]
    else:
        solver.agenda.defer(returns[-1])
        return
    if results != solver.results.get(function):
        solver.results[function] = results
        waiting = solver.solved_for.get(function)
        solver.agenda.wake([user for user in solver.call_graph.references.get(function, ()) if user is not waiting])
