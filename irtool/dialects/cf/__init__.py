"""Control flow between the blocks of a region."""

from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Jump

DIALECT = Dialect(
    "cf",
    [
        OpDef("cf.br", traits=[Trait.TERMINATOR], effects=Effects.NONE, interface=Jump()),
        OpDef("cf.cond_br", traits=[Trait.TERMINATOR], effects=Effects.NONE, interface=Jump(own_operands=1)),
        OpDef("cf.switch", traits=[Trait.TERMINATOR], effects=Effects.NONE),
        OpDef("cf.assert", effects=Effects.WRITES),
    ],
)
