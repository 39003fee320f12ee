"""Walking regions: scopes for what is learned in them, and control flow between their blocks."""

from collections.abc import Iterator, Sequence
from functools import reduce

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Tensor
from irtool.shapes.lattice import join
from irtool.shapes.polynomial import next_serial
from irtool.structure.tasks import Task, run_tasks

from .frame import Frame, Outcome, Runs, declared
from .settling import settle
from .structure import wrapped_values
from .widening import enter_loop, widen

Edge = tuple[ir.Block, Sequence[ir.Value] | None]


def run_block(frame: Frame, block: ir.Block) -> Task[None]:
    visit = frame.solver.visit
    for op in block:
        if task := visit(frame, op):
            yield task


def run_wrapper(frame: Frame, op: ir.Operation) -> Task[None]:
    for region in op.regions:
        for block in region.blocks:
            yield run_block(frame, block)
    frame.define(op, op.results, frame.read(wrapped_values(op)))


def run_region(frame: Frame, op: ir.Operation, region: ir.Region, arguments: Tensors, runs: Runs) -> Task[Outcome]:
    """Analyse a region that need not run. What is learned in it holds in it alone, and comes back in the outcome."""
    outer = frame.runs, frame.may_learn, frame.diverges
    frame.runs, frame.may_learn, frame.diverges = max(frame.runs, runs), True, False
    known = len(frame.equalities.learned)
    outer_ranks, frame.late_ranks = frame.late_ranks, []
    entry = region.blocks[0]
    frame.define(op, entry.arguments, arguments)
    given = {argument: frame.facts[argument] for argument in entry.arguments}
    results = yield run_blocks(frame, region)
    defined = (result for block in region.blocks for top in block for op in top.walk() for result in op.results)
    settle(frame, defined if len(frame.equalities.learned) > known else ())
    frame.late_ranks = outer_ranks
    frame.facts.update(given)
    outcome = Outcome(results, frame.equalities.undo(known), frame.diverges)
    frame.runs, frame.may_learn, frame.diverges = outer
    return outcome


def run_blocks(frame: Frame, region: ir.Region) -> Task[Tensors]:
    """Analyse a region whose arguments are defined, and give the join of what its exits yield."""
    order = _reverse_postorder(region.blocks[0]) if len(region.blocks) > 1 else region.blocks
    outer = frame.runs, frame.may_learn
    mark = frame.mark()
    while not (yield _sweep(frame, order)):
        frame.runs, frame.may_learn = outer
        frame.retract(mark)
    frame.runs, frame.may_learn = outer
    exits = [frame.read(block.last.operands) for block in order if block.last and not block.last.successors]
    return tuple([reduce(join, column) for column in zip(*exits, strict=False)])


def _sweep(frame: Frame, order: Sequence[ir.Block]) -> Task[bool]:
    """Visit each block once. Says whether every edge back to an earlier block fits what that block assumed."""
    incoming: dict[ir.Block, Tensors] = {}
    serials: dict[ir.Block, int] = {}
    is_stable = True
    for block in order:
        serials[block] = next_serial()
        terminator = block.last
        if terminator and block in incoming:
            incoming[block] = enter_loop(frame, block.arguments, incoming[block])
            frame.define(terminator, block.arguments, incoming[block])
            frame.may_learn = False
        yield run_block(frame, block)
        if terminator and len(terminator.successors) > 1:
            frame.runs = max(frame.runs, Runs.MAYBE)
        for target, operands in edges(block):
            facts = declared(target.arguments) if operands is None else frame.read(operands)
            frame.solver.link(target.arguments, operands or ())
            if target not in serials:
                incoming[target] = tuple(map(join, incoming.get(target, facts), facts))
            elif target in incoming:
                is_stable &= widen(frame, target.arguments, incoming[target], Outcome(facts), serials[target])
    return is_stable


def edges(block: ir.Block) -> Iterator[Edge]:
    """Each successor with the values passed to it, or None where the terminator is not one that we know."""
    terminator = block.last
    if terminator is None:
        return
    start = {"cf.br": 0, "cf.cond_br": 1}.get(terminator.name)
    for target in terminator.successors:
        yield target, None if start is None else terminator.operands[start : start + len(target.arguments)]
        start = None if start is None else start + len(target.arguments)


def _reverse_postorder(entry: ir.Block) -> list[ir.Block]:
    seen = {entry}
    order: list[ir.Block] = []

    def visit(block: ir.Block) -> Task[None]:
        for target, _ in edges(block):
            if target not in seen:
                seen.add(target)
                yield visit(target)
        order.append(block)

    run_tasks(visit(entry))
    return order[::-1]


def known_scalar(fact: Tensor) -> int | None:
    """The value of a scalar predicate or branch index, if it is known."""
    return fact.value[0] if fact.shape == () and fact.value and isinstance(fact.value[0], int) else None
