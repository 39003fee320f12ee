"""Which ops are sure to run. TensorFlow inlines calls and prunes what nothing needs, so what such an op requires
proves nothing."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.structure.call_graph import CallGraph

from .structure import (
    BRANCHES,
    CONTROL_FLOW,
    LOOPS,
    WRAPPERS,
    Arm,
    arms_of,
    blocks_of,
    exits_of,
    forwarded_from,
    yielded,
)

Item = ir.Operation | ir.Value

_EFFECTS = -1  # Stands beside the positions of an arm's results for what it does anyway.


class Liveness:
    """A function has one set of types, so a result of it is needed only once every place that runs it needs that."""

    def __init__(self, call_graph: CallGraph) -> None:
        self._call_graph = call_graph
        self._demands: Counter[tuple[ir.Operation, int]] = Counter()

    @cached_property
    def _sites(self) -> dict[ir.Operation, list[ir.Operation]]:
        references = self._call_graph.references
        return {
            function: [op for op in references.get(function, ()) if op.name in CONTROL_FLOW]
            for function in self._call_graph.functions
        }

    @cached_property
    def needed(self) -> set[Item]:
        needed: set[Item] = set()
        pending: list[Item] = []
        for function, sites in self._sites.items():
            if not sites:
                pending += _run_by(function.regions)
        while pending:
            item = pending.pop()
            if item not in needed:
                needed.add(item)
                pending += self._for_value(item) if isinstance(item, ir.Value) else self._for_op(item)
        return needed

    def _for_op(self, op: ir.Operation) -> Sequence[Item]:
        if op.name == "tf_executor.graph":
            return yielded(op.regions[0])[len(op.results) :]
        if op.name == "tf_executor.island":  # To wait for an op is not to need its results.
            return [*op.operands, *_effects(op.regions[0]), *_defined_by(op)]
        if op.name in WRAPPERS:
            return [*op.operands, *[effect for region in op.regions for effect in _effects(region)]]
        if op.name not in CONTROL_FLOW:
            return [*op.operands, *_run_by(op.regions)] if op.regions else op.operands
        arms = arms_of(self._call_graph, op)
        found = [item for arm in arms for item in self._demand(arm, _EFFECTS)]
        if not all(map(blocks_of, arms)):
            return [*found, *op.operands]
        return [*found, *(self._demand(arms[0], 0) if op.name in LOOPS else op.operands[: op.name in BRANCHES])]

    def _for_value(self, value: ir.Value) -> Sequence[Item]:
        owner, index = value.owner, value.index
        if isinstance(owner, ir.Block):
            parent = owner.parent
            if parent is None or owner is not blocks_of(owner.region)[0]:
                return ()
            sites = [parent] if parent.name in CONTROL_FLOW else self._sites.get(parent, [])
            return [passed for site in sites for passed in _passed_at(site, index)]
        if inner := forwarded_from(value):
            return owner, inner
        if owner.name not in CONTROL_FLOW:
            return (owner,)
        arms = arms_of(self._call_graph, owner)
        if owner.name in LOOPS:
            return [owner, *owner.operands[index : index + 1], *self._demand(arms[1], index)]
        return [owner, *[item for arm in arms for item in self._demand(arm, index)]]

    def _demand(self, arm: Arm, port: int) -> Sequence[Item]:
        if isinstance(arm, ir.Operation):
            self._demands[arm, port] += 1
            if self._demands[arm, port] != len(self._sites[arm]):
                return ()
        if port == _EFFECTS:
            return _effects(arm)
        return [value for exit in exits_of(arm) for value in exit.operands[port : port + 1]]


def _passed_at(site: ir.Operation, index: int) -> list[ir.Value]:
    """What is needed at a call, a branch or a loop for its arms to have this argument."""
    start = index + (site.name in BRANCHES)
    return (site.results if site.name in LOOPS else site.operands)[start : start + 1]


def _defined_by(island: ir.Operation) -> list[ir.Operation]:
    """The ops of an island whose results it yields."""
    owners = [value.owner for value in yielded(island.regions[0])]
    return [owner for owner in owners if isinstance(owner, ir.Operation) and owner.parent is island]


def _run_by(regions: Sequence[ir.Region]) -> list[ir.Operation]:
    """What runs in regions whose results are all needed: their terminators too have effects."""
    return [op for region in regions for block in region.blocks for op in block if _has_effects(op)]


def _effects(arm: Arm) -> list[ir.Operation]:
    """The ops that run whether or not their results are used."""
    return [op for block in blocks_of(arm) for op in block if (op.next or op.successors) and _has_effects(op)]


def _has_effects(op: ir.Operation) -> bool:
    if not op.results or op.name == "tf_executor.graph":
        return True
    signature = find_signature(op.name)
    return signature is not None and signature.is_stateful
