"""How the builtin attributes and types are encoded. Other dialects' encodings reuse these decoders."""

from irtool.dialects.builtin.bytecode.attributes import ATTRIBUTES
from irtool.dialects.builtin.bytecode.types import TYPES
from irtool.formats.bytecode.entries import Encoding

ENCODING = Encoding(ATTRIBUTES, TYPES)
