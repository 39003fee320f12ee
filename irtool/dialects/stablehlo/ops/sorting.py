"""Sorting, with any comparator, and taking the greatest elements."""

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import expect_fit
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    hlo_rule,
    hlo_values,
    one_shape,
    ranked,
    violation,
)
from irtool.dialects.stablehlo.ops.regions import converted, expect_comparator
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.shapes import Dim, Dims, ShapeError, Tensor, at_most, replace_dim
from irtool.values import Array, Code, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import widened
from irtool.values.floats import total_order_keys
from irtool.values.sorting import sorted_order
from irtool.verifier.checks import types_of


@hlo_rule("sort")
def sort(*inputs: Tensor, dimension: int = -1) -> list[Dims]:
    if not inputs:
        raise violation("C1", "Expected at least one input")
    dims = one_shape("C3", "Inputs", inputs)
    if not -len(dims) <= dimension < len(dims):
        raise violation("C4", f"dimension is {dimension}, which is out of range [{-len(dims)}, {len(dims)})")
    return [dims] * len(inputs)


@hlo_values("sort")
def sort_values(*inputs: Array, dimension: int = -1, result_dtypes: list[str], regions: list[Code]) -> list[Array]:
    order = sorted_order(converted([x.swapaxes(dimension, -1) for x in inputs], result_dtypes), regions[0])
    return [np.take_along_axis(x, order.swapaxes(dimension, -1), dimension) for x in inputs]


def _check_sort(op: ir.Operation) -> None:
    expect_fit("C2", "Inputs and results", types_of(op.operands), types_of(op.results))
    expect_comparator("C5", op, op.operands)


def top_k(operand: Tensor, k: Dim, axis: int = -1) -> Dims:
    dims = ranked(operand)
    if not dims:
        raise ShapeError("The operand must have rank 1 or more")
    at_least("", "k", (k,), 0)
    check("", at_most(k, operand.dim(axis)), "Cannot take the top {} of {} elements", k, operand.dim(axis))
    return replace_dim(dims, axis, k)


def top_k_values(operand: Array, *, k: int) -> list[Array]:
    places = DENSE.top(total_order_keys(widened(operand)), k)
    return [np.take_along_axis(operand, places, -1), places]


verify("sort", _check_sort)
