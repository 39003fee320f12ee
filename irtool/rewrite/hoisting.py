"""Keeping one copy of each constant, at the top of its function."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.rewrite.rewriter import Rewriter
from irtool.structure.queries import has_trait


class ConstantPool:
    """The constants that one sweep of the driver has met, which must be added in the order of the text."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._constants: dict[tuple[ir.Block, str, ir.Attribute | None, ir.Type], ir.Operation] = {}
        self._members: set[ir.Operation | None] = {None}

    def add(self, constant: ir.Operation) -> bool:
        """False if an equal constant has taken its place.

        The constants that open a block stay in their order. Each later one goes in front of them, as in MLIR.
        """
        if constant.block is None or len(constant.results) != 1 or has_trait(constant.parent, Trait.GRAPH):
            return True
        home = _home(constant.block)
        key = (home, constant.name, constant.attributes.get("value"), constant.results[0].type)
        kept = self._constants.setdefault(key, constant)
        if kept is not constant:
            self._rewriter.replace(constant, kept)
            return False
        if home.first and (constant.block is not home or constant.previous not in self._members):
            constant.insert_before(home.first)
            self._rewriter.edits += 1
        self._members.add(constant)
        return True


def _home(block: ir.Block) -> ir.Block:
    """The block to hoist a constant to. It cannot leave an isolated op, an unknown op, or a node of a graph."""
    while (holder := block.parent) and holder.block:
        definition = definition_of(holder.name)
        if not definition.is_defined or Trait.ISOLATED in definition.traits or has_trait(holder.parent, Trait.GRAPH):
            break
        block = holder.block
    return block.region.blocks[0] if block.region else block
