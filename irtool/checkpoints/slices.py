"""Parts of a partitioned variable."""

import re

from irtool.checkpoints.errors import CheckpointError

Box = tuple[range, ...]
"""The indices that a part covers on each axis."""

_NUMBER = r"\d{1,19}"
_EXTENT = rf"(?:-|{_NUMBER},{_NUMBER})"
_SPEC = rf"((?:{_NUMBER} )+)({_EXTENT}(?::{_EXTENT})*)"


def whole(shape: tuple[int, ...]) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple([axis.stop - axis.start for axis in box])


def lies_within(box: Box, shape: tuple[int, ...]) -> bool:
    return len(box) == len(shape) and all(
        0 <= axis.start <= axis.stop <= size for axis, size in zip(box, shape, strict=True)
    )


def overlap(first: Box, second: Box) -> Box:
    return tuple([range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)])


def index_within(outer: Box, inner: Box) -> tuple[slice, ...]:
    """What picks `inner` from an array that holds `outer`."""
    return tuple([slice(b.start - a.start, b.stop - a.start) for a, b in zip(outer, inner, strict=True)])


def parse_slice_spec(spec: str) -> tuple[tuple[int, ...], Box]:
    """The whole shape and the part that a restore op names: "10 4 2,3:-" is rows 2 to 4 of a 10x4 tensor."""
    if match := re.fullmatch(_SPEC, spec):
        shape, extents = tuple(map(int, match[1].split())), match[2].split(":")
        if len(extents) == len(shape):
            box = tuple(map(_axis, extents, shape))
            if lies_within(box, shape):
                return shape, box
    raise CheckpointError(f"{spec!r} is not a shape followed by a slice of it")


def _axis(extent: str, size: int) -> range:
    start, length = (0, size) if extent == "-" else map(int, extent.split(","))
    return range(start, start + length)


def part_key(key: bytes, extents: list[tuple[int, int]]) -> bytes:
    """The key under which a part is stored. Each extent is a start and a length, which is -1 for a whole axis."""
    escaped = re.sub(rb"[\0\xff]", lambda byte: b"\0\xff" if byte[0] == b"\0" else b"\xff\0", key)
    rank = bytes([1, len(extents)]) if extents else b"\0"
    return b"\0" + escaped + b"\0\1" + rank + b"".join(_sortable(number) for extent in extents for number in extent)


def _sortable(number: int) -> bytes:
    """A signed number as bytes that sort as the numbers do. Its leading bits count the bytes."""
    size = max(number, ~number).bit_length() // 7 + 1
    return ((number % (1 << 8 * size)) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")
