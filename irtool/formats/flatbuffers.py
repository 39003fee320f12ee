"""Reading the fields of a flatbuffer by their numbers."""

import struct
from typing import Any

_MAX_STRING_LENGTH = 256


class Table:
    """A table of a flatbuffer. Its methods raise `struct.error` or ValueError where the data is damaged."""

    def __init__(self, data: memoryview, pointer: int) -> None:
        self._data = data
        self._start = self._follow(pointer)
        self._offsets = self._start - self._number("i", self._start)

    def _number(self, kind: str, position: int) -> int:
        if position < 0:
            raise ValueError("an offset leads out of the file")
        return int(struct.unpack_from(f"<{kind}", self._data, position)[0])

    def _follow(self, pointer: int) -> int:
        return pointer + self._number("I", pointer)

    def _offset(self, field: int) -> int:
        """0 if the field is absent."""
        slot = 4 + 2 * field
        return self._number("H", self._offsets + slot) if slot < self._number("H", self._offsets) else 0

    def scalar(self, field: int, kind: str) -> Any:
        offset = self._offset(field)
        return struct.unpack_from(f"<{kind}", self._data, self._start + offset)[0] if offset else 0

    def _vector(self, field: int) -> tuple[int, int]:
        """Where its items start, and their number. One that is absent is empty."""
        offset = self._offset(field)
        return self._items_at(self._start + offset) if offset else (0, 0)

    def _items_at(self, pointer: int) -> tuple[int, int]:
        start = self._follow(pointer)
        return start + 4, self._number("I", start)

    def _pointers(self, field: int) -> range:
        start, count = self._vector(field)
        return range(start, start + 4 * count, 4)

    def data(self, field: int) -> memoryview:
        start, count = self._vector(field)
        return self._data[start : start + count]

    def numbers(self, field: int, kind: str) -> tuple[int, ...]:
        start, count = self._vector(field)
        return struct.unpack_from(f"<{count}{kind}", self._data, start)

    def table(self, field: int, index: int) -> "Table":
        return Table(self._data, self._pointers(field)[index])

    def strings(self, field: int, most: int) -> list[str]:
        """The first `most` strings of a vector, each cut to a length that is above that of any real name."""
        places = map(self._items_at, self._pointers(field)[:most])
        return [str(self._data[start : start + min(size, _MAX_STRING_LENGTH)], "utf-8") for start, size in places]
