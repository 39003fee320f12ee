"""A file's attributes and types, each decoded once, when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Final, NamedTuple, TypeVar

from irtool import ir
from irtool.formats.bytecode.container import Container
from irtool.formats.bytecode.cursor import Cursor
from irtool.opdefs.families import DIALECTS_PACKAGE, built_in_dialects
from irtool.syntax.limits import MAX_EXPANSION, MAX_NESTING
from irtool.syntax.reader import parse_attribute, parse_type

Kind = TypeVar("Kind", bound=ir.Attribute)
Part = TypeVar("Part", ir.Attribute, ir.Type)

# Entries that share their parts can double in size at each step. These limits are multiples of the file's size plus
# MAX_EXPANSION: one for an entry with its parts written out, and one for all the text that reading the file spells.
_MAX_ENTRY_GROWTH: Final = 8
_MAX_TEXT_GROWTH: Final = 64


class Encoding(NamedTuple):
    """What a dialect's `bytecode` module gives as `ENCODING`. An entry starts with the code of its decoder.

    `check_op` may refuse an op, given its name and that of the file's writer. `convert_op` changes an op's attributes
    in place, and gives its name in the IR. `finish` changes the whole module. All raise ValueError for bad input.
    """

    attributes: Mapping[int, Callable[[Entry], ir.Attribute]]
    types: Mapping[int, Callable[[Entry], ir.Type]]
    check_op: Callable[[str, str], None] | None = None
    convert_op: Callable[[str, dict[str, ir.Attribute]], str] | None = None
    finish: Callable[[ir.Module], None] | None = None


@cache
def _built_in_encoding(dialect: str) -> Encoding | None:
    name = f"{DIALECTS_PACKAGE}.{dialect}.bytecode"
    encoding: Encoding | None = import_module(name).ENCODING if find_spec(name) else None
    return encoding


class Tables:
    """The entries are numbered through: the attributes first, and then the types."""

    def __init__(self, container: Container, resource_keys: list[str]) -> None:
        self.container = container
        self.resource_keys = resource_keys
        self.encodings = [
            _built_in_encoding(dialect) if dialect in built_in_dialects() else None for dialect in container.dialects
        ]
        self._data = container.section("attributes")
        sizes = container.section("attribute sizes")
        self.attribute_count = sizes.count()
        self._type_count = sizes.count()
        self._starts = [0]
        self._dialects: list[int] = []
        self._text_entries: set[int] = set()
        self._read_sizes(sizes)
        self._attributes: list[ir.Attribute | None] = [None] * self.attribute_count
        self._types: list[ir.Type | None] = [None] * self._type_count
        self._started: set[int] = set()
        self._open_count = 0
        # How deep each decoded entry's parts go, and its size with them written out.
        self.depths = [0] * len(self._dialects)
        self.sizes = [0] * len(self._dialects)
        self.max_entry_size = _MAX_ENTRY_GROWTH * container.size + MAX_EXPANSION
        self._text_allowance = _MAX_TEXT_GROWTH * (container.size + MAX_EXPANSION)
        self.distinct_count = 0

    def _read_sizes(self, sizes: Cursor) -> None:
        end = 0
        while sizes.remaining:
            dialect = self.container.dialect_index(sizes)
            for _ in range(sizes.count()):
                size, is_encoded = sizes.flagged()
                if not is_encoded:
                    self._text_entries.add(len(self._dialects))
                end += size
                self._starts.append(end)
                self._dialects.append(dialect)
        if len(self._dialects) != self.attribute_count + self._type_count or end > self._data.remaining:
            raise sizes.damaged("the sizes of attributes and types do not match their section")

    def entry(self, number: int) -> Entry:
        start, dialect = self._starts[number], self._dialects[number]
        data = self._data.data[start : self._starts[number + 1]]
        return Entry(data, self._data.start + start, self, dialect, number in self._text_entries)

    def attribute(self, index: int, cursor: Cursor) -> ir.Attribute:
        """The attribute that `cursor` has just named."""
        attribute = self._attributes[cursor.checked_index(index, self.attribute_count, "attribute")]
        if attribute is None:
            entry = self._open(index)
            attribute = self._attributes[index] = entry.decode_attribute()
            self._close(index, entry)
            if isinstance(attribute, ir.OpaqueAttr):
                self.spend(len(attribute.text))
        return attribute

    def type(self, index: int, cursor: Cursor) -> ir.Type:
        type = self._types[cursor.checked_index(index, self._type_count, "type")]
        if type is None:
            entry = self._open(self.attribute_count + index)
            type = self._types[index] = entry.decode_type()
            self._close(self.attribute_count + index, entry)
            self.spend(entry.size)  # Every type is spelled sooner or later.
        return type

    def spend(self, size: int) -> None:
        """Account for text or copies made from shared parts, so that memory stays in proportion to the file."""
        self._text_allowance -= size
        if self._text_allowance < 0:
            raise ValueError(f"the file's contents expand to over {_MAX_TEXT_GROWTH} times its size")

    def _open(self, number: int) -> Entry:
        entry = self.entry(number)
        if number in self._started:
            raise entry.damaged("an attribute or a type is defined in terms of itself")
        self._started.add(number)
        self._open_count += 1
        _check_depth(self._open_count)
        return entry

    def _close(self, number: int, entry: Entry) -> None:
        entry.expect_end()
        _check_depth(entry.depth)
        self._open_count -= 1
        self.depths[number] = entry.depth
        self.sizes[number] = entry.size


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING + 1:
        raise ValueError(f"types and attributes are nested more than {MAX_NESTING} deep")


class Entry(Cursor):
    """The bytes of one attribute or type. `depth` and `size` grow with each part that is read."""

    def __init__(self, data: memoryview, start: int, tables: Tables, dialect: int, is_text: bool) -> None:
        super().__init__(data, start)
        self.tables = tables
        self.dialect = tables.container.dialects[dialect]
        self.is_text = is_text
        self.depth = 1
        self.size = len(data)
        self._encoding = tables.encodings[dialect]

    def decode_attribute(self) -> ir.Attribute:
        if self.is_text:
            return self._parse(parse_attribute)
        return self._decoder("an attribute", self._encoding.attributes if self._encoding else {})(self)

    def decode_type(self) -> ir.Type:
        if self.is_text:
            return self._parse(parse_type)
        return self._decoder("a type", self._encoding.types if self._encoding else {})(self)

    def _decoder(self, kind: str, decoders: Mapping[int, Callable[[Entry], Part]]) -> Callable[[Entry], Part]:
        if not decoders:
            raise ValueError(f"the file has {kind} in the encoding of dialect '{self.dialect}', which irtool lacks")
        code = self.unsigned()
        if code not in decoders:
            producer = self.tables.container.producer[:80]
            raise ValueError(
                f"dialect '{self.dialect}' has {kind} of unknown kind {code}: "
                f"the file is damaged, or its writer '{producer}' is newer than irtool"
            )
        return decoders[code]

    def _parse(self, parse: Callable[[str], Part]) -> Part:
        text = str(self.data[:-1], "utf-8", "surrogateescape")
        try:
            part = parse(text)
        except ir.Error as error:
            message = error.diagnostics[0].message
            raise ValueError(f"cannot read '{text[:80]}' at byte {self.start}: {message}") from None
        self.position = len(self.data)
        return part

    # Parts

    def string(self) -> str:
        string = self.tables.container.string(self.unsigned(), self)
        self.grow(len(string))
        return string

    def attribute(self) -> ir.Attribute:
        return self.attribute_at(self.unsigned())

    def attribute_at(self, index: int) -> ir.Attribute:
        attribute = self.tables.attribute(index, self)
        self._include(index)
        return attribute

    def attribute_of(self, kind: type[Kind]) -> Kind:
        attribute = self.attribute()
        if not isinstance(attribute, kind):
            raise self.damaged(f"expected {kind.__name__}, but found {attribute.__class__.__name__}")
        return attribute

    def optional_attribute(self) -> ir.Attribute | None:
        index, is_present = self.flagged()
        return self.attribute_at(index) if is_present else None

    def attributes(self) -> list[ir.Attribute]:
        return [self.attribute() for _ in range(self.count())]

    def string_attribute(self) -> str:
        return self.attribute_of(ir.StringAttr).value

    def type(self) -> ir.Type:
        index = self.unsigned()
        type = self.tables.type(index, self)
        self._include(self.tables.attribute_count + index)
        return type

    def types(self) -> tuple[ir.Type, ...]:
        return tuple([self.type() for _ in range(self.count())])

    def _include(self, number: int) -> None:
        self.depth = max(self.depth, self.tables.depths[number] + 1)
        self.grow(self.tables.sizes[number])

    def grow(self, size: int) -> None:
        """Count a part that is not in the entry's own bytes."""
        self.size += size
        if self.size > self.tables.max_entry_size:
            raise ValueError(f"an attribute or a type expands to over {_MAX_ENTRY_GROWTH} times the file's size")
