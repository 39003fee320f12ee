"""Losses, normalization, boxes, signals, linear algebra and random numbers."""

from functools import wraps
from typing import Any

from irtool.dialects.tf.rules import activations, boxes, image, normalization, random, top_k
from irtool.dialects.tf.rules.common import fixed, unchanged
from irtool.dialects.tf.rules.operands import rank_only
from irtool.dialects.tf.rules.windows import channel_axis
from irtool.shapes import UNKNOWN, Shape, Tensor, concat, replace_dim, require, subshape

from . import quirk
from .common import blur_operands, is_static


def _as_partial_shape(size: Tensor) -> Tensor:
    """TensorFlow takes -1 for an unknown size, although the kernels refuse it."""
    return size._replace(value=size.value and tuple(UNKNOWN if element == -1 else element for element in size.value))


quirk(image.RESIZE_OPS)(blur_operands(image.resized, _as_partial_shape, 1))
quirk("DrawBoundingBoxes")(unchanged)
quirk("TridiagonalMatMul")(fixed("* * * [...,m,k] -> [...,m,k]"))
quirk("TridiagonalSolve")(fixed("* [...,m,k] -> [...,m,k]"))


@quirk("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(features: Tensor, labels: Tensor) -> list[Shape] | None:
    """An operand of unknown rank is understood only beside a matrix."""
    ranks = {features.rank, labels.rank}
    return activations.softmax_cross_entropy(features, labels) if ranks <= {2, None} or None not in ranks else None


@quirk(normalization.GRADIENT_OPS)
def batch_norm_gradient(
    y_backprop: Tensor, x: Tensor, *others: Tensor, data_format: str, is_training: bool, result_dtypes: list[str]
) -> list[Shape]:
    """Only the number of channels is taken from `x`. `is_training` must be given, although it changes nothing."""
    axis, sizes = channel_axis(data_format), rank_only(x.shape)
    channels = Tensor(sizes and replace_dim(sizes, axis, x.dim(axis)))
    return normalization.batch_norm_gradient(
        y_backprop, channels, *others, data_format=data_format, result_dtypes=result_dtypes
    )


@quirk("ApproxTopK")
@wraps(top_k.approximate_top_k)
def approximate_top_k(input: Tensor, **attributes: Any) -> Shape:
    is_known = input.dim(attributes["reduction_dimension"]) is not UNKNOWN
    return top_k.approximate_top_k(input, **attributes) if is_known else None


@quirk("ExtractGlimpse ExtractGlimpseV2")
def glimpse(*operands: Tensor, uniform_noise: bool, noise: str) -> Shape:
    require(not uniform_noise or noise in ("", "uniform"), "uniform_noise and noise disagree")
    return image.glimpse(*operands)


@quirk("CombinedNonMaxSuppression")
def combined_suppression(corners: Tensor, *others: Tensor, pad_per_class: bool) -> list[Shape]:
    """The batch size comes from the boxes alone."""
    results = boxes.combined_suppression(corners, *others, pad_per_class=pad_per_class)
    return [concat(corners.dims(4)[:1], subshape(shape, 1)) for shape in results]


@quirk("RandomIndexShuffle")
def shuffled_index(index: Tensor, seed: Tensor, max_index: Tensor) -> Shape:
    if seed.shape is not None and seed.dim(-1) is UNKNOWN:
        return None
    shape = random.shuffled_index(index, seed, max_index)
    return shape if is_static(seed) and is_static(max_index) and index.shape != (UNKNOWN,) else rank_only(shape)
