"""Ops that have a shape rule, or nothing: one step from the operands to the results."""

from operator import attrgetter
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.consulted import required_ranks
from irtool.opdefs.inference import evaluate
from irtool.opdefs.inferrer import Inferrer, Rule, Tensors
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, ShapeError
from irtool.shapes.dims import collecting_equalities
from irtool.shapes.equalities import Equality

from .backward import learn_rank
from .frame import Frame, declared, meet_declared, with_symbols
from .variables import as_read_by

_HANDLES = ("resource", "variant")
_type = attrgetter("type")


class Step(NamedTuple):
    """`is_complete` says that recording the results is all there is to do. `ranks` are by operand position."""

    results: Tensors
    is_complete: bool
    equalities: tuple[Equality, ...] = ()
    ranks: tuple[tuple[int, int], ...] = ()
    failure: tuple[str, tuple[Rule, Node]] | None = None


def outcome_of(frame: Frame, op: ir.Operation) -> Step:
    """Models repeat themselves, so each distinct case is worked out once."""
    solver = frame.solver
    operands = solver.variables.operands(frame, op) if op in solver.variables.writes else frame.read(op.operands)
    key = (op.name, op.attributes, op.properties, operands, *map(_type, op.results))
    outcome = solver.steps.get(key)
    if outcome is None:
        outcome = solver.steps[key] = _work_out(solver.inferrer, op, as_read_by(op, operands))
    return outcome


def step(frame: Frame, op: ir.Operation) -> None:
    outcome = outcome_of(frame, op)
    if outcome.is_complete:
        for result in op.results:
            frame.facts[result] = outcome.results[result.index]
        return
    if outcome.ranks and any([learn_rank(frame, op, op.operands[position], rank) for position, rank in outcome.ranks]):  # noqa: C419
        step(frame, op)
        return
    if outcome.failure:
        frame.report(op, *outcome.failure)
    elif outcome.equalities:
        frame.learn(op, outcome.equalities)
    for result in op.results:
        frame.facts[result] = with_symbols(outcome.results[result.index], result)


def _work_out(inferrer: Inferrer, op: ir.Operation, operands: Tensors) -> Step:
    node = inferrer.node(op, operands)
    rule, inferred, error, equalities = inferrer.apply(node)
    if rule and inferred is None:
        return Step(declared(op.results), False, failure=(str(error), (rule, node)))
    try:
        with collecting_equalities() as stated:
            types = [result.type for result in op.results]
            met = declared(op.results) if inferred is None else map(meet_declared, inferred, types)
            results = list(met)
    except ShapeError as conflict:
        return Step(declared(op.results), False, failure=rule and (str(conflict), (rule, node)))
    equalities += tuple(stated)
    ranks = _ranks(rule, node) if rule else ()
    is_open = any([UNKNOWN in (result.shape or ()) for result in results])  # noqa: C419
    return Step(tuple(evaluate(node, results)), not (equalities or ranks or is_open), equalities, ranks)


def _ranks(rule: Rule, node: Node) -> tuple[tuple[int, int], ...]:
    """The ranks that unranked operands must have.

    Kernels often take a scalar for a one-element vector and the reverse, so those demands are not believed.
    """
    if not [operand for operand in node.operands if operand.shape is None and operand.dtype not in _HANDLES]:
        return ()
    ranks = required_ranks(rule, node)
    return tuple(
        (position, rank)
        for position, (operand, rank) in enumerate(zip(node.operands, ranks, strict=True))
        if operand.shape is None and rank and rank > (operand.dtype in INTEGER_DTYPES)
    )
