"""LevelDB's sorted table, which is the form of the index file.

It is a run of blocks of keys and values, then a block that says where those lie, then a footer that points at that one.
"""

import struct
from collections.abc import Iterable, Iterator

from irtool.checkpoints.encoding import checksum, masked, read_numbers
from irtool.checkpoints.errors import CheckpointError, CheckpointUnavailable
from irtool.values.varints import varints

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_SIZE = 48
_TRAILER = struct.Struct("<BI")  # After each block: how it is compressed, and its checksum.
# A key is stored as the end of the one before. Writers start afresh at every 16th, which bounds their total length.
_MOST_KEY_BYTES_PER_BYTE = 256


def read_table(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    if len(data) < _FOOTER_SIZE or not data.endswith(_MAGIC):
        raise CheckpointError("it is cut short, or is not a checkpoint's index")
    (_, _, offset, size), _ = read_numbers(data[-_FOOTER_SIZE:], 0, 4)
    end_of_last = 0
    for _, handle in _pairs(_block(data, offset, size)):
        (offset, size), _ = read_numbers(handle, 0, 2)
        if offset < end_of_last:
            raise CheckpointError("its blocks overlap")
        end_of_last = offset + size
        yield from _pairs(_block(data, offset, size))


def _block(data: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    if size < 4 or end + _TRAILER.size > len(data):
        raise CheckpointError("a block lies outside the file")
    compression, crc = _TRAILER.unpack_from(data, end)
    if masked(checksum(data[offset : end + 1])) != crc:
        raise CheckpointError("a block does not match its checksum")
    if compression:
        raise CheckpointUnavailable("it is compressed, which irtool does not read")
    return data[offset:end]


def _pairs(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    # A block ends with the offsets of its whole keys and their count, which only a search needs.
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    key, position, allowance = b"", 0, _MOST_KEY_BYTES_PER_BYTE * len(block)
    while position != end:
        (shared, fresh, value_size), start = read_numbers(block, position, 3)
        position = start + fresh + value_size
        allowance -= shared
        if shared > len(key) or position > end or allowance < 0:
            raise CheckpointError("a block is malformed")
        key = key[:shared] + block[start : start + fresh]
        yield key, block[start + fresh : position]


def table_bytes(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    data = bytearray()

    def add_block(ordered: Iterable[tuple[bytes, bytes]]) -> bytes:
        """Appends a block, and gives its offset and size."""
        block, starts = bytearray(), []
        for key, value in ordered:
            starts.append(len(block))
            block += varints(0, len(key), len(value)) + key + value
        starts = starts or [0]
        block += struct.pack(f"<{len(starts) + 1}I", *starts, len(starts))
        handle = varints(len(data), len(block))
        data.extend(block + _TRAILER.pack(0, masked(checksum(bytes(block) + b"\0"))))
        return handle

    ordered = sorted(pairs)
    where = (ordered[-1][0], add_block(ordered))
    handles = add_block([]) + add_block([where])
    return bytes(data) + handles.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC
