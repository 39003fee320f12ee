"""Ops that only hand a tensor on, and the results of branches, loops and restores that nothing needs."""

from collections.abc import Collection, Iterable

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, drop_yielded, element_of
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.conversion import is_ref
from irtool.rewrite import Rewriter, constant_of, pattern, producer
from irtool.rewrite.rewriter import Replacement, without
from irtool.structure.aliases import is_variable
from irtool.structure.queries import function_around, inputs_of, yielded


@pattern("DeepCopy GuaranteeConst Identity IdentityN PreventGradient Snapshot StopGradient _EagerConst")
def identity(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Remove an identity, unless it reads a TF1 variable or stands in a TF1 branch, where it decides what runs when."""
    reads = any(is_ref(each.type) for each in op.operands)
    return [*op.operands] if not reads and rewriter.may_drop_operands(op) else None


@pattern("PlaceholderWithDefault")
def default_of_signature(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """The callers of a signature can give only its arguments."""
    function = function_around(op)
    is_fixed = function and "tf_saved_model.exported_names" in function.attributes
    return derived(rewriter, op, "tf.Identity", op.operands) if is_fixed else None


@pattern("Cast")
def cast_to_vaguer_shape(cast: ir.Operation, rewriter: Rewriter) -> None:
    """Inlining leaves these, where a callee declared less than its caller knew."""
    (x,), (result,) = cast.operands, cast.results
    if element_of(x) is element_of(result) and not is_ref(x.type):
        rewriter.sharpen_uses(result, x)


@pattern("AssignVariableOp")
def unchanged_variable(assignment: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Keras on JAX writes back all that it does not train, even where a call changes none of it."""
    handle, value = assignment.operands
    read = producer(value, "tf.ReadVariableOp")
    if read is None or read.operands[0] is not handle or read.block is not assignment.block:
        return None
    op = read.next
    while op and op is not assignment and not _may_write(op, handle, rewriter):
        op = op.next
    return [] if op is assignment else None


def _may_write(op: ir.Operation, handle: ir.Value, rewriter: Rewriter) -> bool:
    if op.regions or any(ir.symbol_references(op.attributes)):
        return True
    name = _variable_name(handle)
    names = [_variable_name(each) for each in op.operands if is_variable(each)]
    return rewriter.purities.of(op).writes and any(name is None or each in (None, name) for each in names)


def _variable_name(handle: ir.Value) -> str | None:
    made = producer(handle, "tf.VarHandleOp")
    return (made and attribute(made, "shared_name")) or None


@pattern("RestoreV2")
def unread_tensors(restore: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    unused = _unused_results(restore)
    prefix, *lists = restore.operands
    constants = [each.elements() for each in map(constant_of, lists) if isinstance(each, ir.DenseAttr)]
    if not unused or len(constants) < len(lists):
        return None
    if len(unused) == len(restore.results):
        return [None] * len(unused)
    operands = [prefix, *[rewriter.constant(without(texts or (), unused)) for texts in constants]]
    smaller = derived(rewriter, restore, restore.name, operands, without(ir.types_of(restore.results), unused))
    return _spread(smaller.results, unused)


@pattern("CaseRegion IfRegion")
def unused_branch_results(branch: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    unused = _unused_results(branch)
    if not unused:
        return None
    for region in branch.regions:
        drop_yielded(region, unused, rewriter)
    return _without_results(branch, branch.operands, unused, rewriter)


@pattern("WhileRegion")
def unused_loop_state(loop: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Remove state that nothing needs, such as an unused counter or the lists that are kept for a gradient."""
    if not _unused_results(loop) or len(yielded(loop.regions[0])) > 1:
        return None
    blocks = [region.blocks[0] for region in loop.regions]
    live_ops, live_positions = _needed_in_loop(loop, rewriter)
    unused = {*range(len(loop.results))} - live_positions
    if not unused:
        return None
    drop_yielded(loop.regions[1], unused, rewriter)
    for block in blocks:
        for op in reversed([*block][:-1]):
            if op not in live_ops:
                rewriter.erase(op)
        rewriter.remove_arguments(block, unused)
    return _without_results(loop, without(loop.operands, unused), unused, rewriter)


def _needed_in_loop(loop: ir.Operation, rewriter: Rewriter) -> tuple[set[ir.Operation], set[int]]:
    """The ops and the positions of the state that the verdict, the effects or the used results depend on."""
    blocks = [region.blocks[0] for region in loop.regions]
    ops = {op for block in blocks for op in [*block][:-1] if not rewriter.purities.is_removable(op)}
    positions = {result.index for result in loop.results if result.users}
    state = yielded(loop.regions[1])
    pending = [*yielded(loop.regions[0]), *[state[each] for each in positions]]
    pending += [value for op in ops for value in inputs_of(op)]
    for value in pending:
        owner = value.owner
        if owner in blocks and value.index not in positions:
            positions.add(value.index)
            pending.append(state[value.index])
        elif isinstance(owner, ir.Operation) and owner.block in blocks and owner not in ops:
            ops.add(owner)
            pending += inputs_of(owner)
    return ops, positions


def _unused_results(op: ir.Operation) -> set[int]:
    return {result.index for result in op.results if not result.users}


def _without_results(
    op: ir.Operation, operands: list[ir.Value], unused: Collection[int], rewriter: Rewriter
) -> Replacement:
    types = without(ir.types_of(op.results), unused)
    smaller = rewriter.before(op).create(
        op.name, operands, op.attributes, types=types, regions=rewriter.take_regions(op)
    )
    return _spread(smaller.results, unused)


def _spread(kept: Iterable[ir.Value], unused: Collection[int]) -> list[ir.Value | None]:
    values: list[ir.Value | None] = [*kept]
    for position in sorted(unused):
        values.insert(position, None)
    return values


PATTERNS = (
    identity,
    default_of_signature,
    cast_to_vaguer_shape,
    unchanged_variable,
    unread_tensors,
    unused_branch_results,
    unused_loop_state,
)
