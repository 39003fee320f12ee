"""Which ops are sure to run.

TensorFlow inlines calls and prunes what nothing needs, so what such an op requires proves nothing.
"""

from collections import Counter
from collections.abc import Collection, Sequence

from irtool import ir
from irtool.analysis.result import FETCH_ANY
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
Demand = tuple[ir.Operation, int]
"""A function, and the position of one of its results."""

_EFFECTS = -1  # Stands beside the positions of a body's results for what it does anyway.
_MAX_HOPEFUL_SEARCHES = 4


class Liveness:
    def __init__(self, call_graph: CallGraph) -> None:
        self._call_graph = call_graph
        self._sites = {
            function: list(filter(is_control_flow, call_graph.references.get(function, ())))
            for function in call_graph.functions
        }
        self._entries = [function for function, sites in self._sites.items() if not sites]
        self._needed: set[ir.Operation] | None = None
        self._certain: set[ir.Operation] | None = None

    @property
    def needed(self) -> set[ir.Operation]:
        """What runs when every result of each entry function is fetched."""
        if self._needed is None:
            roots = [op for function in self._entries for op in _run_by(function.regions)]
            self._needed = self._reached_from(roots)
        return self._needed

    @property
    def certain(self) -> set[ir.Operation]:
        """The ops whose requirements hold for all values around them.

        Where any node can be fetched alone, no node is one. The ops in a function that it calls still are, if they
        run whichever result of the call is fetched.
        """
        if self._certain is None:
            self._certain = self._find_certain()
        return self._certain

    def _find_certain(self) -> set[ir.Operation]:
        open_graphs = [function for function in self._entries if FETCH_ANY in function.attributes]
        if not open_graphs:
            return self.needed
        nodes = [op for function in open_graphs for op in function.walk()]
        calls = list(filter(is_control_flow, nodes))
        roots: list[Item] = [op for each in self._entries if each not in open_graphs for op in _run_by(each.regions)]
        only_results = {call.results[0] for call in calls if len(call.results) == 1}
        roots += [*calls, *only_results]
        values = {result for op in nodes for result in op.results} - only_results
        return self._reached_from(roots, stop_at=values).difference(nodes)

    def _reached_from(self, roots: Sequence[Item], stop_at: Collection[ir.Value] = ()) -> set[ir.Operation]:
        """In `f(f(x))` the inner call is needed only if `f` is, and `f` only if both calls are.

        So a search takes one call's word for all, and is repeated without that where the others did not bear it out.
        """
        hopeful = self._called_outside_loops()
        doubted: set[Demand] = set()
        for _ in range(_MAX_HOPEFUL_SEARCHES):
            search = _Search(self._call_graph, self._sites, hopeful, doubted)
            reached = search.reached_from(roots, stop_at)
            if not (unconfirmed := search.unconfirmed()):
                return reached
            doubted.update(unconfirmed)
        return _Search(self._call_graph, self._sites, set(), doubted).reached_from(roots, stop_at)

    def _called_outside_loops(self) -> set[ir.Operation]:
        """In a loop, a call could seem needed only because it feeds itself."""
        callees: dict[ir.Operation, list[ir.Operation]] = {}
        for function, sites in self._sites.items():
            for site in sites:
                callees.setdefault(self._call_graph.holder[site], []).append(function)
        pending = [function for function, sites in self._sites.items() if any(map(_is_in_loop, sites))]
        outside = set(self._sites)
        while pending:
            function = pending.pop()
            if function in outside:
                outside.remove(function)
                pending += callees.get(function, ())
        return outside


class _Search:
    """A function has one set of types, so a result of it is needed only once every place that runs it needs that."""

    def __init__(
        self,
        call_graph: CallGraph,
        sites: dict[ir.Operation, list[ir.Operation]],
        hopeful: set[ir.Operation],
        doubted: set[Demand],
    ) -> None:
        self._call_graph = call_graph
        self._sites = sites
        self._hopeful = hopeful
        self._doubted = doubted
        self._demands: Counter[Demand] = Counter()

    def unconfirmed(self) -> list[Demand]:
        """The results that were taken to be needed everywhere, and are not."""
        short = [demand for demand, count in self._demands.items() if count < len(self._sites[demand[0]])]
        return [demand for demand in short if self._is_hoped_for(demand)]

    def _is_hoped_for(self, demand: Demand) -> bool:
        return demand[0] in self._hopeful and demand not in self._doubted

    def reached_from(self, roots: Sequence[Item], stop_at: Collection[ir.Value] = ()) -> set[ir.Operation]:
        ops: set[ir.Operation] = set()
        ports: set[ir.Value] = set()
        pending = list(roots)
        while pending:
            item = pending.pop()
            if isinstance(item, ir.Operation):
                op = item
            elif stop_at and item in stop_at:
                continue
            else:
                owner = item.owner
                # A plain op needs all of its operands for any of its results. Only the others are followed by port.
                is_plain = isinstance(owner, ir.Operation) and definition_of(owner.name).interface is None
                if not is_plain and item not in ports:
                    ports.add(item)
                    pending += self._for_port(item)
                if not isinstance(owner, ir.Operation):
                    continue
                op = owner
            if op not in ops:
                ops.add(op)
                pending += self._for_op(op)
        return ops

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
        found = [item for body in bodies for item in self._demand(body, _EFFECTS)]
        if not all(map(blocks_of, bodies)):
            return [*found, *op.operands]
        if isinstance(interface, Loop):
            return [*found, *self._demand(bodies[0], 0)]
        return [*found, *op.operands[: passed_span(op).start]]

    def _for_port(self, value: ir.Value) -> Sequence[Item]:
        """What a result or an argument needs, besides the op that gives it."""
        owner, index = value.owner, value.index
        if isinstance(owner, ir.Block):
            parent = owner.parent
            if parent is None or owner is not blocks_of(owner.region)[0]:
                return ()
            sites = [parent] if is_control_flow(parent) else self._sites.get(parent, [])
            return [passed for site in sites for passed in _passed_at(site, index)]
        interface = definition_of(owner.name).interface
        if isinstance(interface, Wrapper):
            return wrapped_values(owner)[index : index + 1]
        if not isinstance(interface, Call | Branch | Loop):
            return ()
        bodies = self._call_graph.bodies(owner)
        if isinstance(interface, Loop):
            return [*owner.operands[index : index + 1], *self._demand(bodies[1], index)]
        return [item for body in bodies for item in self._demand(body, index)]

    def _demand(self, body: Body, port: int) -> Sequence[Item]:
        if isinstance(body, ir.Operation):
            self._demands[body, port] += 1
            if self._demands[body, port] != (1 if self._is_hoped_for((body, port)) else len(self._sites[body])):
                return ()
        if port == _EFFECTS:
            return _effects(body)
        return [value for exit in exits_of(body) for value in exit.operands[port : port + 1]]


def _is_in_loop(site: ir.Operation) -> bool:
    op: ir.Operation | None = site
    while op and not isinstance(interface_of(op), Loop):
        op = op.parent
    return op is not None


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
    awaited = {value.owner for value in values} if len(wrapper.results) > len(values) else ()
    for region in wrapper.regions:
        for block in region.blocks:
            op = block.first
            while op is not None and op.next is not None:
                if op in awaited or _has_effects(op):
                    needed.append(op)
                op = op.next
    return needed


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
