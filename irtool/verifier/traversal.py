"""One walk over a module, which runs each op's own check and sees that every value is defined before its use."""

from collections.abc import Iterator
from functools import lru_cache

from irtool import ir
from irtool.verifier import control_flow, device, executor, standard
from irtool.verifier.checks import Check, InvalidOpError, Note, Symbols, invalid
from irtool.verifier.dominance import dominator_tree
from irtool.verifier.registered import registered_check

_CHECKS = standard.CHECKS | control_flow.CHECKS | executor.CHECKS | device.CHECKS
_ISOLATED = frozenset({"builtin.module", "func.func"})

Visit = Iterator["Visit"]
"""A generator that yields the visits to finish before it goes on, which keeps Python's stack flat."""


@lru_cache(maxsize=4096)
def _check_for(name: str) -> Check | None:
    return _CHECKS.get(name) or registered_check(name)


def check_all(top: ir.Operation) -> None:
    standard.check_module(top, {})
    stack = [_visit_regions(top, set(), {})]
    while stack:
        for inner in stack[-1]:
            stack.append(inner)
            break
        else:
            stack.pop()


def _visit_regions(op: ir.Operation, visible: set[ir.Value], symbols: Symbols) -> Visit:
    if op.name in _ISOLATED:
        visible = set()
    if op.name == "builtin.module":
        symbols = ir.symbol_table(op)
    for region in op.regions:
        if len(region.blocks) > 1:
            yield _visit_branching(op, region, visible, symbols)
        elif region.blocks:
            # In a module, and perhaps in the region of an op that we do not know, the order of ops means nothing.
            is_ordered = op.name in _CHECKS and op.name != "builtin.module"
            anywhere = [] if is_ordered else _defined_in(region.blocks[0])
            visible.update(anywhere)
            yield _visit_block(region.blocks[0], visible, symbols)


def _visit_block(block: ir.Block, visible: set[ir.Value], symbols: Symbols, dominated: Visit | None = None) -> Visit:
    """`dominated` is run while the values of this block are visible."""
    defined = block.arguments[:]
    visible.update(defined)
    op, island, outside = block.first, None, 0
    while op is not None:
        if not visible.issuperset(op.operands):
            raise _misplaced_use(op, visible)
        if op.successors:
            _check_successors(op)
        if island is not None and op.next is None:  # Its yield, which was checked with it.
            visible.difference_update(defined[outside:])
            del defined[outside:]
            op, island = island, None
        else:
            if check := _check_for(op.name):
                check(op, symbols)
            if op.name == "tf_executor.island":  # A model is mostly islands, so this loop steps into them itself.
                island, outside, op = op, len(defined), op.regions[0].blocks[0].first
                continue
            if op.regions:
                yield _visit_regions(op, visible, symbols)
        visible.update(op.results)
        defined += op.results
        op = op.next
    if dominated:
        yield dominated
    visible.difference_update(defined)


def _visit_branching(op: ir.Operation, region: ir.Region, visible: set[ir.Value], symbols: Symbols) -> Visit:
    for block in region.blocks:
        if block.last is None:
            raise InvalidOpError(op, "empty block: expect at least a terminator")
        _check_successors(block.last)
    children = dominator_tree(region.blocks[0])

    def visit_each(blocks: list[ir.Block]) -> Visit:
        for block in blocks:
            yield _visit_block(block, visible, symbols, visit_each(children[block]))

    yield visit_each(region.blocks[:1])
    # A block that is never reached may use any value of the region.
    everything = [value for block in region.blocks for value in _defined_in(block)]
    visible.update(everything)
    for block in region.blocks:
        if block not in children:
            yield _visit_block(block, visible, symbols)
            visible.update(_defined_in(block))
    visible.difference_update(everything)


def _defined_in(block: ir.Block) -> list[ir.Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _check_successors(op: ir.Operation) -> None:
    if op.next:
        raise InvalidOpError(op, "operation with block successors must terminate its parent block")
    if op.successors and not op.name.startswith("cf.") and _check_for(op.name):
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
    barrier = next(each for each in around[1:] if each.name in _ISOLATED)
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
