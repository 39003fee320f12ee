"""Pooling, and the extraction of patches."""

from math import floor

from irtool.dialects.tf.evaluators.numbers import rounded
from irtool.dialects.tf.rules.common import fixed
from irtool.dialects.tf.rules.windows import VECTORIZED, Ints, channel_axis, per_axis, slide, spatial_axes
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    divisible,
    equals,
    merge,
    product,
    replace_dim,
    require,
    require_to_run,
    same,
    unknown_dims,
)

rule("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax FractionalMaxPoolGrad")(fixed("[n,a,b,c] -> [n,a,b,c]"))
rule("MaxPool3DGrad")(fixed("[n,a,b,c,d] -> [n,a,b,c,d]"))


def _pool(image: Dims, axes: range, ksize: Ints, strides: Ints, padding: str) -> Dims:
    rank = len(axes) + 2
    window = per_axis(ksize, rank, "ksize")[axes.start : axes.stop]
    return slide(image, axes, window, per_axis(strides, rank, "strides"), padding)


def _image(input: Tensor, data_format: str) -> Dims:
    return input.dims(5 if data_format == VECTORIZED else 4)


@rule("AvgPool")
def average_pool(value: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NHWC") -> Dims:
    return _pool(_image(value, data_format), spatial_axes(data_format, 2), ksize, strides, padding)


@rule("MaxPool")
def max_pool(
    input: Tensor, *, ksize: Dims, strides: Dims, padding: str, explicit_paddings: Ints = (), data_format: str = "NHWC"
) -> Dims:
    """It can pool across channels too, in windows that do not overlap."""
    channels = channel_axis(data_format)
    steps = list(per_axis(strides, 4, "strides"))
    if isinstance(depth := per_axis(ksize, 4, "ksize")[channels], int) and depth > 1:
        _check_depth_pooling(input.dim(channels), depth, steps[channels], replace_dim(ksize, channels)[1:])
    steps[channels] = per_axis(ksize, 4, "ksize")[channels]
    return slide(_image(input, data_format), (1, 2, 3), ksize[1:], steps, padding, (), explicit_paddings)


def _check_depth_pooling(channels: Dim, window: int, stride: Dim, other_windows: Dims) -> None:
    require_to_run(
        equals(product(other_windows), 1),
        "MaxPooling pools across depth, or across width and height",
    )
    require_to_run(equals(stride, window), "Depthwise max pooling requires the depth window to equal the depth stride")
    require_to_run(divisible(channels, window), "Depthwise max pooling requires the depth window to divide the depth")


@rule("MaxPoolV2")
def max_pool_by_operands(
    input: Tensor, ksize: Tensor, strides: Tensor, *, padding: str, data_format: str = "NHWC"
) -> Dims:
    return max_pool(input, ksize=_four(ksize), strides=_four(strides), padding=padding, data_format=data_format)


def _four(vector: Tensor) -> Dims:
    same(vector.dims(1)[0], 4)
    return vector.ints() or unknown_dims(4)


@rule("MaxPoolWithArgmax")
def max_pool_with_argmax(input: Tensor, *, ksize: Ints, strides: Ints, padding: str) -> Dims:
    return max_pool(input, ksize=ksize, strides=strides, padding=padding)


@rule("AvgPool3D MaxPool3D")
def pool_3d(input: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NDHWC") -> Dims:
    return _pool(input.dims(5), spatial_axes(data_format, 3), ksize, strides, padding)


@rule("MaxPoolGradGrad")
def max_pool_second_gradient(
    input: Tensor, output: Tensor, grad: Tensor, *, ksize: Dims, strides: Dims, padding: str, data_format: str = "NHWC"
) -> Shape:
    image = Tensor(merge(input.shape, grad.shape))
    return merge(max_pool(image, ksize=ksize, strides=strides, padding=padding, data_format=data_format), output.shape)


@rule("MaxPoolGradGradV2")
def max_pool_second_gradient_by_operands(
    input: Tensor,
    output: Tensor,
    grad: Tensor,
    ksize: Tensor,
    strides: Tensor,
    *,
    padding: str,
    data_format: str = "NHWC",
) -> Shape:
    return max_pool_second_gradient(
        input, output, grad, ksize=_four(ksize), strides=_four(strides), padding=padding, data_format=data_format
    )


@rule("MaxPoolGradGradWithArgmax")
def max_pool_second_gradient_by_argmax(
    input: Tensor, grad: Tensor, argmax: Tensor, *, ksize: Ints, strides: Ints, padding: str
) -> Shape:
    return max_pool_second_gradient(input, argmax, grad, ksize=ksize, strides=strides, padding=padding)


@rule("MaxPool3DGradGrad")
def max_pool_3d_second_gradient(
    input: Tensor, output: Tensor, grad: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NDHWC"
) -> Shape:
    volume = Tensor(merge(input.shape, grad.shape))
    return merge(pool_3d(volume, ksize=ksize, strides=strides, padding=padding, data_format=data_format), output.shape)


@rule("FractionalAvgPool FractionalMaxPool")
def fractional_pool(value: Tensor, *, pooling_ratio: tuple[float, ...]) -> list[Shape]:
    """The sequences hold the boundaries of the cells, so there is one more of them than of cells."""
    require(len(pooling_ratio) == 4, "pooling_ratio field must specify 4 dimensions")
    sizes = tuple(map(_fraction, value.dims(4), pooling_ratio))
    return [sizes, (sizes[1] + 1,), (sizes[2] + 1,)]


def _fraction(size: Dim, ratio: float) -> Dim:
    require(ratio >= 1, f"pooling_ratio cannot be smaller than 1, got: {ratio}")
    if ratio == 1:
        return size
    return floor(rounded(size / rounded(ratio, "f32"), "f32")) if isinstance(size, int) else UNKNOWN


@rule("ExtractImagePatches")
def image_patches(images: Tensor, *, ksizes: Ints, strides: Ints, rates: Ints, padding: str) -> Dims:
    return _patches(images.dims(4), ksizes, strides, padding, rates)


@rule("ExtractVolumePatches")
def volume_patches(input: Tensor, *, ksizes: Ints, strides: Ints, padding: str) -> Dims:
    return _patches(input.dims(5), ksizes, strides, padding, ())


def _patches(image: Dims, ksizes: Ints, strides: Ints, padding: str, rates: Ints) -> Dims:
    rank = len(image)
    window = per_axis(ksizes, rank, "ksizes")[1:-1]
    *sizes, depth = slide(image, range(1, rank - 1), window, per_axis(strides, rank, "strides"), padding, rates)
    return (*sizes, depth * product(window))
