"""Control flow whose declared types contradict a refined value, as in a branch that is never taken.

TensorFlow prints invalid IR here. We give the op the value at a vaguer type.
"""

from collections.abc import Iterator, Sequence

from irtool import ir

from ..engine.casts import Casts
from .calls import input_types, types_of
from .combining import conflict, joined
from .solver import Solver

CONTROL_FLOW = frozenset({"tf.Case", "tf.CaseRegion", "tf.If", "tf.IfRegion", "tf.While", "tf.WhileRegion"})

_Flow = tuple[ir.Operation, int, Sequence[ir.Type]]
"""An op, the position of the first operand that it passes on, and types that those operands must fit."""


def hide_conflicts(solver: Solver, casts: Casts, op: ir.Operation) -> None:
    for user, start, wanted in _flows(solver, op):
        for position, type in zip(range(start, len(user.operands)), wanted, strict=False):
            if conflict(user.operands[position].type, type):
                _widen_operand(casts, user, position, type)


def _flows(solver: Solver, op: ir.Operation) -> Iterator[_Flow]:
    results = types_of(op.results)
    if op.name in ("tf.Case", "tf.If"):
        for function in filter(None, solver.call_graph.branches(op)):
            yield op, 1, input_types(function)
            yield from ((end, 0, results) for end in solver.returns_of(function))
    elif op.name in ("tf.CaseRegion", "tf.IfRegion"):
        yield from ((region.blocks[0].last, 0, results) for region in op.regions if region.blocks[0].last)
    elif "shape_invariant" not in op.attributes:
        if op.regions:
            inputs: list[Sequence[ir.Type]] = [types_of(region.blocks[0].arguments) for region in op.regions]
            ends = list(filter(None, [op.regions[1].blocks[0].last]))
        else:
            functions = [found for name in ("cond", "body") if (found := solver.call_graph.function(op, name))]
            inputs, ends = list(map(input_types, functions)), solver.returns_of(functions[-1])
        yield from ((user, 0, wanted) for user in (op, *ends) for wanted in (results, *inputs))


def _widen_operand(casts: Casts, user: ir.Operation, position: int, wanted: ir.Type) -> None:
    value = user.operands[position]
    type = joined(value.type, wanted)
    if isinstance(value.owner, ir.Operation) and value.owner.name == "tf.Cast" and len(value.users) == 1:
        value.type = type
    else:
        casts.for_operand(user, position, type)
