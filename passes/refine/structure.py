"""The ops that run other code, and the ways into and out of that code."""

from collections.abc import Sequence

from irtool import ir
from irtool.structure.call_graph import CALLEE_ATTRIBUTES, CallGraph

Arm = ir.Region | ir.Operation | None
"""What a call, a branch or a loop runs: a region or a function."""

BRANCHES = frozenset({"tf.If", "tf.StatelessIf", "tf.IfRegion", "tf.Case", "tf.StatelessCase", "tf.CaseRegion"})
LOOPS = frozenset({"tf.While", "tf.StatelessWhile", "tf.WhileRegion"})
CONTROL_FLOW = frozenset({*BRANCHES, *LOOPS, *CALLEE_ATTRIBUTES})

# Their regions only group other ops: they run once, and their results are what their terminators yield.
WRAPPERS = frozenset(
    {"tf_executor.graph", "tf_executor.island", "tf_device.cluster", "tf_device.launch", "tf_device.parallel_execute"}
)


def arms_of(call_graph: CallGraph, op: ir.Operation) -> Sequence[Arm]:
    """A call's callee, the branches in order, or a loop's condition and body."""
    if op.name in BRANCHES:
        return op.regions or call_graph.branches(op)
    attributes = ("cond", "body") if op.name in LOOPS else (CALLEE_ATTRIBUTES[op.name],)
    return op.regions or [call_graph.function(op, attribute) for attribute in attributes]


def blocks_of(arm: Arm) -> list[ir.Block]:
    region = arm.regions[0] if isinstance(arm, ir.Operation) else arm
    return region.blocks if region else []


def exits_of(arm: Arm) -> list[ir.Operation]:
    """The terminators that leave it."""
    return [block.last for block in blocks_of(arm) if block.last and not block.last.successors]


def yielded(region: ir.Region) -> list[ir.Value]:
    terminator = region.blocks[0].last if region.blocks else None
    return terminator.operands if terminator else []


def wrapped_values(wrapper: ir.Operation) -> list[ir.Value]:
    """The values that a wrapper's results stand for. An island has one result more, and a graph may fetch more."""
    if len(wrapper.regions) == 1:
        return yielded(wrapper.regions[0])
    return [value for region in wrapper.regions for value in yielded(region)]


def forwarded_from(value: ir.Value) -> ir.Value | None:
    """The value inside a wrapper that this result of it is."""
    owner = value.owner
    if not isinstance(owner, ir.Operation) or owner.name not in WRAPPERS:
        return None
    inner = wrapped_values(owner)
    return inner[value.index] if value.index < len(inner) else None


def forwarded_to(value: ir.Value) -> list[ir.Value]:
    """The results of wrappers that are this value."""
    wrappers = [user.parent for user in dict.fromkeys(value.users) if user.next is None]
    return [
        result
        for wrapper in wrappers
        if wrapper and wrapper.name in WRAPPERS
        for result, inner in zip(wrapper.results, wrapped_values(wrapper), strict=False)
        if inner is value
    ]


def scope_of(item: ir.Operation | ir.Block) -> ir.Block | None:
    """The innermost block around `item` that is not a wrapper's."""
    block = item.block if isinstance(item, ir.Operation) else item
    while block and (parent := block.parent) and parent.name in WRAPPERS:
        block = parent.block
    return block


def returns(function: ir.Operation) -> list[ir.Operation]:
    return [block.last for block in function.regions[0].blocks if block.last and block.last.name == "func.return"]


def inputs_of(op: ir.Operation) -> list[ir.Value]:
    """The operands of `op` and of everything inside it."""
    return [operand for inner in op.walk() for operand in inner.operands] if op.regions else op.operands
