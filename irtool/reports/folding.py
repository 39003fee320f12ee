"""Choosing which scopes of an outline are folded, so that each is one row or one box."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from heapq import heappop, heappush
from itertools import count, groupby, takewhile

from irtool.reports.flow import Flow, Level, Step
from irtool.reports.outline import Feeders, Item, Scope, main_scope, name_of, steps_of, units_by_step
from irtool.reports.repeats import Repeats
from irtool.reports.summaries import weight_total
from irtool.reports.views import View

_MOST_PIECES = 2
_MANY_LAYERS = 60
_LONGEST_GAP_IN_BLOCK = 4
_MOST_BOXES = 40
_MOST_BOXES_FOR_MAIN_PART = 120
_MOST_STEPS_OF_LAYER = 16
_LEAST_IMPORTANCE = 1 / 3  # A sixth of the model. Opening only some of many equal parts would mislead.
# How many minor ops in a row are merged. `--depth` asks for a row for each layer, so it merges less.
_SHORTEST_RUN_TO_FIT, _SHORTEST_RUN_AT_DEPTH = 3, 8


class Folder:
    """`marked` steps are kept in sight, as contradictions are. If `is_complete`, only scopes are folded."""

    def __init__(self, view: View, marked: Collection[Step] = (), is_complete: bool = False) -> None:
        self.repeats = Repeats(view, marked)
        self._view = view
        self._is_complete = is_complete
        self._notable = {*marked, *[step for step in view.layers.steps if step.finding]}
        self._total_weight = weight_total(view.layers.steps, view.layers.weights)

    def fold_repeats(self, scope: Scope) -> None:
        """Leave every scope open, but show each repeat once."""
        self._merge_repeats(scope)
        for child in _foldable(scope):
            self.fold_repeats(child)

    def fold_to_depth(self, root: Scope, depth: int) -> None:
        """The prefix that the whole model shares does not count as a level."""
        self._fold(self._below_prefix(root, _SHORTEST_RUN_AT_DEPTH), depth)

    def fold_to_fit(self, root: Scope) -> None:
        """Open the scopes that hold most of the model first, for as long as a picture can be taken in."""
        if len(self._view.layers.steps) <= _MOST_BOXES:
            self.fold_repeats(root)
            return
        self._open(self._below_prefix(root, _SHORTEST_RUN_TO_FIT))
        boxes, serials = len(list(root.units())), count()
        pending: list[tuple[float, int, Scope]] = []

        def offer(parent: Scope) -> None:
            for unit in parent.units():
                if isinstance(unit, Scope) and unit.level.kind != "ops" and not self._is_small(unit):
                    heappush(pending, (-self._importance(unit), next(serials), unit))

        offer(root)
        while pending and -pending[0][0] >= _LEAST_IMPORTANCE:
            importance, _, scope = heappop(pending)
            self._open(scope)
            added = len(list(scope.units())) - 1
            is_main_part = -importance > 1
            scope.is_folded = boxes + added > (_MOST_BOXES_FOR_MAIN_PART if is_main_part else _MOST_BOXES)
            if not scope.is_folded:
                boxes += added
                offer(scope)

    def _importance(self, scope: Scope) -> float:
        """Its share of the ops and of the weights, so above 1 for most of a model. Marks and findings add to it."""
        steps, layers = scope.steps(), self._view.layers
        of_ops = len(steps) / len(layers.steps)
        of_weights = weight_total(steps, layers.weights) / self._total_weight if self._total_weight else of_ops
        return of_ops + of_weights + (0 if self._notable.isdisjoint(steps) else 0.5)

    def _below_prefix(self, scope: Scope, shortest_run: int) -> Scope:
        while (main := main_scope(scope)) and _foldable(main):
            self._merge_repeats(scope)
            self._merge_minor_ops(scope, shortest_run)
            scope = main
        return scope

    def _fold(self, scope: Scope, depth: int) -> None:
        scope.is_folded = depth == 0
        for child in self._regroup(scope, _SHORTEST_RUN_AT_DEPTH, rejoins=depth == 1) if depth else ():
            self._fold(child, depth if _is_always_open(child) else depth - 1)

    def _open(self, scope: Scope) -> None:
        """Open a scope, and fold the scopes inside it."""
        for child in self._regroup(scope, _SHORTEST_RUN_TO_FIT, rejoins=True):
            child.is_folded = not _is_always_open(child)
            if not child.is_folded:
                self._open(child)

    def _regroup(self, scope: Scope, shortest_run: int, rejoins: bool) -> list[Scope]:
        """Merge the scope's children into fewer groups, and return those that can be folded."""
        if len(scope.children) > _MANY_LAYERS and scope.level.kind != "block":
            scope.children = _in_blocks(scope.children)
        if rejoins:
            scope.children = _rejoined(scope.children)
        self._merge_repeats(scope)
        self._merge_minor_ops(scope, shortest_run)
        inner = _foldable(scope)
        heads = Counter(map(_head, inner))
        for child in inner:
            if heads[_head(child)] == 1 and child.times == 1:
                child.short_name = _head(child)
        return inner

    def _merge_repeats(self, scope: Scope) -> None:
        if not self._is_complete:
            scope.children = self.repeats.in_sequence(self.repeats.side_by_side(scope.children))

    def _merge_minor_ops(self, scope: Scope, shortest_run: int) -> None:
        """Beside layers with weights, a run of arithmetic such as a detector's anchors is one item."""
        if self._is_complete or not self._total_weight or all(map(self._is_minor, scope.children)):
            return
        items: list[Item] = []
        for is_minor, run in groupby(scope.children, self._is_minor):
            for part in self._split_by_source(list(run), shortest_run) if is_minor else [[item] for item in run]:
                first, last = (name_of(item, self._view.labels) for item in (part[0], part[-1]))
                items += [Scope(Level(f"{first} … {last}", "ops"), part)] if len(part) >= shortest_run else part
        scope.children = items

    def _split_by_source(self, run: list[Item], shortest_run: int) -> list[list[Item]]:
        """What is computed from sizes alone, if there is much of it, and then what is computed from data."""
        of_sizes = {item: None for item in run if self._view.dependence.from_data.isdisjoint(steps_of(item))}
        of_data = [item for item in run if item not in of_sizes]
        return [list(of_sizes), of_data] if of_data and len(of_sizes) >= shortest_run else [run]

    def _is_minor(self, item: Item) -> bool:
        if isinstance(item, Scope) and (item.times > 1 or item.level.kind in ("control", "body")):
            return False
        return self._is_small(item) and self._view.layers.weights.keys().isdisjoint(steps_of(item))

    def _is_small(self, item: Item) -> bool:
        """Whether it is about one layer, which a picture need not open."""
        steps = steps_of(item)
        copies = item.times if isinstance(item, Scope) else 1
        return len(steps) <= _MOST_STEPS_OF_LAYER * copies and self._notable.isdisjoint(steps)


