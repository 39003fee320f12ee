"""MLIR's ops on shapes as values, and its witnesses that constraints on them hold."""

from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Wrapper

_ON_EXTENTS = """
    any broadcast concat from_extent_tensor get_extent is_broadcastable num_elements rank shape_eq split_at
    to_extent_tensor
"""
_OTHER_PURE = """
    add assuming_all const_shape const_size const_witness div from_extents index_to_size max min mul size_to_index
    value_as_shape value_of with_shape
"""
_ACCEPTS = Trait.ACCEPTS_REFINED_OPERANDS

DIALECT = Dialect(
    "shape",
    [
        *alike(_ON_EXTENTS, "shape", traits=[_ACCEPTS], effects=Effects.NONE),
        *alike("dim shape_of", "shape", traits=[_ACCEPTS, Trait.READS_SHAPE], effects=Effects.NONE),
        *alike(_OTHER_PURE, "shape", effects=Effects.NONE),
        *alike("cstr_broadcastable cstr_eq cstr_require", "shape", traits=[_ACCEPTS], effects=Effects.WRITES),
        *alike("debug_print meet", "shape", effects=Effects.WRITES),
        *alike("assuming_yield yield", "shape", traits=[Trait.TERMINATOR], effects=Effects.NONE),
        OpDef("shape.assuming", interface=Wrapper(), effects=Effects.NONE),
        OpDef("shape.reduce", effects=Effects.NONE),
    ],
)
