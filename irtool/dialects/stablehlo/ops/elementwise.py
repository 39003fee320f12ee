"""Ops whose result has the shape of their operands. None of them broadcasts, but for a scalar limit or predicate."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, body_of
from irtool.dialects.stablehlo.definitions import BINARY, UNARY
from irtool.dialects.stablehlo.elements import bit_width, is_float
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, one_shape, ranked, same_dims, same_size, violation
from irtool.dialects.stablehlo.ops.floor_division import noted
from irtool.shapes import Dims, Shape, Tensor

_DIVISION_STEPS = ("add", "and", "divide", "remainder", "sign", "subtract")


def elementwise(*operands: Tensor) -> Dims:
    return one_shape("C1", "Operands", operands)


def _noting(operation: str) -> Callable[..., Tensor]:
    return lambda *operands: Tensor(elementwise(*operands), handle=noted(operation, *operands))


for _name in f"{UNARY} {BINARY} complex fma is_finite reduce_precision".split():
    if _name != "convert":
        hlo_rule(_name)(_noting(_name) if _name in _DIVISION_STEPS else elementwise)


@hlo_rule("convert")
def convert(operand: Tensor, *, result_dtypes: list[str]) -> Tensor:
    return operand if operand.dtype == result_dtypes[0] else Tensor(operand.shape)


@hlo_rule("compare")
def compare(
    lhs: Tensor, rhs: Tensor, *, comparison_direction: ir.Attribute, compare_type: ir.Attribute | None = None
) -> Tensor:
    direction = body_of(comparison_direction, "comparison_direction")
    note = noted(direction, lhs, rhs) if has_own_order(lhs.dtype, compare_type) else None
    return Tensor(one_shape("C2", "Operands", (lhs, rhs)), handle=note)


def has_own_order(dtype: str, compare_type: ir.Attribute | None) -> bool:
    """Whether a comparison orders elements by their values, and not by their bits read as another type."""
    own = "FLOAT" if is_float(dtype) else "UNSIGNED" if dtype == "i1" or dtype.startswith("u") else "SIGNED"
    return compare_type is None or body_of(compare_type, "comparison_type") in (own, "NOTYPE")


@hlo_rule("select")
def select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Dims:
    return _scalar_or_alike("C1", "pred", pred, one_shape("C2", "on_true and on_false", (on_true, on_false)))


@hlo_rule("clamp")
def clamp(least: Tensor, operand: Tensor, most: Tensor) -> Dims:
    return _scalar_or_alike("C2", "max", most, _scalar_or_alike("C1", "min", least, ranked(operand)))


def _scalar_or_alike(label: str, name: str, tensor: Tensor, dims: Dims) -> Dims:
    return dims if tensor.shape == () else same_dims(label, f"{name} and the operand", ranked(tensor), dims)


@hlo_rule("map")
def map_(*inputs: Tensor, dimensions: Axes) -> Dims:
    if not inputs:
        raise violation("C2", "Expected at least one input")
    dims = one_shape("C1", "Inputs", inputs)
    if dimensions != tuple(range(len(dims))):
        raise violation("C3", f"dimensions must list all {len(dims)} axes in order, but got {list(dimensions)}")
    return dims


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
