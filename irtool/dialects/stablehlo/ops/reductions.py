"""Reductions and batch normalisation."""

from collections.abc import Sequence
from math import prod

from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.ops.constraints import (
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    one_shape,
    ranked,
    same_size,
    unique,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.regions import converted, reducer_of, reducer_of_results
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.shapes import Dims, Tensor, replace_dim
from irtool.values import Array, Code, np
from irtool.values.reducing import reduced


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


@hlo_values("reduce")
def reduce_values(*operands: Array, dimensions: Axes, result_dtypes: list[str], regions: list[Code]) -> list[Array]:
    count, arrays = len(result_dtypes), converted(operands, [*result_dtypes] * 2)
    return reduced(reducer_of(regions[0]), arrays[:count], arrays[count:], dimensions)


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


@hlo_values("batch_norm_inference")
def batch_norm_inference_values(operand: Array, *vectors: Array, epsilon: float, feature_index: int) -> Array:
    scale, offset, mean, variance = vectors
    features_last = operand.swapaxes(feature_index, -1)
    return ((features_last - mean) / np.sqrt(variance + epsilon) * scale + offset).swapaxes(feature_index, -1)


@hlo_rule("batch_norm_training")
def batch_norm_training(operand: Tensor, scale: Tensor, offset: Tensor, *, feature_index: int) -> list[Dims]:
    dims = _normalized(ranked(operand), feature_index, "C3-C4", scale, offset)
    return [dims, (dims[feature_index],), (dims[feature_index],)]


@hlo_values("batch_norm_training")
def batch_norm_training_values(
    operand: Array, scale: Array, offset: Array, *, epsilon: float, feature_index: int
) -> list[Array]:
    others = tuple(axis for axis in range(operand.ndim) if axis != feature_index)
    moments = operand.mean(others), operand.var(others)
    return [
        batch_norm_inference_values(operand, scale, offset, *moments, epsilon=epsilon, feature_index=feature_index),
        *moments,
    ]


@hlo_rule("batch_norm_grad")
def batch_norm_grad(
    operand: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, grad_output: Tensor, *, feature_index: int
) -> list[Dims]:
    dims = one_shape("C3", "The operand and grad_output", (operand, grad_output))
    dims = _normalized(dims, feature_index, "C4-C5", scale, mean, variance)
    return [dims, (dims[feature_index],), (dims[feature_index],)]


@hlo_values("batch_norm_grad")
def batch_norm_grad_values(
    operand: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    grad_output: Array,
    *,
    epsilon: float,
    feature_index: int,
) -> list[Array]:
    others, deviation = tuple(range(operand.ndim - 1)), np.sqrt(variance + epsilon)
    normalized = (operand.swapaxes(feature_index, -1) - mean) / deviation
    gradient = grad_output.swapaxes(feature_index, -1)
    of_scale, of_offset = (gradient * normalized).sum(others), gradient.sum(others)
    of_operand = (gradient - (of_offset + normalized * of_scale) / prod(gradient.shape[:-1])) * scale / deviation
    return [of_operand.swapaxes(feature_index, -1), of_scale, of_offset]


verify("reduce", reducer_of_results("C6"))
verify("batch_norm_grad batch_norm_inference batch_norm_training")
