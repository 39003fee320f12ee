"""From one element type to another."""

from irtool import ir
from irtool.dialects.stablehlo.elements import bit_width, is_complex
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, hlo_values, ranked, same_size, violation
from irtool.dialects.stablehlo.ops.elementwise import elementwise
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.opdefs.parts import exact_dtypes
from irtool.shapes import INTEGER_DTYPES, Shape, Tensor
from irtool.values import Array, Form, np, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.floats import reduce_precision


@hlo_rule("convert")
def convert(operand: Tensor, *, result_dtypes: list[str]) -> Tensor:
    return operand if operand.dtype == result_dtypes[0] else Tensor(operand.shape)


@hlo_values("convert")
def convert_values(operand: Array, *, operand_dtypes: list[str], result_dtypes: list[str], xp: Form) -> Array:
    """The specification does not say how a number is rounded to a narrow float."""
    (target,) = result_dtypes
    if target == operand_dtypes[0]:
        return operand
    converted = xp.convert(operand, target)
    return converted if target in INTEGER_DTYPES or target in ("i1", "f32", "f64") else xp.unspecified(converted)


@hlo_rule("bitcast_convert")
def bitcast_convert(operand: Tensor, *, result_dtypes: list[str]) -> Shape:
    dims, before, after = ranked(operand), bit_width(operand.dtype), bit_width(result_dtypes[0])
    if not before or not after:
        return None
    if before == after:
        return dims
    if max(before, after) % min(before, after):
        raise violation("C1", f"Elements of {before} bits cannot be read as elements of {after} bits")
    if after < before:
        return *dims, before // after
    if not dims:
        raise violation("C1", f"A scalar of {before} bits cannot be read as {after} bits")
    same_size("C1", "The last size and the ratio of the elements' widths", dims[-1], after // before)
    return dims[:-1]


@hlo_values("bitcast_convert")
@exact_dtypes
def bitcast_values(operand: Array, *, operand_dtypes: list[str], results: list[Tensor]) -> Array:
    """The lowest bits come first. An element of under eight bits lies in the lowest of a byte."""
    (result,) = results
    before, after = bit_width(operand_dtypes[0]) or 0, bit_width(result.dtype) or 0
    data = np.ascontiguousarray(operand).reshape(-1).view(np.uint8)
    if min(before, after) < 8:
        bits = np.unpackbits(data.reshape(-1, operand.itemsize), 1, before, "little")
        data = np.packbits(bits.reshape(-1, after), 1, "little").reshape(-1)
    return data.view(numpy_dtype(result.dtype)).reshape(DENSE.sizes(result))


def _check_bitcast(op: ir.Operation) -> None:
    if is_complex(dtype(op.operands[0])) != is_complex(dtype(op.results[0])):
        raise violation("C2", "Cannot convert between real and complex types")


hlo_rule("reduce_precision")(elementwise)
hlo_values("reduce_precision")(exact_dtypes(reduce_precision))

verify("bitcast_convert", _check_bitcast)
verify("convert reduce_precision")
