"""The values of arithmetic, which is TensorFlow's under other names."""

from collections.abc import Callable

from irtool.dialects.tf.ops.old_evaluators_elementwise import cast, mapping
from irtool.opdefs.parts import partial_values
from irtool.shapes import INTEGER_DTYPES, Element, Tensor
from irtool.values import scalars
from irtool.values.indexing import Elements
from irtool.values.small_arithmetic import mapped

_FUNCTIONS: dict[str, Callable[..., Element]] = {
    "arith.addf arith.addi": scalars.add,
    "arith.andi": scalars.bitwise_and,
    "arith.ori": scalars.bitwise_or,
    "arith.xori": scalars.bitwise_xor,
    "arith.divf arith.divsi": scalars.divide,
    "arith.floordivsi": scalars.floor_divide,
    "arith.maximumf arith.maxsi": scalars.maximum,
    "arith.minimumf arith.minsi": scalars.minimum,
    "arith.remsi": scalars.truncate_modulo,
    "arith.mulf arith.muli": scalars.multiply,
    "arith.negf": scalars.negate,
    "arith.select": scalars.choose,
    "arith.subf arith.subi": scalars.subtract,
}


@partial_values("arith.constant")
def constant(*, value: Tensor | int | float) -> Elements | None:
    return value.value if isinstance(value, Tensor) else (value,)


for _ops, _function in _FUNCTIONS.items():
    partial_values(_ops)(mapping(_function))


@partial_values("arith.cmpi")
def compare(a: Tensor, b: Tensor, *, predicate: int, results: list[Tensor]) -> Elements | None:
    """The predicates past the signed comparisons are the unsigned ones."""
    if a.dtype not in INTEGER_DTYPES or not 0 <= predicate < len(scalars.COMPARISONS):
        return None
    return mapped(scalars.COMPARISONS[predicate], results[0], a, b)


@partial_values("arith.extsi arith.fptosi arith.index_cast arith.sitofp arith.trunci")
def signed_cast(x: Tensor, *, results: list[Tensor]) -> Elements | None:
    return None if "i1" in (x.dtype, results[0].dtype) else cast(x, Truncate=False, results=results)
