"""A file's header and sections, and its tables of strings, dialects, op names and properties."""

import re
from typing import Final, NamedTuple

from irtool.formats.bytecode.cursor import Cursor

# The version that first had each feature.
DIALECT_VERSIONS: Final = 1
REGION_SECTIONS: Final = 2
USE_LIST_ORDERS: Final = 3
OP_NAME_COUNT: Final = 4
OPTIONAL_ARGUMENT_LOCATIONS: Final = 4
PROPERTIES: Final = 5
NATIVE_SEGMENT_SIZES: Final = 6
NEWEST_VERSION: Final = 6

MAGIC: Final = b"ML\xefR"
_MAX_NAME_LENGTH: Final = 1024
SECTIONS: Final = (
    "strings",
    "dialects",
    "attributes",
    "attribute sizes",
    "operations",
    "resources",
    "resource sizes",
    "dialect versions",
    "properties",
)


class OpName(NamedTuple):
    """`was_registered` says whether the writer had the op's definition, which then encoded the properties."""

    name: str
    dialect: int
    was_registered: bool


class Container:
    """`producer` is what the writer calls itself."""

    def __init__(self, data: memoryview) -> None:
        self.size = len(data)
        file = Cursor(data, 0)
        if bytes(data[: len(MAGIC)]) != MAGIC:
            raise ValueError("this is not MLIR bytecode")
        file.take(len(MAGIC))
        self.version = file.unsigned()
        self.producer = _producer(file)
        if self.version > NEWEST_VERSION:
            raise ValueError(
                f"this is bytecode version {self.version}, written by '{self.producer[:80]}'; "
                f"irtool reads versions 0 to {NEWEST_VERSION}"
            )
        self.sections = _sections(file)
        self._string_data = _string_data(self.section("strings"))
        self._strings: dict[int, str] = {}
        dialects = self.section("dialects")
        self.dialects = [self._dialect(dialects) for _ in range(dialects.count())]
        self.op_names = self._op_names(dialects)
        properties = self.sections.get("properties")
        self.properties: list[Cursor] = []
        if properties and properties.remaining:
            self.properties = [properties.part(properties.unsigned()) for _ in range(properties.count())]

    def section(self, name: str) -> Cursor:
        if name not in self.sections:
            raise ValueError(f"damaged bytecode: the section of {name} is missing")
        return self.sections[name]

    def string(self, index: int, cursor: Cursor) -> str:
        """The string that `cursor` has just named."""
        string = self._strings.get(index)
        if string is None:
            data = self._string_data[cursor.checked_index(index, len(self._string_data), "string")]
            string = self._strings[index] = str(data, "utf-8", "surrogateescape")
        return string

    def dialect_index(self, cursor: Cursor) -> int:
        return cursor.checked_index(cursor.unsigned(), len(self.dialects), "dialect")

    def _dialect(self, section: Cursor) -> str:
        index, has_version = section.flagged() if self.version >= DIALECT_VERSIONS else (section.unsigned(), False)
        if has_version:
            section.section()
        name = self._name(index, section)
        if not name:
            raise section.damaged("a dialect has no name")
        return name

    def _op_names(self, section: Cursor) -> list[OpName]:
        if self.version >= OP_NAME_COUNT:
            section.count()
        names = []
        while section.remaining:
            dialect = self.dialect_index(section)
            for _ in range(section.count()):
                index, was_registered = section.flagged() if self.version >= PROPERTIES else (section.unsigned(), False)
                prefix, rest = self.dialects[dialect], self._name(index, section)
                names.append(OpName(f"{prefix}.{rest}" if rest else prefix, dialect, was_registered))
        return names

    def _name(self, index: int, section: Cursor) -> str:
        name = self.string(index, section)
        if len(name) > _MAX_NAME_LENGTH or "\0" in name:
            raise section.damaged("invalid name for a dialect or an op")
        return name


def _producer(file: Cursor) -> str:
    ending = re.compile(b"\0").search(file.data, file.position)
    if ending is None:
        raise file.damaged("the data ends early")
    return str(file.take(ending.end() - file.position)[:-1], "utf-8", "replace")


def _sections(file: Cursor) -> dict[str, Cursor]:
    sections: dict[str, Cursor] = {}
    while file.remaining:
        identifier, section = file.section()
        name = SECTIONS[section.checked_index(identifier, len(SECTIONS), "kind of section")]
        if name in sections:
            raise section.damaged(f"there are two sections of {name}")
        sections[name] = section
    return sections


def _string_data(section: Cursor) -> list[memoryview]:
    """The sizes come first, in reverse order, and count a final NUL."""
    sizes = [section.unsigned() for _ in range(section.count())]
    strings = [section.take(size)[:-1] for size in reversed(sizes)]
    section.expect_end()
    return strings
