"""One walk over a module, which checks each op and sees that every value is defined before its use."""

from collections.abc import Iterator

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait
from irtool.verifier import implied
from irtool.verifier.checks import InvalidOpError, Note, invalid, is_checked, verifying
from irtool.verifier.dominance import dominator_tree
from irtool.verifier.plans import Plans

Visit = Iterator["Visit"]
"""A generator that yields the visits to finish before it goes on, which keeps Python's stack flat."""


def check_all(module: ir.Module) -> None:
    """Raise `InvalidOpError` for the first fault."""
    top, plans = module.operation, Plans()
    with verifying(module):
        plans.of(top.name).check(top)
        stack = [_visit_regions(top, set(), plans)]
        while stack:
            for inner in stack[-1]:
                stack.append(inner)
                break
            else:
                stack.pop()


def _visit_regions(op: ir.Operation, visible: set[ir.Value], plans: Plans) -> Visit:
    plan = plans.of(op.name)
    if plan.is_isolated:
        visible = set()
    for region in op.regions:
        if len(region.blocks) > 1:
            yield _visit_branching(op, region, visible, plans)
        elif region.blocks:
            if not plan.is_ordered:
                visible.update(_defined_in(region.blocks[0]))
            yield _visit_block(region.blocks[0], visible, plans)
    if has_trait(op, Trait.FUNCTION):
        implied.check_function_blocks(op)


def _visit_block(block: ir.Block, visible: set[ir.Value], plans: Plans, dominated: Visit | None = None) -> Visit:
    """`dominated` is run while the values of this block are visible.

    A model is mostly islands, and a generator for each would double the time, so this loop steps into them itself.
    """
    defined = block.arguments[:]
    visible.update(defined)
    entered: list[tuple[ir.Operation, int]] = []
    op = block.first
    while op is not None or entered:
        if op is None:
            op, defined_outside = entered.pop()
            while len(defined) > defined_outside:
                visible.discard(defined.pop())
        else:
            for operand in op.operands:
                if operand not in visible:
                    raise _misplaced_use(op, visible)
            if op.successors:
                _check_successors(op)
            plan = plans.of(op.name)
            plan.check(op)
            if regions := op.regions:
                blocks = regions[0].blocks
                if plan.is_transparent and len(regions) == 1 and len(blocks) == 1 and not blocks[0].arguments:
                    entered.append((op, len(defined)))
                    op = blocks[0].first
                    continue
                yield _visit_regions(op, visible, plans)
        for result in op.results:
            visible.add(result)
            defined.append(result)
        op = op.next
    if dominated:
        yield dominated
    visible.difference_update(defined)


def _visit_branching(op: ir.Operation, region: ir.Region, visible: set[ir.Value], plans: Plans) -> Visit:
    for block in region.blocks:
        if block.last is None:
            raise InvalidOpError(op, "empty block: expect at least a terminator")
        _check_successors(block.last)
    children = dominator_tree(region.blocks[0])

    def visit_each(blocks: list[ir.Block]) -> Visit:
        for block in blocks:
            yield _visit_block(block, visible, plans, visit_each(children[block]))

    yield visit_each(region.blocks[:1])
    # A block that is never reached may use any value of the region.
    everything = [value for block in region.blocks for value in _defined_in(block)]
    visible.update(everything)
    for block in region.blocks:
        if block not in children:
            yield _visit_block(block, visible, plans)
            visible.update(_defined_in(block))
    visible.difference_update(everything)


def _defined_in(block: ir.Block) -> list[ir.Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _check_successors(op: ir.Operation) -> None:
    if op.next:
        raise InvalidOpError(op, "operation with block successors must terminate its parent block")
    if op.successors and is_checked(op) and not has_trait(op, Trait.TERMINATOR):
        raise invalid(op, f"requires 0 successors but found {len(op.successors)}")
    for target in op.successors:
        if op.block is None or target.region is None or target.region is not op.block.region:
            raise invalid(op, "branching to block of a different region")
        if target is target.region.blocks[0]:
            raise InvalidOpError(op.parent or op, "entry block of region may not have predecessors")


def _misplaced_use(op: ir.Operation, visible: set[ir.Value]) -> InvalidOpError:
    position, value = next(use for use in enumerate(op.operands) if use[1] not in visible)
    owner = value.owner
    home = owner.block if isinstance(owner, ir.Operation) else owner
    definitions = owner.results if isinstance(owner, ir.Operation) else owner.arguments
    around, around_home = ancestors(op), ancestors(home.parent if home else None)
    if home is None or value not in definitions or around_home[-1:] != around[-1:]:
        return invalid(op, f"operand #{position} was erased, or belongs to another module")
    barrier = next(each for each in around[1:] if has_trait(each, Trait.ISOLATED))
    if barrier not in around_home:
        note = (barrier, "required by region isolation constraints")
        return invalid(op, "using value defined outside the region", note)
    if home is op.block:
        where = "in the same block"
    elif home.parent is around[1] and op.block and home.region is op.block.region:
        where = "in the same region"
    elif any(each.block and each.block.region is home.region for each in around):
        where = "in a parent region"
    elif around[1] in around_home:
        where = "in a child region"
    else:
        where = "neither in a parent nor in a child region"
    defined: Note = (around_home[0], f"operand defined as a block argument ({where})")
    if isinstance(owner, ir.Operation):
        defined = (owner, f"operand defined here (op {where})")
    return InvalidOpError(op, f"operand #{position} does not dominate this use", defined)


def ancestors(op: ir.Operation | None) -> list[ir.Operation]:
    """`op` and the ops around it, innermost first."""
    chain = []
    while op:
        chain.append(op)
        op = op.parent
    return chain
