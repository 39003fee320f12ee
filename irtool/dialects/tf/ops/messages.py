"""The protocol buffers in the attributes of XLA and TPU ops. We need only their integers, so we load no library."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_MAX_VARINT_BITS = 70


class Message:
    """Fields go by their numbers. As in TensorFlow, a damaged message is read as far as it makes sense."""

    def __init__(self, serialized: str | bytes) -> None:
        self._fields: dict[int, list[int | bytes]] = defaultdict(list)
        stream = iter(serialized if isinstance(serialized, bytes) else serialized.encode(errors="surrogateescape"))
        numbers = _varints(stream)
        for key in numbers:
            field, wire_type = divmod(key, 8)
            if wire_type == _VARINT:
                self._fields[field] += islice(numbers, 1)
            elif wire_type == _LENGTH_DELIMITED or wire_type in _FIXED_WIDTHS:
                width = _FIXED_WIDTHS.get(wire_type) or next(numbers, 0)
                self._fields[field].append(bytes(islice(stream, min(width, len(serialized)))))
            else:
                break

    def __getitem__(self, field: int) -> list[int]:
        """The integers of a repeated field, packed or not."""
        return [n for item in self._fields[field] for n in ([item] if isinstance(item, int) else _varints(iter(item)))]

    def single(self, field: int) -> int:
        return (self[field] or [0])[-1]

    def messages(self, field: int) -> list[Message]:
        return [Message(item) for item in self._fields[field] if isinstance(item, bytes)]


def _varints(stream: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in stream:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if shift > _MAX_VARINT_BITS:
            return
        if byte < 0x80:
            yield value
            value = shift = 0
