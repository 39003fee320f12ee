"""Counting loops. A size or an integer that one iteration changes by some step is guessed to do so in every one.

The next pass checks the guess, with a symbol for the number of iterations so far. The loop's condition, which is then
a condition on that symbol, gives their total.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf

from irtool import ir
from irtool.analysis import Finding, Origin, Requirement, Runs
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
    all_of,
    any_of,
    at_most,
    brief,
    implies,
    less_equal,
    maximum,
    minimum,
    plain,
    select,
)
from irtool.shapes.conditions import Junction, Operator, Relation, not_negative
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import Agreement, map_expressions
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Quotient, Symbol, calls_within, of_atom

from .declared import with_symbols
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
        (self.symbol,) = symbols_in([index])

    def advanced(self, carried: Sequence[ir.Value], facts: Tensors, entry: Tensors, count: Dim) -> Tensors:
        """`facts`, with each size that has a step as it is after `count` iterations."""
        steps = self.guess.steps
        return tuple(
            with_sizes(fact, start, _stepped(start, steps[value], count)) if steps.get(value) else fact
            for value, fact, start in zip(carried, facts, entry, strict=True)
        )

    def named(self, carried: Sequence[ir.Value], state: Tensors, entry: Tensors) -> Tensors:
        """`state` with a symbol for each unknown size, and for each element that changes by no fixed step."""
        named = []
        for value, fact, start in zip(carried, state, entry, strict=True):
            steps = self.guess.steps.get(value, {})
            bounds = (0, 1) if fact.dtype == "i1" else (-inf, inf)
            varying = [path for path, step in steps.items() if step is UNKNOWN and "value" in path]
            symbols = {path: of_atom(Symbol(None, Origin(value, 0), bounds)) for path in varying}
            named.append(with_symbols(with_sizes(fact, start, symbols) if symbols else fact, value))
        return tuple(named)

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
                if path in steps or path not in reached or agree(size, reached[path]):
                    continue
                step = reached[path] - size
                is_guessed = self.is_invariant(step) and before.dtype != "i1"
                if is_guessed or "value" in path:
                    self.guess.steps.setdefault(value, steps)[path] = step if is_guessed else UNKNOWN
                    is_stable = False
        return is_stable

    def is_invariant(self, dim: Dim) -> bool:
        if isinstance(dim, Expr):
            return dim.newest.serial < self.serial and self.symbol not in dim.symbols
        return dim is not UNKNOWN

    def without_index(self, facts: Tensors) -> Tensors:
        def kept(dim: Expr) -> Dim:
            return UNKNOWN if self.symbol in dim.symbols else dim

        return tuple([map_expressions(fact, kept) for fact in facts])

    def at(self, claim: Claim, iteration: Dim) -> Claim:
        """`claim` in one iteration. None if it is about a size that only this pass has a symbol for."""
        if not isinstance(claim, Condition):
            return claim
        if any(symbol.serial > self.serial for symbol in claim.symbols):
            return None
        if self.symbol not in claim.symbols:
            return claim
        with suppress(ShapeError):
            return claim.substituted(lambda dim: self._substituted(dim, iteration))
        return None

    def _substituted(self, dim: Dim, iteration: Dim) -> Dim:
        return plain(substitute(dim, lambda symbol: iteration if symbol is self.symbol else of_atom(symbol)))

    def count(self, goes_on: Claim) -> Dim:
        """The number of iterations of a loop whose condition is `goes_on`."""
        if not isinstance(goes_on, Condition):
            return 0 if goes_on is False else UNKNOWN
        if isinstance(goes_on, Relation) and (count := self._count_to_multiple(goes_on)) is not UNKNOWN:
            return count
        if isinstance(goes_on, Junction) or goes_on.operator is not Operator.DIFFERS:
            return self._count_to_limit(goes_on)
        for gap in (goes_on.right - goes_on.left, goes_on.left - goes_on.right):
            if self.is_invariant(gap + self.index) and less_equal(0, gap + self.index):
                return gap + self.index
        return UNKNOWN

    def _count_to_multiple(self, goes_on: Relation) -> Dim:
        """For a condition that holds until a counter is a multiple of a number."""
        gap = goes_on.right - goes_on.left
        for quotient in calls_within(gap)[-1:] if isinstance(gap, Expr) else ():
            counter, period = quotient.arguments[0], quotient.arguments[-1]
            if isinstance(quotient, Quotient) and isinstance(period, int) and self.is_invariant(counter - self.index):
                rest = counter % period
                forms = ((Operator.AT_MOST, rest - 1), (Operator.DIFFERS, rest), (Operator.DIFFERS, -rest))
                if (goes_on.operator, gap) in forms:
                    return (self.index - counter) % period
        return UNKNOWN

    def _count_to_limit(self, goes_on: Claim) -> Dim:
        """For a condition that holds while gaps, which shrink at a fixed rate, are not negative."""
        goes_on = taken_apart(goes_on)
        if isinstance(goes_on, Junction):
            fixed = [part for part in goes_on.parts if goes_on.needs_all and self.symbol not in part.symbols]
            counts = [self._count_to_limit(part) for part in goes_on.parts if part not in fixed] or [UNKNOWN]
            return select(self.at(all_of(*fixed), 0), (minimum if goes_on.needs_all else maximum)(*counts), 0)
        if not isinstance(goes_on, Relation) or goes_on.operator is not Operator.AT_MOST:
            return 0 if goes_on is False else UNKNOWN
        gap = goes_on.right - goes_on.left
        rate = -dict(gap.terms).get((self.symbol,), 0) if isinstance(gap, Expr) else 0
        first_gap = gap + self.index * rate
        return maximum(0, first_gap // rate + 1) if rate > 0 and self.is_invariant(first_gap) else UNKNOWN

    def absorb(
        self, loop: ir.Operation, ledger: Ledger, count: Dim = UNKNOWN, restated: Callable[[Claim], Claim] | None = None
    ) -> None:
        """Turn what any iteration requires into what the first does and, if they were counted, what the last does."""
        requirements, ledger.requirements = ledger.requirements, {}
        for requirement in requirements.values():
            claim = restated(requirement.condition) if restated else requirement.condition
            first = self.at(claim, 0)
            self._record(ledger, requirement, first, 0)
            if first is not None and first is not claim and count is not UNKNOWN:
                self._record(ledger, requirement, implies(at_most(1, count), self.at(claim, count - 1)), count - 1)
            elif first is not claim:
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
                f"where {name(self.symbol)} counts the iterations of its loop from 0 and reaches {brief(iteration)}."
            )
            ledger.note(Finding(op, Runs.ALWAYS if requirement.is_sure else Runs.MAYBE, message))


def taken_apart(claim: Claim) -> Claim:
    """The same claim, about the arguments of any `min`, `max` or flag that it compares."""
    if isinstance(claim, Junction):
        return (all_of if claim.needs_all else any_of)(*map(taken_apart, claim.parts))
    is_comparison = isinstance(claim, Relation) and claim.operator is Operator.AT_MOST
    return not_negative(claim.right - claim.left) if isinstance(claim, Relation) and is_comparison else claim


def _stepped(start: Tensor, steps: Mapping[Path, Dim], count: Dim) -> dict[Path, Dim]:
    starts = sizes_in(start) if steps else ()
    return {path: size + count * steps[path] for path, size in starts if steps.get(path, UNKNOWN) is not UNKNOWN}
