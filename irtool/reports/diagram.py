"""A view as boxes and arrows, for any format of drawing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from irtool import ir
from irtool.reports.flow import Flow, Step
from irtool.reports.folding import fold, units_by_step
from irtool.reports.outline import Item, Outline, Scope, outline
from irtool.reports.plumbing import reach
from irtool.reports.views import View

_MOST_BOXES = 40


class Arrow(NamedTuple):
    """One end may lie outside the part that is drawn."""

    source: Item
    target: Item
    flow: Flow
    is_backward: bool


class Diagram:
    """`boxes` are steps and folded scopes. `focus` has those that were asked for by name."""

    def __init__(self, view: View, depth: int | None) -> None:
        self.view = view
        self.outline = _folded(view, depth)
        inputs, root, outputs = self.outline
        self.boxes: dict[Item, None] = dict.fromkeys([*inputs, *root.units(), *outputs])
        self.focus: set[Item] = set()
        self.marks: dict[Item, dict[str, None]] = {}
        """What has changed in each box that a comparison marks."""
        self._box_of = units_by_step(list(self.boxes))

    def arrows(self) -> list[Arrow]:
        """One for each distinct shape that goes from one box to another."""
        found: dict[object, Arrow] = {}
        for arrow in self._links():
            if arrow.source in self.boxes or arrow.target in self.boxes:
                target = arrow.target if arrow.target in self.boxes else None
                found.setdefault((arrow.source, target, self.view.shape(arrow.flow)), arrow)
        return list(found.values())

    def keep_around(self, flows: Collection[Flow], hops: int) -> None:
        """Drop the boxes that are more than `hops` arrows upstream or downstream of these values."""
        self.focus = {self._box_of[step] for step in self._shown_for([flow.step for flow in flows])}
        before: dict[Item, list[Item]] = {}
        after: dict[Item, list[Item]] = {}
        for source, target, _, _ in self._links():
            before.setdefault(target, []).append(source)
            after.setdefault(source, []).append(target)
        kept = _within(self.focus, before, hops) | _within(self.focus, after, hops)
        self.boxes = {box: None for box in self.boxes if box in kept}

    def mark(self, texts: Mapping[ir.Operation, Sequence[str]]) -> None:
        """An op that is not drawn, such as a constant, marks the boxes that it leads to."""
        for step in self.view.graph.steps:
            if step.op in texts and step.op:
                for box in {self._box_of[shown] for shown in self._shown_for([step])}:
                    self.marks.setdefault(box, {}).update(dict.fromkeys(texts[step.op]))

    def _links(self) -> Iterator[Arrow]:
        for step, flows in self.view.layers.feeders.items():
            for flow in flows:
                source, target = self._box_of[flow.step], self._box_of[step]
                if source is not target:
                    yield Arrow(source, target, flow, flow.step.index > step.index)

    def _shown_for(self, steps: list[Step]) -> list[Step]:
        """Plumbing stands for the layers that it leads to."""
        after = self.view.dependence.after
        reached = reach(steps, lambda step: [] if step in self._box_of else after(step))
        return [step for step in reached if step in self._box_of]


def fitting_depth(view: View) -> int | None:
    """The greatest depth at which a picture can still be taken in, or None if nothing needs folding."""
    if len(view.layers.steps) <= _MOST_BOXES:
        return None
    for depth in count(2):
        units = list(_folded(view, depth).root.units())
        if len(units) > _MOST_BOXES or not any(isinstance(unit, Scope) for unit in units):
            break
    return depth - 1


def _folded(view: View, depth: int | None) -> Outline:
    arranged = outline(view.layers.steps, view.layers.feeders, view.labels)
    if depth is not None:
        fold(arranged.root, depth)
    return arranged


def _within(starts: set[Item], neighbours: dict[Item, list[Item]], hops: int) -> set[Item]:
    found, frontier = set(starts), starts
    while hops and frontier:
        frontier = {each for box in frontier for each in neighbours.get(box, ()) if each not in found}
        found |= frontier
        hops -= 1
    return found
