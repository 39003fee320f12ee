"""Diagrams in the JSON that Google's Model Explorer opens. Name scopes become its layers."""

from collections.abc import Iterator, Sequence

from irtool.opdefs.conversion import type_of
from irtool.reports.diagram import Diagram
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.folding import exits
from irtool.reports.labels import kind_of, own_name
from irtool.reports.outline import Item, Scope, steps_of, units_by_step
from irtool.reports.rows import dtype_text
from irtool.reports.summaries import op_summary, weight_text, weight_total

Json = dict[str, object]

_FAILING = {"backgroundColor": "#fde3e1", "borderColor": "#c62828"}


def as_graph_collection(label: str, diagrams: Sequence[Diagram]) -> Json:
    """A function that is called in several ways has a graph for each, and their identifiers must differ."""
    graphs: dict[str, Json] = {}
    for diagram in diagrams:
        title = diagram.view.title
        graphs[f"{title} ({len(graphs) + 1})" if title in graphs else title] = _Writer(diagram).graph()
    return {"label": label, "graphs": [{"id": title, **graph} for title, graph in graphs.items()]}


class _Writer:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._view = diagram.view
        self._layers = diagram.view.layers
        self._names = diagram.view.size_names()
        self._box_of = units_by_step(list(diagram.boxes))
        self._identifiers = {box: str(number) for number, box in enumerate(diagram.boxes)}
        self._outputs = exits(list(diagram.boxes), self._layers.feeders)
        self._outputs |= {box: self._layers.outputs(box) for box in diagram.boxes if isinstance(box, Step)}
        self._ports = {flow: str(port) for flows in self._outputs.values() for port, flow in enumerate(flows)}
        self._groups: dict[str, dict[str, str]] = {}

    def graph(self) -> Json:
        inputs, root, outputs = self._diagram.outline
        nodes = list(self._nodes([*inputs, *root.children, *outputs], ""))
        notes = {f"requires ({number})": text for number, text in enumerate(self._view.conditions(self._names), 1)}
        notes |= {f"exact while ({number})": text for number, text in enumerate(self._view.bounds(self._names), 1)}
        notes |= dict(definition.split(" = ", 1) for definition in self._names.new_definitions())
        return {"nodes": nodes, "groupNodeAttributes": {"": notes, **self._groups}}

    def _nodes(self, items: Sequence[Item], namespace: str) -> Iterator[Json]:
        seen: dict[str, int] = {}
        for item in items:
            if item in self._identifiers:
                yield self._node(item, namespace)
            elif isinstance(item, Scope) and not item.is_folded:
                # Two calls of one function, or two pieces of one scope, would merge into one layer.
                name = item.level.name or "unnamed"
                seen[name] = seen.get(name, 0) + 1
                inner = f"{namespace}/{name}".removeprefix("/") + (f" ({seen[name]})" if seen[name] > 1 else "")
                if total := weight_total(item.steps(), self._layers.weights):
                    self._groups[inner] = {"weights": f"{total:,}"}
                yield from self._nodes(item.children, inner)

    def _node(self, box: Item, namespace: str) -> Json:
        steps, weights = steps_of(box), self._layers.weights
        if isinstance(box, Scope):
            label, total = box.name, weight_total(steps, weights)
            attributes = {"ops": op_summary(box, weights), "weights": f"{total:,}" if total else ""}
        else:
            name = self._view.labels.of_step(box)
            label = own_name(box, name) if box.role in (Role.INPUT, Role.OUTPUT) else kind_of(box)
            attributes = {"name": name, "op": kind_of(box), "weights": weight_text(box, weights)}
        attributes["contradiction"] = "; ".join(step.finding.message for step in steps if step.finding)
        attributes["changed"] = "; ".join(self._diagram.marks.get(box, ()))
        read = {flow: None for step in steps for flow in self._layers.feeders[step]}
        incoming = [flow for flow in read if flow in self._ports and self._box_of[flow.step] is not box]
        return {
            "id": self._identifiers[box],
            "label": label,
            "namespace": namespace,
            "attrs": _pairs(attributes),
            "incomingEdges": [self._edge(flow, port) for port, flow in enumerate(incoming)],
            "outputsMetadata": [self._metadata(flow) for flow in self._outputs[box]],
            **({"style": _FAILING} if attributes["contradiction"] else {}),
        }

    def _edge(self, flow: Flow, port: int) -> Json:
        source = self._identifiers[self._box_of[flow.step]]
        return {"sourceNodeId": source, "sourceNodeOutputId": self._ports[flow], "targetNodeInputId": str(port)}

    def _metadata(self, flow: Flow) -> Json:
        dtype, shape = dtype_text(type_of(flow.fact, flow.value.type)), self._names.shape(self._view.shape(flow))
        attributes = {"tensor_name": self._view.labels.of_flow(flow), "tensor_shape": f"{dtype}{shape}"}
        return {"id": self._ports[flow], "attrs": _pairs(attributes)}


def _pairs(attributes: dict[str, str]) -> list[dict[str, str]]:
    return [{"key": key, "value": value} for key, value in attributes.items() if value]
