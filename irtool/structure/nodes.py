"""The nodes of a graph, such as islands, and which of them use which."""

from irtool import ir


def producers_in(graph: ir.Operation) -> dict[ir.Operation, list[ir.Operation]]:
    """For each node in order, the nodes whose results are used by it or by the ops inside it, once per use."""
    body = graph.body
    producers: dict[ir.Operation, list[ir.Operation]] = {}
    used: list[ir.Operation] = []
    for op in graph.walk():
        if op.block is body:
            used = producers[op] = []
        for operand in op.operands:
            owner = operand.owner
            if isinstance(owner, ir.Operation) and owner.block is body:
                used.append(owner)
    return producers
