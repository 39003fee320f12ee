"""Loops with a counter of their own, and loops whose first region chooses what the second one takes."""

from functools import partial
from typing import cast

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import RegionLoop
from irtool.shapes.lattice import forget_newer
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import interface_of, loop_ties
from irtool.structure.tasks import Task

from .branches import absorb_body
from .calls import define_results, run_body
from .declared import with_symbols
from .frame import Frame, Summary
from .guess import Guess
from .widening import agreement_within, until_stable


def run_region_loop(frame: Frame, op: ir.Operation) -> Task[None]:
    results: Tensors = yield until_stable(frame, op, partial(_run_pass, frame, op, frame.operands(op)))
    for defined, arriving in loop_ties(op):
        for value in defined:
            frame.context.link([value] * len(arriving), arriving)
    define_results(frame, op, results)


def _run_pass(frame: Frame, op: ir.Operation, operands: Tensors, guess: Guess) -> Task[Tensors]:
    """Analyse the regions on the guess about the state. If it holds, these are the loop's results."""
    is_counted, declared = cast(RegionLoop, interface_of(op)).is_counted, frame.premises.declared
    counter, carried = op.body.arguments[:is_counted], op.body.arguments[is_counted:]
    serial = next_serial()
    results = head = guess.heads(carried, operands[len(operands) - len(carried) :])
    arguments = (*declared(counter), *map(with_symbols, head, carried))
    if not is_counted:
        verdict: Summary = yield run_body(frame, op, 0, op.regions[0], arguments, True)
        arguments = verdict.results[1:] or declared(op.results)
        results = tuple([forget_newer(fact, serial) for fact in arguments])
    with frame.apart() as ledger:
        summary: Summary = yield run_body(frame, op, len(op.regions) - 1, op.regions[-1], arguments, False)
    absorb_body(frame, op, ledger, None)
    with agreement_within(frame, summary) as agree:
        for value, before, after in zip(carried, head, summary.results or declared(carried), strict=False):
            guess.holds &= guess.admits(value, before, forget_newer(after, serial), agree)
    return results
