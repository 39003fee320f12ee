"""`-tf-executor-graph-pruning`: remove the nodes of a graph that nothing fetched depends on."""

from collections.abc import Collection, Sequence

from irtool import ir
from irtool.dialects.tf.effects import must_execute
from irtool.structure.nodes import producers_in
from irtool.structure.queries import graphs_in, route_of


def run(module: ir.Module, functions: Sequence[ir.Operation], /, *, ops_to_preserve: tuple[str, ...] = ()) -> bool:
    """Remove unreachable nodes."""
    graphs = [graph for function in functions if _has_fetches(function) for graph in graphs_in(function)[::-1]]
    return sum(_prune(graph, ops_to_preserve) for graph in graphs) > 0


def _has_fetches(function: ir.Operation) -> bool:
    """A TF1 graph that was imported without naming its outputs can be fetched at any node."""
    return ir.symbol_name(function) != "main" or "tf.entry_function" in function.attributes


def _prune(graph: ir.Operation, preserved: Collection[str]) -> int:
    """Returns the number of nodes removed."""
    unreached = producers_in(graph)
    pending = [*_staying_nodes(graph, preserved), next(reversed(unreached))]  # The last node is the fetch.
    while pending:
        node = pending.pop()
        used = unreached.pop(node, None)
        if used is not None:
            pending += used
            if not node.regions and route_of(node) == "source":
                pending += node.results[1].users  # A loop's source needs its sink.
    dead = list(unreached)
    for node in reversed(dead):
        node.erase()
    return len(dead)


def _staying_nodes(graph: ir.Operation, preserved: Collection[str]) -> list[ir.Operation]:
    """The nodes that hold an op which must run even if nothing fetches it."""
    verdicts: dict[str, bool] = {}
    body, node, staying = graph.body, graph, []
    for op in graph.walk():
        if op.block is body:
            node = op
        stays = verdicts.get(op.name)
        if stays is None:
            stays = verdicts[op.name] = must_execute(op.name) or op.name in preserved
        if stays and node.regions and node is not graph:
            staying.append(node)
    return staying
