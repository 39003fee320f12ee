"""Branches that are decided, and values that only pass through a branch or a loop."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import derived, setting
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of
from irtool.rewrite.rewriter import Replacement, without
from irtool.structure.queries import yielded


@canonicalization("Assert")
def assert_with_true(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return [] if splat_of(op.operands[0]) is True else None


def chosen_branch(op: ir.Operation, selector: int, count: int) -> int:
    if op.name.endswith(("If", "IfRegion")):
        return 0 if selector else 1
    return selector if 0 <= selector < count else count - 1


def _constant_selector(op: ir.Operation) -> int | None:
    """A condition that is not a scalar is true if it has any element, whatever their values."""
    value, attribute = splat_of(op.operands[0]), constant_of(op.operands[0])
    if not isinstance(value, int) or not isinstance(attribute, ir.DenseAttr):
        return None
    return value if value or (isinstance(attribute.type, ir.TensorType) and not attribute.type.shape) else None


def call_branch(op: ir.Operation, selector: int, rewriter: Rewriter) -> ir.Operation:
    """The call that an `If` or a `Case` makes for this value of its first operand."""
    listed = op.attributes.get("branches")
    is_case = isinstance(listed, ir.ArrayAttr)
    branches = (
        listed.items if isinstance(listed, ir.ArrayAttr) else [op.attributes[f"{s}_branch"] for s in ("then", "else")]
    )
    callee = branches[chosen_branch(op, selector, len(branches))]
    callee = callee.symbol if isinstance(callee, ir.FuncAttr) else callee
    # TensorFlow makes every `Case` a call that may be pruned, even if it changes state.
    is_stateful = (
        rewriter.purities.callees_write(op, callee)
        if is_case
        else op.name == "tf.If" and not setting(op, "is_stateless")
    )
    name = "tf.StatefulPartitionedCall" if is_stateful else "tf.PartitionedCall"
    return derived(rewriter, op, name, op.operands[1:], f=callee, config="", config_proto="", executor_type="")


@canonicalization("Case If")
def fold_constant_branch(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    selector = _constant_selector(op)
    return None if selector is None else call_branch(op, selector, rewriter)


@canonicalization("Case If")
def drop_attributes(op: ir.Operation, rewriter: Rewriter) -> None:
    if "output_shapes" in op.attributes:
        rewriter.set_attribute(op, "output_shapes", None)


def inline_branch(op: ir.Operation, selector: int, rewriter: Rewriter) -> list[ir.Value]:
    """Move the region that runs for this value of the first operand in front of its op."""
    region = op.regions[chosen_branch(op, selector, len(op.regions))]
    values = rewriter.inline(region.blocks[0], before=op)
    return [rewriter.cast(value, result.type) for value, result in zip(values, op.results, strict=True)]


@canonicalization("IfRegion")
def fold_constant_if_region(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    selector = _constant_selector(op)
    return None if selector is None else inline_branch(op, selector, rewriter)


@canonicalization("CaseRegion IfRegion")
def case_or_if_region_eliminate_pass_through(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """As in TensorFlow, one outside value that only some branches yield keeps all the others."""
    first, *others = map(yielded, op.regions)
    block = op.regions[0].blocks[0]
    passed = {position: value for position, value in enumerate(first) if _block_of(value) is not block}
    if not passed or any(values[position] is not value for values in others for position, value in passed.items()):
        return None
    for region in op.regions:
        _drop_yielded(region, set(passed), rewriter)
    types = without(ir.types_of(op.results), passed)
    smaller = rewriter.create(op.name, op.operands, op.attributes, types=types, regions=rewriter.take_regions(op))
    kept = iter(smaller.results)
    return [passed.get(position) or next(kept) for position in range(len(op.results))]


def _block_of(value: ir.Value) -> ir.Block | None:
    return value.owner.block if isinstance(value.owner, ir.Operation) else value.owner


def _drop_yielded(region: ir.Region, positions: set[int], rewriter: Rewriter) -> None:
    if terminator := region.blocks[0].last:
        rewriter.set_operands(terminator, without(terminator.operands, positions))


@canonicalization("WhileRegion")
def while_region_explicit_cast(loop: ir.Operation, rewriter: Rewriter) -> None:
    """An operand can stand for its loop variable only if it has that type."""
    condition, body = (region.blocks[0] for region in loop.regions)
    operands = [
        rewriter.cast(operand, in_body.type) if in_body.type is in_condition.type else operand
        for operand, in_condition, in_body in zip(loop.operands, condition.arguments, body.arguments, strict=True)
    ]
    if operands != loop.operands:
        rewriter.set_operands(loop, operands)


@canonicalization("WhileRegion")
def while_region_eliminate_pass_through(loop: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    condition, body = (region.blocks[0] for region in loop.regions)
    idle = set()
    for position, (operand, result) in enumerate(zip(loop.operands, loop.results, strict=True)):
        variables = (body.arguments[position], condition.arguments[position], result)
        if _behind_identities(yielded(loop.regions[1])[position]) in (operand, variables[0]):
            for variable in variables:
                if variable.type is operand.type:
                    rewriter.replace_uses(variable, operand)
        if not any(variable.users for variable in variables):
            idle.add(position)
    if not idle:
        return None
    _drop_yielded(loop.regions[0], {position + 1 for position in idle}, rewriter)
    _drop_yielded(loop.regions[1], idle, rewriter)
    for block in (condition, body):
        rewriter.remove_arguments(block, idle)
    operands, types = without(loop.operands, idle), without(ir.types_of(loop.results), idle)
    smaller = rewriter.create(loop.name, operands, loop.attributes, types=types, regions=rewriter.take_regions(loop))
    kept = iter(smaller.results)
    return [None if position in idle else next(kept) for position in range(len(loop.results))]


def _behind_identities(value: ir.Value) -> ir.Value:
    while identity := producer(value, "tf.Identity", "tf.IdentityN"):
        value = identity.operands[value.index]
    return value
