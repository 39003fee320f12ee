"""Making the IR valid again around the refined types: casts, returns and signatures."""

from collections.abc import Sequence

from irtool import ir

from ..engine.casts import cast_for_users, cast_name, cast_operand
from .calls import types_of
from .combining import merged, shape, with_shape
from .conflicts import CONTROL_FLOW, hide_conflicts
from .op_sets import ARITHMETIC, CASTS
from .solver import Solver


def rewrite(solver: Solver) -> None:
    for value, declared in solver.declared.items():
        for user in value.users:
            if not user.name.startswith(("tf.", "tf_executor.")) and value.type is not declared:
                _cast_back(solver, value, declared)
                break
    functions = [function for function in solver.call_graph.functions if ir.has_body(function)]
    for function in functions:
        _mend_returns(solver, function)
    for op in solver.agenda.ops:
        if op.name in CONTROL_FLOW:
            hide_conflicts(solver, op)
        elif op.name in ARITHMETIC and op.results:
            _cast_operands(op, [with_shape(operand.type, shape(op.results[0].type)) for operand in op.operands])
    for function in functions:
        _update_signature(solver, function)


def _cast_back(solver: Solver, value: ir.Value, declared: ir.Type) -> None:
    users = [user for user in value.users if solver.needs_cast(value, user)]
    holder = value.owner.parent
    if isinstance(value.owner, ir.Operation) and holder and holder.name == "tf_executor.graph":
        for user in users:  # A cast cannot stand between islands.
            _cast_operands(user, [declared if operand is value else operand.type for operand in user.operands])
    elif users:
        cast_for_users(value, declared, users)


def _cast_operands(op: ir.Operation, types: Sequence[ir.Type]) -> None:
    for position, type in enumerate(types):
        cast_operand(op, position, type)


def _mend_returns(solver: Solver, function: ir.Operation) -> None:
    returns = solver.returns_of(function)
    if len(returns) == 1 and function in solver.results:
        _bypass_returned_casts(returns[0])
    else:
        for each in returns:
            _cast_operands(each, solver.result_types(function))


def _bypass_returned_casts(op: ir.Operation) -> None:
    """Return the operand of a cast that only hides what is known, or else a sharper cast of it."""
    for position in range(len(op.operands)):
        while isinstance(cast := op.operands[position].owner, ir.Operation) and cast.name in CASTS:
            (result,), (source,) = cast.results, cast.operands
            sharper = merged(result.type, source.type)
            if sharper is result.type or not cast_name(sharper):
                break
            op.set_operand(position, source)
            cast_operand(op, position, sharper)
            if not result.users:
                cast.erase()


def _update_signature(solver: Solver, function: ir.Operation) -> None:
    declared, returns = ir.function_type(function), solver.returns_of(function)
    results = tuple(types_of(returns[0].operands)) if returns else declared.results
    signature = ir.FunctionType(tuple(types_of(function.body.arguments)), results)
    if signature is not declared:
        ir.set_function_type(function, signature)
    for user in solver.call_graph.references.get(function, ()):
        if user.name == "func.call" and solver.call_graph.function(user, "callee") is function:
            _match_signature(user, signature)


def _match_signature(call: ir.Operation, signature: ir.FunctionType) -> None:
    """`func.call` must have its callee's types exactly."""
    _cast_operands(call, signature.inputs)
    for result, type in zip(call.results, signature.results, strict=True):
        if result.type is not type:
            seen, result.type = result.type, type
            if result.users:
                cast_for_users(result, seen, result.users)
