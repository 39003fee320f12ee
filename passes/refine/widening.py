"""The state at the head of a loop, in any of its forms: what holds on entry and again after every iteration."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Expr, ShapeError, Tensor
from irtool.shapes.lattice import Agreement, forget_newer, join

from .frame import Frame, Summary

# A change can travel through a loop's state one value in each pass, which would take time quadratic in its width.
PASSES_WITH_SIZES = 12
PASSES_WITH_RANKS = 18


def enter_loop(frame: Frame, carried: Sequence[ir.Value], entry: Tensors) -> Tensors:
    """The entry state, without whatever has been seen to vary.

    Remembering that spares an inner loop from finding it out again in each pass over an outer one, which would take
    time exponential in the depth.
    """
    return tuple(
        join(fact, frame.loop_heads[value], lambda _, earlier: earlier is not UNKNOWN)
        if value in frame.loop_heads
        else fact
        for value, fact in zip(carried, entry, strict=True)
    )


def widen(
    frame: Frame, carried: Sequence[ir.Value], head: Tensors, body: Summary, serial: int, *, is_alone: bool = False
) -> bool:
    """Say whether `head` holds after an iteration, and note what does not. Symbols since `serial` are the body's own.

    A loop `is_alone` if no other loop's state is still a guess.
    """
    is_stable = True
    with agreement_within(frame, body) as agree:
        for value, before, after in zip(carried, head, body.results, strict=False):
            widened = join(before, forget_newer(after, serial), agree)
            if widened != before:
                frame.loop_heads[value] = enter_loop(frame, [value], (widened,))[0]
                is_stable = False
                # An early pass can know less than the last, as of a list that is still empty. A rank lost that way
                # comes back in the next round, as does whatever this loop was handed by such a pass over another.
                lost_rank = widened.shape is None and before.shape is not None
                lost_type = widened.shape != before.shape or widened.handle != before.handle
                frame.context.needs_another_round |= lost_rank or (lost_type and not is_alone)
    return is_stable


def hasten(frame: Frame, passes: int, heads: Iterable[tuple[ir.Value, Tensor]]) -> None:
    """After too many passes, take all of these values to vary: first in their sizes, then in their ranks."""
    if passes not in (PASSES_WITH_SIZES, PASSES_WITH_RANKS):
        return
    for value, fact in heads:
        blank = outline(fact) if passes == PASSES_WITH_SIZES else Tensor(None, fact.dtype)
        frame.loop_heads[value] = enter_loop(frame, [value], (blank,))[0]
        frame.loop_steps.pop(value, None)


def outline(fact: Tensor) -> Tensor:
    """Its rank and its subtypes, and no more."""
    shape = fact.shape and (UNKNOWN,) * len(fact.shape)
    return forget_newer(Tensor(shape, fact.dtype, None, fact.handle and fact.handle._replace(kind="", slots=())), -1)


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
