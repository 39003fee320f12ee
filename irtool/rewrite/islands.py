"""Letting patterns see through the islands of an executor graph.

While patterns run, the op of each plain island stands directly in the graph. Its operands and users are then other ops,
as in any function. Afterwards each op is wrapped again. An island with a control edge stays closed, since a pattern
that matched across it would lose that edge.
"""

from collections.abc import Callable, Mapping
from itertools import groupby

from irtool import ir
from irtool.rewrite.purity import Purities
from irtool.structure.queries import graphs_in, is_wrapper


class OpenIslands:
    """Opens the islands under `root`, except where `has_patterns` says that the island op has patterns of its own."""

    def __init__(self, root: ir.Operation, has_patterns: Callable[[str], object]) -> None:
        # For each graph: the ops that may stand in it as they are, and the names of an island and its terminator.
        self._graphs: dict[ir.Operation, tuple[set[ir.Operation], str, str]] = {}
        for graph in graphs_in(root):
            islands = [node for node in graph.body if _is_plain(node)]
            if islands and not has_patterns(islands[0].name) and not has_patterns(graph.name):
                *_, terminator = islands[0].body
                self._graphs[graph] = {*graph.body}, islands[0].name, terminator.name
                for island in islands:
                    _open(island)

    def close(self, made_for: Mapping[ir.Operation, ir.Operation], purities: Purities) -> None:
        """`made_for` gives, for each new op, the original one in whose place it was made."""
        for graph, (nodes, *names) in self._graphs.items():
            dialect = f"{graph.name.partition('.')[0]}."
            loose = [op for op in graph.body if op not in nodes and not op.name.startswith(dialect)]
            for _, group in groupby(loose, lambda op: made_for.get(op, op)):
                ops = list(group)
                # Sharing an island keeps effects in order, and keeps a constant in its TF1 branch or loop.
                is_free = not purities.steering_graph(ops[0]) and not any(purities.of(op).uses_state for op in ops)
                for members in [[op] for op in ops] if is_free else [ops]:
                    _wrap(members, *names)


def _is_plain(node: ir.Operation) -> bool:
    """Whether an island may be opened. An unused one may not: its op would be removed, yet a session may fetch it."""
    if node.operands or not is_wrapper(node) or not node.results or node.results[-1].users:
        return False
    op, terminator = node.body.first, node.body.last
    if not op or not terminator or op.next is not terminator or terminator.operands != op.results:
        return False
    return ir.types_of(node.results[:-1]) == ir.types_of(op.results) and any(each.users for each in node.results)


def _open(island: ir.Operation) -> None:
    op, _ = island.body
    op.insert_before(island)
    for outer, inner in zip(island.results, op.results, strict=False):
        outer.replace_uses(inner)
    island.erase()


def _wrap(ops: list[ir.Operation], island_name: str, terminator_name: str) -> None:
    last, inside = ops[-1], {inner for op in ops for inner in op.walk()}
    values = [result for op in ops for result in op.results if op is last or not inside.issuperset(result.users)]
    block = ir.Block()
    types = [*ir.types_of(values), ir.CONTROL]
    island = ir.Operation(
        island_name, (), types, ir.NO_ATTRIBUTES, [ir.Region([block])], (), last.position, last.location
    )
    island.insert_after(last)
    for inner, outer in zip(values, island.results, strict=False):
        inner.replace_uses(outer, [user for user in inner.users if user not in inside])
    for op in (*ops, ir.Operation(terminator_name, values, position=last.position, location=last.location)):
        block.append(op)
