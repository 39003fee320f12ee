"""Ops that have a shape rule, or nothing: one step from the operands to the results."""

from typing import NamedTuple

from irtool import ir
from irtool.dialects.binding import Node
from irtool.dialects.consulted import required_ranks
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, ShapeError
from irtool.shapes.dims import collecting_equalities
from irtool.shapes.equalities import Equality

from ..engine.inferrer import Inferrer, Rule, Tensors, case_key
from .backward import learn_rank
from .frame import Frame, declared, meet_declared, with_symbols
from .variables import as_read_by


class Step(NamedTuple):
    """`is_complete` says that recording the results is all there is to do. `ranks` are by operand position."""

    results: Tensors
    is_complete: bool
    equalities: tuple[Equality, ...] = ()
    ranks: tuple[tuple[int, int], ...] = ()
    failure: tuple[str, tuple[Rule, Node]] | None = None


def outcome_of(frame: Frame, op: ir.Operation) -> Step:
    solver = frame.solver
    operands = solver.variables.operands(frame, op) if op in solver.variables.writes else frame.read(op.operands)
    key = case_key(op, operands)
    outcome = solver.steps.get(key)
    if outcome is None:
        outcome = solver.steps[key] = _work_out(solver.inferrer, op, as_read_by(op, operands))
    return outcome


def step(frame: Frame, op: ir.Operation) -> None:
    outcome = outcome_of(frame, op)
    if outcome.is_complete:
        frame.facts.update(zip(op.results, outcome.results, strict=True))
        return
    if outcome.ranks and any([learn_rank(frame, op, op.operands[position], rank) for position, rank in outcome.ranks]):  # noqa: C419
        step(frame, op)
        return
    if outcome.failure:
        frame.report(op, *outcome.failure)
    elif outcome.equalities:
        frame.learn(op, outcome.equalities)
    frame.facts.update(zip(op.results, map(with_symbols, outcome.results, op.results), strict=True))


def _work_out(inferrer: Inferrer, op: ir.Operation, operands: Tensors) -> Step:
    rule, inferred, error, equalities = inferrer.infer(op, operands)
    if rule and inferred is None:
        return Step(declared(op.results), False, failure=(str(error), (rule, inferrer.node(op, operands))))
    try:
        with collecting_equalities() as stated:
            types = [result.type for result in op.results]
            results = declared(op.results) if inferred is None else tuple(map(meet_declared, inferred, types))
    except ShapeError as conflict:
        return Step(declared(op.results), False, failure=rule and (str(conflict), (rule, inferrer.node(op, operands))))
    results = inferrer.fold(op, operands, results)
    equalities += tuple(stated)
    ranks = _ranks(inferrer, op, operands, rule) if rule else ()
    is_complete = not equalities and not ranks and not any(UNKNOWN in (result.shape or ()) for result in results)
    return Step(results, is_complete, equalities, ranks)


def _ranks(inferrer: Inferrer, op: ir.Operation, operands: Tensors, rule: Rule) -> tuple[tuple[int, int], ...]:
    """The ranks that unranked operands must have.

    Kernels often take a scalar for a one-element vector and the reverse, so those demands are not believed.
    """
    if all(operand.shape is not None or operand.dtype in ("resource", "variant") for operand in operands):
        return ()
    ranks = required_ranks(rule, inferrer.node(op, operands))
    return tuple(
        (position, rank)
        for position, (operand, rank) in enumerate(zip(operands, ranks, strict=True))
        if operand.shape is None and rank and rank > (operand.dtype in INTEGER_DTYPES)
    )
