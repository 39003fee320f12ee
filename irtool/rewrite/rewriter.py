"""Editing the graph so that a driver learns what to look at again."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Wrapper
from irtool.rewrite.builder import Builder, Operand, changes_dtype, value_of
from irtool.rewrite.inference import attribute_for
from irtool.rewrite.purity import Purities
from irtool.rewrite.spelling import check_attribute_names
from irtool.rewrite.uses import Uses
from irtool.structure.queries import has_trait, interface_of

Replacement = Operand | Sequence[Operand | None]
"""What stands for an op's results. None may stand for one that is unused."""


class Rewriter(Builder):
    """`edits` counts the changes made through it. A driver overrides `changed` and `erasing`."""

    def __init__(self, purities: Purities | None = None) -> None:
        super().__init__()
        self.purities = purities or Purities()
        self.uses = Uses()
        self.edits = 0
        # For each block, the terminators that have led to it at some time.
        self._jumps: dict[ir.Block, dict[ir.Operation, None]] = {}

    def changed(self, op: ir.Operation) -> None:
        """Say that an op is new, has moved or was edited. Call it after an edit that the rewriter did not make."""
        self.edits += 1
        for target in op.successors:
            if target in self._jumps:
                self._jumps[target][op] = None

    def erasing(self, op: ir.Operation) -> None:
        self.edits += 1

    def insert(self, op: ir.Operation) -> ir.Operation:
        self.changed(super().insert(op))
        return op

    def set_operands(self, op: ir.Operation, operands: Iterable[Operand]) -> None:
        op.set_operands([value_of(operand) for operand in operands])
        self.changed(op)

    def set_attribute(self, op: ir.Operation, name: str, value: Any) -> None:
        """None removes it."""
        if value is not None:
            check_attribute_names(op.name, {name: value}, op)
        op.set_attribute(name, None if value is None else attribute_for(op.name, name, value))
        self.changed(op)

    def replace_uses(self, value: ir.Value, replacement: Operand) -> None:
        """A user gets a cast to the old type, at the insertion point, unless it accepts a sharper one."""
        new = value_of(replacement)
        if new is value:
            return
        if changes_dtype(value.type, new.type):
            raise TypeError(f"a {new.type} cannot replace a {value.type}: only the shape may differ, never the dtype")
        cast = None
        for user, position in self.uses.of(value):
            if user is new.owner:
                continue
            if new.type is value.type or (_is_sharper(new.type, value.type) and _accepts_sharper_types(user)):
                self.uses.set(user, position, new)
            else:
                cast = cast or self.cast(new, value.type)
                self.uses.set(user, position, cast)
            self.changed(user)

    def sharpen_uses(self, value: ir.Value, replacement: ir.Value) -> None:
        """As `replace_uses`, but only for the users that need no cast."""
        for user, position in self.uses.of(value) if _is_sharper(replacement.type, value.type) else ():
            if _accepts_sharper_types(user) and not user.regions:  # A loop's operands are tied to its arguments.
                self.uses.set(user, position, replacement)
                self.changed(user)

    def replace(self, op: ir.Operation, replacement: Replacement) -> None:
        """Replace each result of `op`, and erase it."""
        if isinstance(replacement, ir.Operation):
            replacement = replacement.results
        values = [replacement] if isinstance(replacement, ir.Value) else replacement
        if not isinstance(values, list | tuple) or len(values) != len(op.results):
            raise ValueError(f"'{op.name}' has {len(op.results)} results, and cannot be replaced by {values!r:.60}")
        self.before(op)
        for result, value in zip(op.results, values, strict=True):
            if value is not None:
                self.replace_uses(result, value)
        self.erase(op)

    def erase(self, op: ir.Operation) -> None:
        """Its results must be unused."""
        if self._following is op:
            self._following = op.next
        for inner in reversed([*op.walk()]) if op.regions else (op,):
            self.erasing(inner)
        op.erase()

    def inline(self, block: ir.Block, before: ir.Operation) -> list[ir.Value]:
        """Move the ops of a block, but for its terminator. Returns the terminator's operands."""
        for op in block:
            if op is not block.last:
                op.insert_before(before)
                self.changed(op)
        return [*block.last.operands] if block.last else []

    def may_drop_operands(self, op: ir.Operation) -> bool:
        """False among TF1's `Switch` and `Enter` nodes, where an operand also says whether and when its op runs."""
        return self.purities.steering_graph(op) is None

    def jumps_to(self, block: ir.Block, most: int) -> list[ir.Operation]:
        """Up to `most` of the terminators that lead to a block."""
        if block not in self._jumps and block.region:
            self._jumps.update({each: {} for each in block.region.blocks})
            for terminator in (each.last for each in block.region.blocks if each.last):
                for target in terminator.successors:
                    self._jumps[target][terminator] = None
        return [*islice(filter(lambda op: op.block and block in op.successors, self._jumps[block]), most)]

    def take_regions(self, op: ir.Operation) -> list[ir.Region]:
        """Take an op's regions away, to give them to the op that will replace it."""
        regions, op.regions = [*op.regions], ()
        return regions

    def remove_arguments(self, block: ir.Block, positions: Collection[int]) -> None:
        """The arguments must be unused."""
        if block.argument_locations:
            block.argument_locations = without(block.argument_locations, positions)
        block.arguments[:] = without(block.arguments, positions)
        for index, argument in enumerate(block.arguments):
            argument.index = index
        self.edits += 1


def without(items: Sequence[Any], positions: Collection[int]) -> list[Any]:
    return [item for position, item in enumerate(items) if position not in positions]


def _is_sharper(new: ir.Type, old: ir.Type) -> bool:
    """Whether it states every size that `old` does."""
    if not isinstance(new, ir.TensorType) or not isinstance(old, ir.TensorType) or old.shape is None:
        return True
    if new.shape is None or len(new.shape) != len(old.shape):
        return False
    return all(size in (None, other) for size, other in zip(old.shape, new.shape, strict=True))


def _accepts_sharper_types(user: ir.Operation) -> bool:
    if has_trait(user, Trait.TERMINATOR) and isinstance(interface_of(user.parent), Wrapper):
        return False
    return has_trait(user, Trait.ACCEPTS_REFINED_OPERANDS)
