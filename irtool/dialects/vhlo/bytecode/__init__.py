"""Portable artifacts. Each attribute, type and op is decoded straight to its StableHLO counterpart."""

from irtool.dialects.vhlo.bytecode.attributes import ATTRIBUTES, TYPES
from irtool.dialects.vhlo.bytecode.ops import check_op, convert_op, finish
from irtool.formats.bytecode.entries import Encoding

ENCODING = Encoding(ATTRIBUTES, TYPES, check_op, convert_op, finish)
