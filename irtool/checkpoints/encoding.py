"""The integers and checksums that the index and the data files share."""

from typing import Any

import google_crc32c

from irtool.checkpoints.errors import CheckpointError
from irtool.values.varints import read_varints


def checksum(data: Any, so_far: int = 0) -> int:
    """The CRC32C of bytes, or of a flat array of them."""
    return int(google_crc32c.extend(so_far, data))


def masked(crc: int) -> int:
    """A checksum as it is stored: rotated and offset, so that data which holds checksums can have one too."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_numbers(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` varints, and the position after them."""
    try:
        return read_varints(data, position, count)
    except ValueError as error:
        raise CheckpointError(str(error)) from None
