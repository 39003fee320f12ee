"""Ops that run a body while a condition holds. Their types are checked, never relied on, to say what varies."""

from functools import partial

from irtool import ir
from irtool.analysis import Origin
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Enforcer, Tensor, less_equal
from irtool.shapes.lattice import compatible, fits, forget_newer, join
from irtool.shapes.polynomial import new_symbol, next_serial
from irtool.structure.queries import Body, blocks_of, exits_of, underlying, yielded
from irtool.structure.tasks import Task

from .branches import absorb_body
from .calls import define_results, link_body, run_body
from .compiled_loops import require_fixed_shapes
from .declared import contradiction, filled_from
from .frame import Frame, Summary
from .guess import Guess
from .induction import Induction
from .recurrence import Recurrence
from .regions import truth_of
from .widening import agreement_within, until_stable


def run_loop(frame: Frame, op: ir.Operation) -> Task[None]:
    condition, body = frame.program.call_graph.bodies(op)
    entry = frame.operands(op)
    results: Tensors = yield until_stable(frame, op, partial(_run_pass, frame, op, entry))
    link_body(frame, condition, op.results, ())
    link_body(frame, body, op.results, op.results)
    frame.context.link(op.results, op.operands)
    frame.loop_results.update(zip(op.results, zip(entry, results, strict=True), strict=True))
    define_results(frame, op, () if _forwards(condition) else results)


def _forwards(condition: Body) -> bool:
    """A condition region may yield the values for the body, and for the results, after its verdict."""
    return isinstance(condition, ir.Region) and len(yielded(condition)) > 1


def _run_pass(frame: Frame, op: ir.Operation, entry: Tensors, guess: Guess) -> Task[Tensors]:
    """Analyse the condition and the body on the guess about the state. If it holds, these are the loop's results."""
    context, carried = frame.context, op.results
    condition, body = frame.program.call_graph.bodies(op)
    if op in context.failed:  # It is known only as far as its types and its operands agree.
        entry = tuple(map(join, frame.premises.declared(carried), entry))
    index = context.iteration_symbol(carried[0]) if carried else new_symbol()
    induction = Induction(frame, guess, index, next_serial())
    head = guess.heads(carried, entry, partial(_is_passed_on, body))
    state = induction.named(carried, induction.advanced(carried, head, entry, index), entry)

    with frame.apart() as ledger:
        verdict: Summary = yield run_body(frame, op, 0, condition, state, True)
    induction.absorb(op, ledger)
    goes_on = truth_of(verdict.results[0]) if verdict.results else None
    recurrence = Recurrence(induction, state, entry, goes_on)
    is_entered = recurrence.is_entered

    with frame.apart() as ledger:
        with frame.apart() as unguarded:
            arguments = verdict.results[1:] if _forwards(condition) else state
            summary: Summary = yield run_body(frame, op, 1, body, arguments, is_entered is True)
        absorb_body(frame, op, unguarded, is_entered)

    is_stable = op in context.failed or _fits_types(frame, op, entry, summary.results)
    returned = summary.results or frame.premises.declared(carried)
    with agreement_within(frame, summary) as agree:
        # In a recursive function, the loop may run inside itself, where its symbol would stand for two numbers.
        if frame.function not in frame.program.cycles:
            is_stable &= induction.check_steps(carried, state, entry, returned, agree)
        any_time = tuple([forget_newer(fact, induction.serial) for fact in induction.without_index(returned)])
        for value, before, after in zip(carried, head, any_time, strict=False):
            is_stable &= guess.admits(value, before, after, agree)
    is_solvable = is_stable and len(returned) == len(head) and frame.function not in frame.program.cycles
    iterations = recurrence.solve(returned) if is_solvable else UNKNOWN
    induction.absorb(op, ledger, iterations, recurrence.restated)
    guess.holds &= is_stable
    if frame.runners is Enforcer.XLA and guess.holds:
        require_fixed_shapes(frame, op, entry, state, summary.results)
    elif frame.runners is Enforcer.KERNELS:
        frame.ledger.undecided.add(op)

    # What holds on entry and after any number of iterations, unless there is sure to be one, or sure to be none.
    if iterations == 0 or is_entered is False:
        return entry
    is_sure = is_stable and not summary.diverges and (is_entered is True or less_equal(1, iterations))
    if is_sure and len(returned) == len(head) and op not in context.failed:
        head = tuple(map(_sharper, head, any_time))
    if iterations is UNKNOWN and carried:
        iterations = new_symbol(origin=Origin(carried[0], None))
    results = induction.advanced(carried, head, entry, iterations)
    return recurrence.results(results, iterations) if is_solvable else results


def _sharper(head: Tensor, returned: Tensor) -> Tensor:
    """The state after an iteration. Where the head already says all there is, it keeps its own terms."""
    return filled_from(returned, head) if head.shape is None or UNKNOWN in head.shape or head.handle else head


def _fits_types(frame: Frame, loop: ir.Operation, entry: Tensors, returned: Tensors) -> bool:
    """Whether the state fits the types of the bodies' arguments. A result's type that it contradicts is doubted."""
    context, declared = frame.context, frame.premises.declared
    condition, body = frame.program.call_graph.bodies(loop)
    formals = [declared(block.arguments) for each in (body, condition) for block in blocks_of(each)[:1]]
    does_fit = True
    for result, stated, *facts in zip(loop.results, declared(loop.results), entry, returned or entry, strict=False):
        arguments = [each[result.index] for each in formals if result.index < len(each)]
        if misfit := next(((fact, type) for fact in facts for type in arguments if not fits(fact, type)), None):
            does_fit = False
            if not compatible(misfit[0].shape, misfit[1].shape):
                frame.note_contradiction(loop, f"{contradiction(*misfit)} in '{loop.name}'.", is_sure=False)
        if fact := next((fact for fact in facts if not compatible(fact.shape, stated.shape)), None):
            context.contradicted[result] = f"{contradiction(fact, stated)} in '{loop.name}'."
        elif not all(fits(fact, stated) for fact in facts):
            does_fit = False
    if not does_fit:
        context.failed.update([loop, *exits_of(body)])
    return does_fit


def _is_passed_on(body: Body, result: ir.Value) -> bool:
    """Whether the body returns its own argument at this position."""
    position = result.index
    returned = [underlying(value) for exit in exits_of(body) for value in exit.operands[position : position + 1]]
    return all(value.owner is blocks_of(body)[0] and value.index == position for value in returned)
