"""Merging the islands of a graph, in the order in which TensorFlow does."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping

from irtool import ir
from irtool.ir.graph import dismantle

_ISLAND = "tf_executor.island"


class _Group:
    """Islands that become one, at the place of the node `anchor`. Any other node is a group that never merges."""

    def __init__(self, anchor: ir.Operation, place: int) -> None:
        self.anchor = anchor
        self.place = place
        self.nodes = deque([anchor])
        self.is_island = anchor.name == _ISLAND


def coarsen(graph: ir.Operation) -> None:
    _put_island_before_fetch(graph)
    groups = {node: _Group(node, place) for place, node in enumerate(graph.body)}
    producers: dict[ir.Operation, set[ir.Operation]] = {node: set() for node in groups}
    consumers: dict[ir.Operation, set[ir.Operation]] = {node: set() for node in groups}
    for node in groups:
        for owner in [operand.owner for op in node.walk() for operand in op.operands]:
            if isinstance(owner, ir.Operation) and owner in groups:
                producers[node].add(owner)
                consumers[owner].add(node)
    islands = [group for group in groups.values() if group.is_island]
    count = 0
    while count != len(islands):
        count = len(islands)
        _join_nearest(reversed(islands), groups, consumers, min)
        _join_nearest(islands, groups, producers, max)
        islands = [group for group in islands if group.nodes]
    for group in islands:
        if len(group.nodes) > 1:
            _merge(group)


def _put_island_before_fetch(graph: ir.Operation) -> None:
    """Through it, islands that only meet in the fetch merge too."""
    if fetch := graph.body.last:
        data = [value for value in fetch.operands if value.type is not ir.CONTROL]
        controls = [value for value in fetch.operands if value.type is ir.CONTROL]
        island = _island(fetch, controls, [], data)
        fetch.set_operands(island.results if controls else island.results[:-1])


def _island(
    anchor: ir.Operation, controls: Iterable[ir.Value], ops: Iterable[ir.Operation], values: list[ir.Value]
) -> ir.Operation:
    block = ir.Block()
    terminator = ir.Operation("tf_executor.yield", values, position=anchor.position, location=anchor.location)
    for op in (*ops, terminator):
        block.append(op)
    types = [*[value.type for value in values], ir.CONTROL]
    island = ir.Operation(
        _ISLAND, controls, types, regions=[ir.Region([block])], position=anchor.position, location=anchor.location
    )
    island.insert_before(anchor)
    return island


def _join_nearest(
    islands: Iterable[_Group],
    groups: dict[ir.Operation, _Group],
    neighbours: Mapping[ir.Operation, set[ir.Operation]],
    nearest: Callable[..., _Group | None],
) -> None:
    """An island may move to its first consumer or its last producer without passing any other."""
    for group in islands:
        others = [groups[other] for node in group.nodes for other in neighbours[node] if groups[other] is not group]
        target = nearest(others, key=lambda other: other.place, default=None)
        if target and target.is_island:
            groups.update(dict.fromkeys(group.nodes, target))
            if group.place < target.place:
                target.nodes.extendleft(reversed(group.nodes))
            else:
                target.nodes.extend(group.nodes)
            group.nodes.clear()


def _merge(group: _Group) -> None:
    members = set(group.nodes)
    inner_values: dict[ir.Value, ir.Value] = {}
    ops: list[ir.Operation] = []
    for island in group.nodes:
        *body, terminator = island.body
        for op in [inner for each in body for inner in (each.walk() if each.regions else (each,))]:
            for position, operand in enumerate(op.operands):
                if operand in inner_values:
                    op.set_operand(position, inner_values[operand])
        for result, value in zip(island.results, terminator.operands, strict=False):
            inner_values[result] = inner_values.get(value, value)
        terminator.set_operands(())
        ops += body
    used_outside = [result for result in inner_values if result.users]
    controls = dict.fromkeys(
        [value for island in group.nodes for value in island.operands if value.owner not in members]
    )
    merged = _island(group.anchor, controls, ops, [inner_values[result] for result in used_outside])
    outer_values = dict(zip(used_outside, merged.results, strict=False))
    outer_values.update({island.results[-1]: merged.results[-1] for island in group.nodes})
    # Each user is rewritten once, however many of its operands change.
    for user in dict.fromkeys([user for value in outer_values for user in value.users if user not in members]):
        user.set_operands([outer_values.get(operand, operand) for operand in user.operands])
    for island in group.nodes:
        island.set_operands(())
        island.detach()
        dismantle(island)
