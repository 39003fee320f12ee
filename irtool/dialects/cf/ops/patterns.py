"""Jumps that are decided, or that only lead to another jump."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.cf.jumps import make_jump
from irtool.rewrite import Rewriter, canonicalization, splat_of
from irtool.rewrite.blocks import jump
from irtool.rewrite.rewriter import Replacement
from irtool.structure.queries import edges

Edge = tuple[ir.Block, Sequence[ir.Value]]


def _edges(op: ir.Operation) -> list[Edge]:
    return [(target, values or ()) for target, values in edges(op.block)] if op.block else []


def _only_predecessor(block: ir.Block | None, rewriter: Rewriter) -> ir.Operation | None:
    jumps = rewriter.jumps_to(block, most=2) if block else []
    return jumps[0] if len(jumps) == 1 and jumps[0].successors.count(block) == 1 else None


def _forwarded(edge: Edge) -> Edge | None:
    """Where an edge leads on to, if its block only jumps. A ring of such blocks is left alone."""
    block, values = edge
    onward = block.first
    if (
        not onward
        or onward.name != "cf.br"
        or any(user is not onward for each in block.arguments for user in each.users)
    ):
        return None
    seen, following = {block}, onward.successors[0]
    while following not in seen and following.first and following.first.name == "cf.br":
        seen.add(following)
        following = following.first.successors[0]
    if following in seen:
        return None
    passed = dict(zip(block.arguments, values, strict=True))
    return onward.successors[0], [passed.get(value, value) for value in onward.operands]


@canonicalization("cf.assert")
def assert_of_true(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return [] if splat_of(op.operands[0]) else None


@canonicalization("cf.br")
def merge_into_only_predecessor(op: ir.Operation, rewriter: Rewriter) -> None:
    block, (target,) = op.block, op.successors
    if not block or not block.region or target is block or _only_predecessor(target, rewriter) is not op:
        return
    for argument, value in zip(target.arguments, [*op.operands], strict=True):
        rewriter.replace_uses(argument, value)
    rewriter.erase(op)
    rewriter.at_end(block)
    for moved in target:
        rewriter.insert(moved)
    block.region.blocks.remove(target)


@canonicalization("cf.cond_br")
def constant_condition(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    condition = splat_of(op.operands[0])
    return None if condition is None else make_jump(rewriter, *_edges(op)[0 if condition else 1])


@canonicalization("cf.br cf.cond_br")
def pass_through_branch(op: ir.Operation, rewriter: Rewriter) -> None:
    old = _edges(op)
    new = [(_forwarded(edge) if edge[0] is not op.block else None) or edge for edge in old]
    if new != old:
        jump(op, new, rewriter)


@canonicalization("cf.cond_br")
def identical_successors(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    (target, if_true), (other, if_false) = _edges(op)
    if target is not other or (if_true != if_false and len(rewriter.jumps_to(target, most=2)) > 1):
        return None
    chosen = [
        a if a is b else rewriter.create("arith.select", [op.operands[0], a, b], types=[a.type]).results[0]
        for a, b in zip(if_true, if_false, strict=True)
    ]
    return make_jump(rewriter, target, chosen)


@canonicalization("cf.cond_br")
def same_condition_as_predecessor(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    before = _only_predecessor(op.block, rewriter)
    if not before or before.name != op.name or before.operands[0] is not op.operands[0]:
        return None
    return make_jump(rewriter, *_edges(op)[0 if before.successors[0] is op.block else 1])


@canonicalization("cf.cond_br")
def condition_known_in_successor(op: ir.Operation, rewriter: Rewriter) -> None:
    condition = op.operands[0]
    for truth, target in zip((True, False), op.successors, strict=True):
        users = [user for user in target if condition in user.operands]
        if users and _only_predecessor(target, rewriter) is op:
            known = rewriter.create("arith.constant", [], {"value": truth}, types=[ir.I1]).results[0]
            for user in users:
                rewriter.set_operands(user, [known if each is condition else each for each in user.operands])


@canonicalization("cf.switch")
def decided_switch(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    start, targets = 1, []
    for block in op.successors:
        targets.append((block, op.operands[start : start + len(block.arguments)]))
        start += len(block.arguments)
    default, *cases = targets
    if all(case == default for case in cases):
        return make_jump(rewriter, *default)
    flag, listed = splat_of(op.operands[0]), op.attributes.get("case_values")
    if flag is None or not isinstance(listed, ir.DenseAttr) or not isinstance(listed.type, ir.ShapedType):
        return None
    values = ir.DenseAttr(ir.TensorType(listed.type.shape, listed.type.element), listed.data).elements()
    return None if values is None else make_jump(rewriter, *(cases[values.index(flag)] if flag in values else default))
