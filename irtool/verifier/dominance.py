"""Which blocks every path to a block must pass through, by Lengauer and Tarjan's method."""

from irtool import ir


def dominator_tree(entry: ir.Block) -> dict[ir.Block, list[ir.Block]]:
    """For each block that `entry` leads to, the blocks that it immediately dominates."""
    blocks, parents, predecessors = _depth_first(entry)
    semi = list(range(len(blocks)))
    best, ancestors, dominators = semi[:], parents[:], parents[:]
    waiting: list[list[int]] = [[] for _ in blocks]

    def lowest(node: int, last_unlinked: int) -> int:
        """Of `node` and its linked ancestors, the one with the earliest semidominator."""
        path = [node]
        while ancestors[path[-1]] > last_unlinked:
            path.append(ancestors[path[-1]])
        above = path.pop()
        for each in reversed(path):
            best[each] = min(best[each], best[above], key=semi.__getitem__)
            ancestors[each], above = ancestors[above], each
        return best[node]

    for node in reversed(range(len(blocks))):
        for each in waiting[node]:
            low = lowest(each, node)
            dominators[each] = low if semi[low] < node else node
        if node:
            semi[node] = min(each if each <= node else semi[lowest(each, node)] for each in predecessors[node])
            waiting[semi[node]].append(node)
    children: dict[ir.Block, list[ir.Block]] = {block: [] for block in blocks}
    for node in range(1, len(blocks)):
        if dominators[node] != semi[node]:
            dominators[node] = dominators[dominators[node]]
        children[blocks[dominators[node]]].append(blocks[node])
    return children


def _depth_first(entry: ir.Block) -> tuple[list[ir.Block], list[int], list[list[int]]]:
    """The blocks in preorder and, by position in that order, the parent and the predecessors of each."""
    numbers: dict[ir.Block, int] = {}
    parents: list[int] = []
    predecessors: list[list[int]] = []
    pending = [(entry, 0)]
    while pending:
        block, source = pending.pop()
        if block not in numbers:
            numbers[block] = len(numbers)
            parents.append(source)
            predecessors.append([])
            pending += [(target, numbers[block]) for target in (block.last.successors if block.last else ())[::-1]]
        predecessors[numbers[block]].append(source)
    return list(numbers), parents, predecessors
