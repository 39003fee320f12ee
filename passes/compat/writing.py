"""Writing the solved types back, with casts where TensorFlow's pass puts them."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait

from ..engine.casts import Casts
from ..engine.write_back import cast_operands, exact_callee, match_results, required_types, update_signature
from .casts import tf_cast
from .combining import merged, same_dtype
from .conflicts import can_conflict, hide_conflicts
from .ill_shaped import hide_ill_shaped_ops
from .op_sets import CASTS, DEVICE_CALLS, is_arithmetic
from .solver import CompatSolver


def write_back(solver: CompatSolver) -> None:
    casts, call_graph, agenda = Casts(default_dialect="tf"), solver.call_graph, solver.agenda
    intolerant = agenda.select(lambda name: solver.tolerance.may_need_cast(name, agenda.names))
    if needed := {operand for op in intolerant for operand in op.operands}:
        for value, declared in solver.declared.items():
            if value in needed and value.type is not declared:
                _cast_back(solver, casts, value, declared)
    hide_ill_shaped_ops(solver, casts)
    functions = [function for function in call_graph.functions if ir.has_body(function)]
    for function in functions:
        _cast_returned_values(solver, casts, function)
    for op in agenda.select(can_conflict):
        hide_conflicts(solver, casts, op)
    for function in functions:
        returns = solver.returns_of(function)
        update_signature(function, ir.types_of(returns[0].operands) if returns else ir.function_type(function).results)
    calls = {op: callee for op in call_graph.holder if (callee := exact_callee(call_graph, op))}
    calls = {op: callee for op, callee in calls.items() if op.name not in DEVICE_CALLS}
    strict = [*calls, *agenda.select(is_arithmetic)]
    cast_operands(casts, {op: required_types(call_graph, op) or () for op in strict})
    for call, callee in calls.items():
        match_results(casts, call, callee)


def _cast_back(solver: CompatSolver, casts: Casts, value: ir.Value, declared: ir.Type) -> None:
    """TensorFlow gives the users that need the old type one cast, directly after the definition."""
    users = [user for user in value.users if solver.tolerance.needs_cast(value, user)]
    if isinstance(value.owner, ir.Operation) and has_trait(value.owner.parent, Trait.GRAPH):
        for user in users:  # A cast cannot stand between islands.
            for position, operand in enumerate(user.operands):
                if operand is value:
                    casts.for_operand(user, position, declared)
    elif users:
        casts.for_users(value, declared, users)


def _cast_returned_values(solver: CompatSolver, casts: Casts, function: ir.Operation) -> None:
    returns = solver.returns_of(function)
    if len(returns) == 1 and function in solver.results:
        _bypass_returned_casts(casts, returns[0])
    else:
        cast_operands(casts, dict.fromkeys(returns, solver.result_types(function)))


def _bypass_returned_casts(casts: Casts, exit: ir.Operation) -> None:
    """TensorFlow returns the operand of a cast that only hides what is known, or else a sharper cast of it."""
    for position in range(len(exit.operands)):
        while isinstance(cast := exit.operands[position].owner, ir.Operation) and cast.name in CASTS:
            (result,), (source,) = cast.results, cast.operands
            sharper = merged(result.type, source.type)
            if sharper is result.type:
                break
            if same_dtype(source.type, sharper):
                exit.set_operand(position, source)
                casts.for_operand(exit, position, sharper)
            else:
                exit.set_operand(position, tf_cast(source, sharper, before=exit).results[0])
            if not result.users:
                cast.erase()
