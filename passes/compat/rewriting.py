"""Making the IR valid again around the refined types: casts, returns and signatures."""

from irtool import ir

from ..engine.casts import cast_for_users, cast_name, make_cast
from .calls import result_types, returns_of, types_of
from .combining import merged, shape, with_shape
from .op_sets import CASTS, is_arithmetic
from .solver import Solver


def rewrite(solver: Solver) -> None:
    foreign: dict[ir.Operation, None] = {}
    for value, declared in solver.declared.items():
        for user in value.users:
            if not user.name.startswith(("tf.", "tf_executor.")):
                foreign.update(dict.fromkeys(value.users))
                _cast_back(solver, value, declared)
                break
    for op in foreign:
        if is_arithmetic(op.name) and op.results:
            _cast_operands(op, [with_shape(each.type, shape(op.results[0].type)) for each in op.operands])
    for function in solver.call_graph.functions:
        _update_signature(solver, function)
    for function in solver.call_graph.functions:
        for user in solver.call_graph.references.get(function, ()):
            if user.name == "func.call":
                _match_signature(user, ir.function_type(function))


def _cast_back(solver: Solver, value: ir.Value, declared: ir.Type) -> None:
    users = [user for user in value.users if solver.needs_cast(value, user)]
    if users and value.type is not declared:
        cast_for_users(value, declared, users)


def _cast_operands(op: ir.Operation, types: list[ir.Type]) -> None:
    for position, (operand, type) in enumerate(zip(op.operands, types, strict=True)):
        if operand.type is not type:
            cast = make_cast(operand, type, op)
            cast.insert_before(op)
            op.set_operand(position, cast.results[0])


def _update_signature(solver: Solver, function: ir.Operation) -> None:
    if not ir.has_body(function):
        return
    returns, results = returns_of(function), list(result_types(solver, function))
    if len(returns) == 1 and function in solver.results:
        _bypass_returned_casts(returns[0])
        results = types_of(returns[0].operands)
    for each in returns:
        _cast_operands(each, results)
    signature = ir.FunctionType(tuple(types_of(function.body.arguments)), tuple(results))
    if signature is not ir.function_type(function):
        ir.set_function_type(function, signature)


def _bypass_returned_casts(op: ir.Operation) -> None:
    """Return the operand of a cast that only hides what is known, or else a sharper cast of it."""
    for position in range(len(op.operands)):
        while isinstance(cast := op.operands[position].owner, ir.Operation) and cast.name in CASTS:
            result, source = cast.results[0], cast.operands[0]
            sharper = merged(result.type, source.type)
            if sharper is result.type or not cast_name(sharper):
                break
            if sharper is not source.type:
                replacement = make_cast(source, sharper, op)
                replacement.insert_before(op)
                (source,) = replacement.results
            op.set_operand(position, source)
            if not result.users:
                cast.erase()


def _match_signature(call: ir.Operation, signature: ir.FunctionType) -> None:
    """`func.call` must have its callee's types exactly."""
    _cast_operands(call, list(signature.inputs))
    for result, type in zip(call.results, signature.results, strict=True):
        if result.type is not type:
            seen, result.type = result.type, type
            if result.users:
                cast_for_users(result, seen, result.users)
