"""Control flow whose declared types contradict a refined value, as in a branch that is never taken.

TensorFlow prints invalid IR here. We give the op the value at a vaguer type.
"""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Loop
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import Body, blocks_of, exits_of, has_trait, interface_of

from ..engine.casts import Casts
from .calls import input_types
from .combining import conflict, joined
from .op_sets import UNFOLLOWED
from .solver import CompatSolver

_Flow = tuple[ir.Operation, int, Sequence[ir.Type]]
"""An op, the position of the first operand that it passes on, and types that those operands must fit."""


def can_conflict(op: str) -> bool:
    interface = definition_of(op).interface
    return isinstance(interface, Branch | Loop) and not interface.exact_types and op not in UNFOLLOWED


def hide_conflicts(solver: CompatSolver, casts: Casts, op: ir.Operation) -> None:
    for user, start, wanted in _flows(solver, op):
        for position, type in zip(range(start, len(user.operands)), wanted, strict=False):
            if conflict(user.operands[position].type, type):
                _widen_operand(casts, user, position, type)


def _flows(solver: CompatSolver, op: ir.Operation) -> Iterator[_Flow]:
    results, bodies = ir.types_of(op.results), solver.call_graph.bodies(op)
    if isinstance(interface_of(op), Branch):
        for body in bodies:
            yield op, 1, _inputs(body)
            yield from ((exit, 0, results) for exit in exits_of(body))
    else:
        exits = exits_of(bodies[-1])  # With `shape_invariant`, only the operands are free to differ.
        for user in exits if "shape_invariant" in op.attributes else [op, *exits]:
            yield from ((user, 0, wanted) for wanted in (results, *map(_inputs, bodies)))


def _inputs(body: Body) -> Sequence[ir.Type]:
    if isinstance(body, ir.Operation):
        return input_types(body)
    return [argument.type for block in blocks_of(body)[:1] for argument in block.arguments]


def _widen_operand(casts: Casts, user: ir.Operation, position: int, wanted: ir.Type) -> None:
    value = user.operands[position]
    type = joined(value.type, wanted)
    if has_trait(value.owner, Trait.CAST) and len(value.users) == 1:
        value.type = type
    else:
        casts.for_operand(user, position, type)
