"""Arithmetic on numbers, and on tensors of one shape."""

from irtool import ir
from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect

_COMMUTATIVE = """
    addf addi addui_extended andi maximumf maxnumf maxsi maxui minimumf minnumf minsi minui mulf muli mulsi_extended
    mului_extended ori xori
"""
_OTHER = """
    bitcast ceildivsi ceildivui cmpf cmpi divf divsi divui extf extsi extui floordivsi fptosi fptoui index_cast
    index_castui negf remf remsi remui select shli shrsi shrui sitofp subf subi truncf trunci uitofp
"""


def _constant(value: ir.Attribute, type: ir.Type) -> ir.Operation:
    return ir.Operation("arith.constant", [], [type], ir.DictAttr.of({"value": value}))


DIALECT = Dialect(
    "arith",
    [
        OpDef("arith.constant", traits=[Trait.CONSTANT], effects=Effects.NONE),
        *alike(_COMMUTATIVE, "arith", traits=[Trait.SAME_SHAPES, Trait.COMMUTATIVE], effects=Effects.NONE),
        *alike(_OTHER, "arith", traits=[Trait.SAME_SHAPES], effects=Effects.NONE),
    ],
    constant=_constant,
)
