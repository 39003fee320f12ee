"""The file of JAX's `Exported.serialize()`: a flatbuffer around a portable artifact, with its arguments' shapes."""

import struct
from collections.abc import Sequence
from importlib import import_module

from irtool import ir
from irtool.analysis.inputs import STATED_SIZES, argument_attributes
from irtool.formats.format import Content, Format, Selection, file_error

# The numbers of the fields that are read: of the table `Exported`, and of `AbstractValue`.
_ARGUMENTS = 3
_MODULE = 13
_KEPT_ARGUMENTS = 15
_DISTINCT_VALUES = 19
_ARGUMENT_NUMBERS = 22
_SHAPE = 1

_MAX_SIZE_LENGTH = 256


class _Table:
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

    def _vector(self, field: int) -> tuple[int, int]:
        """Where its items start, and their number. One that is absent is empty."""
        slot = 4 + 2 * field
        offset = self._number("H", self._offsets + slot) if slot < self._number("H", self._offsets) else 0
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

    def table(self, field: int, index: int) -> "_Table":
        return _Table(self._data, self._pointers(field)[index])

    def strings(self, field: int, most: int) -> list[str]:
        """The first `most` of them. Each is cut to a length that no size has."""
        places = map(self._items_at, self._pointers(field)[:most])
        return [str(self._data[start : start + min(size, _MAX_SIZE_LENGTH)], "utf-8") for start, size in places]


def _recognises(head: bytes) -> bool:
    """The format has no mark of its own. It is written back to front, which puts the module near the start."""
    try:
        return bytes(_Table(memoryview(head), 0).data(_MODULE)[:4]) == b"ML\xefR"
    except (struct.error, ValueError):
        return False


def _read(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    name = content.source.name
    try:
        exported = _Table(memoryview(content.data), 0)
        module: ir.Module = import_module("irtool.formats.bytecode").read(exported.data(_MODULE), name)
        if (main := module.lookup("main")) and main.name == ir.FUNCTION and ir.has_body(main):
            _state_sizes(main, exported)
    except (struct.error, ValueError, IndexError):
        raise file_error(name, "this is not a whole file of JAX's Exported.serialize()") from None
    return module, selection.outputs


def _state_sizes(main: ir.Operation, exported: _Table) -> None:
    """The function takes any platform index and tokens, and then those of the user's arguments that it uses."""
    arguments, kept = main.body.arguments, exported.numbers(_KEPT_ARGUMENTS, "H")
    numbers = exported.numbers(_ARGUMENT_NUMBERS, "I")
    stated: dict[int, list[str]] = {}
    for argument, index in zip(reversed(arguments), reversed(kept), strict=False):
        if isinstance(type := argument.type, ir.TensorType) and type.shape and not type.is_static:
            value = exported.table(_DISTINCT_VALUES, numbers[index]) if numbers else exported.table(_ARGUMENTS, index)
            stated[argument.index] = value.strings(_SHAPE, len(type.shape))
    if stated:
        listed = [
            argument_attributes(main, index).updated({STATED_SIZES: stated.get(index)})
            for index in range(len(arguments))
        ]
        main.set_attribute("arg_attrs", ir.ArrayAttr(tuple(listed)))


FORMATS = (Format(_recognises, _read, (".jaxexport",)),)
