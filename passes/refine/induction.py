"""Counting loops. A size or an integer that one iteration changes by some step is guessed to do so in every one.

The next pass checks the guess, with a symbol for the number of iterations so far. The loop's condition, which is then
a condition on that symbol, gives their total.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from irtool import ir
from irtool.analysis import Requirement
from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import (
    INTEGER_DTYPES,
    UNKNOWN,
    Claim,
    Condition,
    Dim,
    Expr,
    ShapeError,
    Tensor,
    at_most,
    brief,
    implies,
    less_equal,
    maximum,
    minimum,
    plain,
)
from irtool.shapes.conditions import Junction, Operator
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import map_expressions
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import of_atom

from .frame import Checkpoint, Frame, Path, Summary
from .widening import agreement_within

_MAX_COUNTERS = 8  # The elements of one integer tensor that are followed.


class Induction:
    """One pass over one loop. `index` counts its iterations so far, and symbols since `serial` are the pass's own."""

    def __init__(self, frame: Frame, index: Dim, serial: int) -> None:
        self.frame = frame
        self.index = index
        self.serial = serial
        (self._symbol,) = symbols_in([index])

    def advanced(self, carried: Sequence[ir.Value], facts: Tensors, entry: Tensors, count: Dim) -> Tensors:
        """`facts`, with each size that has a step as it is after `count` iterations."""
        steps = self.frame.loop_steps
        return tuple(
            _with_sizes(fact, start, _stepped(start, steps[value], count)) if steps.get(value) else fact
            for value, fact, start in zip(carried, facts, entry, strict=True)
        )

    def check_steps(self, carried: Sequence[ir.Value], state: Tensors, entry: Tensors, body: Summary) -> bool:
        """Refute the steps that an iteration does not bear out, and guess new ones. Says whether there were neither."""
        is_stable = True
        with agreement_within(self.frame, body) as agree:
            for value, before, start, after in zip(carried, state, entry, body.results, strict=False):
                steps = self.frame.loop_steps.get(value, {})
                if before == after and not steps:
                    continue
                reached = dict(_sizes(after))
                for path, expected in _stepped(start, steps, self.index + 1).items():
                    if expected is UNKNOWN or not agree(expected, reached.get(path)):
                        steps[path] = UNKNOWN
                        is_stable = False
                for path, size in _sizes(before):
                    step = reached.get(path, UNKNOWN) - size
                    if path not in steps and self.is_invariant(step) and not agree(size, reached[path]):
                        self.frame.loop_steps.setdefault(value, steps)[path] = step
                        is_stable = False
        return is_stable

    def is_invariant(self, dim: Dim) -> bool:
        if isinstance(dim, Expr):
            return dim.newest.serial < self.serial and self._symbol not in dim.symbols
        return dim is not UNKNOWN

    def without_index(self, facts: Tensors) -> Tensors:
        def kept(dim: Expr) -> Dim:
            return UNKNOWN if self._symbol in dim.symbols else dim

        return tuple([map_expressions(fact, kept) for fact in facts])

    def at(self, claim: Claim, iteration: Dim) -> Claim:
        """`claim` in one iteration. None if it is about a size that only this pass has a symbol for."""
        if not isinstance(claim, Condition):
            return claim
        if any(symbol.serial > self.serial for symbol in claim.symbols):
            return None
        if self._symbol not in claim.symbols:
            return claim
        with suppress(ShapeError):
            return claim.substituted(lambda dim: self._substituted(dim, iteration))
        return None

    def _substituted(self, dim: Dim, iteration: Dim) -> Dim:
        return plain(substitute(dim, lambda symbol: iteration if symbol is self._symbol else of_atom(symbol)))

    def count(self, goes_on: Claim) -> Dim:
        """The number of iterations of a loop whose condition is `goes_on`."""
        if not isinstance(goes_on, Condition):
            return 0 if goes_on is False else UNKNOWN
        if isinstance(goes_on, Junction):
            return (minimum if goes_on.needs_all else maximum)(*map(self._count_to_limit, goes_on.parts))
        if goes_on.operator is not Operator.DIFFERS:
            return self._count_to_limit(goes_on)
        for gap in (goes_on.right - goes_on.left, goes_on.left - goes_on.right):
            if self.is_invariant(gap + self.index) and less_equal(0, gap + self.index):
                return gap + self.index
        return UNKNOWN

    def _count_to_limit(self, goes_on: Condition) -> Dim:
        """For a condition that holds while a gap, which shrinks at a fixed rate, is not negative."""
        if isinstance(goes_on, Junction) or goes_on.operator is not Operator.AT_MOST:
            return UNKNOWN
        gap = goes_on.right - goes_on.left
        rate = -dict(gap.terms).get((self._symbol,), 0) if isinstance(gap, Expr) else 0
        first_gap = gap + self.index * rate
        return maximum(0, first_gap // rate + 1) if rate > 0 and self.is_invariant(first_gap) else UNKNOWN

    def restate_requirements(self, since: Checkpoint, count: Dim = UNKNOWN) -> None:
        """Turn what any iteration requires into what the first does and, if they were counted, what the last does."""
        frame = self.frame
        for requirement in frame.take_requirements(since):
            first = self.at(requirement.condition, 0)
            self._record(requirement, first, 0)
            if first is not None and first is not requirement.condition and count is not UNKNOWN:
                last = implies(at_most(1, count), self.at(requirement.condition, count - 1))
                self._record(requirement, last, count - 1)
            elif first is not requirement.condition:
                frame.data_decides = True

    def _record(self, requirement: Requirement, claim: Claim, iteration: Dim) -> None:
        if claim is True or claim is None:
            self.frame.data_decides |= claim is None
            return
        condition, op = requirement.condition, requirement.op
        self.frame.record(requirement._replace(condition=claim))
        if claim is False and condition is not False and not requirement.for_nonempty_result:
            name = self.frame.context.premises.analysis.names
            message = (
                f"'{op.name}' needs {spell_condition(condition, name)}, "
                f"where {name(self._symbol)} counts the iterations of its loop from 0 and reaches {brief(iteration)}."
            )
            self.frame.note_contradiction(op, message, requirement.is_sure)


def _stepped(start: Tensor, steps: Mapping[Path, Dim], count: Dim) -> dict[Path, Dim]:
    starts = _sizes(start) if steps else ()
    return {path: size + count * steps[path] for path, size in starts if steps.get(path, UNKNOWN) is not UNKNOWN}


def _sizes(fact: Tensor, within: Path = ()) -> Iterator[tuple[Path, Dim]]:
    """The known sizes of a tensor, its elements if it is a few integers, and the same of what it holds."""
    counters = fact.value if fact.value and fact.dtype in INTEGER_DTYPES and len(fact.value) <= _MAX_COUNTERS else ()
    for part, sizes in (("shape", fact.shape or ()), ("value", counters)):
        for position, size in enumerate(sizes):
            if isinstance(size, int | Expr):
                yield (*within, part, position), plain(size)
    for position, slot in enumerate(fact.handle.slots if fact.handle else ()):
        if slot:
            yield from _sizes(slot, (*within, "slot", position))


def _with_sizes(fact: Tensor, start: Tensor, sizes: Mapping[Path, Dim], within: Path = ()) -> Tensor:
    """`fact` with these sizes in their places, wherever it still has the form of `start`."""
    shape, value, handle = fact.shape, fact.value, fact.handle
    if shape and fact.rank == start.rank:
        shape = tuple([sizes.get((*within, "shape", axis), size) for axis, size in enumerate(shape)])
    if start.value and fact.shape == start.shape and any(path[:-1] == (*within, "value") for path in sizes):
        elements = enumerate(value or (UNKNOWN,) * len(start.value))
        value = tuple([sizes.get((*within, "value", position), element) for position, element in elements])
    if handle and start.handle and len(handle.slots) == len(start.handle.slots):
        slots = [
            _with_sizes(slot, first, sizes, (*within, "slot", position)) if slot and first else slot
            for position, (slot, first) in enumerate(zip(handle.slots, start.handle.slots, strict=True))
        ]
        handle = handle._replace(slots=tuple(slots))
    return map_expressions(fact._replace(shape=shape, value=value, handle=handle), plain)
