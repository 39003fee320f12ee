"""Portable artifacts. Each attribute, type and op is decoded straight to its StableHLO counterpart."""

import re

from irtool.dialects.vhlo.bytecode.attributes import ATTRIBUTES, TYPES
from irtool.dialects.vhlo.bytecode.ops import convert_op, finish
from irtool.formats.bytecode.entries import Encoding

NEWEST_VERSION = (1, 17)


def _check_producer(producer: str) -> None:
    """The third number of a version changes nothing in the format."""
    match = re.fullmatch(r"StableHLO_v((\d{1,9})\.(\d{1,9})\.\d{1,9})", producer)
    if match and (int(match[2]), int(match[3])) > NEWEST_VERSION:
        newest = "{}.{}.0".format(*NEWEST_VERSION)
        raise ValueError(
            f"this is a portable artifact of StableHLO {match[1]}, and irtool reads versions 0.9.0 to {newest}; "
            f"serialize it with the target version {newest}"
        )


ENCODING = Encoding(ATTRIBUTES, TYPES, _check_producer, convert_op, finish)