def _foldable(scope: Scope) -> list[Scope]:
    return [child for child in scope.children if isinstance(child, Scope) and child.level.kind != "ops"]


def _is_always_open(scope: Scope) -> bool:
    return scope.level.kind in ("body", "repeat")


def _head(scope: Scope) -> str:
    return scope.level.name.partition("/")[0]


def _rejoined(items: list[Item]) -> list[Item]:
    """Gather a scope that comes in many pieces, as a gradient's does, at its first piece."""
    heads = [_head(item) if isinstance(item, Scope) and item.level.kind == "scope" else None for item in items]
    counts = Counter(heads)
    wholes: dict[str, Scope] = {}
    joined: list[Item] = []
    for item, head in zip(items, heads, strict=True):
        if head is None or counts[head] <= _MOST_PIECES:
            joined.append(item)
        elif head in wholes:
            wholes[head].children.append(item)
        else:
            joined.append(wholes.setdefault(head, Scope(Level(head), [item])))
    return joined


def _in_blocks(items: list[Item]) -> list[Item]:
    """Keras has no scopes but its layers, so models name their blocks in the layers' names: `block_3_expand`.

    A block also takes the layers between its own, which have default names such as `re_lu_7`.
    """
    stems = [_block_name(item.level.name) if isinstance(item, Scope) else None for item in items]
    grouped: list[Item] = []
    start = 0
    while start < len(items):
        stem, last = stems[start], start
        while stem and stem in (window := stems[last + 1 : last + 2 + _LONGEST_GAP_IN_BLOCK]):
            last += 1 + window.index(stem)
        members = items[start : last + 1]
        grouped += [Scope(Level(f"{stem}*", "block"), members)] if last > start else members
        start = last + 1
    return grouped


def _block_name(name: str) -> str | None:
    """The name up to its first number, unless all that follows is the counter that makes a name unique."""
    words = name.partition("/")[0].split("_")
    lead = list(takewhile(lambda word: not re.search(r"\d", word), words))
    rest = words[len(lead) + 1 :]
    if len(lead) == len(words) or re.fullmatch(r"(conv|pooling|padding|sampling|cropping)\dd", words[len(lead)]):
        return None
    return None if rest and all(word.isdigit() for word in rest) else "_".join(words[: len(lead) + 1])


def exits(units: Sequence[Item], feeders: Feeders) -> dict[Item, list[Flow]]:
    """For each unit, the values that another one reads."""
    unit_of = units_by_step(units)
    found: dict[Item, dict[Flow, None]] = {unit: {} for unit in units}
    for step, flows in feeders.items():
        for flow in flows:
            if flow.step in unit_of and unit_of[flow.step] is not unit_of.get(step):
                found[unit_of[flow.step]][flow] = None
    return {unit: sorted(flows, key=lambda flow: flow.step.index) for unit, flows in found.items()}
