"""Comparing elements, and choosing among them."""

from typing import Any

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of
from irtool.dialects.stablehlo.elements import is_integer
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, hlo_values, one_shape, ranked, same_dims
from irtool.dialects.stablehlo.ops.floor_division import floor_quotient_or_modulo, step_of_result
from irtool.dialects.stablehlo.ops.verifying import like_result, verify
from irtool.opdefs.parts import partial_values
from irtool.shapes import Dims, Tensor
from irtool.values import Array, Elementwise, Form, NoValues
from irtool.values.dtypes import is_float
from irtool.values.elementwise import (
    EQUAL,
    GREATER,
    GREATER_EQUAL,
    LESS,
    LESS_EQUAL,
    MAXIMUM,
    MINIMUM,
    NOT_EQUAL,
    SELECT,
)
from irtool.values.floats import total_order_keys
from irtool.values.numbers import stored


@hlo_rule("compare")
def compare(
    lhs: Tensor, rhs: Tensor, *, comparison_direction: ir.Attribute, compare_type: ir.Attribute | None = None
) -> Tensor:
    direction = body_of(comparison_direction, "comparison_direction")
    step = step_of_result(direction, lhs, rhs) if has_own_order(lhs.dtype, compare_type) else None
    return Tensor(one_shape("C2", "Operands", (lhs, rhs)), handle=step)


def has_own_order(dtype: str, compare_type: ir.Attribute | None) -> bool:
    """Whether a comparison orders elements by their values, and not by their bits read as another type."""
    own = "FLOAT" if is_float(dtype) else "UNSIGNED" if dtype == "i1" or dtype.startswith("u") else "SIGNED"
    return compare_type is None or body_of(compare_type, "comparison_type") in (own, "NOTYPE")


_COMPARISONS = {"EQ": EQUAL, "NE": NOT_EQUAL, "GE": GREATER_EQUAL, "GT": GREATER, "LE": LESS_EQUAL, "LT": LESS}


@hlo_values("compare")
def compare_values(
    lhs: Array,
    rhs: Array,
    *,
    comparison_direction: ir.Attribute,
    compare_type: ir.Attribute | None = None,
    operand_dtypes: list[str],
    xp: Form,
) -> Array:
    test = _COMPARISONS[body_of(comparison_direction, "comparison_direction")]
    if has_own_order(operand_dtypes[0], compare_type):
        return xp.map(test, lhs, rhs)
    if is_integer(operand_dtypes[0]):
        raise NoValues("of integers in the order of another type")
    keys = total_order_keys if body_of(compare_type, "comparison_type") == "TOTALORDER" else lambda x: x
    return xp.map(Elementwise(None, lambda a, b: test.on_arrays(keys(a), keys(b)), is_test=True), lhs, rhs)


@hlo_rule("select")
def select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Dims:
    return _scalar_or_alike("C1", "pred", pred, one_shape("C2", "on_true and on_false", (on_true, on_false)))


@hlo_values("select")
def select_values(pred: Array, on_true: Array, on_false: Array, *, xp: Form) -> Array:
    return xp.map(SELECT, pred, on_true, on_false)


@partial_values("stablehlo.select")
def select_or_floored(pred: Tensor, on_true: Tensor, on_false: Tensor, *, xp: Form) -> Any:
    exact = floor_quotient_or_modulo(pred, on_true, on_false)
    return select_values(pred, on_true, on_false, xp=xp) if exact is None else (stored(exact, on_true.dtype),)


@hlo_rule("clamp")
def clamp(least: Tensor, operand: Tensor, most: Tensor) -> Dims:
    return _scalar_or_alike("C2", "max", most, _scalar_or_alike("C1", "min", least, ranked(operand)))


@hlo_values("clamp")
def clamp_values(least: Array, operand: Array, most: Array, *, xp: Form) -> Array:
    return xp.map(MINIMUM, xp.map(MAXIMUM, operand, least), most)


def _scalar_or_alike(label: str, name: str, tensor: Tensor, dims: Dims) -> Dims:
    return dims if tensor.shape == () else same_dims(label, f"{name} and the operand", ranked(tensor), dims)


verify("select", like_result("C2", slice(1, None)))
verify("clamp compare")
