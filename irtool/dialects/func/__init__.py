"""Functions and calls."""

from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Call

DIALECT = Dialect(
    "func",
    [
        OpDef("func.func", traits=[Trait.FUNCTION, Trait.SYMBOL, Trait.ISOLATED], effects=Effects.NONE),
        OpDef("func.return", traits=[Trait.TERMINATOR, Trait.RETURN], effects=Effects.NONE),
        OpDef("func.call", interface=Call("callee", exact_types=True), effects=Effects.NONE),
        OpDef("func.call_indirect", effects=Effects.ANY),
        OpDef("func.constant", effects=Effects.NONE),
    ],
)
