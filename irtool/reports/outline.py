"""Steps as a tree of name scopes, in the order that data flows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from irtool.reports.flow import Flow, Level, Role, Step
from irtool.reports.labels import Labels, own_name, split_name

Path = tuple[Level, ...]
Feeders = Mapping[Step, Sequence[Flow]]


class Scope:
    """One that `is_folded` is shown as one row, or one box.

    One that the model repeats several `times` has the first copy as its children. `shown_as` then maps each step of
    the later copies to its counterpart in the first, and `has_other_sizes` says that their sizes have other names.
    """

    def __init__(self, level: Level, children: list[Item]) -> None:
        self.level = level
        self.children = children
        self.is_folded = level.kind == "ops"
        self.short_name = level.name
        self.times = 1
        self.shown_as: dict[Step, Step] = {}
        self.has_other_sizes = False

    @property
    def name(self) -> str:
        return self.short_name if self.is_folded else self.level.name

    @property
    def count_note(self) -> str:
        if self.times == 1:
            return ""
        return f"({self.times:,} times{', with the sizes of the first' if self.has_other_sizes else ''})"

    def steps(self) -> list[Step]:
        return [*[step for child in self.children for step in steps_of(child)], *self.shown_as]

    def open_scopes(self) -> Iterator[Scope]:
        """The scopes that are not folded, each after those inside it."""
        for child in self.children:
            if isinstance(child, Scope) and not child.is_folded:
                yield from child.open_scopes()
        yield self

    def units(self) -> Iterator[Item]:
        """The folded scopes in it, and the steps outside them."""
        for child in self.children:
            yield from child.units() if isinstance(child, Scope) and not child.is_folded else [child]


Item = Scope | Step


class Outline(NamedTuple):
    inputs: Sequence[Item]
    root: Scope
    outputs: Sequence[Item]


def outline(
    steps: Sequence[Step], feeders: Feeders, labels: Labels, keeps_calls: bool = False, scattered: Container[Step] = ()
) -> Outline:
    """Each `scattered` input stands in the scope of its first user, and not on top."""
    inputs = [step for step in steps if step.role is Role.INPUT]
    paths: dict[Step, Path] = {}
    for step in steps:
        if step.role not in (Role.INPUT, Role.OUTPUT):
            for flow in feeders[step]:
                if flow.step in scattered:
                    paths.setdefault(flow.step, step.path)
            paths[step] = step.path
    outputs = [step for step in steps if step.role is Role.OUTPUT]
    return Outline([step for step in inputs if step not in paths], _tree(paths, feeders, labels, keeps_calls), outputs)


def _tree(paths: Mapping[Step, Path], feeders: Feeders, labels: Labels, keeps_calls: bool) -> Scope:
    scopes = {path[:length] for path in set(paths.values()) for length in range(len(path) + 1)}
    placed = {}
    for step, path in paths.items():
        # TensorFlow gives the last op of a composite, such as `Tensordot`, the name of the others' scope.
        own = (*path, Level(split_name(labels.of_step(step))[-1]))
        placed[step] = own if own in scopes else path
    root = Scope(Level(""), _Arranger(placed, feeders).arrange(list(paths), 0))
    _shorten(root, keeps_calls)
    return root


class _Arranger:
    def __init__(self, paths: Mapping[Step, Path], feeders: Feeders) -> None:
        self._paths = paths
        self._feeders = feeders

    def arrange(self, steps: list[Step], depth: int) -> list[Item]:
        groups: dict[Level | Step, list[Step]] = {}
        for step in steps:
            path = self._paths[step]
            groups.setdefault(path[depth] if depth < len(path) else step, []).append(step)
        runs = self._in_flow_order(steps, list(groups.values())) if len(groups) > 1 else groups.values()
        return [self._item(run, depth) for run in runs]

    def _item(self, run: list[Step], depth: int) -> Item:
        path = self._paths[run[0]]
        return Scope(path[depth], self.arrange(run, depth + 1)) if depth < len(path) else run[0]

    def _in_flow_order(self, steps: list[Step], groups: list[list[Step]]) -> Iterator[list[Step]]:
        """Each group after those that feed it. Groups that feed each other come in pieces."""
        group_of = {step: number for number, group in enumerate(groups) for step in group}
        waiting = [0] * len(groups)
        feeds: dict[Step, list[int]] = {}
        for step in steps:
            for source in [flow.step for flow in self._feeders[step]]:
                if source.index < step.index and group_of.get(source) not in (None, group_of[step]):
                    waiting[group_of[step]] += 1
                    feeds.setdefault(source, []).append(group_of[step])
        ready = [number for number, count in enumerate(waiting) if not count]
        heapify(ready)
        left = steps[::-1]
        done: set[Step] = set()
        while len(done) < len(steps):
            run = [step for step in groups[heappop(ready)] if step not in done] if ready else _run(left, done, group_of)
            done.update(run)
            for number in [number for step in run for number in feeds.get(step, ())]:
                waiting[number] -= 1
                if not waiting[number]:
                    heappush(ready, number)
            if run:
                yield run


def _run(left: list[Step], done: set[Step], group_of: Mapping[Step, int]) -> list[Step]:
    """Take the next steps in the order of the file, for as long as they are of one group. `left` is reversed."""
    run: list[Step] = []
    while left and (left[-1] in done or not run or group_of[left[-1]] == group_of[run[0]]):
        if (step := left.pop()) not in done:
            run.append(step)
    return run


def _shorten(scope: Scope, keeps_calls: bool) -> None:
    """Drop the calls and control ops that need no heading, and join each chain of scopes into one."""
    children: list[Item] = []
    for child in scope.children:
        if isinstance(child, Scope):
            _shorten(child, keeps_calls)
        is_dropped = isinstance(child, Scope) and _is_redundant(child, len(scope.children) == 1, keeps_calls)
        children += child.children if isinstance(child, Scope) and is_dropped else [child]
    scope.children = children
    only = children[0] if len(children) == 1 else None
    if isinstance(only, Scope) and scope.level.name and scope.level.kind == only.level.kind == "scope":
        scope.level, scope.children = Level(f"{scope.level.name}/{only.level.name}"), only.children


def _is_redundant(scope: Scope, is_alone: bool, keeps_calls: bool) -> bool:
    if scope.level.kind == "control":
        return not any(isinstance(child, Scope) for child in scope.children)
    if scope.level.kind != "call" or keeps_calls:
        return False
    return is_alone or main_scope(scope) is not None


def main_scope(scope: Scope) -> Scope | None:
    """The one scope in it, if that holds most of it."""
    inner = [child for child in scope.children if isinstance(child, Scope)]
    if len(inner) != 1 or inner[0].level.kind not in ("scope", "call"):
        return None
    return inner[0] if len(inner[0].steps()) > 3 * (len(scope.children) - 1) else None


def steps_of(item: Item) -> list[Step]:
    return item.steps() if isinstance(item, Scope) else [item]


def units_by_step(units: Sequence[Item]) -> dict[Step, Item]:
    return {step: unit for unit in units for step in steps_of(unit)}


def name_of(item: Item, labels: Labels) -> str:
    return item.name if isinstance(item, Scope) else own_name(item, labels.of_step(item))
