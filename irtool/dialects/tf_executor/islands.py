"""Merging the islands of a graph, in the order in which TensorFlow does."""

from collections.abc import Iterable
from typing import Final

from irtool import ir
from irtool.ir.graph import dismantle
from irtool.structure.nodes import producers_in

_ISLAND: Final = "tf_executor.island"


class _Group:
    """Islands that become one, at the place of the node `anchor`. Any other node is a group that never merges.

    A group that has moved into another is a guest of that `host`, which takes over its neighbours.
    """

    def __init__(self, anchor: ir.Operation, place: int) -> None:
        self.anchor = anchor
        self.place = place
        self.is_island = anchor.name == _ISLAND
        self.host: _Group | None = None
        self.producers: list[_Group] = []
        self.consumers: list[_Group] = []
        self.guests_before: list[_Group] = []
        self.guests_after: list[_Group] = []

    def current(self) -> "_Group":
        """The group that this one is now part of."""
        root = self
        while root.host is not None:
            root = root.host
        group = self
        while group.host is not None:  # Shorten the way for the next time.
            following = group.host
            group.host = root
            group = following
        return root

    def join_nearest(self, is_forward: bool) -> None:
        """An island may move to its first consumer or its last producer without passing any other."""
        target: _Group | None = None
        for neighbour in self.consumers if is_forward else self.producers:
            other = neighbour.current()
            if other is not self and (target is None or (other.place < target.place) == is_forward):
                target = other
        if target is not None and target.is_island:
            self.host = target
            (target.guests_before if self.place < target.place else target.guests_after).append(self)
            target.producers = _united(target.producers, self.producers)
            target.consumers = _united(target.consumers, self.consumers)

    def islands(self) -> list[ir.Operation]:
        """In their new order. The later a guest came, the further it is from its host."""
        islands: list[ir.Operation] = []
        pending: list[_Group | ir.Operation] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, ir.Operation):
                islands.append(item)
            else:
                pending += reversed(item.guests_after)
                pending.append(item.anchor)
                pending += item.guests_before
        return islands


def _united(a: list[_Group], b: list[_Group]) -> list[_Group]:
    """The longer list, with the other added."""
    if len(a) < len(b):
        return _united(b, a)
    a += b
    return a


def coarsen(graph: ir.Operation) -> None:
    _put_island_before_fetch(graph)
    producers = producers_in(graph)
    groups = {node: _Group(node, place) for place, node in enumerate(producers)}
    for node, group in groups.items():
        for used in producers[node]:
            producer = groups[used]
            group.producers.append(producer)
            producer.consumers.append(group)
    islands = [group for group in groups.values() if group.is_island]
    count = 0
    while count != len(islands):
        count = len(islands)
        for group in reversed(islands):
            group.join_nearest(is_forward=True)
        for group in islands:
            if group.host is None:
                group.join_nearest(is_forward=False)
        islands = [group for group in islands if group.host is None]
    for group in islands:
        if group.guests_before or group.guests_after:
            _merge(group.islands(), group.anchor)
    for group in groups.values():  # Break the cycles among the groups, so that they are freed at once.
        group.host = None
        group.producers.clear()
        group.consumers.clear()


def _put_island_before_fetch(graph: ir.Operation) -> None:
    """Route the fetched values through an empty island, so that islands which only meet in the fetch merge too."""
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


def _merge(islands: list[ir.Operation], anchor: ir.Operation) -> None:
    members = set(islands)
    inner_values: dict[ir.Value, ir.Value] = {}
    ops: list[ir.Operation] = []
    for island in islands:
        op = island.body.first
        while op is not None and op.next is not None:
            ops.append(op)
            if op.regions:
                for inner in op.walk():
                    _replace_operands(inner, inner_values)
            else:
                _replace_operands(op, inner_values)
            op = op.next
        if op is not None:
            for index, value in enumerate(op.operands):
                inner_values[island.results[index]] = inner_values.get(value, value)
            op.set_operands(())
    used_outside = [result for result in inner_values if result.users]
    controls = dict.fromkeys([value for island in islands for value in island.operands if value.owner not in members])
    merged = _island(anchor, controls, ops, [inner_values[result] for result in used_outside])
    outer_values = dict(zip(used_outside, merged.results, strict=False))
    for island in islands:
        if island.results[-1].users:
            outer_values[island.results[-1]] = merged.results[-1]
    # Each user is rewritten once, however many of its operands change.
    for user in dict.fromkeys([user for value in outer_values for user in value.users if user not in members]):
        user.set_operands([outer_values.get(operand, operand) for operand in user.operands])
    for island in islands:
        if island.operands:
            island.set_operands(())
        island.detach()
        dismantle(island)


def _replace_operands(op: ir.Operation, replacements: dict[ir.Value, ir.Value]) -> None:
    for position, operand in enumerate(op.operands):
        replacement = replacements.get(operand)
        if replacement is not None:
            op.set_operand(position, replacement)
