"""Casts in the input, and `arith` ops, whose operands and results must keep one shape."""

from irtool import ir

from .combining import can_be_refined, conflict, merged, same_dtype, shape, with_shape
from .solver import Solver


def cast(solver: Solver, op: ir.Operation) -> None:
    """A cast stays vague if all its users would have it cast back. A return counts as one, and bypasses it later."""
    solver.infer(op)
    if len(op.operands) != 1 or len(op.results) != 1 or not can_be_refined(op.results[0].type):
        return
    (result,), source = op.results, solver.type_seen(op.operands[0], op)
    is_kept = op.name == "tensor.cast" and solver.era.keeps_returned_tensor_casts
    if is_kept or any(map(solver.tolerates, result.users)):
        if same_dtype(source, result.type) and not conflict(source, result.type):
            solver.retype(result, merged(result.type, source))
        elif shape(source) is not None:
            solver.retype(result, with_shape(result.type, shape(source)))
    solver.agenda.wake(user for user in result.users if user.name == "func.return")


def arithmetic(solver: Solver, op: ir.Operation) -> None:
    for operand in op.operands:
        for result in op.results:
            solver.merge(result, solver.type_seen(operand, op))
