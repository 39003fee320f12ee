"""While, in both forms.

Without `shape_invariant`, each value is guessed to keep the type that it enters with. With it, the declared
results say which sizes may change.
"""

from collections.abc import Sequence

from irtool import ir
from irtool.structure.tasks import Task

from .calls import accepts_pushes, input_types, push, types_of
from .combining import agreed_sizes, joined, merged, shape, subtypes, with_shape, with_subtypes
from .guesses import Witnesses
from .regions import yielded
from .solver import Solver

_TRIPS = 4


def functional_loop(solver: Solver, op: ir.Operation) -> Task[None]:
    body = solver.call_graph.function(op, "body")
    if body is None:
        return
    if "shape_invariant" in op.attributes or accepts_pushes(solver, op, body):
        entering = _entering_types(solver, op, input_types(body), [each.operands for each in solver.returns_of(body)])
    else:
        entering = _kept_by(solver, body, types_of(op.operands))
    yield push(solver, op, solver.call_graph.function(op, "cond"), entering)
    yield push(solver, op, body, entering)
    _refine_results(solver, op, entering, solver.result_types(body))


def region_loop(solver: Solver, op: ir.Operation) -> None:
    body = op.regions[1]
    entering = _entering_types(solver, op, types_of(body.blocks[0].arguments), [yielded(body)])
    pairs = [pair for region in op.regions for pair in zip(region.blocks[0].arguments, entering, strict=False)]
    if sum(solver.force(argument, type) for argument, type in pairs):
        solver.agenda.wake([op])  # After the ops inside it.
    else:
        _refine_results(solver, op, entering, types_of(yielded(body)))


def _entering_types(
    solver: Solver, op: ir.Operation, arguments: Sequence[ir.Type], returns: Sequence[Sequence[ir.Value]]
) -> list[ir.Type]:
    if "shape_invariant" in op.attributes:
        return list(map(_invariant, types_of(op.operands), types_of(op.results), arguments))
    columns = zip(op.operands, op.results, *returns, strict=False)
    make = solver.guesses.make
    return [make(result, operand.type, list(map(Witnesses, returned))) for operand, result, *returned in columns]


def _kept_by(solver: Solver, body: ir.Operation, types: list[ir.Type]) -> list[ir.Type]:
    """As much of `types` as a body that cannot be refined keeps, found by solving a copy of it."""
    returned = solver.result_types(body)
    for _ in range(_TRIPS if ir.has_body(body) else 0):
        kept = list(map(joined, types, map(merged, returned, solver.try_alone(body, tuple(types)))))
        if kept == types:
            return types
        types = kept
    return list(map(joined, types, returned))


def _invariant(operand: ir.Type, result: ir.Type, argument: ir.Type) -> ir.Type:
    """The sizes on which operand and result agree. If they share no rank, the body's own shape stays."""
    if operand is result:
        return operand
    sizes = agreed_sizes(shape(operand), shape(result))
    return _filled(argument if sizes is None else with_shape(result, sizes), operand)


def _filled(type: ir.Type, source: ir.Type) -> ir.Type:
    """`type` with the subtypes of `source`, if it has none."""
    return type if subtypes(type) else with_subtypes(type, subtypes(source))


def _refine_results(solver: Solver, op: ir.Operation, entering: Sequence[ir.Type], returned: Sequence[ir.Type]) -> None:
    if "shape_invariant" not in op.attributes:
        for result, type in zip(op.results, entering, strict=False):
            solver.merge(result, type)
        return
    for operand, result, last in zip(op.operands, op.results, returned, strict=False):
        last = solver.guesses.make(result, last, [Witnesses(operand)], lenient=True)  # The loop may not run at all.
        if shape(merged(result.type, last)) == shape(last):
            offered = _filled(with_shape(result.type, shape(last)), last)
        else:
            offered = _filled(result.type, operand.type)
        if solver.replace(result, offered):
            solver.agenda.wake([op])
