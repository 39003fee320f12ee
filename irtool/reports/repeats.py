"""Finding the structure that a model repeats, so that a table or a drawing can show it once."""

import re
from collections.abc import Container, Hashable, Sequence
from functools import cache

from irtool.analysis import Origin
from irtool.reports.flow import Level, Role, Step
from irtool.reports.labels import kind_of
from irtool.reports.outline import Item, Scope, name_of, steps_of, units_by_step
from irtool.reports.series import LEAST_COUNT, Line, folded
from irtool.reports.views import View
from irtool.shapes import Dim, Expr, Shape, content
from irtool.shapes.polynomial import Symbol
from irtool.shapes.spelling import spell

# These two keep the search linear in the number of items.
_LONGEST_PERIOD = 1000
_MOST_PERIODS_TRIED = 16


class Repeats:
    """Items are alike if they have the same ops, shapes and weights' shapes, and names that differ only in numbers.

    A step that has a contradiction or is `marked` is like no other. `steps` has those of all the repeats found so far.
    """

    def __init__(self, view: View, marked: Container[Step] = ()) -> None:
        self.steps: set[Step] = set()
        self._view = view
        self._marked = marked
        self._numbers: dict[Hashable, int] = {}
        self._step_key = cache(self._describe)
        self._size_pattern = cache(self._spell_without_numbers)

    def in_sequence(self, items: Sequence[Item]) -> list[Item]:
        """Replace each stretch that comes several times in a row, as a decoder's layers do."""
        keys = list(map(self._key, items))
        following = _next_equal(keys)
        grouped: list[Item] = []
        start = 0
        while start < len(items):
            period, times = _longest_repeat(keys, following, start)
            copies = [items[first : first + period] for first in range(start, start + period * times, period)]
            grouped.append(self._merged(copies) if times > 1 else items[start])
            start += period * times
        return grouped

    def side_by_side(self, items: Sequence[Item]) -> list[Item]:
        """Merge items that are alike and read items that are alike, as the chains that update a cache do."""
        item_of = units_by_step(items)
        class_of: dict[Item | None, int] = {}
        classes: dict[int, list[Item]] = {}
        for item in items:
            read = {item_of.get(flow.step) for step in steps_of(item) for flow in self._view.layers.feeders[step]}
            sources = frozenset(class_of[source] for source in read if source in class_of)
            class_of[item] = self._number((self._key(item), sources))
            classes.setdefault(class_of[item], []).append(item)
        grouped: list[Item] = []
        for item in items:
            members = classes[class_of[item]]
            if len(members) < LEAST_COUNT:
                grouped.append(item)
            elif item is members[0]:
                grouped.append(self._merged([[member] for member in members]))
        return grouped

    def pattern(self, shape: Shape) -> Hashable:
        """Equal for `[past_0_2 + 1]` and `[past_1_2 + 1]`: the same axis of inputs that differ only in a number."""
        return shape and tuple(map(self._size_pattern, shape))

    def _merged(self, copies: Sequence[Sequence[Item]]) -> Scope:
        first = copies[0]
        first_steps, *later_steps = [[step for item in copy for step in steps_of(item)] for copy in copies]
        name = _series_name([name_of(copy[0], self._view.labels) for copy in copies])
        if len(first) > 1:
            scope = Scope(Level("", "repeat"), list(first))
        elif isinstance(first[0], Step):
            scope = Scope(Level(name, "ops"), list(first))
        elif first[0].times > 1:
            scope = Scope(Level("", "repeat"), list(first))
        else:
            scope = Scope(first[0].level._replace(name=name), first[0].children)
        scope.times = len(copies)
        scope.shown_as = {step: shown for steps in later_steps for step, shown in zip(steps, first_steps, strict=True)}
        scope.has_other_sizes = any(self._shapes(step) != self._shapes(shown) for step, shown in scope.shown_as.items())
        self.steps.update(first_steps, scope.shown_as)
        return scope

    def _key(self, item: Item) -> int:
        if isinstance(item, Step):
            return self._step_key(item)
        level = item.level
        return self._number((_without_numbers(level.name), level.kind, item.times, *map(self._step_key, item.steps())))

    def _describe(self, step: Step) -> int:
        layers = self._view.layers
        if step.finding or step in self._marked:
            return self._number(step)
        name = self._view.labels.of_step(step) if step.role in (Role.INPUT, Role.OUTPUT) else step.node or ""
        outputs = tuple([(flow.fact.dtype, self.pattern(self._view.shape(flow))) for flow in layers.outputs(step)])
        weights = tuple([content(flow.fact).shape for flow in layers.weights.get(step, ())])
        return self._number((kind_of(step), _without_numbers(name), outputs, weights, step in layers.blocked))

    def _shapes(self, step: Step) -> list[Shape]:
        return list(map(self._view.shape, self._view.layers.outputs(step)))

    def _number(self, description: Hashable) -> int:
        return self._numbers.setdefault(description, len(self._numbers))

    def _spell_without_numbers(self, size: Dim) -> Dim | str:
        def name(symbol: Symbol) -> str:
            source, origin = self._view.analysis.names.input_of(symbol), symbol.origin
            return f"{_without_numbers(source.names[0])}:{origin.axis}" if source and isinstance(origin, Origin) else ""

        return spell(size, name) if isinstance(size, Expr) else size


def _without_numbers(name: str) -> str:
    return re.sub(r"_?\d+", "", name)


def _series_name(names: Sequence[str]) -> str:
    """`layer_{0..79}`, or else the first and the last."""
    lines = folded([Line(name, "") for name in dict.fromkeys(names)])
    return lines[0].name if len(lines) == 1 else f"{names[0]} … {names[-1]}"


def _next_equal(keys: Sequence[int]) -> list[int]:
    """For each position, the next one with the same key, or else the end."""
    following = [len(keys)] * len(keys)
    latest: dict[int, int] = {}
    for position, key in enumerate(keys):
        if key in latest:
            following[latest[key]] = position
        latest[key] = position
    return following


def _longest_repeat(keys: Sequence[int], following: Sequence[int], start: int) -> tuple[int, int]:
    """The period and the count of the repeat from `start` that saves the most items; `(1, 1)` if there is none."""
    best, most_saved = (1, 1), 0
    second = start
    for _ in range(_MOST_PERIODS_TRIED):
        second = following[second]
        period, end = second - start, second
        if second == len(keys) or period > _LONGEST_PERIOD:
            break
        while end < len(keys) and keys[end] == keys[end - period]:
            end += 1
        times = (end - start) // period
        if times >= LEAST_COUNT and period * (times - 1) > most_saved:
            best, most_saved = (period, times), period * (times - 1)
    return best
