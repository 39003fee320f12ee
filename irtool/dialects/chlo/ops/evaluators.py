"""The values of `chlo`'s ops, which are those of StableHLO's after broadcasting."""

from collections.abc import Callable

from irtool.dialects.chlo import BROADCASTING
from irtool.dialects.stablehlo.ops.old_evaluators_elementwise import FUNCTIONS, mapping
from irtool.dialects.stablehlo.ops.old_evaluators_moving import constant
from irtool.opdefs.parts import partial_values
from irtool.shapes import Tensor
from irtool.values.indexing import Elements

partial_values("chlo.constant")(constant)


def _aligned_at_end(evaluate: Callable[..., Elements | None]) -> Callable[..., Elements | None]:
    def aligned(*operands: Tensor, broadcast_dimensions: object = None, results: list[Tensor]) -> Elements | None:
        return None if broadcast_dimensions else evaluate(*operands, results=results)

    return aligned


for _name, _functions in FUNCTIONS.items():
    if f"broadcast_{_name}" in BROADCASTING.split():
        partial_values(f"chlo.broadcast_{_name}")(_aligned_at_end(mapping(*_functions)))
