"""Builds operations in generic form, with their blocks and regions, as the parser recognises them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.syntax.location_builder import LocationBuilder
from irtool.syntax.memo import Memo
from irtool.syntax.old_attributes import modernized
from irtool.syntax.op_forms import NAMES_TODAY, is_registered, op_form
from irtool.syntax.parser import ReadError, Token
from irtool.syntax.scopes import MAX_REGION_DEPTH, Scope

_LINE_PARTS = ("results", "island", "controls", "name", "operands", "location")


class Argument(NamedTuple):
    name: Token
    type: ir.Type
    location: str | None


# An op's name, properties and attributes.
Description = tuple[str, ir.Attribute | None, ir.DictAttr]
# A generic op's properties, attributes and signature.
Tail = tuple[ir.Attribute | None, ir.DictAttr | None, ir.FunctionType]


class OpBuilder(LocationBuilder):
    def __init__(self, source: ir.Source) -> None:
        super().__init__(source)
        self.scope = Scope(source.text)
        self._descriptions = Memo(self._describe)

    # Statements

    def op_lines(self, _: object, lines: Token, last_location: str | None) -> None:
        for line, tail in lines.value:
            results, island, controls, name, operands, location = line.group(*_LINE_PARTS)
            op = self._generic(name, operands.split(", ") if operands else (), tail, line.start("name") - 1)
            op.location = location or (last_location if line is lines.match else None)
            if island:
                op = self._wrap(op, tail[-1].results, controls.split(", ") if controls else (), line.start())
            self._add(op, results and results.split(", "), line.start())

    def statement(self, results: Token | None, op: ir.Operation, location: str | None) -> None:
        op.location = location
        self._add_named(op, results)

    def wrapping_statement(
        self, results: Token | None, island: Token, controls: list[str], op: ir.Operation, location: str | None
    ) -> None:
        op.location = location
        self._add_named(self._wrap(op, [result.type for result in op.results], controls, island.start), results)

    def _add_named(self, op: ir.Operation, results: Token | None) -> None:
        if op.name != "module_terminator":  # 2021's modules may end with this
            groups = re.sub(r"\s|//.*", "", results.text[:-1]).split(",") if results else None
            self._add(op, groups, results.start if results else op.position)

    def _add(self, op: ir.Operation, result_groups: Sequence[str] | None, position: int) -> None:
        scope = self.scope
        if result_groups:
            scope.define_results(result_groups, op.results, position)
        (scope.block or scope.start_block()).append(op)

    def _wrap(
        self, op: ir.Operation, types: Sequence[ir.Type], controls: Sequence[str], island_position: int
    ) -> ir.Operation:
        """The island of `tf_executor.island wraps op`. It and its yield have the op's location."""
        position, location, results = op.position, op.location, op.results
        block = ir.Block()
        block.append(op)
        block.append(ir.Operation("tf_executor.yield", results, (), ir.NO_ATTRIBUTES, (), (), position, location))
        operands = self.operands(controls, [ir.CONTROL] * len(controls), island_position) if controls else ()
        regions = [ir.Region([block])]
        return ir.Operation(
            "tf_executor.island", operands, (*types, ir.CONTROL), ir.NO_ATTRIBUTES, regions, (), position, location
        )

    # The generic form

    def split_values(self, token: Token) -> list[str]:
        return token.text.split(", ")

    def more_values(self, names: list[str], token: Token) -> list[str]:
        names += self.split_values(token)
        return names

    def generic(
        self,
        name: Token,
        operands: list[str],
        successors: list[Token],
        properties: ir.Attribute | None,
        regions: list[ir.Region],
        attributes: ir.DictAttr,
        signature: ir.FunctionType,
    ) -> ir.Operation:
        if name.text == '""':
            raise ReadError(name, "empty operation name is invalid")
        tail = properties, attributes, signature
        op = self._generic(self.unquoted(name), operands, tail, name.start, regions or ())
        op.successors = [self.scope.block_named(successor) for successor in successors] or ()
        return op

    def _generic(
        self, name: str, operands: Sequence[str], tail: Tail, position: int, regions: Sequence[ir.Region] = ()
    ) -> ir.Operation:
        self.position = position
        properties, attributes, signature = tail
        name, properties, attributes = self._descriptions[
            name, properties, ir.NO_ATTRIBUTES if attributes is None else attributes
        ]
        values = self.operands(operands, signature.inputs, position)
        op = ir.Operation(name, values, signature.results, attributes, regions, (), position)
        op.properties = properties
        return op

    def _describe(self, written: Description) -> Description:
        """Today's name for an op, and its properties merged into its attributes if it is known."""
        name, properties, attributes = written
        if name in NAMES_TODAY:
            self.syntaxes.add("2021")
        elif properties is not None or name.startswith(("func.", "arith.", "cf.")):
            self.syntaxes.add("today")
        name = NAMES_TODAY.get(name, name)
        known = op_form(name).properties
        if properties is None or not is_registered(name):
            return name, properties, modernized(name, attributes) if known else attributes
        if not isinstance(properties, ir.DictAttr):
            raise ReadError(self.position, f"invalid properties for op {name}: expected a dictionary")
        # As in MLIR, those that the op does not have are dropped.
        kept = [entry for entry in modernized(name, properties).entries if entry[0] in known]
        return name, None, ir.DictAttr.of(dict([*kept, *attributes.entries]))

    def operands(self, names: Sequence[str], types: Sequence[ir.Type], position: int) -> list[ir.Value]:
        if len(names) != len(types):
            plural = "" if len(names) == 1 else "s"
            raise ReadError(position, f"expected {len(names)} operand type{plural} but had {len(types)}")
        known = self.scope.values
        operands = []
        for name, type in zip(names, types):  # noqa: B905 (`strict` is slow, and the lengths are checked above)
            value = known.get(name)
            operands.append(value if value and value.type is type else self.scope.use(name, type, position))
        return operands

    # Regions and blocks

    def open_region(self, is_isolated: bool = False) -> None:
        if self.scope.depth >= MAX_REGION_DEPTH:
            raise ReadError(self.position, f"regions are nested more than {MAX_REGION_DEPTH} deep")
        self.scope = Scope(self.source.text, self.scope, is_isolated)

    def close_region(self, *_: object) -> ir.Region:
        region = self.scope.close()
        self.scope = self.scope.outer or self.scope
        return region

    def block_argument(self, name: Token, type: ir.Type, location: str | None) -> Argument:
        if "#" in name.text:
            raise ReadError(name, "result number not allowed in argument list")
        return Argument(name, type, location)

    def label(self, name: Token | None, arguments: Sequence[Argument] | None) -> None:
        block = self.scope.start_block(name)
        if arguments:
            block.arguments = [ir.Value(argument.type, block, index) for index, argument in enumerate(arguments)]
            block.argument_locations = [(argument.name.start, argument.location) for argument in arguments]
            for index, argument in enumerate(arguments):
                self.scope.define(argument.name.text, block.arguments, index, argument.name.start)
