"""Graphs with one island or none, and nodes that do nothing."""

from irtool import ir
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement


def _is_empty(op: ir.Operation) -> bool:
    return op.body.first is op.body.last


@canonicalization("tf_executor.graph")
def drop_empty_graph(graph: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return rewriter.inline(graph.body, before=graph)[: len(graph.results)] if _is_empty(graph) else None


@canonicalization("tf_executor.graph")
def hoist_inner_ops_single_island_graph(graph: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    island, fetch = graph.body.first, graph.body.last
    if not island or not fetch or island.name != "tf_executor.island" or island.next is not fetch:
        return None
    *ops, terminator = island.body
    for op in ops:
        op.insert_before(graph)  # As in TensorFlow, the moved ops are not tried again in this sweep.
    fetched = fetch.operands[: len(graph.results)]
    return [terminator.operands[value.index] if value.owner is island else value for value in fetched]


@canonicalization("tf_executor.ControlTrigger tf_executor.island")
def drop_empty_node(node: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if node.operands or len(node.results) != 1 or (node.regions and not _is_empty(node)):
        return None
    (control,) = node.results
    for user in dict.fromkeys(control.users):
        user.set_operands([operand for operand in user.operands if operand is not control])
    return [None]


@canonicalization("tf_executor.island")
def drop_empty_island_of_one_value(island: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if island.operands or len(island.results) != 2 or island.results[1].users or not _is_empty(island):
        return None
    return [*rewriter.inline(island.body, before=island), None]
