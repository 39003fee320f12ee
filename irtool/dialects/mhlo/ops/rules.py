"""The shapes of `mhlo`'s ops."""

from irtool.dialects.chlo.ops.rules import elementwise, top_k
from irtool.dialects.mhlo import UNARY
from irtool.dialects.mhlo.sharing import share
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.parts import rule

share(rule)
rule(prefixed("mhlo", f"{UNARY} copy mulhi stochastic_convert"))(elementwise)
rule("mhlo.topk")(top_k)
