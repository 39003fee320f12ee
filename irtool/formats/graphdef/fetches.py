"""A graph without signatures, as the function `@main`."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.formats.graphdef.bodies import build_function
from irtool.formats.graphdef.forms import SOURCE
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.messages import Message
from irtool.formats.graphdef.references import CONTROL_PORT, TensorId, node_of
from irtool.structure.marks import FETCH_ANY, OUTPUT_NAMES

_OPENS_BRANCH = ("tf_executor.Switch", "tf_executor._SwitchN", "tf_executor.Enter", SOURCE)
_CLOSES_BRANCH = ("tf_executor.Merge", "tf_executor.Exit")
_MAIN = ir.StringAttr("main")


def main_function(graph: Graph) -> ir.Operation:
    """A GraphDef does not say what it computes. So `@main` returns the outputs of the nodes that nothing takes.

    A session may fetch any other node instead, which the attribute `irtool.fetch_any` tells the analysis.
    """
    order = graph.order(graph.nodes, ())
    taken = {node for inputs in graph.inputs.values() for node, _ in inputs}
    # What is inside a TF1 branch or loop cannot be fetched.
    inside: set[str] = set()
    for name in order:
        op = graph.forms[name].name
        if op in _OPENS_BRANCH or (op not in _CLOSES_BRANCH and any(node in inside for node, _ in graph.inputs[name])):
            inside.add(name)
    fetches = _fetches(graph, [name for name in graph.nodes if name not in taken and name not in inside])
    attributes: dict[str, ir.Attribute] = {"sym_name": _MAIN, FETCH_ANY: ir.UNIT}
    if graph.library.keeps_names:
        attributes[OUTPUT_NAMES] = ir.attribute_of([f"{node}:{port}" for node, port in fetches if port != CONTROL_PORT])
    return build_function(graph, attributes, (), fetches, order)


def are_nodes(graph_def: Message, outputs: Sequence[str]) -> bool:
    return {node_of(output) for output in outputs} <= {node.name for node in graph_def.node}


def fetching_function(graph: Graph, outputs: Sequence[str]) -> ir.Operation:
    """`@main` with only the nodes that `outputs` need."""
    fetches = _fetches(graph, outputs)
    listed = {
        "control_outputs": ",".join(node for node, port in fetches if port == CONTROL_PORT),
        "inputs": "",
        "outputs": ",".join(f"{node}:{port}" for node, port in fetches if port != CONTROL_PORT),
    }
    entry = ir.DictAttr.of({side: ir.StringAttr(text) for side, text in listed.items()})
    roots = [node for node, _ in fetches]
    return build_function(graph, {"sym_name": _MAIN, "tf.entry_function": entry}, (), fetches, roots)


def _fetches(graph: Graph, references: Iterable[str]) -> list[TensorId]:
    """A node's name stands for all its outputs, or for running it if it has none. Data comes before control."""
    fetches: list[TensorId] = []
    for reference in references:
        if reference in graph.nodes:
            ports = range(len(graph.forms[reference].outputs)) or [CONTROL_PORT]
            fetches += [(reference, port) for port in ports]
        else:
            fetches += graph.resolve(reference)
    return sorted(fetches, key=lambda tensor: tensor[1] == CONTROL_PORT)
