"""The names of values and blocks while a file is read, with uses that come before their definitions."""

import re

from irtool import ir
from irtool.syntax.tokens import ReadError, Token

_NO_OWNER = ir.Block()


class Scope:
    """A region being read. `values` and `awaited` are shared with the scopes around it, unless it is isolated.

    A value is filed under the text that uses it: `%a` for the first of a group, and `%a#1` for the next.
    """

    def __init__(self, text: str, outer: "Scope | None" = None, is_isolated: bool = True) -> None:
        self.text = text
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 0
        self.is_isolated = is_isolated
        self.values: dict[str, ir.Value] = {} if is_isolated or not outer else outer.values
        # Stand-ins for values that are used but not yet defined: where first, and whether the use gave their type.
        self.awaited: dict[str, tuple[ir.Value, int, bool]] = {} if is_isolated or not outer else outer.awaited
        # Results whose types a custom form only suggests.
        self.typed_by_first_use: set[ir.Value] = set() if is_isolated or not outer else outer.typed_by_first_use
        self._outer_value_count = len(self.values)
        self.region = ir.Region()
        self.block: ir.Block | None = None
        self._blocks: dict[str, tuple[ir.Block, Token]] = {}

    def close(self) -> ir.Region:
        for block, first_use in self._blocks.values():
            if block.region is None:
                raise ReadError(first_use, "reference to an undefined block")
        if self.is_isolated:
            for name, (_, position, _) in self.awaited.items():
                is_known = name.partition("#")[0] in self.values
                message = "reference to invalid result number" if is_known else "use of undeclared SSA value name"
                raise ReadError(self._find(name, position), message)
        else:
            while len(self.values) > self._outer_value_count:
                self.values.popitem()
        return self.region

    # Blocks

    def start_block(self, label: Token | None = None) -> ir.Block:
        block = self.block_named(label) if label else ir.Block()
        if block.region:
            raise ReadError(label or 0, f"redefinition of block '{label and label.text}'")
        block.region = self.region
        self.region.blocks.append(block)
        self.block = block
        return block

    def block_named(self, name: Token) -> ir.Block:
        return self._blocks.setdefault(name.text, (ir.Block(), name))[0]

    # Values. `position` is where the statement starts; the name itself is looked for only to report a fault.

    def use(self, name: str, type: ir.Type, position: int, is_certain: bool = True) -> ir.Value:
        """The value of that name. A type that is not certain is only what a stand-in has until it is defined."""
        group, _, number = name.partition("#")
        if number and not (number.isdigit() and len(number) < 10):
            raise ReadError(self._find(name, position), "invalid SSA value result number")
        name = f"{group}#{int(number)}" if number.strip("0") else group
        value = self.values.get(name)
        if value is None:
            value, first_use, was_certain = self.awaited.get(name) or (ir.Value(type, _NO_OWNER, 0), position, False)
            self.awaited[name] = value, first_use, was_certain or is_certain
            if not was_certain:
                value.type = type
        elif is_certain and value in self.typed_by_first_use and not value.users:
            value.type = type
        if is_certain and value.type is not type:
            prior = self._find(name, self.awaited[name][1]) if name in self.awaited else self._definition(value)
            message = f"use of value '{group}' expects different type than prior uses: '{type}' vs '{value.type}'"
            raise ReadError(self._find(group, position), message, (prior, "prior use here"))
        return value

    def define(self, name: str, values: list[ir.Value], index: int, position: int) -> None:
        """Name `values[index]`. If it has been used already, its stand-in takes its place in the list."""
        value = values[index]
        if name in self.values:
            note = self._definition(self.values[name]), "previously defined here"
            raise ReadError(self._find(name, position), f"redefinition of SSA value '{name}'", note)
        if self.awaited and name in self.awaited:
            stand_in, first_use, is_certain = self.awaited.pop(name)
            if is_certain and stand_in.type is not value.type:
                message = f"definition of SSA value '{name if '#' in name else name + '#0'}' has type '{value.type}'"
                note = self._find(name, first_use), f"previously used here with type '{stand_in.type}'"
                raise ReadError(self._find(name.partition("#")[0], position), message, note)
            stand_in.type, stand_in.owner, stand_in.index = value.type, value.owner, value.index
            value = values[index] = stand_in
        self.values[name] = value

    def define_results(self, groups: list[str], results: list[ir.Value], position: int) -> None:
        """`groups` are as written: `%a` or `%a:2`."""
        index, total = 0, len(results)
        for group in groups:
            if ":" in group:
                index += self._define_group(group, results, index, position)
                continue
            if index < total:
                self.define(group, results, index, position)
            index += 1
        if index != total:
            mismatch = f"operation defines {total} results but was provided {index} to bind"
            raise ReadError(position, mismatch if results else "cannot name an operation with no results")

    def _define_group(self, group: str, results: list[ir.Value], start: int, position: int) -> int:
        name, _, size = group.partition(":")
        if not int(size):
            raise ReadError(position, "expected named operation to have at least 1 result")
        for number in range(min(int(size), len(results) - start)):
            self.define(f"{name}#{number}" if number else name, results, start + number, position)
        return int(size)

    def _find(self, name: str, position: int) -> int:
        match = re.compile(re.escape(name) + r"(?![\w$.-])").search(self.text, position)
        return match.start() if match else position

    def _definition(self, value: ir.Value) -> int:
        if isinstance(value.owner, ir.Block):
            return value.owner.argument_locations[value.index][0]
        line_start = self.text.rfind("\n", 0, value.owner.position) + 1
        first_result = self.text.find("%", line_start, value.owner.position)
        return value.owner.position if first_result < 0 else first_result
