"""MLIR's own ops on tensors."""

from irtool import ir
from irtool.dialects.arith import DIALECT as ARITH
from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect

_OTHER = """
    bitcast collapse_shape expand_shape extract_slice from_elements gather insert insert_slice pad
    parallel_insert_slice scatter
"""
_ACCEPTS = Trait.ACCEPTS_REFINED_OPERANDS


def _cast(value: ir.Value, type: ir.Type) -> ir.Operation | None:
    return ir.Operation("tensor.cast", [value], [type]) if isinstance(type, ir.TensorType) else None


DIALECT = Dialect(
    "tensor",
    [
        OpDef("tensor.cast", traits=[Trait.CAST, _ACCEPTS], effects=Effects.NONE),
        OpDef("tensor.yield", traits=[Trait.TERMINATOR], effects=Effects.NONE),
        *alike("dim rank", "tensor", traits=[Trait.READS_SHAPE, _ACCEPTS], effects=Effects.NONE),
        *alike("extract reshape", "tensor", traits=[_ACCEPTS], effects=Effects.NONE),
        # Their operands decide where the result's type may have a `?`.
        *alike("concat empty generate splat", "tensor", traits=[Trait.FIXED_RESULTS], effects=Effects.NONE),
        *alike(_OTHER, "tensor", effects=Effects.NONE),
    ],
    cast=_cast,
    constant=ARITH.constant,
)
