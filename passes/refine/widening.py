"""The state at the head of a loop, in any of its forms: what holds on entry and again after every trip."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Expr, ShapeError
from irtool.shapes.lattice import Agreement, forget_newer, join

from .frame import Frame, Outcome


def enter_loop(frame: Frame, carried: Sequence[ir.Value], entry: Tensors) -> Tensors:
    """The entry state, without whatever has been seen to vary.

    Remembering that spares an inner loop from finding it out again on each trip of an outer one, which would take
    time exponential in the depth.
    """
    return tuple(
        join(fact, frame.loop_heads[value], lambda _, earlier: earlier is not UNKNOWN)
        if value in frame.loop_heads
        else fact
        for value, fact in zip(carried, entry, strict=True)
    )


def widen(
    frame: Frame, carried: Sequence[ir.Value], head: Tensors, trip: Outcome, serial: int, *, is_alone: bool = False
) -> bool:
    """Say whether `head` holds after a trip, and note what does not. Symbols since `serial` are the trip's own.

    A loop `is_alone` if no other loop's state is still a guess.
    """
    is_stable = True
    with agreement_within(frame, trip) as agree:
        for value, before, after in zip(carried, head, trip.results, strict=False):
            widened = join(before, forget_newer(after, serial), agree)
            if widened != before:
                frame.loop_heads[value] = enter_loop(frame, [value], (widened,))[0]
                is_stable = False
                # An early trip can know less than the last, as of a list that is still empty. A rank lost that way
                # comes back in the next round, as does whatever this loop was handed by such a trip of another.
                lost_rank = widened.shape is None and before.shape is not None
                lost_type = widened.shape != before.shape or widened.handle != before.handle
                frame.solver.needs_another_round |= lost_rank or (lost_type and not is_alone)
    return is_stable


@contextmanager
def agreement_within(frame: Frame, outcome: Outcome) -> Iterator[Agreement]:
    """A test of whether two sizes are equal, given what the code with this outcome requires."""
    equalities = frame.equalities
    known = len(equalities.learned)
    with suppress(ShapeError):
        equalities.learn(outcome.equalities)

    def agree(a: object, b: object) -> bool:
        if isinstance(a, Expr) and isinstance(b, Expr | int):
            resolved = equalities.resolve_dim(a)
            return a == b or (resolved is not UNKNOWN and resolved == equalities.resolve_dim(b))
        return a == b

    yield agree
    equalities.undo(known)
