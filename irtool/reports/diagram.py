"""A view as boxes and arrows, for any format of drawing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.folding import Folder
from irtool.reports.layers import reach
from irtool.reports.outline import Item, Outline, outline, units_by_step
from irtool.reports.views import View
from irtool.shapes import INTEGER_DTYPES

_MOST_INPUTS_ON_TOP = 12


class Arrow(NamedTuple):
    """One end may lie outside the part that is drawn."""

    source: Item
    target: Item
    flow: Flow
    is_backward: bool


class Diagram:
    """`boxes` are steps and folded scopes. `focus` has those that were asked for by name.

    Without a `depth` it is folded to fit a page. One that `is_complete` keeps its repeats, and is not fitted.
    """

    def __init__(self, view: View, depth: int | None = None, is_complete: bool = False) -> None:
        self.view = view
        self.focus: set[Item] = set()
        self.marks: dict[Item, dict[str, None]] = {}
        """What has changed in each box that a comparison marks."""
        self._depth = depth
        self._is_complete = is_complete
        self._arrange(marked=())

    def _arrange(self, marked: Collection[Step]) -> None:
        folder = Folder(self.view, marked, self._is_complete)
        self._repeats = folder.repeats
        inputs, root, outputs = self.outline = self._outline()
        if self._depth is not None:
            folder.fold_to_depth(root, self._depth)
        elif not self._is_complete:
            folder.fold_to_fit(root)
        self.boxes: dict[Item, None] = dict.fromkeys([*inputs, *root.units(), *outputs])
        self._box_of = units_by_step(list(self.boxes))
        self._shown_as: dict[Step, Step] = {}
        for scope in root.open_scopes():
            self._shown_as |= {step: self._shown_as.get(first, first) for step, first in scope.shown_as.items()}
        self._box_of |= {step: self._box_of[first] for step, first in self._shown_as.items()}

    def _outline(self) -> Outline:
        """Many inputs, as when a model's weights are arguments, go into the scopes that use them."""

        def merged(ports: Sequence[Item]) -> Sequence[Item]:
            return ports if self._is_complete else self._repeats.side_by_side(ports)

        layers = self.view.layers
        inputs = [step for step in layers.steps if step.role is Role.INPUT]
        fed = [step for step in inputs if not self._may_be_weight(step.outputs[0])]
        on_top = next((each for each in (inputs, fed) if len(merged(each)) <= _MOST_INPUTS_ON_TOP), [])
        left, root, outputs = outline(layers.steps, layers.feeders, self.view.labels, scattered={*inputs} - {*on_top})
        return Outline(merged(left), root, merged(outputs))

    def _may_be_weight(self, flow: Flow) -> bool:
        return self.view.status(flow) == "static" and flow.fact.dtype not in INTEGER_DTYPES

    def arrows(self) -> list[Arrow]:
        """One for each distinct shape that goes from one box to another."""
        found: dict[object, Arrow] = {}
        for arrow, is_repeated in self._links():
            if arrow.source in self.boxes or arrow.target in self.boxes:
                target, shape = arrow.target if arrow.target in self.boxes else None, self.view.shape(arrow.flow)
                found.setdefault((arrow.source, target, self._repeats.pattern(shape) if is_repeated else shape), arrow)
        return list(found.values())

    def keep_around(self, flows: Collection[Flow], hops: int) -> None:
        """Drop the boxes that are more than `hops` arrows upstream or downstream of these values."""
        self.focus = {self._box_of[step] for step in self._shown_for([flow.step for flow in flows])}
        before: dict[Item, list[Item]] = {}
        after: dict[Item, list[Item]] = {}
        for (source, target, _, _), _ in self._links():
            before.setdefault(target, []).append(source)
            after.setdefault(source, []).append(target)
        kept = _within(self.focus, before, hops) | _within(self.focus, after, hops)
        self.boxes = {box: None for box in self.boxes if box in kept}

    def mark(self, texts: Mapping[ir.Operation, Sequence[str]]) -> None:
        """Fold anew, so as to show these ops. One that is not drawn, such as a constant, marks those it leads to."""
        marked: dict[Step, list[str]] = {}
        for step in self.view.graph.steps:
            if step.op and step.op in texts:
                for shown in self._shown_for([step]):
                    marked.setdefault(shown, []).extend(texts[step.op])
        self._arrange(marked)
        for step, lines in marked.items():
            self.marks.setdefault(self._box_of[step], {}).update(dict.fromkeys(lines))

    def _links(self) -> Iterator[tuple[Arrow, bool]]:
        """The links, each with whether one of its ends is repeated.

        From one copy to the next, an arrow goes backward.
        """
        repeated, shown_as = self._repeats.steps, self._shown_as
        for step, flows in self.view.layers.feeders.items():
            for flow in flows:
                source, target = self._box_of[flow.step], self._box_of[step]
                is_next_copy = step in shown_as and shown_as.get(flow.step, flow.step).index > shown_as[step].index
                is_backward = flow.step.index > step.index or (is_next_copy and flow.step in repeated)
                if source is not target:
                    yield Arrow(source, target, flow, is_backward), step in repeated or flow.step in repeated

    def _shown_for(self, steps: list[Step]) -> list[Step]:
        """An auxiliary op stands for the layers that it leads to."""
        after = self.view.dependence.after
        reached = reach(steps, lambda step: [] if step in self._box_of else after(step))
        return [step for step in reached if step in self._box_of]


def _within(starts: set[Item], neighbours: dict[Item, list[Item]], hops: int) -> set[Item]:
    found, frontier = set(starts), starts
    while hops and frontier:
        frontier = {each for box in frontier for each in neighbours.get(box, ()) if each not in found}
        found |= frontier
        hops -= 1
    return found
