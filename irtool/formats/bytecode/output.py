"""The bytes of a file that is being written, and its tables of strings, attributes and types."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby
from typing import Any

Encoder = Callable[["Output", Any], str | None]
"""Writes an attribute or a type, and gives the dialect whose encoding that is, or None if it wrote text."""

_MAX_COPIED_BYTES = 4096


class Table:
    """Numbers items as they are first named. They are encoded later, so that deep nesting does not recurse."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Encoder, Hashable], int] = {}
        self._items: list[tuple[Encoder, Hashable]] = []
        self.entries: list[tuple[str | None, Output]] = []

    def number(self, encoder: Encoder, item: Hashable) -> int:
        number = self._numbers.setdefault((encoder, item), len(self._items))
        if number == len(self._items):
            self._items.append((encoder, item))
        return number

    def encode_pending(self, tables: Tables) -> bool:
        """Encode the items that are numbered but not yet encoded, and say whether there were any."""
        start = len(self.entries)
        while len(self.entries) < len(self._items):
            encoder, item = self._items[len(self.entries)]
            entry = Output(tables)
            self.entries.append((encoder(entry, item), entry))
        return len(self.entries) > start


class Tables:
    """What the parts of a file refer to by number. `resource_keys` are those of the builtin dialect."""

    def __init__(self) -> None:
        self.strings: dict[str, int] = {}
        self.dialects: dict[str, int] = {"builtin": 0}
        self.op_names: dict[str, int] = {}
        self.resource_keys: dict[str, int] = {}
        self.attributes = Table()
        self.types = Table()


def number_in(table: dict[str, int], name: str) -> int:
    return table.setdefault(name, len(table))


class Output:
    """The counterpart of `Cursor`. Large runs of bytes are referred to, and not copied."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._finished: list[bytes | memoryview] = []
        self._finished_size = 0
        self._open = bytearray()

    @property
    def size(self) -> int:
        return self._finished_size + len(self._open)

    def pieces(self) -> list[bytes | memoryview]:
        return [*self._finished, bytes(self._open)]

    def raw(self, data: bytes | memoryview) -> None:
        if len(data) <= _MAX_COPIED_BYTES:
            self._open += data
        else:
            self._finished += [bytes(self._open), data]
            self._finished_size += len(self._open) + len(data)
            self._open.clear()

    def extend(self, other: Output) -> None:
        for piece in other.pieces():
            self.raw(piece)

    def byte(self, value: int) -> None:
        self._open.append(value)

    def unsigned(self, *values: int) -> None:
        for value in values:
            size = (value.bit_length() + 6) // 7 or 1
            if size > 8:
                self._open += b"\0" + value.to_bytes(8, "little")
            else:
                self._open += ((value << 1 | 1) << size - 1).to_bytes(size, "little")

    def signed(self, value: int) -> None:
        """Any 64 bits, given as a signed or an unsigned number."""
        value %= 1 << 64
        self.unsigned((value << 1 ^ -(value >> 63)) % (1 << 64))

    def integers(self, values: Sequence[int]) -> None:
        self.unsigned(len(values))
        for value in values:
            self.signed(value)

    def blob(self, data: bytes | memoryview) -> None:
        self.unsigned(len(data))
        self.raw(data)

    def align(self, alignment: int) -> None:
        self.raw(b"\xcb" * (-self.size % alignment))

    def section(self, identifier: int, contents: Output, alignment: int = 1) -> None:
        self.byte(identifier | (0x80 if alignment > 1 else 0))
        self.unsigned(contents.size)
        if alignment > 1:
            self.unsigned(alignment)
            self.align(alignment)
        self.extend(contents)

    def string(self, string: str) -> None:
        self.unsigned(number_in(self.tables.strings, string))

    def attribute(self, encoder: Encoder, attribute: Hashable) -> None:
        self.unsigned(self.tables.attributes.number(encoder, attribute))

    def attributes(self, encoder: Encoder, attributes: Sequence[Hashable]) -> None:
        self.unsigned(len(attributes), *[self.tables.attributes.number(encoder, each) for each in attributes])

    def type(self, encoder: Encoder, type: Hashable) -> None:
        self.unsigned(self.tables.types.number(encoder, type))

    def types(self, encoder: Encoder, types: Sequence[Hashable]) -> None:
        self.unsigned(len(types), *[self.tables.types.number(encoder, each) for each in types])

    def by_dialect(self, items: Iterable[tuple[str, int]]) -> None:
        """Numbers, each of a dialect, in runs that name the dialect once."""
        for dialect, run in groupby(items, lambda item: item[0]):
            numbers = [number for _, number in run]
            self.unsigned(number_in(self.tables.dialects, dialect), len(numbers), *numbers)
