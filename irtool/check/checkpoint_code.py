"""The part of a whole graph that only saves and restores. What a checkpoint holds has no shape until it is read."""

from irtool import ir
from irtool.dialects.tf.checkpoints import SAVING
from irtool.opdefs.definition import Trait
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import has_trait, inputs_of


def checkpoint_code(function: ir.Operation, call_graph: CallGraph) -> set[ir.Operation]:
    """The ops of the nodes that use a checkpoint, of those that follow from them, and of those that only serve them."""
    calls = _calls_of_checkpoint_code(call_graph)
    nodes = [node for graph in function.body if has_trait(graph, Trait.GRAPH) for node in graph.body if node.next]
    found: set[ir.Operation | ir.Block] = set()
    consumers: dict[ir.Operation | ir.Block, list[ir.Operation]] = {}
    for node in nodes:
        sources = [value.owner for value in inputs_of(node)]
        for source in sources:
            consumers.setdefault(source, []).append(node)
        if not found.isdisjoint(sources) or any(_uses_checkpoint(op) or op in calls for op in node.walk()):
            found.add(node)
    for node in reversed(nodes):
        if node in consumers and found.issuperset(consumers[node]):
            found.add(node)
    return {op for node in nodes if node in found for op in node.walk()}


def _calls_of_checkpoint_code(call_graph: CallGraph) -> set[ir.Operation]:
    """The ops that name a function which uses a checkpoint, at any depth."""
    found: set[ir.Operation] = set()
    for component in call_graph.components:  # Callees come first.
        if any(_uses_checkpoint(op) or op in found for function in component for op in function.walk()):
            found.update(op for function in component for op in call_graph.references.get(function, ()))
    return found


def _uses_checkpoint(op: ir.Operation) -> bool:
    return op.name in SAVING or has_trait(op, Trait.RESTORES)
