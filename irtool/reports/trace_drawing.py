"""The traces of an explanation as Graphviz text."""

from itertools import pairwise
from textwrap import wrap

from irtool import ir
from irtool.formats import dot
from irtool.reports.explanation import Tracer
from irtool.reports.explanation_text import STEPS_AT_EACH_END, abridged, without_forwarding
from irtool.reports.flow import Flow
from irtool.reports.labels import kind_of
from irtool.reports.layout import counted
from irtool.reports.roots import Root
from irtool.reports.size_names import SizeNames
from irtool.reports.views import View

_LABEL_WIDTH = 48


def trace_drawing(tracer: Tracer, target: str | None, top: int) -> str:
    """Without a target, or if it has no cause, the costliest causes stand alone."""
    traces: list[tuple[View, Root, list[Flow]]] = []
    for view, flow in [] if target is None else tracer.subjects(target)[:top]:
        inquiry = tracer.inquiry(view, flow)
        traces += [(view, root, without_forwarding(inquiry.path(root))) for root in inquiry.roots[:top]]
    traces = traces or [(view, root, [root.flow]) for view, root, _ in tracer.ranking()[:top]]
    drawing = _Drawing()
    for number, trace in enumerate(traces):
        drawing.add(f"cause{number}", *trace)
    return dot.digraph([*drawing.statements, *dot.legend(drawing.notes())])


class _Drawing:
    def __init__(self) -> None:
        self.statements: dict[str, None] = {}
        self._names: dict[View, SizeNames] = {}
        self._nodes: dict[Flow, str] = {}

    def notes(self) -> list[str]:
        bounds = [f"exact while {text}" for view, names in self._names.items() for text in view.bounds(names)]
        return [*dict.fromkeys(bounds), *[text for names in self._names.values() for text in names.new_definitions()]]

    def add(self, note: str, view: View, root: Root, path: list[Flow]) -> None:
        if view not in self._names:
            self._names[view] = view.size_names()
        advice = [*wrap(root.reason, _LABEL_WIDTH), *wrap(f"fix: {root.remedy}", _LABEL_WIDTH)]
        self.statements[f"{note} [label={dot.label(*advice)}, {dot.NOTE_STYLE}]"] = None
        self.statements[f"{note} -> {self._node(view, root.flow)} [style=dotted, arrowhead=none]"] = None
        shown = [flow for flow in abridged(path[::-1]) if flow]
        for position, (source, target) in enumerate(pairwise(shown), 1):
            skipped = len(path) - len(shown) if position == STEPS_AT_EACH_END else 0
            self._edge(view, source, self._node(view, target), skipped)
        end = f"end_{self._node(view, shown[-1])}"
        self.statements[f'{end} [label="", shape=point]'] = None
        self._edge(view, shown[-1], end, 0)

    def _node(self, view: View, flow: Flow) -> str:
        name = self._nodes.setdefault(flow, f"n{len(self._nodes)}")
        label = dot.label(kind_of(flow.step), view.labels.of_flow(flow), f"@{ir.symbol_name(flow.step.function)}")
        self.statements[f"{name} [label={label}]"] = None
        return name

    def _edge(self, view: View, flow: Flow, target: str, skipped: int) -> None:
        shape = self._names[view].shape(view.shape(flow))
        label = dot.label(f" {shape}", f" ({counted(skipped, 'more op')})" if skipped else "")
        style = dot.edge_style(view.status(flow))
        self.statements[f"{self._node(view, flow)} -> {target} [label={label}{style}]"] = None
