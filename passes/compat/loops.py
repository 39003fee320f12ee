"""Loops, with functions or with regions.

With `shape_invariant`, the stated results say which sizes may change. Otherwise each value is guessed to keep the
type that it enters with.
"""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import function_around, has_trait, yielded
from irtool.structure.tasks import Task

from .calls import accepts_types, input_types, propagate
from .combining import agreed_sizes, joined, merged, shape, subtypes, with_shape, with_subtypes
from .guesses import Evidence
from .provable import Prover
from .solver import CompatSolver

_MAX_ITERATIONS = 4
"""How often a shared body is solved on its own, in search of the types that it keeps."""

_GRADIENT_MARK = "_rewritten"
"""TensorFlow adds this to the name of a body that it has rewritten for a gradient."""


def functional_loop(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    condition, body = solver.call_graph.bodies(op)
    if not isinstance(body, ir.Operation):
        return
    returned = [each.operands for each in solver.returns_of(body)]
    has_invariants = _states_invariants(solver, op)
    if has_invariants:
        entering = _invariants(solver, op, body)
    elif accepts_types(solver, op, body):
        entering = _guessed_types(solver, op, returned)
    else:
        entering = _kept_by(solver, body, ir.types_of(op.operands))
    yield propagate(solver, op, condition, entering)
    yield propagate(solver, op, body, entering)
    if has_invariants:
        _refine_from_body(solver, op, solver.result_types(body))
    else:
        _refine_from_entry(solver, op, entering)


def region_loop(solver: CompatSolver, op: ir.Operation) -> None:
    body = op.regions[1]
    has_invariants = _states_invariants(solver, op)
    entering = _invariants(solver, op, body) if has_invariants else _guessed_types(solver, op, [yielded(body)])
    pairs = [pair for region in op.regions for pair in zip(region.blocks[0].arguments, entering, strict=False)]
    changes = [solver.force(argument, type) for argument, type in pairs]
    if any(changes):
        solver.agenda.wake([op])  # After the ops inside it.
    elif has_invariants:
        _refine_from_body(solver, op, ir.types_of(yielded(body)))
    else:
        _refine_from_entry(solver, op, entering)


def _states_invariants(solver: CompatSolver, op: ir.Operation) -> bool:
    """Our importer leaves all results unranked and keeps `output_shapes` aside, which states nothing."""
    if "shape_invariant" not in op.attributes:
        return False
    if "output_shapes" not in op.attributes:
        return True
    return any(shape(solver.declared_type(result)) is not None for result in op.results)


def _guessed_types(solver: CompatSolver, op: ir.Operation, returned: Sequence[Sequence[ir.Value]]) -> list[ir.Type]:
    return [
        solver.guesses.make(result, operand.type, [Evidence(value) for value in values])
        for operand, result, *values in zip(op.operands, op.results, *returned, strict=False)
    ]


def _kept_by(solver: CompatSolver, body: ir.Operation, types: list[ir.Type]) -> list[ir.Type]:
    """As much of `types` as a body that cannot be refined keeps, found by solving a copy of it."""
    returned = solver.result_types(body)
    if ir.has_body(body):
        for _ in range(_MAX_ITERATIONS):
            kept = list(map(joined, types, map(merged, returned, solver.solve_copy(body, tuple(types)))))
            if kept == types:
                return types
            types = kept
    return list(map(joined, types, returned))


def _invariants(solver: CompatSolver, op: ir.Operation, body: ir.Operation | ir.Region) -> list[ir.Type]:
    """The types that enter the body. First, the results lose any stated size that is false if the body never runs."""
    if isinstance(body, ir.Region):
        arguments, name = body.blocks[0].arguments, ""
        current, traced = ir.types_of(arguments), [solver.declared_type(argument) for argument in arguments]
    else:
        current, traced, name = [*input_types(body)], [*ir.function_type(body).inputs], ir.symbol_name(body) or ""
    prover = Prover(solver.known)
    for operand, result, argument in zip(op.operands, op.results, traced, strict=False):
        if not _is_only_returned(solver, result):
            _widen_stated_result(solver, prover, result, operand, argument, is_rewritten=_GRADIENT_MARK in name)
    return list(map(_invariant, ir.types_of(op.operands), ir.types_of(op.results), current))


def _widen_stated_result(
    solver: CompatSolver, prover: Prover, result: ir.Value, operand: ir.Value, traced: ir.Type, is_rewritten: bool
) -> None:
    """Keep only those stated sizes of a loop's result that also hold if the body never runs.

    In a loop rewritten for a gradient, TensorFlow states the shapes that the body gives. The true invariants are then
    the types of the body's arguments, `traced`.
    """
    stated = solver.declared_type(result)
    trusted = solver.guesses.make(result, stated, [Evidence(operand)], lenient=True)
    if is_rewritten or shape(traced) is not None:
        trusted = with_shape(trusted, _confirmed_sizes(prover, trusted, operand, traced))
    if shape(trusted) != shape(stated):
        if result not in solver.widened_results:
            solver.widened_results.add(result)
            solver.force(result, with_shape(result.type, shape(trusted)))
        solver.merge(result, trusted)
    elif result in solver.widened_results:
        solver.merge(result, stated)


def _is_only_returned(solver: CompatSolver, value: ir.Value) -> bool:
    """Whether the value is only returned, from a function that nothing calls. Its type then affects no other op."""
    if not all(has_trait(user, Trait.RETURN) for user in value.users):
        return False
    return not isinstance(value.owner, ir.Operation) or function_around(value.owner) not in solver.call_graph.references


def _invariant(operand: ir.Type, result: ir.Type, argument: ir.Type) -> ir.Type:
    """The sizes on which operand and result agree. If they share no rank, the body's own shape stays."""
    if operand is result:
        return operand
    sizes = agreed_sizes(shape(operand), shape(result))
    return _filled(argument if sizes is None else with_shape(result, sizes), operand)


def _filled(type: ir.Type, source: ir.Type) -> ir.Type:
    """`type` with the subtypes of `source`, if it has none."""
    return type if subtypes(type) else with_subtypes(type, subtypes(source))


def _refine_from_entry(solver: CompatSolver, op: ir.Operation, entering: Sequence[ir.Type]) -> None:
    for result, type in zip(op.results, entering, strict=False):
        solver.merge(result, type)


def _refine_from_body(solver: CompatSolver, op: ir.Operation, returned: Sequence[ir.Type]) -> None:
    """TensorFlow takes the body's shape. We take what the operand shares with it, as the loop may not run at all."""
    prover = Prover(solver.known)
    for operand, result, last in zip(op.operands, op.results, returned, strict=False):
        if shape(merged(result.type, last)) == shape(last):
            shared = joined(last, operand.type) if subtypes(operand.type) else last
            shared = with_shape(shared, _confirmed_sizes(prover, last, operand, result.type))
            offered = _filled(with_shape(result.type, shape(merged(result.type, shared))), shared)
        else:
            offered = _filled(result.type, operand.type)
        if solver.replace(result, offered):
            solver.agenda.wake([op])


def _confirmed_sizes(prover: Prover, claim: ir.Type, operand: ir.Value, invariant: ir.Type) -> ir.StaticShape:
    """The sizes of `claim` that a value has when it enters the loop, by its own type or by its `invariant`."""
    sizes = agreed_sizes(shape(claim), shape(merged(operand.type, invariant)))
    if sizes == shape(claim):
        return sizes
    return agreed_sizes(shape(claim), shape(merged(prover.sharpest_type(operand), invariant)))
