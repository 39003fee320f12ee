"""Protocol buffers' binary encoding, for keeping weights out of the library, which would copy them twice."""

import os
from collections.abc import Iterator, Sequence

from irtool.values.varints import read_varints, varints

Bytes = bytes | memoryview

TENSOR_CONTENT = (5, 2, 8, 4)
"""The numbers of the fields that lead from a node to its attributes, their values, a tensor, and its bytes."""

LEAST_VIEWED = 1 << 12

_GRAPH = [(1, *TENSOR_CONTENT), (2, 1, 3, *TENSOR_CONTENT)]  # A graph's nodes, and those of its library's functions.
_PATHS = {
    "GraphDef": _GRAPH,
    "MetaGraphDef": [(2, *path) for path in _GRAPH],
    "SavedModel": [(2, 2, *path) for path in _GRAPH],
}
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_START_BYTES = 256


def field(number: int, pieces: Sequence[Bytes]) -> list[Bytes]:
    """A field that holds these pieces, which are not copied."""
    return [varints(number << 3 | _DELIMITED) + varints(sum(map(len, pieces))), *pieces]


class Contents:
    """The large tensors of a file. In the message, a short token stands for the bytes of each."""

    def __init__(self) -> None:
        self.views: dict[bytes, memoryview] = {}
        self._by_start: dict[tuple[int, bytes], bytes] = {}
        self._by_content: dict[memoryview, bytes] = {}

    def take_from(self, data: memoryview, kind: str) -> bytes:
        """The message without its large tensors. Raises ValueError if it is damaged."""
        return b"".join(self._without(data, _PATHS[kind]))

    def _without(self, data: memoryview, paths: Sequence[Sequence[int]]) -> list[Bytes]:
        pieces: list[Bytes] = []
        done = 0
        for number, start, value, stop in _large_fields(data):
            if rests := [path[1:] for path in paths if path[0] == number]:
                inner = self._without(data[value:stop], rests) if rests[0] else [self._token(data[value:stop])]
                pieces += [data[done:start], *field(number, inner)]
                done = stop
        return [*pieces, data[done:]]

    def _token(self, content: memoryview) -> bytes:
        """Equal contents get one token, so that messages compare as they did.

        Only contents that start alike are read.
        """
        token = os.urandom(16)
        first = self._by_start.setdefault((len(content), bytes(content[:_START_BYTES])), token)
        if first != token:
            self._by_content.setdefault(self.views[first], first)
            token = self._by_content.setdefault(content, token)
        self.views.setdefault(token, content)
        return token


def _large_fields(data: memoryview) -> Iterator[tuple[int, int, int, int]]:
    """For each large field: its number, where it starts, where its value starts, and where it stops."""
    stop = 0
    while (start := stop) < len(data):
        (tag,), value = read_varints(data, start, 1)
        if tag & 7 == _VARINT:
            _, stop = read_varints(data, value, 1)
        elif tag & 7 == _DELIMITED:
            (length,), value = read_varints(data, value, 1)
            stop = value + length
        elif tag & 7 in _FIXED_SIZES:
            stop = value + _FIXED_SIZES[tag & 7]
        else:
            raise ValueError("a field has no known encoding")
        if stop > len(data):
            raise ValueError("a field is cut short")
        if stop - value >= LEAST_VIEWED:
            yield tag >> 3, start, value, stop
