"""Pooling, and the extraction of patches."""

from collections.abc import Iterator
from math import ceil, floor

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only
from irtool.dialects.tf.ops.windows import VECTORIZED, Ints, channel_axis, per_axis, slide, spatial_axes, window_faults
from irtool.opdefs.parts import kernel_check, rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    at_most,
    divisible,
    equals,
    product,
    replace_dim,
    require,
    require_to_run,
    same,
    unknown_dims,
)
from irtool.values.numbers import rounded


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
    depth = per_axis(ksize, 4, "ksize")[channels]
    if isinstance(depth, int) and depth > 1:
        _require_depth_pooling(input.dim(channels), depth, steps[channels], replace_dim(ksize, channels)[1:])
    steps[channels] = depth
    return slide(_image(input, data_format), (1, 2, 3), ksize[1:], steps, padding, (), explicit_paddings)


@kernel_only
def _require_depth_pooling(channels: Dim, window: int, stride: Dim, other_windows: Dims) -> None:
    require(equals(product(other_windows), 1), "MaxPooling pools across depth, or across width and height")
    require(equals(stride, window), "Depthwise max pooling requires the depth window to equal the depth stride")
    require(divisible(channels, window), "Depthwise max pooling requires the depth window to divide the depth")


@rule("MaxPoolV2")
def max_pool_by_operands(
    input: Tensor, ksize: Tensor, strides: Tensor, *, padding: str, data_format: str = "NHWC"
) -> Dims:
    return max_pool(
        input, ksize=four_values(ksize), strides=four_values(strides), padding=padding, data_format=data_format
    )


def four_values(vector: Tensor) -> Dims:
    same(vector.dims(1)[0], 4)
    return vector.ints() or unknown_dims(4)


@rule("MaxPoolWithArgmax")
def max_pool_with_argmax(input: Tensor, *, ksize: Ints, strides: Ints, padding: str) -> Dims:
    return max_pool(input, ksize=ksize, strides=strides, padding=padding)


@rule("AvgPool3D MaxPool3D")
def pool_3d(input: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NDHWC") -> Dims:
    return _pool(input.dims(5), spatial_axes(data_format, 3), ksize, strides, padding)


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
    require_to_run(at_most(ceil(ratio), size), "A size of {} is smaller than its pooling ratio", size)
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


@kernel_check("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolGrad MaxPoolWithArgmax")
def pooling_faults(op: ir.Operation) -> Iterator[str]:
    return window_faults(op, ("ksize", "strides"), {"batch": 0})
