"""The order in which a block's ops run, and when each value can be freed.

Wrappers such as islands are looked through, and what nothing needs is left out, as TensorFlow prunes it.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from irtool import ir
from irtool.interpreter.frames import Frame, arrange_frames
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import has_trait, inputs_of, is_wrapper, route_of, unwrapped


class Step:
    """An op to run. Its `operands` are the values that wrappers stand for, and `frees` are dead after it.

    In a graph with TF1 control flow, a step may also be an island with its `inner` steps, or a whole loop `frame`.
    """

    __slots__ = ("constant", "frame", "frees", "inner", "op", "operands", "prepared", "results", "uses")

    def __init__(self, op: ir.Operation, inner: Sequence["Step"] | None = None, frame: Frame | None = None) -> None:
        self.op = op
        self.inner = inner
        self.frame = frame
        self.operands = [*map(unwrapped, op.operands)]
        self.results: Sequence[ir.Value] = op.results
        self.uses = [*map(unwrapped, inputs_of(op))] if op.regions else self.operands
        self.frees: Sequence[ir.Value] = ()
        self.constant: Any = None
        self.prepared: dict[object, Any] = {}
        """The op made ready for each way of running it."""


class Schedule(NamedTuple):
    """`yielded` are the operands of the block's terminator, and `leftovers` the block's values that outlive a step."""

    steps: Sequence[Step]
    yielded: Sequence[ir.Value]
    leftovers: Sequence[ir.Value]


def schedule_of(block: ir.Block) -> Schedule:
    yielded = [*map(unwrapped, block.last.operands)] if block.last and _ends_block(block.last) else []
    steps = list(_steps_in(block))
    if block.region and len(block.region.blocks) > 1:  # Other blocks may use any value.
        return Schedule(steps, yielded, ())
    steps = _without_idle(steps, block, yielded)
    defined = [*block.arguments, *[value for step in steps for value in step.results]]
    _plan_frees(steps, {*defined}.difference(yielded))
    freed = {value for step in steps for value in step.frees}
    return Schedule(steps, yielded, [value for value in defined if value not in freed])


def _ends_block(op: ir.Operation) -> bool:
    return op.next is None and (has_trait(op, Trait.TERMINATOR) or bool(op.successors))


def _steps_in(block: ir.Block) -> Iterator[Step]:
    for op in block:
        if not _ends_block(op):
            yield from _steps_of(op)


def _steps_of(op: ir.Operation) -> Iterator[Step]:
    if not is_wrapper(op):
        yield Step(op)
    elif not has_trait(op, Trait.GRAPH):
        for region in op.regions:
            yield from _steps_in(region.blocks[0]) if region.blocks else ()
    else:
        nodes = _needed_nodes(op.body)
        if any(map(route_of, nodes)):
            yield from map(_routed_step, arrange_frames(nodes))
        else:
            for node in nodes:
                yield from _steps_of(node)


def _needed_nodes(graph: ir.Block) -> list[ir.Operation]:
    needed: set[ir.Operation] = set()
    pending = [*graph.last.operands] if graph.last else []
    while pending:
        node = pending.pop().owner
        if isinstance(node, ir.Operation) and node.block is graph and node not in needed:
            for each in [node, *node.results[1].users] if route_of(node) == "source" else [node]:
                needed.add(each)
                pending += inputs_of(each)
    return [node for node in graph if node in needed]


def _routed_step(node: ir.Operation | Frame) -> Step:
    if isinstance(node, Frame):
        step = Step(node.enters[0], [*map(_routed_step, node.nodes)], node)
        step.uses = [unwrapped(value) for enter in node.enters for value in enter.operands]
        step.results = [value for inner in step.inner or () for value in inner.results]
    elif is_wrapper(node):
        step = Step(node, list(_steps_of(node)))
        own = [value for inner in step.inner or () for value in inner.results]
        local = {*own, *[value for op in node.walk() for value in _defined_by(op)]}
        step.uses = [value for value in dict.fromkeys(step.uses) if value not in local]
        step.results = [*own, node.results[-1]]
    else:
        step = Step(node)
    return step


def _defined_by(op: ir.Operation) -> Iterable[ir.Value]:
    return [*op.results, *[value for region in op.regions for block in region.blocks for value in block.arguments]]


def _without_idle(steps: list[Step], block: ir.Block, yielded: Sequence[ir.Value]) -> list[Step]:
    """An op directly in the block goes if it has no effect and no user. A graph has been pruned by its own rules."""
    used, kept = {*yielded}, []
    for step in reversed(steps):
        definition = definition_of(step.op.name)
        may_go = step.op.block is block and not definition.effects.uses_state and definition.interface is None
        if not may_go or step.op.regions or not used.isdisjoint(step.results):
            used.update(step.uses)
            kept.append(step)
    return kept[::-1]


def _plan_frees(steps: Sequence[Step], to_free: set[ir.Value]) -> None:
    for step in reversed(steps):
        step.frees = [value for value in {*step.uses, *step.results} if value in to_free]
        to_free.difference_update(step.frees)
