"""Resources: the data of `dense_resource<…>` constants, and whatever else a text would have in `{-# … #-}`."""

import re
from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

from irtool.formats.bytecode.container import Container
from irtool.formats.bytecode.cursor import Cursor
from irtool.syntax.strings import quote, unquote

BLOB: Final = 0
BOOL: Final = 1
STRING: Final = 2
_MAX_ALIGNMENT: Final = 1 << 16


class Blob(NamedTuple):
    alignment: int
    data: memoryview


Resource = Blob | bool | str


def resource_of(text: str) -> Resource:
    """The reverse of how a `Group` spells a value. A blob's first four bytes are its alignment."""
    if not text.startswith('"'):
        return text == "true"
    if re.fullmatch(r'"0x(?:[0-9A-Fa-f]{2}){4,}+"', text):
        data = memoryview(bytes.fromhex(text[3:-1]))
        if (alignment := int.from_bytes(data[:4], "little")).bit_count() == 1 and alignment <= _MAX_ALIGNMENT:
            return Blob(alignment, data[4:])
    return unquote(text)


class Group(Mapping[str, str]):
    """The text of each value by its key. A value is spelled only when it is asked for."""

    def __init__(self, values: dict[str, Resource]) -> None:
        self._values = values

    def __getitem__(self, key: str) -> str:
        value = self._values[key]
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, str):
            return quote(value)
        return f'"0x{value.alignment.to_bytes(4, "little").hex().upper()}{value.data.hex().upper()}"'

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Resources:
    """`sections` is for `ir.Module.resources`. Attributes refer to dialects' resources by their places in `keys`."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self.sections: dict[str, dict[str, Mapping[str, str]]] = {}
        self.keys: list[str] = []
        if "resources" not in container.sections and "resource sizes" not in container.sections:
            return
        sizes = container.section("resource sizes")
        external: dict[str, Mapping[str, str]] = {}
        for _ in range(sizes.count()):
            name = container.string(sizes.unsigned(), sizes)
            external[name] = self._group(sizes, [])
        of_dialects: dict[str, Mapping[str, str]] = {}
        while sizes.remaining:
            name = container.dialects[container.dialect_index(sizes)]
            of_dialects[name] = self._group(sizes, self.keys)
        for section, groups in (("dialect_resources", of_dialects), ("external_resources", external)):
            if groups:
                self.sections[section] = groups

    def _group(self, sizes: Cursor, keys: list[str]) -> Group:
        values: dict[str, Resource] = {}
        for _ in range(sizes.count()):
            key = self._container.string(sizes.unsigned(), sizes)
            keys.append(key)
            data = self._container.section("resources").part(sizes.unsigned())
            kind = sizes.byte()
            if data.remaining:  # A resource can be declared without a value.
                values[key] = self._value(kind, data)
        return Group(values)

    def _value(self, kind: int, data: Cursor) -> Resource:
        if kind == BLOB:
            alignment = data.unsigned()
            size = data.unsigned()
            data.align(alignment)
            return Blob(alignment, data.take(size))
        if kind == BOOL:
            return bool(data.byte())
        if kind == STRING:
            return self._container.string(data.unsigned(), data)
        raise data.damaged(f"there is no kind of resource number {kind}")
