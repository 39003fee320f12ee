"""The rules and the values of `mhlo`'s ops, which are those of StableHLO and of `chlo`."""

from irtool.dialects.chlo.ops import elementwise, sequences
from irtool.dialects.mhlo import UNARY
from irtool.dialects.mhlo.sharing import share
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.parts import partial_values, rule, values
from irtool.values import Array, np
from irtool.values.dense import DENSE
from irtool.values.floats import total_order_keys

for _registry in (rule, values, partial_values):
    share(_registry)

rule(prefixed("mhlo", f"{UNARY} copy mulhi stochastic_convert"))(elementwise.elementwise)
for _name in f"{UNARY} mulhi".split():
    values(f"mhlo.{_name}")(values.built_in[f"chlo.{_name}"])
values("mhlo.copy")(lambda operand: operand)

rule("mhlo.topk")(sequences.top_k)


@values("mhlo.topk")
def top_k(operand: Array, *, k: int, largest: bool = True) -> list[Array]:
    places = DENSE.top(total_order_keys(operand), k, is_least=not largest)
    return [np.take_along_axis(operand, places, -1), places]
