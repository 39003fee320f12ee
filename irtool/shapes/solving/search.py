"""Finding sizes that meet conditions, or proving that there are none. Failing to find any proves nothing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from irtool.shapes.conditions import Claim, Condition, Junction, Operator, all_of, at_most, differs, equals
from irtool.shapes.polynomial import Expr, Symbol, of_atom
from irtool.shapes.solving.budget import Budget, weight
from irtool.shapes.solving.normal_form import NormalForm
from irtool.shapes.solving.points import Point, least_for_which

Source = TypeVar("Source")
Sizes = dict[Symbol, int]

_MAX_STEPS = 400
_MAX_DEPTH = 64
_MAX_VALUES = 256
_MAX_OPEN_VALUES = 32
_LARGE_SIZE = 2**20


class Outcome(NamedTuple):
    """With no `sizes`, either it is proved that none fit or the search gave up."""

    sizes: Sizes | None = None
    is_impossible: bool = False


class Search:
    """`wanted` has the sizes to stay near, and is 0 for the others. Each of its symbols gets a value."""

    def __init__(self, wanted: Mapping[Symbol, int], steps: int = _MAX_STEPS) -> None:
        self._wanted = wanted
        self._steps = steps

    def run(self, form: NormalForm[Any], depth: int = 0) -> Outcome:
        if form.is_impossible:
            return Outcome(is_impossible=True)
        form.budget.spend(len(self._wanted) + sum(map(weight, form.rest)) // 2)
        point = Point(cache(lambda symbol: next(self._candidates(form, symbol))))
        broken = next((condition for condition in form.rest if not point.meets(condition)), None)
        if broken is None:
            values = {symbol: form.domain.definition(symbol) for symbol in self._wanted}
            known = {symbol: point.value(value) for symbol, value in values.items() if isinstance(value, int | Expr)}
            return Outcome(known if len(known) == len(values) else None)
        if depth >= _MAX_DEPTH or not self._can_go_on(form):
            return Outcome()
        cases = _cases(broken)
        return self._best_case(form, cases, depth) if cases else self._first_value(form, broken, depth)

    def _candidates(self, form: NormalForm[Any], symbol: Symbol) -> Iterator[int]:
        return form.domain.values(symbol).nearest(self._wanted.get(symbol, 0))

    def _can_go_on(self, form: NormalForm[Any]) -> bool:
        return self._steps >= 0 and not form.budget.is_spent

    def _step(self, form: NormalForm[Any], claim: Claim, depth: int) -> Outcome:
        self._steps -= 1
        return self.run(form.given(claim, None), depth + 1) if self._can_go_on(form) else Outcome()

    def _best_case(self, form: NormalForm[Any], cases: Sequence[Claim], depth: int) -> Outcome:
        outcomes = [self._step(form, case, depth) for case in cases]
        found = [outcome.sizes for outcome in outcomes if outcome.sizes is not None]
        best = min(found, key=self._distance, default=None)
        return Outcome(best, all(outcome.is_impossible for outcome in outcomes))

    def _distance(self, sizes: Sizes) -> tuple[int, int]:
        """It is better to change few sizes than to change them little."""
        changes = [abs(sizes[symbol] - wanted) for symbol, wanted in self._wanted.items()]
        return len(changes) - changes.count(0), sum(changes)

    def _first_value(self, form: NormalForm[Any], broken: Condition, depth: int) -> Outcome:
        """Try the values of one symbol in turn. The last symbol is solved for, not tried."""
        symbol = min(broken.symbols, key=lambda each: (form.domain.values(each).size, each.serial))
        nearest = next(self._candidates(form, symbol))
        outcome = self._step(form, equals(of_atom(symbol), nearest), depth)
        if outcome.sizes is not None:
            return outcome
        form = _with_upper_bound(form, symbol)
        if form.is_impossible:
            return Outcome(is_impossible=True)
        values = form.domain.values(symbol)
        count = _MAX_VALUES if values.is_bounded else _MAX_OPEN_VALUES
        is_impossible = values.size <= count
        for value in islice(self._candidates(form, symbol), count):
            tried = outcome if value == nearest else self._step(form, equals(of_atom(symbol), value), depth)
            if tried.sizes is not None or not self._can_go_on(form):
                return Outcome(tried.sizes)
            is_impossible &= tried.is_impossible
        return Outcome(None, is_impossible)


def _cases(condition: Condition) -> list[Claim]:
    if isinstance(condition, Junction):
        return list(condition.parts)
    operator, a, b = condition
    if operator is Operator.BROADCASTABLE:
        return [equals(a, b), all_of(equals(a, 1), differs(b, 1)), all_of(equals(b, 1), differs(a, 1))]
    return []


def _with_upper_bound(form: NormalForm[Any], symbol: Symbol) -> NormalForm[Any]:
    """`h * w == 49` bounds `h`, which the normal form does not state."""

    def is_too_large(size: int) -> bool:
        return form.given(at_most(size, of_atom(symbol)), None).is_impossible

    if form.domain.values(symbol).size <= _MAX_OPEN_VALUES or not is_too_large(_LARGE_SIZE):
        return form
    return form.given(at_most(of_atom(symbol), least_for_which(is_too_large, _LARGE_SIZE) - 1), None)


def sizes_that_fit(
    form: NormalForm[Any], conditions: Sequence[Condition | bool], wanted: Mapping[Symbol, int]
) -> Sizes | None:
    """Sizes near those `wanted`, which have been checked against `conditions`, of which `form` is the normal form."""
    symbols = {symbol for condition in conditions if not isinstance(condition, bool) for symbol in condition.symbols}
    unwanted = sorted(symbols - wanted.keys(), key=lambda symbol: symbol.serial)
    sizes = Search({**wanted, **dict.fromkeys(unwanted, 0)}).run(form).sizes
    return sizes if sizes is not None and all(map(Point(sizes.__getitem__).meets, conditions)) else None


def is_refuted(form: NormalForm[Any], steps: int = _MAX_STEPS) -> bool:
    return Search({}, steps).run(form).is_impossible


def conflict_among(form: NormalForm[Source], given: Sequence[tuple[Claim, Source]]) -> tuple[list[Source], bool]:
    """The sources of a few conditions that cannot hold together, in their order, and whether those are all it takes.

    `form` is the normal form of the conditions `given`, and must have been refuted.
    """
    core = [index for index, (_, source) in enumerate(given) if form.is_impossible and source is form.last_source][:1]
    budget = Budget()

    def is_enough(count: int) -> bool:
        chosen = [given[index] for index in sorted({*range(count), *core})]
        return not budget.is_spent and is_refuted(NormalForm(form.domain.is_input, chosen, budget))

    count = len(given)
    while not (is_whole := is_enough(0)) and count > 0 and not budget.is_spent:
        count = least_for_which(is_enough, count) - 1
        if count >= 0 and not (core and budget.is_spent):
            core.append(count)
    return [given[index][1] for index in sorted(set(core))], is_whole
