"""Passes over a loop, in any of its forms, until the guess about its state holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from irtool import ir
from irtool.shapes import UNKNOWN, Expr, ShapeError
from irtool.shapes.lattice import Agreement
from irtool.structure.tasks import Task

from .frame import Frame, Summary
from .guess import Guess

Result = TypeVar("Result")


def until_stable(frame: Frame, op: ir.Operation, run_pass: Callable[[Guess], Task[Result]]) -> Task[Result]:
    """What the last pass gives. A loop inside another takes one pass for each of the outer loop's.

    The first pass has the very state that the loop starts with, so its contradictions count as well as the last one's.
    """
    result: Result
    if frame.guess:
        result = yield run_pass(frame.guess)
        return result
    guess = frame.guess = Guess()
    while True:
        with frame.apart() as ledger:
            result = yield run_pass(guess)
        if guess.holds:
            break
        if guess.passes == 1:
            ledger.undecided.clear()
            frame.ledger.absorb(ledger, op)
        guess.start_next_pass()
    frame.guess = None
    frame.ledger.absorb(ledger, op)
    return result


@contextmanager
def agreement_within(frame: Frame, summary: Summary) -> Iterator[Agreement]:
    """A test of whether two sizes are equal, given what the code with this summary requires."""
    equalities = frame.equalities
    known = len(equalities.learned)
    with suppress(ShapeError):
        equalities.learn(summary.equalities)

    def agree(a: object, b: object) -> bool:
        if isinstance(a, Expr) and isinstance(b, Expr | int):
            resolved = equalities.resolve_dim(a)
            return a == b or (resolved is not UNKNOWN and resolved == equalities.resolve_dim(b))
        return a == b

    yield agree
    equalities.undo(known)
