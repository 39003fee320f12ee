"""A tensor of strings is stored as their lengths, a checksum of the lengths, and then their bytes."""

import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise

from irtool.checkpoints.encoding import checksum, masked, read_numbers
from irtool.checkpoints.errors import CheckpointError
from irtool.values.varints import varints


def encode_strings(strings: Sequence[bytes]) -> tuple[bytes, int]:
    """The stored bytes, and their checksum."""
    lengths = list(map(len, strings))
    crc = _checksum_of_lengths(lengths)
    rest = struct.pack("<I", masked(crc)) + b"".join(strings)
    return varints(*lengths) + rest, checksum(rest, crc)


def decode_strings(data: bytes, count: int) -> tuple[list[bytes], int]:
    """The strings, and the checksum of what was read."""
    lengths, position = read_numbers(data, 0, count)
    bounds = list(accumulate(lengths, initial=position + 4))
    if bounds[-1] != len(data):
        raise CheckpointError("the lengths of its strings do not add up")
    strings = [data[start:stop] for start, stop in pairwise(bounds)]
    return strings, checksum(data[position:], _checksum_of_lengths(lengths))


def _checksum_of_lengths(lengths: list[int]) -> int:
    return checksum(b"".join([length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths]))
