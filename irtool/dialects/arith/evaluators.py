"""The values of arithmetic, which is TensorFlow's under other names."""

from collections.abc import Callable

from irtool.dialects.tf.evaluators import scalars
from irtool.dialects.tf.evaluators.elementwise import cast, mapped, mapping
from irtool.dialects.tf.evaluators.indexing import Elements
from irtool.dialects.tf.evaluators.sources import constant
from irtool.opdefs.parts import evaluator
from irtool.shapes import INTEGER_DTYPES, Element, Tensor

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

# By the number of the predicate. The unsigned comparisons follow these.
_SIGNED_COMPARISONS = (
    scalars.equal,
    scalars.not_equal,
    scalars.less,
    scalars.less_equal,
    scalars.greater,
    scalars.greater_equal,
)


evaluator("arith.constant")(constant)

for _ops, _function in _FUNCTIONS.items():
    evaluator(_ops)(mapping(_function))


@evaluator("arith.cmpi")
def compare(a: Tensor, b: Tensor, *, predicate: int, results: list[Tensor]) -> Elements | None:
    if a.dtype not in INTEGER_DTYPES or not 0 <= predicate < len(_SIGNED_COMPARISONS):
        return None
    return mapped(_SIGNED_COMPARISONS[predicate], results[0], a, b)


@evaluator("arith.extsi arith.fptosi arith.index_cast arith.sitofp arith.trunci")
def signed_cast(x: Tensor, *, results: list[Tensor]) -> Elements | None:
    return None if "i1" in (x.dtype, results[0].dtype) else cast(x, Truncate=False, results=results)
