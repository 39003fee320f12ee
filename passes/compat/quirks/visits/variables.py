"""Resource variables and checkpoints, whose types come from their users."""

from irtool import ir

from ...combining import can_be_refined, merged, shape, subtypes, with_shape, with_subtypes
from ...solver import CompatSolver, Visitor
from .assignments import ASSIGN, READ, escapes


def variable_handle(solver: CompatSolver, op: ir.Operation) -> None:
    """A variable that is only read and assigned is guessed to keep one shape, through every handle of its name."""
    (handle,) = op.results
    if not can_be_refined(handle.type) or escapes(handle):
        return
    # A read before any assignment sees what was there, about which the assignments say nothing.
    telling = (READ,) if handle.users and handle.users[0].name == READ else (ASSIGN, READ)
    users = [user for user in reversed(handle.users) if user.name in telling]
    contents = [user.results[0] if user.results else user.operands[1] for user in users]
    type = handle.type
    for value in contents:
        type = merged(type, with_subtypes(type, (value.type,)))
        solver.watch(value, op)
    held = subtypes(type)
    if held and (assigned := solver.assignments().to(op, held[0])) is not None:
        solver.merge(handle, with_subtypes(type, (solver.guesses.make(handle, held[0], assigned),)))


def restore(solver: CompatSolver, op: ir.Operation) -> None:
    """A restored tensor has the shape of the first variable that it is assigned to."""
    if len(op.results) != 1 or not can_be_refined(op.results[0].type):
        return
    (result,) = op.results
    pending = result.users[::-1]
    while pending:
        user = pending.pop()
        if user.name in ("tf.Cast", "tf.Identity"):
            pending += user.results[0].users[::-1]
        elif user.name == ASSIGN:
            solver.watch(user.operands[0], op)
            if held := subtypes(user.operands[0].type):
                solver.retype(result, with_shape(result.type, shape(held[0])))
                return


VISITORS: dict[str, Visitor] = {"tf.VarHandleOp": variable_handle, "tf.Restore": restore, "tf.RestoreV2": restore}
