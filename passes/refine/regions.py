"""Walking regions: scopes for what is learned in them, and control flow between their blocks."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import count

from irtool import ir
from irtool.analysis import Runs
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Claim, Tensor, is_true
from irtool.shapes.lattice import join
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import edges, wrapped_values
from irtool.structure.tasks import Task, run_tasks

from .declared import declared
from .frame import Frame, Summary
from .late_facts import apply_late_facts
from .widening import enter_loop, hasten, widen


def run_block(frame: Frame, block: ir.Block) -> Task[None]:
    visit = frame.context.visit
    for op in block:
        if task := visit(frame, op):
            yield task


def run_wrapper(frame: Frame, op: ir.Operation) -> Task[None]:
    for region in op.regions:
        for block in region.blocks:
            yield run_block(frame, block)
    frame.define(op, op.results, frame.read(wrapped_values(op)))


def run_region(frame: Frame, op: ir.Operation, region: ir.Region, arguments: Tensors) -> Task[Summary]:
    """Analyse a region that need not run. What is learned in it holds in it alone, and comes back in the summary."""
    known = len(frame.equalities.learned)
    outer_improved, outer_diverges = frame.improved, frame.diverges
    with frame.scope():
        frame.may_learn, frame.improved, frame.diverges = True, [], False
        entry = region.blocks[0]
        frame.define(op, entry.arguments, arguments)
        given = {argument: frame.facts[argument] for argument in entry.arguments}
        results = yield run_blocks(frame, region, lambda: _defined_in(region), known)
    frame.facts.update(given)
    summary = Summary(results, frame.equalities.undo(known), frame.diverges)
    frame.improved, frame.diverges = outer_improved, outer_diverges
    return summary


def _defined_in(region: ir.Region) -> list[ir.Value]:
    return [result for block in region.blocks for top in block for op in top.walk() for result in op.results]


def run_blocks(frame: Frame, region: ir.Region, values: Callable[[], Iterable[ir.Value]], known: int) -> Task[Tensors]:
    """Analyse a region whose arguments are defined, and give the join of what its exits yield.

    The equalities past the first `known` are its own, and are applied to its `values`.
    """
    order = _reverse_postorder(region.blocks[0]) if len(region.blocks) > 1 else region.blocks
    frame.has_routes |= len(order) > 1
    start = frame.checkpoint()
    for passes in count(1):
        with frame.scope():
            is_stable = yield _sweep(frame, order)
        if is_stable:
            break
        frame.retract(start)
        hasten(frame, passes, ((value, frame.facts[value]) for block in order[1:] for value in block.arguments))
    apply_late_facts(frame, region, values, known)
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
            frame.runs, frame.guard = max(frame.runs, Runs.MAYBE), None
        for target, operands in edges(block):
            facts = declared(target.arguments) if operands is None else frame.read(operands)
            frame.context.link(target.arguments, operands or ())
            if target not in serials:
                incoming[target] = tuple(map(join, incoming.get(target, facts), facts))
            elif target in incoming:
                is_stable &= widen(frame, target.arguments, incoming[target], Summary(facts), serials[target])
    return is_stable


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


def truth_of(predicate: Tensor) -> Claim:
    """When a scalar predicate is true. One that is not a boolean counts only as a plain number."""
    element = predicate.value[0] if predicate.shape == () and predicate.value else None
    return is_true(element) if predicate.dtype == "i1" or isinstance(element, int) else None


def runs_under(guard: Claim) -> Runs:
    return Runs.ALWAYS if guard is True else Runs.NEVER if guard is False else Runs.MAYBE
