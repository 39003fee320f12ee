"""Counting loops. A size or an integer that one iteration changes by some step is guessed to do so in every one.

The next pass checks the guess, with a symbol for the number of iterations so far. The loop's condition, which is then
a condition on that symbol, gives their total.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from irtool import ir
from irtool.analysis import Finding, Requirement, Runs
from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import (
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
from irtool.shapes.lattice import Agreement, map_expressions
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import of_atom

from .frame import Frame
from .guess import Guess
from .ledger import Ledger
from .paths import Path, sizes_in, with_sizes


class Induction:
    """One pass over one loop. `index` counts its iterations so far, and symbols since `serial` are the pass's own."""

    def __init__(self, frame: Frame, guess: Guess, index: Dim, serial: int) -> None:
        self.guess = guess
        self.frame = frame
        self.index = index
        self.serial = serial
        (self._symbol,) = symbols_in([index])

    def advanced(self, carried: Sequence[ir.Value], facts: Tensors, entry: Tensors, count: Dim) -> Tensors:
        """`facts`, with each size that has a step as it is after `count` iterations."""
        steps = self.guess.steps
        return tuple(
            with_sizes(fact, start, _stepped(start, steps[value], count)) if steps.get(value) else fact
            for value, fact, start in zip(carried, facts, entry, strict=True)
        )

    def check_steps(
        self, carried: Sequence[ir.Value], state: Tensors, entry: Tensors, returned: Tensors, agree: Agreement
    ) -> bool:
        """Refute the steps that an iteration does not bear out, and guess new ones. Says whether there were neither."""
        is_stable = True
        for value, before, start, after in zip(carried, state, entry, returned, strict=False):
            steps = self.guess.steps.get(value, {})
            if before == after and not steps:
                continue
            reached = dict(sizes_in(after))
            for path, expected in _stepped(start, steps, self.index + 1).items():
                if expected is UNKNOWN or not agree(expected, reached.get(path)):
                    steps[path] = UNKNOWN
                    is_stable = False
            for path, size in sizes_in(before):
                step = reached.get(path, UNKNOWN) - size
                if path not in steps and self.is_invariant(step) and not agree(size, reached[path]):
                    self.guess.steps.setdefault(value, steps)[path] = step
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

    def absorb(self, loop: ir.Operation, ledger: Ledger, count: Dim = UNKNOWN) -> None:
        """Turn what any iteration requires into what the first does and, if they were counted, what the last does."""
        requirements, ledger.requirements = ledger.requirements, {}
        for requirement in requirements.values():
            first = self.at(requirement.condition, 0)
            self._record(ledger, requirement, first, 0)
            if first is not None and first is not requirement.condition and count is not UNKNOWN:
                last = implies(at_most(1, count), self.at(requirement.condition, count - 1))
                self._record(ledger, requirement, last, count - 1)
            elif first is not requirement.condition:
                ledger.undecided.add(loop)
        self.frame.ledger.absorb(ledger, loop)

    def _record(self, ledger: Ledger, requirement: Requirement, claim: Claim, iteration: Dim) -> None:
        condition, op = requirement.condition, requirement.op
        if claim is None:
            ledger.undecided.add(op)
        elif claim is not True:
            ledger.record(requirement._replace(condition=claim))
        if claim is False and condition is not False and not requirement.for_nonempty_result:
            name = self.frame.premises.analysis.names
            message = (
                f"'{op.name}' needs {spell_condition(condition, name)}, "
                f"where {name(self._symbol)} counts the iterations of its loop from 0 and reaches {brief(iteration)}."
            )
            ledger.note(Finding(op, Runs.ALWAYS if requirement.is_sure else Runs.MAYBE, message))


def _stepped(start: Tensor, steps: Mapping[Path, Dim], count: Dim) -> dict[Path, Dim]:
    starts = sizes_in(start) if steps else ()
    return {path: size + count * steps[path] for path, size in starts if steps.get(path, UNKNOWN) is not UNKNOWN}
