"""`-cse`: replace each op by an equal one that has run before it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.rewrite.purity import Purities
from irtool.rewrite.uses import Uses
from irtool.structure.tasks import Task, run_tasks
from irtool.verifier.dominance import dominator_tree

Known = dict[Hashable, ir.Operation]


def run(module: ir.Module, roots: Sequence[ir.Operation], /) -> bool:
    """Eliminate common subexpressions."""
    return merge_equal_ops(roots)


def merge_equal_ops(roots: Iterable[ir.Operation], purities: Purities | None = None) -> bool:
    merger = _Merger(purities or Purities())
    for root in roots:
        run_tasks(merger.visit_regions(root, {}))
    # As in MLIR, nothing goes until the end: an op that only dead ops use is left for another pass.
    for op in merger.redundant:
        op.erase()
    return bool(merger.redundant)


class _Merger:
    def __init__(self, purities: Purities) -> None:
        self.purities = purities
        self.uses = Uses()
        self.redundant: list[ir.Operation] = []

    def visit_regions(self, op: ir.Operation, known: Known) -> Task[None]:
        definition = definition_of(op.name)
        if Trait.ISOLATED in definition.traits or not definition.is_defined:
            known = {}
        for region in op.regions:
            if region.blocks:
                entry = region.blocks[0]
                yield self._visit_block(entry, dominator_tree(entry) if len(region.blocks) > 1 else {}, known)

    def _visit_block(self, block: ir.Block, dominated: dict[ir.Block, list[ir.Block]], known: Known) -> Task[None]:
        """`known` has the pure ops that dominate the block. A read is known only until an op may write."""
        size_before = len(known)
        reads: Known = {}
        for op in block:
            effects = self.purities.of(op)
            if not effects.writes and self.purities.is_dead(op):
                self.redundant.append(op)
                continue
            if op.regions:
                yield self.visit_regions(op, known)
            if effects.writes:
                reads = {}
            elif not effects.allocates:
                earlier = (reads if effects.uses_state else known).setdefault(_key(op), op)
                if earlier is not op:
                    self._merge(op, earlier)
        for child in dominated.get(block, ()):
            yield self._visit_block(child, dominated, known)
        while len(known) > size_before:
            known.popitem()

    def _merge(self, op: ir.Operation, earlier: ir.Operation) -> None:
        for result, replacement in zip(op.results, earlier.results, strict=True):
            self.uses.replace(result, replacement)
        if earlier.position < 0 and earlier.location is None:
            earlier.position, earlier.location = op.position, op.location
        self.redundant.append(op)


def _key(op: ir.Operation) -> Hashable:
    is_commutative = Trait.COMMUTATIVE in definition_of(op.name).traits
    operands = sorted(op.operands, key=id) if is_commutative else op.operands
    inside = tuple(_region_parts(op)) if op.regions else ()
    return op.name, op.attributes, op.properties, inside, *operands, *[result.type for result in op.results]


def _region_parts(holder: ir.Operation) -> Iterator[Hashable]:
    """All that is in the regions, with the values and blocks that they define replaced by numbers."""
    numbers: dict[object, int] = {}
    for op in holder.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        values = [*op.results, *[argument for block in blocks for argument in block.arguments]]
        for each in (*blocks, *values):
            numbers[each] = len(numbers)
        yield tuple([len(region.blocks) for region in op.regions]), *[value.type for value in values]
        if op is not holder:
            used = [numbers.get(each, each) for each in (op.block, *op.operands, *op.successors)]
            yield op.name, op.attributes, op.properties, *used
