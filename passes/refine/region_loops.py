"""Loops with a counter of their own, and loops whose first region chooses what the second one takes."""

from itertools import count
from typing import cast

from irtool import ir
from irtool.opdefs.interfaces import RegionLoop
from irtool.shapes.lattice import forget_newer
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import interface_of, loop_ties
from irtool.structure.tasks import Task

from .calls import define_results, run_body
from .declared import declared, with_symbols
from .frame import Frame, Summary
from .widening import enter_loop, hasten, widen


def run_region_loop(frame: Frame, op: ir.Operation) -> Task[None]:
    """Analyse the regions on a guess about the state, and forget what varies until the guess holds."""
    is_counted = cast(RegionLoop, interface_of(op)).is_counted
    ties = loop_ties(op)
    counter, carried = op.body.arguments[:is_counted], op.body.arguments[is_counted:]
    entry = frame.read(op.operands[len(op.operands) - len(carried) :])
    for passes in count(1):
        start, serial = frame.checkpoint(), next_serial()
        results = head = enter_loop(frame, carried, entry)
        arguments = (*declared(counter), *map(with_symbols, head, carried))
        if not is_counted:
            verdict: Summary = yield run_body(frame, op, 0, op.regions[0], arguments, True)
            arguments = verdict.results[1:] or declared(op.results)
            results = tuple([forget_newer(fact, serial) for fact in arguments])
        summary: Summary = yield run_body(frame, op, len(op.regions) - 1, op.regions[-1], arguments, None)
        if widen(frame, carried, head, summary._replace(results=summary.results or declared(carried)), serial):
            break
        frame.retract(start)
        hasten(frame, passes, zip(carried, head, strict=True))
    for defined, arriving in ties:
        for value in defined:
            frame.context.link([value] * len(arriving), arriving)
    define_results(frame, op, results)
