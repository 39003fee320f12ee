"""The section of operations: ops, with their regions, blocks and values."""

from collections.abc import Iterator
from typing import Final

from irtool import ir
from irtool.formats.bytecode.container import OPTIONAL_ARGUMENT_LOCATIONS, REGION_SECTIONS, USE_LIST_ORDERS
from irtool.formats.bytecode.cursor import Cursor
from irtool.formats.bytecode.entries import Tables
from irtool.formats.bytecode.locations import Locations
from irtool.formats.bytecode.properties import ABSENT, Description, describe
from irtool.formats.bytecode.use_lists import UseOrder, apply_use_orders, read_use_orders
from irtool.syntax.limits import MAX_REGION_DEPTH

# The bits that say which parts an op has.
ATTRIBUTES: Final = 0x01
RESULTS: Final = 0x02
OPERANDS: Final = 0x04
SUCCESSORS: Final = 0x08
REGIONS: Final = 0x10
_USE_ORDERS: Final = 0x20
_PROPERTIES: Final = 0x40


class _Scope:
    """A region that is being read.

    Values are numbered within the nearest isolated op. Each region takes its numbers at its start, after those of the
    regions around it. `values` holds None for one not yet met, and a stand-in for one used before it is defined.
    """

    def __init__(self, cursor: Cursor, values: list[ir.Value | None], value_count: int, blocks: list[ir.Block]) -> None:
        self.cursor = cursor
        self.values = values
        self.blocks = blocks
        self.next_number = len(values)
        values += [None] * value_count

    def define(self, defined: list[ir.Value]) -> None:
        """Number an op's results or a block's arguments. A stand-in takes its value's place in the list."""
        for value in defined:
            if self.next_number >= len(self.values):
                raise self.cursor.damaged("a region has more values than it declares")
            stand_in = self.values[self.next_number]
            if stand_in is None:
                self.values[self.next_number] = value
            else:
                stand_in.type, stand_in.owner, stand_in.index = value.type, value.owner, value.index
                defined[value.index] = stand_in
            self.next_number += 1

    def use(self) -> ir.Value:
        number = self.cursor.checked_index(self.cursor.unsigned(), len(self.values), "value")
        value = self.values[number]
        if value is None:
            value = self.values[number] = ir.Value(ir.INDEX, self.blocks[0], 0)
        return value


class OperationReader:
    def __init__(self, tables: Tables, locations: Locations) -> None:
        self._tables = tables
        self._locations = locations
        self._version = tables.container.version
        self._section = tables.container.section("operations")
        # Each value and block takes at least a byte, so no more can be declared than this.
        self._declarable = self._section.remaining
        self._descriptions: dict[tuple[int, int, int], Description] = {}
        self._use_orders: list[UseOrder] = []

    def read(self) -> ir.Operation:
        """The module. Ops that are not inside one are put in one."""
        block = ir.Block()
        # Each step hands back the regions that must be read before it goes on, so that nothing recurses.
        stack = [self._block(block, _Scope(self._section, [], 0, [block]))]
        while stack:
            if nested := next(stack[-1], None):
                if len(stack) > MAX_REGION_DEPTH:
                    raise ValueError(f"regions are nested more than {MAX_REGION_DEPTH} deep")
                stack.append(self._regions(*nested))
            else:
                stack.pop()
        self._section.expect_end()
        apply_use_orders(self._use_orders)
        return ir.module_around(ir.Region([block]))

    def _regions(self, op: ir.Operation, outer: _Scope) -> Iterator[tuple[ir.Operation, _Scope]]:
        cursor = outer.cursor
        count, is_isolated = cursor.flagged()
        if count and is_isolated and self._version >= REGION_SECTIONS:  # so that a reader can skip them
            cursor = cursor.section()[1]
        values: list[ir.Value | None] = [] if is_isolated else outer.values
        regions = []
        for _ in range(cursor.checked_count(count)):
            region = ir.Region([ir.Block() for _ in range(self._declared(cursor))])
            region.parent = op
            regions.append(region)
            if not region.blocks:
                continue
            outer_count = len(values)
            scope = _Scope(cursor, values, self._declared(cursor), region.blocks)
            for block in region.blocks:
                yield from self._block(block, scope)
            if scope.next_number != len(values):
                raise cursor.damaged("a region has fewer values than it declares")
            del values[outer_count:]
        op.regions = regions
        if cursor is not outer.cursor:
            cursor.expect_end()

    def _declared(self, cursor: Cursor) -> int:
        count = cursor.count()
        self._declarable -= count
        if self._declarable < 0:
            raise cursor.damaged("more blocks and values are declared than the file can hold")
        return count

    def _block(self, block: ir.Block, scope: _Scope) -> Iterator[tuple[ir.Operation, _Scope]]:
        """Reads a block, and yields each op whose regions come next."""
        cursor = scope.cursor
        count, has_arguments = cursor.flagged()
        if has_arguments:
            self._arguments(block, scope)
        for _ in range(cursor.checked_count(count)):
            name = cursor.unsigned()
            parts = cursor.byte()
            op = self._operation(name, parts, scope)
            block.append(op)
            if parts & REGIONS:
                yield op, scope

    def _arguments(self, block: ir.Block, scope: _Scope) -> None:
        cursor = scope.cursor
        locations: list[tuple[int, str | None]] = []
        for index in range(cursor.count()):
            may_lack_location = self._version >= OPTIONAL_ARGUMENT_LOCATIONS
            type, has_location = cursor.flagged() if may_lack_location else (cursor.unsigned(), True)
            block.arguments.append(ir.Value(self._tables.type(type, cursor), block, index))
            locations.append((-1, self._locations.alias(cursor.unsigned(), cursor) if has_location else "unknown"))
        block.argument_locations = locations
        scope.define(block.arguments)
        if self._version >= USE_LIST_ORDERS and cursor.byte():
            self._use_orders += read_use_orders(cursor, block.arguments)

    def _operation(self, name: int, parts: int, scope: _Scope) -> ir.Operation:
        cursor, tables = scope.cursor, self._tables
        location = self._locations.alias(cursor.unsigned(), cursor)
        attributes = cursor.unsigned() if parts & ATTRIBUTES else ABSENT
        properties = cursor.unsigned() if parts & _PROPERTIES else ABSENT
        description = self._descriptions.get((name, attributes, properties))
        if description is None:
            description = describe(tables, name, attributes, properties, cursor)
            self._descriptions[name, attributes, properties] = description
        types: list[ir.Type] = []
        if parts & RESULTS:
            for _ in range(cursor.count()):
                types.append(tables.type(cursor.unsigned(), cursor))
        operands: list[ir.Value] = []
        if parts & OPERANDS:
            for _ in range(cursor.count()):
                operands.append(scope.use())
        op = ir.Operation(description.name, operands, types, description.attributes, (), (), -1, location)
        op.properties = description.properties
        scope.define(op.results)
        if parts & SUCCESSORS:
            op.successors = [
                scope.blocks[cursor.checked_index(cursor.unsigned(), len(scope.blocks), "block")]
                for _ in range(cursor.count())
            ]
        if parts & _USE_ORDERS:
            self._use_orders += read_use_orders(cursor, op.results)
        return op
