"""TF1 control flow, where the values that an island takes also decide whether it runs."""

from irtool import ir
from irtool.structure.queries import route_of, underlying


def steers_its_island(op: ir.Operation, graph: ir.Operation) -> bool:
    """Whether, without `op`, its island might run in a branch that is not taken."""
    return any(operand.owner.parent is graph and not _is_covered(operand, op) for operand in op.operands)


def _is_covered(value: ir.Value, op: ir.Operation) -> bool:
    """Whether another op of the block, itself in use, takes a value that is dead whenever this one is."""
    if any(_is_in_use_beside(user, op) for user in value.users):
        return True
    switch = value.owner
    if not isinstance(switch, ir.Operation) or route_of(switch) != "switch" or len(switch.operands) != 2:
        return False
    if underlying(switch.operands[0]) is not underlying(switch.operands[1]):
        return False
    # A `Switch` of its own predicate only says which branch runs, as any other `Switch` on that predicate does.
    others = [operand for user in op.block or () if _is_in_use_beside(user, op) for operand in user.operands]
    return _side(value) in map(_side, others)


def _is_in_use_beside(user: ir.Operation, op: ir.Operation) -> bool:
    is_in_use = not user.results or any(result.users for result in user.results)
    return is_in_use and user is not op and user.block is op.block


def _side(value: ir.Value) -> tuple[ir.Value, int] | None:
    """For an output of a `Switch`, its predicate and its position."""
    switch = value.owner
    if isinstance(switch, ir.Operation) and route_of(switch) == "switch":
        return underlying(switch.operands[1]), value.index
    return None
