"""Losses, normalization, boxes, signals, linear algebra and random numbers."""

from irtool.dialects.tf.ops import (
    activations,
    image,
    linalg,
    normalization,
    random,
    recurrent,
    suppression,
    top_k,
    warping,
)
from irtool.dialects.tf.ops.handles import second
from irtool.dialects.tf.ops.operands import rank_only
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.common_rules import fixed, unchanged
from irtool.shapes import UNKNOWN, Shape, Tensor, at_most, concat, replace_dim, require, subshape

from . import quirk
from .common import changing_operands, is_static


def _as_partial_shape(size: Tensor) -> Tensor:
    """TensorFlow takes -1 for an unknown size, although the kernels refuse it."""
    return size._replace(value=size.value and tuple(UNKNOWN if element == -1 else element for element in size.value))


# TensorFlow takes a size of -1 for unknown.
quirk(image.RESIZE_OPS, "ResizeNearestNeighborGrad")(changing_operands(image.resized, _as_partial_shape, 1))
# TensorFlow gives the original image's shape, and does not look at the gradient.
quirk(image.RESIZE_GRADIENT_OPS)(second)
# TensorFlow gives the images' shape as it is.
quirk("DrawBoundingBoxes")(unchanged)
# TensorFlow gives the boxes' shape as it is.
quirk("CropAndResizeGradBoxes")(fixed("* * [...] -> [...]"))
# TensorFlow takes the shape of the right-hand side alone.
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


@quirk("LSTMBlockCellGrad")
def lstm_cell_gradient(x: Tensor, cs_prev: Tensor, *others: Tensor) -> list[Shape]:
    """The gradients of the peephole weights are taken to be as wide as the cell."""
    batch, units = x.dims(2)[0], cs_prev.dims(2)[1]
    return [(batch, units), (batch, recurrent.LSTM_GATES * units), (units,), (units,), (units,)]


@quirk("ApproxTopK")
def approximate_top_k(input: Tensor, *, k: int, reduction_dimension: int, aggregate_to_topk: bool) -> Shape:
    """It needs the size that is searched."""
    if input.shape is None or not isinstance(input.dim(reduction_dimension), int):
        return None
    return top_k.approximate_top_k(
        input, k=k, reduction_dimension=reduction_dimension, aggregate_to_topk=aggregate_to_topk
    )


@quirk("ExtractGlimpse ExtractGlimpseV2")
def glimpse(*operands: Tensor, uniform_noise: bool, noise: str) -> Shape:
    """The two attributes that choose the noise must agree."""
    require(not uniform_noise or noise in ("", "uniform"), "uniform_noise and noise disagree")
    return warping.glimpse(*operands)


@quirk("CombinedNonMaxSuppression")
def combined_suppression(corners: Tensor, *others: Tensor, pad_per_class: bool) -> list[Shape]:
    """The batch size comes from the boxes alone."""
    results = suppression.combined_suppression(corners, *others, pad_per_class=pad_per_class)
    return [concat(corners.dims(4)[:1], subshape(shape, 1)) for shape in results]


@quirk("RandomIndexShuffle")
def shuffled_index(index: Tensor, seed: Tensor, max_index: Tensor) -> Shape:
    """It needs the length of a seed, and gives only a rank unless the seed and the bound are static."""
    if seed.shape is not None and seed.dim(-1) is UNKNOWN:
        return None
    shape = random.shuffled_index(index, seed, max_index)
    return shape if is_static(seed) and is_static(max_index) and index.shape != (UNKNOWN,) else rank_only(shape)


@quirk("BandedTriangularSolve")
def banded_solve(matrix: Tensor, rhs: Tensor) -> Shape:
    """There may not be more bands than rows, although the kernel ignores the extra ones."""
    require(at_most(matrix.dim(-2), matrix.dim(-1)), "Number of bands cannot exceed the size of the matrix")
    return linalg.banded_solve(matrix, rhs)


@quirk("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def cudnn_gradient(*operands: Tensor) -> list[Shape]:
    """The cell state's gradient is shaped like it in every mode. Outside LSTM mode, the kernel gives a scalar."""
    return [operand.shape for operand in operands[:4]]
