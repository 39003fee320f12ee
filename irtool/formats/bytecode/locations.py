"""Locations. An op keeps an alias named after the entry, which is decoded only when something asks for a location."""

from collections.abc import Callable
from typing import Final

from irtool import ir
from irtool.formats.bytecode.cursor import Cursor
from irtool.formats.bytecode.entries import Entry, Tables
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.printed_aliases import written_out
from irtool.syntax.strings import quote

# What stands inside `loc(…)`: pieces of text, and between them the indices of other locations.
Spelling = list[str | int]


def _call_site(entry: Entry) -> Spelling:
    return ["callsite(", entry.unsigned(), " at ", entry.unsigned(), ")"]


def _file_position(entry: Entry) -> Spelling:
    return [f"{quote(entry.string_attribute())}:{entry.unsigned()}:{entry.unsigned()}"]


def _file_range(entry: Entry) -> Spelling:
    file = quote(entry.string_attribute())
    numbers = [entry.unsigned() for _ in range(entry.count())]
    if len(numbers) > 4:
        raise entry.damaged("a range in a file has at most four numbers")
    line, column, *end = numbers + [0] * (2 - len(numbers))
    start = f"{file}:{line}:{column}"
    if len(end) == 2 and end[0] != line:
        return [f"{start} to {end[0]}:{end[1]}"]
    return [f"{start} to :{end[-1]}" if end and end[-1] != column else start]


def _members(entry: Entry) -> Spelling:
    separated: Spelling = []
    for _ in range(entry.count()):
        separated += [", ", entry.unsigned()]
    return separated[1:]


def _fused(entry: Entry) -> Spelling:
    return ["fused[", *_members(entry), "]"]


def _fused_with_metadata(entry: Entry) -> Spelling:
    members = _members(entry)
    return [f"fused<{print_attribute(entry.attribute())}>[", *members, "]"]


def _named(entry: Entry) -> Spelling:
    return [f"{quote(entry.string_attribute())}(", entry.unsigned(), ")"]


def _unknown(_: Entry) -> Spelling:
    return ["unknown"]


# By their codes among the builtin attributes.
SPELLINGS: Final[dict[int, Callable[[Entry], Spelling]]] = {
    10: _call_site,
    11: _file_position,
    12: _fused,
    13: _fused_with_metadata,
    14: _named,
    15: _unknown,
    22: _file_range,
}


class Locations:
    def __init__(self, tables: Tables, source: ir.Source) -> None:
        self._tables = tables
        self._source = source
        self._aliases: dict[int, str] = {}
        self._undecoded: list[int] = []

    def alias(self, index: int, cursor: Cursor) -> str:
        """The name of the location that `cursor` has just named."""
        alias = self._aliases.get(index)
        if alias is None:
            cursor.checked_index(index, self._tables.attribute_count, "location")
            alias = self._aliases[index] = f"#loc{index}"
            self._undecoded.append(index)
        return alias

    def definitions(self) -> dict[str, str]:
        """The text of each alias. Raises `ir.Error`. A call stack is a long chain, so this does not recurse."""
        definitions = {}
        try:
            while self._undecoded:
                index = self._undecoded.pop()
                text = definitions[self._aliases[index]] = self._text(index)
                self._tables.spend(len(text))
        except ValueError as error:
            raise ir.Error([ir.diagnose(self._source, -1, "error", str(error))]) from None
        return definitions

    def _text(self, index: int) -> str:
        entry = self._tables.entry(index)
        spell = SPELLINGS.get(entry.unsigned()) if entry.dialect == "builtin" and not entry.is_text else None
        if spell:
            return "".join([part if isinstance(part, str) else self.alias(part, entry) for part in spell(entry)])
        location = self._tables.attribute(index, entry)
        if isinstance(location, ir.LocationAttr):
            return written_out(location)
        if isinstance(location, ir.OpaqueAttr):  # a dialect's own kind of location
            return f"fused<{location.text}>[unknown]"
        raise entry.damaged("expected a location")
