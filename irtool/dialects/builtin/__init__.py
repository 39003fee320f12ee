"""MLIR's own ops: the module, and a cast that stands for a conversion yet to be made."""

from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.dialect import Dialect

DIALECT = Dialect(
    "builtin",
    [
        OpDef("builtin.module", traits=[Trait.SYMBOL, Trait.SYMBOL_TABLE, Trait.ISOLATED], effects=Effects.NONE),
        OpDef("builtin.unrealized_conversion_cast", effects=Effects.NONE),
    ],
)
