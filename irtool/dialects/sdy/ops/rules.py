"""The shapes of Shardy's ops."""

from irtool.dialects.sdy import ANNOTATIONS, COMPUTATIONS
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import Tensor

rule(prefixed("sdy", f"{ANNOTATIONS} sharding_group"))(unchanged)


@rule(prefixed("sdy", f"{COMPUTATIONS} constant"))
def as_declared(*operands: Tensor, declared: list[Tensor]) -> list[Tensor]:
    return list(declared)
