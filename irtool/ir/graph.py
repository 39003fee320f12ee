"""Operations, blocks, regions and values.

A block is a doubly linked list of operations. While iterating over one, or walking, you may erase or move the
current operation and insert others; operations inserted directly after the current one are not visited.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, Final

from irtool.ir.attributes import Attribute, DictAttr
from irtool.ir.common import NO_ATTRIBUTES
from irtool.ir.types import Type
from irtool.ir.users import ManyUsers

_FEW_USERS: Final = 32
# Compiled code finds a final name at once, and any other by a look-up.
_TYPE: Final = Type
_DICTIONARY: Final = DictAttr


class Value:
    """A result of an operation, or an argument of a block. `users` has one entry per use, oldest first."""

    __slots__ = ("index", "owner", "type", "users")

    def __init__(self, type: Type, owner: Operation | Block, index: int) -> None:
        self.type = type
        self.owner = owner
        self.index = index
        self.users: list[Operation] | ManyUsers[Operation] = []

    @property
    def uses(self) -> list[tuple[Operation, int]]:
        """Each user with the position of its operand."""
        return [
            (user, position)
            for user in dict.fromkeys(self.users)
            for position, operand in enumerate(user.operands)
            if operand is self
        ]

    def replace_uses(self, replacement: Value, users: Iterable[Operation] | None = None) -> None:
        """Make `users`, by default all of them, use `replacement` instead."""
        if replacement is self:
            return
        for user in dict.fromkeys(self.users if users is None else users):
            for position, operand in enumerate(user.operands):
                if operand is self:
                    user.set_operand(position, replacement)

    def _remove_user(self, user: Operation) -> None:
        if isinstance(self.users, list) and len(self.users) > _FEW_USERS:
            self.users = ManyUsers(self.users)
        self.users.remove(user)


class Operation:
    """One operation. Change `operands` through `set_operand` and `set_operands`, which keep use lists right.

    `attributes` holds the properties of known ops too; `properties` is only for an unknown op's `<…>`.
    `position` is an offset into the module's source, or -1. `location` is the text inside `loc(…)`, if any.
    """

    __slots__ = (
        "attributes",
        "block",
        "location",
        "name",
        "next",
        "operands",
        "position",
        "previous",
        "properties",
        "regions",
        "results",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: DictAttr | Mapping[str, object] = NO_ATTRIBUTES,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        position: int = -1,
        location: str | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"the name of an op must be a string that is not empty, but is {name!r:.80}")
        self.name = name
        self.attributes = attributes if isinstance(attributes, _DICTIONARY) else DictAttr.of(attributes)
        self.results: list[Value] = []
        for type in tuple(result_types):
            if not isinstance(type, _TYPE):
                raise TypeError(f"the type of a result must be a Type, but is {type!r:.80}")
            self.results.append(Value(type, self, len(self.results)))
        self.operands = _values_in(operands)
        for operand in self.operands:
            operand.users.append(self)
        self.properties: Attribute | None = None
        self.regions = regions
        if regions:
            for region in regions:
                region.parent = self
        self.successors = successors
        self.position = position
        self.location = location
        self.block: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"

    def __str__(self) -> str:
        return str(import_module("irtool.syntax.printer").print_op(self))  # By name, since it is in a later layer.

    def __copy__(self) -> Operation:
        """A stand-in that shares all this op's parts, and that nothing refers to. `clone` makes a new op."""
        copy = Operation(self.name, (), (), self.attributes, (), self.successors, self.position, self.location)
        copy.operands, copy.results, copy.regions = self.operands, self.results, self.regions
        copy.properties, copy.block, copy.previous, copy.next = self.properties, self.block, self.previous, self.next
        return copy

    @property
    def parent(self) -> Operation | None:
        return self.block.region.parent if self.block and self.block.region else None

    @property
    def body(self) -> Block:
        """The first block of the first region."""
        return self.regions[0].blocks[0]

    def set_attribute(self, name: str, value: object) -> None:
        """`value` is an attribute, what `attribute_of` takes, or None to remove the entry."""
        self.attributes = self.attributes.updated({name: value})

    def set_operand(self, position: int, value: Value) -> None:
        value.users.append(self)
        self.operands[position]._remove_user(self)
        self.operands[position] = value

    def set_operands(self, values: Iterable[Value]) -> None:
        replacements = _values_in(values)
        for operand in self.operands:
            operand._remove_user(self)
        self.operands = replacements
        for operand in replacements:
            operand.users.append(self)

    def insert_before(self, anchor: Operation) -> None:
        """Put this operation before `anchor`, moving it if it is in a block already."""
        self.detach()
        self._link(anchor.block, anchor.previous, anchor)

    def insert_after(self, anchor: Operation) -> None:
        self.detach()
        self._link(anchor.block, anchor, anchor.next)

    def _link(self, block: Block | None, previous: Operation | None, following: Operation | None) -> None:
        if block is None:
            raise ValueError("the anchor is not in a block")
        self.block, self.previous, self.next = block, previous, following
        if previous:
            previous.next = self
        else:
            block.first = self
        if following:
            following.previous = self
        else:
            block.last = self

    def detach(self) -> None:
        """Take this operation out of its block, keeping its operands and uses."""
        if self.block is None:
            return
        if self.previous:
            self.previous.next = self.next
        else:
            self.block.first = self.next
        if self.next:
            self.next.previous = self.previous
        else:
            self.block.last = self.previous
        self.block = self.previous = self.next = None

    def erase(self) -> None:
        """Remove this operation and all inside it. Its results must be unused."""
        if any(result.users for result in self.results):
            raise ValueError(f"cannot erase '{self.name}': its results are still used")
        for op in self.walk():
            op.set_operands(())
        self.detach()

    def walk(self) -> Iterator[Operation]:
        """This operation and all inside it, in the order of the text."""
        pending: list[Operation] = []
        op: Operation | None = self
        while op is not None:
            following = None if op is self else op.next
            was_attached = op.block is not None
            yield op
            if op.regions and (op.block or not was_attached):
                following = _enter(op, following, pending)
            op = pending.pop() if following is None and pending else following

    def clone(self) -> Operation:
        """A deep copy, in no block. Values defined outside this operation are shared."""
        values: dict[Value, Value] = {}
        blocks: dict[Block, Block] = {}
        copies: dict[Operation, Operation] = {}
        for op in self.walk():
            for block in (block for region in op.regions for block in region.blocks):
                blocks[block] = Block([argument.type for argument in block.arguments])
                blocks[block].argument_locations = block.argument_locations
                values.update(zip(block.arguments, blocks[block].arguments, strict=True))
            regions = [Region([blocks[block] for block in region.blocks]) for region in op.regions]
            successors = [blocks.get(block, block) for block in op.successors]
            types = [result.type for result in op.results]
            copy = Operation(op.name, (), types, op.attributes, regions, successors, op.position, op.location)
            copy.properties = op.properties
            values.update(zip(op.results, copy.results, strict=True))
            copies[op] = copy
            if op.block in blocks:
                blocks[op.block].append(copy)
        # Operands come last, because a use may stand before its definition.
        for op, copy in copies.items():
            copy.set_operands(values.get(operand, operand) for operand in op.operands)
        return copies[self]


