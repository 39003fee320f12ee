"""Tidying regions of several blocks: unreachable blocks, dead arguments, and blocks that are alike."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.opdefs.interfaces import Jump
from irtool.rewrite.rewriter import Rewriter, without
from irtool.structure.queries import edges, inputs_of, interface_of
from irtool.syntax.forms import i32_array


def erase_unreachable_blocks(regions: Iterable[ir.Region], rewriter: Rewriter) -> None:
    for region in regions:
        reached, pending = set(region.blocks[:1]), region.blocks[:1]
        while pending:
            for target, _ in edges(pending.pop()):
                if target not in reached:
                    reached.add(target)
                    pending.append(target)
        _erase_blocks(region, {block for block in region.blocks if block not in reached}, rewriter)


def _erase_blocks(region: ir.Region, blocks: set[ir.Block], rewriter: Rewriter) -> None:
    _erase_together([op for block in region.blocks if block in blocks for op in block], rewriter)
    region.blocks[:] = [block for block in region.blocks if block not in blocks]


def _erase_together(ops: Sequence[ir.Operation], rewriter: Rewriter) -> None:
    """Erase ops that may use each other's results."""
    for op in ops:
        for inner in op.walk():
            rewriter.erasing(inner)
            inner.set_operands(())
    for op in ops:
        rewriter.erase(op)


def simplify_blocks(regions: Sequence[ir.Region], rewriter: Rewriter, *, merging: bool) -> None:
    erase_unreachable_blocks(regions, rewriter)
    for region in regions:
        if len(region.blocks) > 1:
            _remove_dead_values(region, rewriter)
            if merging:
                _merge_equal_blocks(region, rewriter)


def jump(terminator: ir.Operation, targets: Sequence[tuple[ir.Block, Sequence[ir.Value]]], rewriter: Rewriter) -> None:
    """Give a terminator with the `Jump` interface other successors, and other values for them."""
    interface = interface_of(terminator)
    own = terminator.operands[: interface.own_operands if isinstance(interface, Jump) else 0]
    terminator.successors = [block for block, _ in targets]
    if "operandSegmentSizes" in terminator.attributes:
        sizes = [len(own), *[len(values) for _, values in targets]]
        terminator.set_attribute("operandSegmentSizes", i32_array(sizes))
    rewriter.set_operands(terminator, [*own, *[value for _, values in targets for value in values]])


def _remove_dead_values(region: ir.Region, rewriter: Rewriter) -> None:
    """A value that is only passed round from block to block has users, and is still dead."""
    incoming: dict[ir.Value, list[ir.Value]] = {}
    pending: list[ir.Value] = []
    removable = []
    for block in region.blocks:
        for target, values in edges(block):
            if values is None:
                pending += target.arguments
            for argument, value in zip(target.arguments, values or (), strict=False):
                incoming.setdefault(argument, []).append(value)
        for op in block:
            if isinstance(interface := interface_of(op), Jump):
                pending += op.operands[: interface.own_operands]
            elif rewriter.purities.is_removable(op):
                removable.append(op)
                inputs = inputs_of(op)
                incoming.update((result, inputs) for result in op.results)
            else:
                pending += inputs_of(op)
    live: set[ir.Value] = set()
    while pending:
        if (value := pending.pop()) not in live:
            live.add(value)
            pending += incoming.get(value, ())
    dead = {block: {each.index for each in block.arguments if each not in live} for block in region.blocks[1:]}
    for block in region.blocks:
        if block.last and any(dead[target] for target in block.last.successors):
            jump(
                block.last, [(target, without(values or (), dead[target])) for target, values in edges(block)], rewriter
            )
    _erase_together([op for op in removable if live.isdisjoint(op.results)], rewriter)
    for block, positions in dead.items():
        if positions:
            rewriter.remove_arguments(block, positions)


def _merge_equal_blocks(region: ir.Region, rewriter: Rewriter) -> None:
    leaders: dict[object, ir.Block] = {}
    merged = {}
    for block in region.blocks[1:]:
        key = _fingerprint(block)
        if key is not None and leaders.setdefault(key, block) is not block:
            merged[block] = leaders[key]
    for block in region.blocks:
        if block.last and any(target in merged for target in block.last.successors):
            block.last.successors = [merged.get(target, target) for target in block.last.successors]
            rewriter.changed(block.last)
    _erase_blocks(region, set(merged), rewriter)


def _fingerprint(block: ir.Block) -> object:
    """A key that is equal for blocks that do the same.

    None for one that holds regions, or whose values other blocks use.
    """
    own = [*block.arguments, *[result for op in block for result in op.results]]
    if any(op.regions for op in block) or any(user.block is not block for value in own for user in value.users):
        return None
    numbers = {value: number for number, value in enumerate(own)}
    return tuple([value.type for value in own]), *[
        (op.name, op.attributes, op.properties, *op.successors, *[numbers.get(each, each) for each in op.operands])
        for op in block
    ]
