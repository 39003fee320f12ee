"""What a loop's state ends as, where it does not change by a fixed step.

Once the guess about a loop holds, each size that varies has a symbol. The body gives its next value as an expression
in those symbols, and the condition says for which of them the loop goes on. That recurrence is solved here.
"""

from contextlib import suppress

from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import (
    UNKNOWN,
    Claim,
    Condition,
    Dim,
    Expr,
    ShapeError,
    all_of,
    at_most,
    less_equal,
    maximum,
    minimum,
    plain,
    select,
)
from irtool.shapes.conditions import Operator, Relation, assuming
from irtool.shapes.dims import cases_of, substitute
from irtool.shapes.functions import Minimum
from irtool.shapes.polynomial import Maximum, Symbol, new_symbol, of_atom

from .induction import Induction, taken_apart
from .paths import Path, sizes_in, with_sizes

State = dict[Symbol, Dim]

_MAX_UNROLLED = 32


class Recurrence:
    def __init__(self, induction: Induction, state: Tensors, entry: Tensors, goes_on: Claim) -> None:
        self._induction = induction
        self._index = induction.index
        self._entry = entry
        self._goes_on = goes_on
        self._places: dict[Symbol, tuple[int, Path]] = {}
        self._first: State = {}
        self._next: State = {}
        self._readers: dict[Symbol, list[Symbol]] = {}
        self._running: State = {}
        """What each symbol is in iteration `index`, if the body runs then."""
        self._exact: State = {}
        """Those of them that also hold when the condition ends the loop."""
        for position, (fact, start) in enumerate(zip(state, entry, strict=True)):
            starts = dict(sizes_in(start)) if fact != start else {}
            for path, size in sizes_in(fact) if starts else ():
                symbol = size.atom if isinstance(size, Expr) else None
                if isinstance(symbol, Symbol) and symbol.serial > induction.serial and path in starts:
                    self._places[symbol], self._first[symbol] = (position, path), starts[path]
        self.is_entered = induction.at(self.restated(goes_on, self._first), 0)

    def restated(self, claim: Claim, state: State | None = None) -> Claim:
        """`claim` for this state, or else for what is known of the state while the body runs."""
        known = self._running if state is None else state
        if not isinstance(claim, Condition) or known.keys().isdisjoint(claim.symbols):
            return claim
        with suppress(ShapeError):
            return taken_apart(claim.substituted(lambda size: _for_state(size, known)))
        return None

    def solve(self, returned: Tensors) -> Dim:
        """Find formulas, given what the body returns. Gives the number of iterations."""
        sizes = {position: dict(sizes_in(returned[position])) for position, _ in self._places.values()}
        self._next = {symbol: sizes[position].get(path, UNKNOWN) for symbol, (position, path) in self._places.items()}
        for reader, size in self._next.items():
            for symbol in symbols_in([size]):
                self._readers.setdefault(symbol, []).append(reader)
        self._exact = self._running = self._linear(may_break=False)
        for symbol, first in self._first.items():
            if symbol not in self._exact:
                step = assuming(self.restated(self._goes_on), _for_state(self._next[symbol], self._exact))
                if (formula := self._closed_form(symbol, first, step)) is not UNKNOWN:
                    self._exact[symbol] = formula
        count = self._induction.count(self.restated(self._goes_on))
        if len(self._exact) < len(self._first):
            self._running = {**self._exact, **self._linear(may_break=True)}
            if count is UNKNOWN:
                count = select(self.is_entered, 1 + self._induction.count(self._goes_on_after(self._running)), 0)
        return count

    def _linear(self, *, may_break: bool) -> State:
        """The symbols that every iteration changes as the first does. If it `may_break`, the last need not."""

        def following(symbols: State, state: State) -> State:
            holds = self.restated(self._goes_on, state)
            holds = all_of(holds, self._goes_on_after(state)) if may_break else holds
            return {symbol: assuming(holds, _for_state(self._next[symbol], state)) for symbol in symbols}

        at_first = {self._induction.symbol: 0, **self._first}
        guessed = {symbol: first for symbol, first in self._first.items() if symbol not in self._exact}
        steps = {symbol: size - guessed[symbol] for symbol, size in following(guessed, at_first).items()}
        guessed = {each: guessed[each] + self._index * step for each, step in steps.items() if self._is_invariant(step)}
        while True:
            reached = following(guessed, {**self._exact, **guessed})
            wrong = [each for each, size in guessed.items() if reached[each] != size + steps[each]]
            if not wrong:
                return guessed
            for symbol in wrong:  # Drop what is computed from it too. A round for each would take quadratic time.
                if guessed.pop(symbol, None) is not None:
                    wrong += self._readers.get(symbol, ())

    def _goes_on_after(self, state: State) -> Claim:
        """That the loop goes on once more after an iteration that began with `state`."""
        following = {symbol: _for_state(size, state) for symbol, size in self._next.items()}
        following[self._induction.symbol] = _for_state(self._index + 1, state)
        return self.restated(self._goes_on, following)

    def _closed_form(self, symbol: Symbol, first: Dim, following: Dim) -> Dim:
        """What a size is after `index` iterations, if each makes it `following`."""
        index, size = self._index, of_atom(symbol)

        def after(start: Dim) -> Dim:
            return _for_state(following, {symbol: start})

        # The step may grow with the index, as in a triangle of nested loops.
        step = _for_state(following - size, {self._induction.symbol: 0})
        growth = _for_state(following - size, {self._induction.symbol: 1}) - step
        if self._is_invariant(step) and self._is_invariant(growth) and following == size + step + growth * index:
            return first + step * index + growth * (index * (index - 1) // 2)
        if not self._is_invariant(after(first)) or self._induction.symbol in symbols_in([following]):
            return UNKNOWN
        if after(following) == following:
            return select(at_most(1, index), after(first), first)
        # It may move towards a limit and stay there, as a sliding cache does.
        for function, extreme, sign in ((Minimum, minimum, 1), (Maximum, maximum, -1)):
            limits = [case for case in cases_of(following, function) if self._is_invariant(case)]
            steps = [case - size for case in cases_of(following, function) if case not in limits]
            if len(steps) == 1 and self._is_invariant(steps[0]) and less_equal(0, steps[0] * sign):
                is_within = extreme(first, *limits) == first
                return select(is_within or at_most(1, index), extreme(first + steps[0] * index, *limits), first)
        # It may grow by a fixed step unless it is 0, as when a tensor's first row is appended to it.
        step = after(size + 1) - size - 1
        is_growing = after(0) == 0 and isinstance(step, int) and step > 0 and less_equal(0, size)
        return first + minimum(first, 1) * index * step if is_growing else UNKNOWN

    def _is_invariant(self, size: Dim) -> bool:
        return self._induction.is_invariant(size)

    def results(self, facts: Tensors, count: Dim) -> Tensors:
        """`facts`, with the sizes that the state has after `count` iterations."""
        is_unsolved = len(self._exact) < len(self._first)
        final = self._unrolled(count) if is_unsolved and isinstance(count, int) and count <= _MAX_UNROLLED else {}
        sizes: list[dict[Path, Dim]] = [{} for _ in facts]
        for symbol, (position, path) in self._places.items():
            size = final[symbol] if symbol in final and symbol not in self._exact else self._final(symbol, count)
            if size is not UNKNOWN:
                sizes[position][path] = size
        return tuple(
            [with_sizes(*each) if each[2] else each[0] for each in zip(facts, self._entry, sizes, strict=True)]
        )

    def _unrolled(self, count: int) -> State:
        state = self._first
        for iteration in range(count):
            before = {self._induction.symbol: iteration, **state}
            state = {symbol: _for_state(size, before) for symbol, size in self._next.items()}
        return {symbol: size for symbol, size in state.items() if self._is_invariant(size)}

    def _final(self, symbol: Symbol, count: Dim) -> Dim:
        index = self._induction.symbol
        if symbol in self._exact:
            return _for_state(self._exact[symbol], {index: count})
        last = _for_state(self._next[symbol], self._running)
        if self.is_entered is not None and self._is_invariant(_for_state(last, {index: 0})):
            return select(self.is_entered, _for_state(last, {index: count - 1}), self._first[symbol])
        # All that may be known is that the condition has ceased to hold.
        goes_on = self._goes_on
        if (
            isinstance(goes_on, Relation)
            and goes_on.operator is Operator.AT_MOST
            and self._places[symbol][1][0] == "shape"
        ):
            limit = goes_on.right - goes_on.left + of_atom(symbol)
            if isinstance(limit, int):
                return maximum(limit + 1, new_symbol(origin=symbol.origin))
        return UNKNOWN


def _for_state(size: Dim, state: State) -> Dim:
    if not isinstance(size, Expr) or state.keys().isdisjoint(size.symbols):
        return size
    with suppress(ShapeError):
        return plain(substitute(size, lambda symbol: state.get(symbol, of_atom(symbol))))
    return UNKNOWN
