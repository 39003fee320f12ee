"""How CHLO's attributes are encoded. Those not listed here are stored as text."""

from irtool.dialects.stablehlo.bytecode import enumeration
from irtool.formats.bytecode.entries import Encoding

ENCODING = Encoding({0: enumeration("chlo", "comparison_direction"), 1: enumeration("chlo", "comparison_type")}, {})
