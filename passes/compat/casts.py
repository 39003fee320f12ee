"""Casts in the input, and arithmetic, whose operands and results must keep one shape."""

from irtool import ir
from irtool.dialects.tf import make_cast
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait

from .combining import can_be_refined, conflict, merged, same_dtype, shape, with_shape
from .op_sets import ALWAYS_CAST_BACK, BYPASSED_ONLY_TODAY
from .solver import CompatSolver


def cast(solver: CompatSolver, op: ir.Operation) -> None:
    """Refine a cast's result, unless every user would need it cast back to its old type.

    A return counts as such a user. When types are written back, it takes the cast's operand instead.
    """
    (operand,), (result,) = op.operands, op.results
    source = solver.type_seen(operand, op)
    is_kept = op.name in BYPASSED_ONLY_TODAY and solver.era.keeps_returned_tensor_casts
    is_wanted = is_kept or any(map(solver.tolerance.tolerates, result.users))
    returns = [user for user in result.users if has_trait(user, Trait.RETURN)]
    may_fold = is_wanted or returns or not result.users or not same_dtype(source, result.type)
    if may_fold and op.name not in ALWAYS_CAST_BACK:
        solver.infer(op)
    if is_wanted and can_be_refined(result.type):
        if same_dtype(source, result.type) and not conflict(source, result.type):
            solver.retype(result, merged(result.type, source))
        elif shape(source) is not None:
            solver.retype(result, with_shape(result.type, shape(source)))
    solver.agenda.wake(returns)


def tf_cast(value: ir.Value, type: ir.Type, before: ir.Operation) -> ir.Operation:
    """Insert TensorFlow's own cast, which can change the dtype too."""
    cast = make_cast(value, type)
    if cast is None:
        raise ir.Error(f"cannot cast {value.type} to {type}")
    cast.position, cast.location = before.position, before.location
    cast.insert_before(before)
    return cast


def arithmetic(solver: CompatSolver, op: ir.Operation) -> None:
    for operand in op.operands:
        for result in op.results:
            solver.merge(result, solver.type_seen(operand, op))
