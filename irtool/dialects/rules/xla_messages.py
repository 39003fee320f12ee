"""The protocol buffers in the attributes of XLA ops. We need only their integers, so we load no library."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from irtool.shapes import require

_VARINT, _LENGTH_DELIMITED = 0, 2
_MAX_VARINT_BITS = 70


class Message(defaultdict[int, list[int]]):
    """The integers of each field, by its number. Fields that are messages themselves are not understood."""

    def __init__(self, serialized: str) -> None:
        super().__init__(list)
        stream = iter(serialized.encode(errors="surrogateescape"))
        numbers = _varints(stream)
        for key in numbers:
            field, wire_type = divmod(key, 8)
            value = next(numbers, -1)
            require(wire_type in (_VARINT, _LENGTH_DELIMITED) and value >= 0, "Invalid serialized message")
            self[field] += [value] if wire_type == _VARINT else _varints(islice(stream, value))

    def single(self, field: int) -> int:
        return self[field][-1] if self[field] else 0


def _varints(stream: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in stream:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        require(shift <= _MAX_VARINT_BITS, "Invalid serialized message")
        if byte < 0x80:
            yield value
            value = shift = 0
