"""The shapes of arithmetic, which is elementwise and never broadcasts."""

from irtool.opdefs.common_rules import merged, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import Shape, Tensor

rule("""
    arith.addf arith.addi arith.andi arith.ceildivsi arith.ceildivui arith.cmpf arith.cmpi arith.divf arith.divsi
    arith.divui arith.floordivsi arith.maximumf arith.maxnumf arith.maxsi arith.maxui arith.minimumf arith.minnumf
    arith.minsi arith.minui arith.mulf arith.muli arith.ori arith.remf arith.remsi arith.remui arith.shli arith.shrsi
    arith.shrui arith.subf arith.subi arith.xori arith.addui_extended arith.mulsi_extended arith.mului_extended
""")(merged)
rule("""
    arith.bitcast arith.extf arith.extsi arith.extui arith.fptosi arith.fptoui arith.index_cast arith.index_castui
    arith.negf arith.sitofp arith.truncf arith.trunci arith.uitofp
""")(unchanged)


@rule("arith.constant")
def constant(*, value: object) -> Shape:
    return value.shape if isinstance(value, Tensor) else () if isinstance(value, int) else None


@rule("arith.select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor) -> Shape:
    return merged(then, otherwise)
