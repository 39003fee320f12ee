"""The integers and checksums that the index and the data files share."""

from typing import Any

import google_crc32c

from irtool.checkpoints.errors import CheckpointError


def checksum(data: Any, so_far: int = 0) -> int:
    """The CRC32C of bytes, or of a flat array of them."""
    return int(google_crc32c.extend(so_far, data))


def masked(crc: int) -> int:
    """A checksum as it is stored: rotated and offset, so that data which holds checksums can have one too."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def varints(*numbers: int) -> bytes:
    data = bytearray()
    for number in numbers:
        while number > 0x7F:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` numbers, and the position after them."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if position >= len(data) or shift > 63:
            raise CheckpointError("a number has no end")
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position