class Block:
    """`argument_locations` holds a (position, location) pair per argument, or nothing."""

    __slots__ = ("argument_locations", "arguments", "first", "last", "region")

    def __init__(self, argument_types: Iterable[Type] = ()) -> None:
        self.arguments: list[Value] = []
        for type in tuple(argument_types):
            self.arguments.append(Value(type, self, len(self.arguments)))
        self.argument_locations: Sequence[tuple[int, str | None]] = ()
        self.region: Region | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None

    def __iter__(self) -> Iterator[Operation]:
        op = self.first
        while op:
            following = op.next
            yield op
            op = following

    @property
    def parent(self) -> Operation | None:
        return self.region.parent if self.region else None

    def append(self, op: Operation) -> None:
        if op.block:
            op.detach()
        op.block = self
        op.previous = last = self.last
        if last:
            last.next = op
        else:
            self.first = op
        self.last = op


class Region:
    __slots__ = ("blocks", "parent")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)
        for block in self.blocks:
            block.region = self
        self.parent: Operation | None = None


def _enter(op: Operation, following: Operation | None, pending: list[Operation]) -> Operation | None:
    """Where a walk goes from `op`. The other places that it must come back to are added to `pending`."""
    regions = op.regions
    for index in range(len(regions) - 1, -1, -1):
        for block in reversed(regions[index].blocks):
            if block.first is not None:
                if following is not None:
                    pending.append(following)
                following = block.first
    return following


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def _values_in(operands: Iterable[object]) -> list[Value]:
    values: list[Any] = list(operands)
    for operand in values:
        if not isinstance(operand, Value):
            raise TypeError(f"an operand must be a Value, such as op.results[0], but is {operand!r:.80}")
    return values


def dismantle(top: Operation) -> None:
    """Break the graph's cycles, so that it is freed at once. The collector would take three times as long."""
    ops = [top]
    for op in ops:
        for region in op.regions:
            for block in region.blocks:
                block.arguments.clear()
                inner = block.first
                while inner is not None:
                    ops.append(inner)
                    inner = inner.next
            region.blocks.clear()
        op.operands.clear()
        op.results.clear()
        op.regions = ()
        op.block = op.previous = op.next = None
