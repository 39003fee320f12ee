"""`-tf-executor-graph-pruning`: remove the nodes of a graph that nothing fetched depends on."""

from collections.abc import Collection, Sequence

from irtool import ir
from irtool.dialects.tf.effects import must_execute
from irtool.structure.queries import route_of

from .graphs import graphs_in


def run(module: ir.Module, functions: Sequence[ir.Operation], /, *, ops_to_preserve: tuple[str, ...] = ()) -> bool:
    """Remove unreachable nodes."""
    graphs = [graph for function in functions if _has_fetches(function) for graph in graphs_in(function)[::-1]]
    return sum(_prune(graph, ops_to_preserve) for graph in graphs) > 0


def _has_fetches(function: ir.Operation) -> bool:
    """A TF1 graph that was imported without naming its outputs can be fetched at any node."""
    return ir.symbol_name(function) != "main" or "tf.entry_function" in function.attributes


def _prune(graph: ir.Operation, preserved: Collection[str]) -> int:
    """Returns the number of nodes removed."""
    *nodes, fetch = graph.body
    contents = {node: [*node.walk()] for node in (*nodes, fetch)}
    names = {op.name for ops in contents.values() for op in ops}
    staying = {name for name in names if must_execute(name) or name in preserved}
    pending = [node for node in nodes if staying and node.regions and any(op.name in staying for op in contents[node])]
    pending.append(fetch)
    live = set()
    while pending:
        node = pending.pop()
        if node not in live:
            live.add(node)
            owners = [operand.owner for op in contents[node] for operand in op.operands]
            pending += [owner for owner in owners if isinstance(owner, ir.Operation) and owner in contents]
            if not node.regions and route_of(node) == "source":
                pending += node.results[1].users  # Its sink.
    dead = [node for node in nodes if node not in live]
    for node in reversed(dead):
        node.erase()
    return len(dead)
