"""Which ops of a function run, given which of its results the caller needs.

TensorFlow inlines calls and prunes what nothing needs, so what such an op requires proves nothing.
"""

from collections.abc import Sequence
from typing import Final

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import (
    Body,
    blocks_of,
    exits_of,
    interface_of,
    is_control_flow,
    passed_span,
    wrapped_values,
    yielded,
)

Item = ir.Operation | ir.Value

Demand = int
"""What a caller needs of a function. Bit 0 says that it runs at all, and bit `i + 1` that result `i` is used."""

NOTHING: Final = 0
EFFECTS: Final = 1
EVERYTHING: Final = -1


class _Node:
    """An item during a search, with the items that it needs."""

    def __init__(self, item: Item, reasons: Demand) -> None:
        self.item = item
        self.reasons = reasons
        self.needs: list[_Node] = []
        self.is_expanded = False
        self.is_waiting = False


class Liveness:
    def __init__(self, call_graph: CallGraph) -> None:
        self._call_graph = call_graph
        self._reasons: dict[Item, Demand] = {}
        """For each op, and each value that control flow gives, the demands on its function that make it run."""
        self._arguments: dict[ir.Operation, dict[int, list[int]]] = {}
        """For each function and each bit of a demand, the positions of the arguments that it then needs."""
        self._is_searched = False

    def is_needed(self, item: Item, demand: Demand) -> bool:
        if not self._is_searched:
            self._search_all()
        return bool(self._reasons.get(item, NOTHING) & demand)

    def demand_at(self, site: ir.Operation, demand: Demand) -> Demand:
        """What a call, a branch op or a loop needs of the code that gives its results."""
        if not self.is_needed(site, demand):
            return NOTHING
        return EFFECTS + sum([2 << result.index for result in site.results if self.is_needed(result, demand)])

    def _search_all(self) -> None:
        """Callees come first. Functions that call each other are searched until no more arguments are needed."""
        self._is_searched = True
        for group in self._call_graph.components:
            has_changed = True
            while has_changed:
                before = [self._arguments.get(function) for function in group]
                for function in filter(ir.has_body, group):
                    self._search(function)
                is_recursive = group[0] in self._call_graph.recursive
                has_changed = is_recursive and before != [self._arguments.get(function) for function in group]

    def _search(self, function: ir.Operation) -> None:
        is_called = any(map(is_control_flow, self._call_graph.references.get(function, ())))
        roots: dict[Item, Demand] = {}
        for exit in exits_of(function):
            self._reasons[exit] = EFFECTS
            for position, value in enumerate(exit.operands):
                roots[value] = roots.get(value, NOTHING) | (2 << position if is_called else EFFECTS)
        for op in _effects(function):
            roots[op] = EFFECTS
        self._spread(roots)
        arguments: dict[int, list[int]] = {}
        for formal in function.body.arguments:
            reasons = self._reasons.get(formal, NOTHING)
            for bit in [0] if reasons & EFFECTS else _bits(reasons):
                arguments.setdefault(bit, []).append(formal.index)
        self._arguments[function] = arguments

    def _spread(self, roots: dict[Item, Demand]) -> None:
        """Give each item the reasons of all that need it. Users come first, so only loops take a second visit."""
        nodes = {item: _Node(item, reasons) for item, reasons in roots.items()}
        waiting = self._users_first(nodes)
        for node in waiting:
            node.is_waiting = False
            for other in node.needs:
                if node.reasons | other.reasons != other.reasons:
                    other.reasons |= node.reasons
                    if not other.is_waiting:
                        other.is_waiting = True
                        waiting.append(other)
        for node in nodes.values():
            node.needs.clear()  # A loop's nodes refer to each other.
            if node.reasons:
                self._reasons[node.item] = node.reasons

    def _users_first(self, nodes: dict[Item, _Node]) -> list[_Node]:
        """Add all that the nodes need, and order them."""
        order: list[_Node] = []
        pending = list(nodes.values())
        while pending:
            node = pending[-1]
            if node.is_expanded:
                pending.pop()
                if not node.is_waiting:
                    node.is_waiting = True
                    order.append(node)
                continue
            node.is_expanded = True
            for each in self._needed_by(node.item):
                item = _op_or_port(each)
                other = nodes.get(item)
                if other is None:
                    other = nodes[item] = _Node(item, self._reasons.get(item, NOTHING))
                node.needs.append(other)
                if not other.is_expanded:
                    pending.append(other)
        return order[::-1]

    def _needed_by(self, item: Item) -> Sequence[Item]:
        if isinstance(item, ir.Operation):
            return self._for_op(item)
        owner = item.owner
        if isinstance(owner, ir.Operation):
            return [owner, *self._for_result(owner, item.index)]
        parent = owner.parent
        is_passed = is_control_flow(parent) and owner is blocks_of(owner.region)[0]
        return _passed_at(parent, item.index) if parent and is_passed else ()

    def _for_op(self, op: ir.Operation) -> Sequence[Item]:
        definition = definition_of(op.name)
        interface = definition.interface
        if isinstance(interface, Wrapper):
            if Trait.GRAPH in definition.traits:
                return yielded(op.regions[0])[len(op.results) :]
            return _run_by_wrapper(op)
        if interface is None or not isinstance(interface, Call | Branch | Loop):
            return [*op.operands, *_run_by(op.regions)] if op.regions else op.operands
        bodies = self._call_graph.bodies(op)
        found = [item for body in bodies for item in self._for_body(op, body, 0)]
        if not all(map(blocks_of, bodies)):
            return [*found, *op.operands]
        if isinstance(interface, Loop):
            return [*found, *self._for_body(op, bodies[0], 1)]
        return [*found, *op.operands[: passed_span(op).start]]

    def _for_result(self, op: ir.Operation, index: int) -> Sequence[Item]:
        """What one result needs, besides its op."""
        interface = definition_of(op.name).interface
        if isinstance(interface, Wrapper):
            return wrapped_values(op)[index : index + 1]
        if not isinstance(interface, Call | Branch | Loop):
            return ()
        bodies = self._call_graph.bodies(op)
        if isinstance(interface, Loop):
            return [*op.operands[index : index + 1], *self._for_body(op, bodies[1], index + 1)]
        return [item for body in bodies for item in self._for_body(op, body, index + 1)]

    def _for_body(self, site: ir.Operation, body: Body, bit: int) -> Sequence[Item]:
        """What is needed in the function of `site`, for one bit of a demand on the code that it runs."""
        if isinstance(body, ir.Operation):
            positions = self._arguments.get(body, {}).get(bit, ())
            return [value for position in positions for value in _passed_at(site, position)]
        return [value for exit in exits_of(body) for value in exit.operands[bit - 1 : bit]] if bit else _effects(body)


