"""Reductions, sorting and batch normalisation."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.ops.compatibility import expect_fit
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    hlo_rule,
    in_range,
    of_rank,
    one_shape,
    ranked,
    same_size,
    unique,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.regions import expect_comparator, reducer_of_results
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.shapes import Dim, Dims, ShapeError, Tensor, at_most, replace_dim
from irtool.verifier.checks import types_of


def reduced_inputs(on_count: str, on_shape: str, operands: Sequence[Tensor], count: int) -> Dims:
    """The shape of the inputs, which as many initial values follow."""
    if not count or len(operands) != 2 * count:
        problem = f"but got {len(operands)} operands and {count} results"
        raise violation(on_count, f"Expected an input and an initial value for each result, {problem}")
    return one_shape(on_shape, "Inputs", operands[:count])


@hlo_rule("reduce")
def reduce(*operands: Tensor, dimensions: Axes, result_dtypes: list[str]) -> Dims:
    dims = reduced_inputs("C3", "C1", operands, len(result_dtypes))
    in_range("C4", "dimensions", dimensions, len(dims))
    unique("C5", "dimensions", dimensions)
    return without(dims, dimensions)


@hlo_rule("sort")
def sort(*inputs: Tensor, dimension: int = -1) -> list[Dims]:
    if not inputs:
        raise violation("C1", "Expected at least one input")
    dims = one_shape("C3", "Inputs", inputs)
    if not -len(dims) <= dimension < len(dims):
        raise violation("C4", f"dimension is {dimension}, which is out of range [{-len(dims)}, {len(dims)})")
    return [dims] * len(inputs)


def top_k(operand: Tensor, k: Dim, axis: int = -1) -> Dims:
    dims = ranked(operand)
    if not dims:
        raise ShapeError("The operand must have rank 1 or more")
    at_least("", "k", (k,), 0)
    check("", at_most(k, operand.dim(axis)), "Cannot take the top {} of {} elements", k, operand.dim(axis))
    return replace_dim(dims, axis, k)


def _normalized(dims: Dims, feature_index: int, label: str, *vectors: Tensor) -> Dims:
    in_range("C1", "feature_index", (feature_index,), len(dims))
    features = dims[feature_index]
    for vector in vectors:
        (length,) = of_rank(label, "Each vector", vector, 1)
        features = same_size(label, "The number of features and the length of each vector", features, length)
    return replace_dim(dims, feature_index, features)


@hlo_rule("batch_norm_inference")
def batch_norm_inference(operand: Tensor, *vectors: Tensor, feature_index: int) -> Dims:
    return _normalized(ranked(operand), feature_index, "C3-C6", *vectors)


@hlo_rule("batch_norm_training")
def batch_norm_training(operand: Tensor, scale: Tensor, offset: Tensor, *, feature_index: int) -> list[Dims]:
    dims = _normalized(ranked(operand), feature_index, "C3-C4", scale, offset)
    return [dims, (dims[feature_index],), (dims[feature_index],)]


@hlo_rule("batch_norm_grad")
def batch_norm_grad(
    operand: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, grad_output: Tensor, *, feature_index: int
) -> list[Dims]:
    dims = one_shape("C3", "The operand and grad_output", (operand, grad_output))
    dims = _normalized(dims, feature_index, "C4-C5", scale, mean, variance)
    return [dims, (dims[feature_index],), (dims[feature_index],)]


def _check_sort(op: ir.Operation) -> None:
    expect_fit("C2", "Inputs and results", types_of(op.operands), types_of(op.results))
    expect_comparator("C5", op, op.operands)


verify("reduce", reducer_of_results("C6"))
verify("sort", _check_sort)
verify("batch_norm_grad batch_norm_inference batch_norm_training")
