"""Diagrams as Graphviz text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import wrap

from irtool.analysis import Runs
from irtool.formats import dot
from irtool.reports.diagram import Arrow, Diagram
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.labels import kind_of, own_name, short_op_name
from irtool.reports.layout import counted, wrapped_shape
from irtool.reports.outline import Item, Scope, name_of, steps_of
from irtool.reports.series import Line, folded
from irtool.reports.summaries import op_summary, weight_text, weight_total

_RED = dot.UNRESOLVED_COLOUR
_AMBER = "#b26a00"
_GREY = "#9e9e9e"
_PORT = 'fillcolor="#e3f4e1", color="#5b9a55"'
_WEIGHTED = 'fillcolor="#dfebfb", color="#5b87c5"'
_PLAIN = 'fillcolor="white", color="#8a8a8a"'
_BLOCKED = f'color="{_GREY}", fontcolor="{_GREY}", style="rounded,dashed"'
_OUTSIDE = f'shape=plain, style=solid, fontsize=9, fontcolor="{_GREY}"'
_FRAME_FILLS = ("#f6f6f6", "#fdfdfd")
_MOST_LABELS_OF_VALUE = 3
_MOST_INPUTS = 12
_MESSAGE_WIDTH = 48
_SHAPE_WIDTH = 44
_MOST_MESSAGE_LINES = 6
_LARGEST_UNLIMITED_LAYOUT = 500
_LARGEST_CURVED_LAYOUT = 10_000
_PLACING_EFFORT = 2_000_000


def as_dot(diagrams: Sequence[Diagram], is_horizontal: bool) -> str:
    direction = "LR" if is_horizontal else "TB"
    statements = [
        f"graph [rankdir={direction}, ranksep=0.2, nodesep=0.3, pad=0.15, fontsize=11, labeljust=l]",
        'node [style="rounded,filled", margin="0.12,0.03", height=0.3]',
        'edge [color="#666666", arrowsize=0.7, fontsize=9]',
    ]
    statements += _effort_limits(sum(len(each.boxes) for each in diagrams), layout_size(diagrams))
    for number, diagram in enumerate(diagrams):
        body = list(_Writer(diagram, f"n{number}_").statements())
        if len(diagrams) > 1:
            body = [f"subgraph cluster_{number} {{", f"label={dot.label(diagram.view.title)}", *body, "}"]
        statements += body
    return dot.digraph(statements)


def layout_size(diagrams: Sequence[Diagram]) -> int:
    """About how many points Graphviz places: each box, and one wherever an arrow passes a row of boxes."""
    size = 0
    for diagram in diagrams:
        row: Counter[Item] = Counter()
        arrows = diagram.arrows()
        for arrow in sorted(arrows, key=lambda each: each.flow.step.index):
            if not arrow.is_backward:
                row[arrow.target] = max(row[arrow.target], row[arrow.source] + 1)
        size += len(diagram.boxes) + sum(abs(row[arrow.target] - row[arrow.source]) for arrow in arrows)
    return size


def _effort_limits(boxes: int, size: int) -> list[str]:
    """Graphviz improves a layout for as long as it can, which takes minutes if many arrows are long."""
    if size <= _LARGEST_UNLIMITED_LAYOUT:
        return []
    # Graphviz limits its steps per box, and each step takes time in proportion to the size.
    steps = f"{_PLACING_EFFORT / (size * boxes):.3f}"
    curves = "true" if size <= _LARGEST_CURVED_LAYOUT else "line"
    return [f"graph [nslimit={steps}, mclimit={_LARGEST_UNLIMITED_LAYOUT / size:.4f}, splines={curves}]"]


class _Writer:
    def __init__(self, diagram: Diagram, prefix: str) -> None:
        self._diagram = diagram
        self._view = diagram.view
        self._layers = diagram.view.layers
        self._names = diagram.view.size_names()
        self._prefix = prefix
        self._identifiers: dict[object, str] = {}
        self._drawn_steps = {step for box in diagram.boxes for step in steps_of(box)}
        failing = [(step, box) for box in diagram.boxes for step in steps_of(box) if step.is_error]
        self._into_errors = {(flow, box) for step, box in failing for flow in self._layers.feeders[step]}

    def statements(self) -> Iterator[str]:
        inputs, root, outputs = self._diagram.outline
        only = root.children[0] if len(root.children) == 1 else None
        if isinstance(only, Scope) and only.level.kind == "scope" and only.times == 1 and not only.is_folded:
            root = only  # The whole model needs no frame.
        yield from self._items([*inputs, *root.children, *outputs], depth=0)
        labelled: Counter[Flow] = Counter()
        for arrow in self._diagram.arrows():
            labelled[arrow.flow] += 1
            yield from self._arrow(arrow, has_label=labelled[arrow.flow] <= _MOST_LABELS_OF_VALUE)
        conditions = self._view.conditions(self._names)
        notes = [*self._inputs_outside(), *[f"requires {text}" for text in conditions]]
        notes += [f"exact while {text}" for text in self._view.bounds(self._names)]
        notes += self._names.new_definitions()
        yield from dot.legend(notes, f"{self._prefix}legend")

    def _inputs_outside(self) -> list[str]:
        """The inputs that have open sizes and no box. They are listed since other sizes are named after them."""
        view, diagram = self._view, self._diagram
        drawn = {step for box in diagram.outline.inputs if box in diagram.boxes for step in steps_of(box)}
        steps = [step for step in self._layers.steps if step.role is Role.INPUT and step not in drawn]
        flows = [step.outputs[0] for step in steps if step not in diagram.boxes]
        flows = [flow for flow in flows if view.status(flow) == "symbolic"]
        lines = folded([Line(view.labels.of_flow(flow), self._names.shape(view.shape(flow))) for flow in flows])
        more = [counted(len(lines) - _MOST_INPUTS, "more input")] if len(lines) > _MOST_INPUTS else []
        return [*[f"{line.name}: {line.expression}" for line in lines[:_MOST_INPUTS]], *more]

    def _identifier(self, item: object) -> str:
        return self._identifiers.setdefault(item, f"{self._prefix}{len(self._identifiers)}")

    def _drawn(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if not self._drawn_steps.isdisjoint(steps_of(item))]

    def _items(self, items: Sequence[Item], depth: int) -> Iterator[str]:
        """A scope that holds only one item gets no frame: its name goes before the item's."""
        for item in self._drawn(items):
            names: list[str] = []
            while isinstance(item, Scope) and not item.is_folded:
                names.append(_title(item))
                inside = self._drawn(item.children)
                if (
                    len(inside) > 1
                    or item.times > 1
                    or (item.level.kind == "body" and inside[0] in self._diagram.boxes)
                ):
                    yield from self._frame(item, "/".join(names), depth)
                    break
                item = inside[0]
            else:
                yield self._box(item, "".join(f"{name}/" for name in names))

    def _frame(self, scope: Scope, title: str, depth: int) -> Iterator[str]:
        fill = _FRAME_FILLS[depth % len(_FRAME_FILLS)]
        yield f"subgraph cluster_{self._identifier(scope)} {{"
        yield f'graph [label={dot.label(title)}, style="rounded,filled", color="#c4c4c4", fillcolor="{fill}"]'
        yield from self._items(scope.children, depth + 1)
        yield "}"

    def _box(self, box: Item, scopes: str) -> str:
        steps, weights = steps_of(box), self._layers.weights
        if isinstance(box, Scope):
            total = weight_total(steps, weights)
            title = scopes + box.name if box.level.kind == "ops" else box.name
            ops = sum(step.role is not Role.INPUT for step in steps)
            size = counted(total, "weight") if total else counted(ops, "op") if ops > box.times else ""
            details = [op_summary(box, weights), size, box.count_note]
        else:
            title, kind = scopes + own_name(box, self._view.labels.of_step(box)), kind_of(box)
            shapes = weight_text(box, weights)
            details = ["" if _is_named_after(kind, title) else kind, shapes and f"weights: {shapes}"]
        finding = min((step.finding for step in steps if step.finding), key=lambda each: each.runs, default=None)
        if finding:
            colour, fill = (_RED, "#fde3e1") if finding.runs is Runs.ALWAYS else (_AMBER, "#fff3dd")
            message = wrap(finding.message, _MESSAGE_WIDTH, max_lines=_MOST_MESSAGE_LINES)
            label = dot.rich_label(title, *details, *message, colour=colour)
            style = f'fillcolor="{fill}", color="{colour}", fontcolor="{colour}", penwidth=2'
        elif marks := self._diagram.marks.get(box):
            lines = [line for mark in marks for line in wrap(mark, _MESSAGE_WIDTH, max_lines=2)]
            label = dot.rich_label(title, *details, *lines[:_MOST_MESSAGE_LINES], colour=_AMBER)
            style = f'fillcolor="#fff3dd", color="{_AMBER}", fontcolor="{_AMBER}", penwidth=2'
        else:
            label, style = dot.rich_label(title, *details), self._style(steps)
        return f"{self._identifier(box)} [label={label}, {style}{', penwidth=3' if box in self._diagram.focus else ''}]"

    def _style(self, steps: Sequence[Step]) -> str:
        if self._layers.blocked.issuperset(steps):
            return _BLOCKED
        if all(step.role in (Role.INPUT, Role.OUTPUT) for step in steps):
            return _PORT
        return _WEIGHTED if any(step in self._layers.weights for step in steps) else _PLAIN

    def _arrow(self, arrow: Arrow, has_label: bool) -> Iterator[str]:
        source, target, flow, is_backward = arrow
        boxes = self._diagram.boxes
        tail, head = self._identifier(source), self._identifier(target if target in boxes else arrow)
        if source not in boxes:
            yield f"{tail} [label={dot.label(f'… {name_of(source, self._view.labels)}')}, {_OUTSIDE}]"
        if target not in boxes:
            yield f'{head} [label="…", {_OUTSIDE}]'
        if flow.step in self._layers.blocked or flow.step.is_error:
            style = f'color="{_GREY}", style=dashed'
        else:
            lines = wrapped_shape(self._names.shape(self._view.shape(flow)), _SHAPE_WIDTH) if has_label else []
            label = dot.label(*[f" {line} " for line in lines])
            style = f"label={label}{dot.edge_style(self._view.status(flow), _AMBER)}"
            if (flow, target) in self._into_errors:
                style += f', color="{_RED}", fontcolor="{_RED}"'
        # What a loop sends back is laid out as if it went forward, or it would pull the loop out of order.
        yield f"{head} -> {tail} [{style}, dir=back, style=dotted]" if is_backward else f"{tail} -> {head} [{style}]"


def _title(scope: Scope) -> str:
    name, kind, control = scope.level
    op = short_op_name(control) if kind == "control" else ""
    title = name if _is_named_after(op, name) else f"{name} ({op})"
    return f"{title} {scope.count_note}".strip()


def _is_named_after(op: str, name: str) -> bool:
    """Whether the name is the op's, as in `model/mul_1`."""
    return op.lower() in ("", re.sub(r"_\d+$|_", "", name.rpartition("/")[2]).lower())
