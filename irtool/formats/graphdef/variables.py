"""Resource variables that an unvalidated assignment may give another shape. Their type must not state one."""

from collections.abc import Iterable, Mapping

from irtool import ir
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.references import CONTROL_PORT
from irtool.formats.graphdef.types import handle_holding
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of

_FORWARDING = ("Identity", "Enter", "Switch")


def open_reassigned_variables(top: Graph, running: Iterable[str], functions: Mapping[str, Graph]) -> None:
    """The `shape` attribute stays, for inference to confirm. `running` are the nodes of `top` that count."""
    nodes = [(top, name) for name in running] + [(graph, name) for graph in functions.values() for name in graph.nodes]
    calls: dict[str, list[tuple[Graph, str]]] = {}
    pending: list[tuple[Graph, str]] = []
    for graph, name in nodes:
        form = graph.forms[name]
        for callee in form.callees:
            calls.setdefault(callee, []).append((graph, name))
        if form.name == "tf.AssignVariableOp" and _may_reshape(graph, name):
            pending.append((graph, _origin(graph, graph.inputs[name][0][0])))
    seen = set()
    for graph, name in pending:
        if (graph, name) in seen:
            continue
        seen.add((graph, name))
        if name in graph.arguments:
            # Calls, branches and loops all pass the arguments as their last inputs.
            position = graph.arguments[name] - len(graph.arguments)
            for caller, call in calls.get(graph.function, ()):
                passed = [node for node, port in caller.inputs[call] if port != CONTROL_PORT]
                pending += [(caller, _origin(caller, node)) for node in passed[position:][:1]]
        elif graph.nodes[name].op == "VarHandleOp":
            handle = handle_holding("resource", None, graph.nodes[name].attr["dtype"].type)
            graph.forms[name] = graph.forms[name]._replace(outputs=[ir.TensorType((), handle)])


def _may_reshape(graph: Graph, assignment: str) -> bool:
    """A variable's own initialiser and a checkpoint give it the shape that it declares."""
    if graph.forms[assignment].attributes.get("validate_shape") is ir.BoolAttr(True):
        return False
    (handle, _), (value, _), *_ = graph.inputs[assignment]
    source = graph.forms.get(_origin(graph, value))
    return assignment != f"{handle}/Assign" and not (source and Trait.RESTORES in definition_of(source.name).traits)


def _origin(graph: Graph, name: str) -> str:
    """The node or argument whose value a chain of identities hands on."""
    chain = set()  # Cycles have not been refused yet.
    while name in graph.nodes and graph.nodes[name].op in _FORWARDING and name not in chain:
        chain.add(name)
        name = graph.inputs[name][0][0]
    return name