def _bits(demand: Demand) -> list[int]:
    return [bit for bit, digit in enumerate(reversed(f"{demand:b}")) if digit == "1"]


def _op_or_port(item: Item) -> Item:
    """A plain op needs all of its operands for any of its results. Only other ops are followed result by result."""
    if isinstance(item, ir.Value):
        owner = item.owner
        if isinstance(owner, ir.Operation) and definition_of(owner.name).interface is None:
            return owner
    return item


def _passed_at(site: ir.Operation, index: int) -> list[ir.Value]:
    """What is needed at a call, a branch or a loop for its bodies to have this argument."""
    if isinstance(interface_of(site), Loop):
        return site.results[index : index + 1]
    position = passed_span(site).start + index
    return site.operands[position : position + 1]


def _run_by_wrapper(wrapper: ir.Operation) -> list[Item]:
    """An island has a result more than it yields. To wait for that is to wait for the ops whose results it yields."""
    needed: list[Item] = [*wrapper.operands]
    values = wrapped_values(wrapper)
    awaited = {_before_casts(value).owner for value in values} if len(wrapper.results) > len(values) else ()
    for region in wrapper.regions:
        for block in region.blocks:
            op = block.first
            while op is not None and op.next is not None:
                if op in awaited or _has_effects(op):
                    needed.append(op)
                op = op.next
    return needed


def _before_casts(value: ir.Value) -> ir.Value:
    """The pass casts the results of calls, and a second run must not take those for needed on that account."""
    owner = value.owner
    while isinstance(owner, ir.Operation) and owner.operands and Trait.CAST in definition_of(owner.name).traits:
        value = owner.operands[0]
        owner = value.owner
    return value


def _run_by(regions: Sequence[ir.Region]) -> list[ir.Operation]:
    """What runs in regions whose results are all needed: their terminators too have effects."""
    return [op for region in regions for block in region.blocks for op in block if _has_effects(op)]


def _effects(body: Body) -> list[ir.Operation]:
    """The ops that run whether or not their results are used."""
    return [op for block in blocks_of(body) for op in block if (op.next or op.successors) and _has_effects(op)]


def _has_effects(op: ir.Operation) -> bool:
    """An op that has no definition may be pruned, for all we know."""
    definition = definition_of(op.name)
    if not op.results or Trait.GRAPH in definition.traits:
        return True
    return definition.is_defined and definition.effects.is_stateful
