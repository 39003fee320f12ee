"""Regions: each has a worklist of its own, since what is learned in one holds in it alone."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import eq
from typing import cast

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Claim, Tensor, is_true
from irtool.shapes.lattice import forget_newer, join
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import edges, wrapped_values
from irtool.structure.tasks import Task, run_tasks

from .frame import Frame, Summary
from .guess import Guess
from .plain_ops import run_plain
from .widening import until_stable
from .worklist import OpWorklist

# Each visit of a region can lead to several of the regions inside it, which would take time exponential in the depth.
_MAX_REVISITS = 16


def run_region(frame: Frame, op: ir.Operation, region: ir.Region, arguments: Tensors) -> Task[Summary]:
    """Analyse a region of `op`, which may be the function itself. The summary has the equalities learned in it."""
    facts, equalities, entry = frame.facts, frame.equalities, region.blocks[0]
    if op is not frame.function:
        frame.watch(frame.program.captured_by(region))
    outer_worklist, outer_diverges, known = frame.worklist, frame.diverges, len(equalities.learned)
    frame.worklist, frame.diverges = None, False
    frame.define(op, entry.arguments, arguments)
    given = {argument: facts[argument] for argument in entry.arguments}

    yield _solve(frame, frame.program.ops_of(entry))
    exits = [frame.read(block.last.operands) for block in _reachable(entry) if block.last and not block.last.successors]
    results = tuple([reduce(join, column) for column in zip(*exits, strict=False)])
    if len(equalities.learned) > known:
        for value in list(facts) if op is frame.function else _defined_in(region):
            facts[value] = equalities.resolve(facts[value])

    summary = Summary(results, equalities.learned[known:], frame.diverges)
    if op is frame.function:
        frame.arguments = frame.read(entry.arguments)
    else:
        equalities.undo(known)
    facts.update(given)  # The arguments' types must go on admitting whatever is passed.
    frame.worklist, frame.diverges = outer_worklist, outer_diverges
    return summary


def _solve(frame: Frame, ops: list[ir.Operation]) -> Task[None]:
    worklist = frame.worklist = OpWorklist(ops, frame.equalities)
    visit, undecided, revisits = frame.context.visit, frame.ledger.undecided, frame.revisits
    while op := worklist.pop():
        if worklist.is_revisit and revisits.get(op, 0) == _MAX_REVISITS:
            continue
        undecided.discard(op)
        if task := visit(frame, op):
            worklist.mark_open()
            if worklist.is_revisit and op.regions:
                revisits[op] = revisits.get(op, 0) + 1
            yield task


def run_in_order(frame: Frame, ops: Sequence[ir.Operation]) -> Task[None]:
    """For ops that teach nothing, so that one visit of each is enough."""
    for op in ops:
        if task := frame.context.visit(frame, op):
            yield task


def _defined_in(region: ir.Region) -> list[ir.Value]:
    return [result for block in region.blocks for top in block for op in top.walk() for result in op.results]


def run_wrapper(frame: Frame, op: ir.Operation) -> None:
    """The ops inside it have had their turn."""
    facts, is_revisit = frame.facts, frame.worklist is not None and frame.worklist.is_revisit
    for result, value in zip(op.results, wrapped_values(op), strict=False):
        if result.type is not value.type:
            frame.define(op, [result], [facts[value]])
        elif is_revisit:
            frame.set(result, facts[value])
        else:
            facts[result] = facts[value]


def run_jump(frame: Frame, jump: ir.Operation) -> Task[None]:
    """The terminator of a region's first block stands for all the other blocks."""
    run_plain(frame, jump)
    entry = cast(ir.Block, jump.block)
    order = _reachable(entry)
    defined = [result for op in frame.program.ops_of(entry) for result in op.results]
    frame.watch([*frame.program.captured_by(cast(ir.Region, entry.region)), *entry.arguments, *defined])
    worklist, frame.worklist = frame.worklist, None
    yield until_stable(frame, jump, partial(_sweep, frame, order))
    frame.worklist = worklist


def _sweep(frame: Frame, order: Sequence[ir.Block], guess: Guess) -> Task[None]:
    """Visit each block once, and check every edge back to an earlier block against what that block assumed."""
    incoming: dict[ir.Block, Tensors] = {}
    serials: dict[ir.Block, int] = {}
    guard: Claim = True
    positions = {block: position for position, block in enumerate(order)}
    if guess.passes == 1 and any(positions[to] <= positions[block] for block in order for to, _ in edges(block)):
        guess.holds = False  # A block after the loop may come before the edge that refutes the guess.
    for block in order:
        serials[block] = next_serial()
        terminator = block.last
        if terminator and block in incoming:
            incoming[block] = guess.heads(block.arguments, incoming[block])
            with frame.apart() as ledger:
                frame.define(terminator, block.arguments, incoming[block])
                yield run_in_order(frame, frame.program.ops_of(block)[:-1])
                run_plain(frame, terminator)
            frame.ledger.absorb(ledger, terminator, guard)
        if terminator and len(terminator.successors) > 1:
            guard = None
        for target, operands in edges(block):
            facts = frame.premises.declared(target.arguments) if operands is None else frame.read(operands)
            frame.context.link(target.arguments, operands or ())
            if target not in serials:
                incoming[target] = tuple(map(join, incoming.get(target, facts), facts))
            for value, head, fact in zip(target.arguments, incoming.get(target, ()), facts, strict=False):
                if target in serials and not guess.admits(value, head, forget_newer(fact, serials[target]), eq):
                    guess.holds = False


def _reachable(entry: ir.Block) -> list[ir.Block]:
    """Each block comes after one that jumps to it, and after all that do so other than round a loop."""
    if not entry.last or not entry.last.successors:
        return [entry]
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


def truth_of(predicate: Tensor) -> Claim:
    """When a scalar predicate is true. One that is not a boolean counts only as a plain number."""
    element = predicate.value[0] if predicate.shape == () and predicate.value else None
    return is_true(element) if predicate.dtype == "i1" or isinstance(element, int) else None
