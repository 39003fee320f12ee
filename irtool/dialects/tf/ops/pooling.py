"""Pooling, and the extraction of patches."""

from collections.abc import Iterator
from math import prod
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only, require_positive
from irtool.dialects.tf.ops.windows import (
    VECTORIZED,
    Ints,
    Sliding,
    channel_axis,
    lowest,
    per_axis,
    slide,
    spatial_axes,
    window_faults,
)
from irtool.opdefs.parts import kernel_check, rule, values
from irtool.shapes import (
    Dim,
    Dims,
    Tensor,
    divisible,
    equals,
    product,
    replace_dim,
    require,
    same,
    unknown_dims,
)
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.windows import Window, chosen_places, pooled, windows_of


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
    require_positive(input.shape, "The input's sizes")
    return max_pool(input, ksize=ksize, strides=strides, padding=padding)


@rule("AvgPool3D MaxPool3D")
def pool_3d(input: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NDHWC") -> Dims:
    return _pool(input.dims(5), spatial_axes(data_format, 3), ksize, strides, padding)


def pool_window(image: Ints, *, ksize: Ints, **attributes: Any) -> Window:
    """The window over all axes, in the op's layout."""
    sliding = Sliding(**attributes)
    window = sliding.window(image, sliding.within_images(ksize, "window sizes"))
    is_inside = all(max(margins) < size for size, *margins in zip(window.sizes, window.low, window.high, strict=True))
    fail_unless(is_inside, "The padding must be smaller than the window")
    return window.framed(1, 1) if sliding.channels == -1 else window.framed(2, 0)


@values("AvgPool AvgPool3D")
def averages(x: Array, **attributes: Any) -> Array:
    window = pool_window(x.shape, **attributes)
    return pooled(np.add, x, window, 0) / populations(x.shape, window, x.dtype)


def populations(image: Ints, window: Window, dtype: Any) -> Array:
    """How many elements each window holds, without the padding."""
    sizes = [size if extent > 1 else 1 for size, extent in zip(image, window.sizes, strict=True)]
    return pooled(np.add, np.ones(sizes, dtype), window, 0)


@values("MaxPool MaxPool3D")
def maxima(x: Array, *, ksize: Ints, is_compiled: bool, data_format: str = "NHWC", **attributes: Any) -> Array:
    if data_format == "NHWC" and ksize[-1] > 1:
        fail_unless(ksize[0] == 1 == prod(attributes["strides"][:-1]), "Pooling across channels has no other strides")
        return x.reshape(*x.shape[:-1], x.shape[-1] // ksize[-1], ksize[-1]).max(-1)
    window = pool_window(x.shape, ksize=ksize, data_format=data_format, **attributes)
    if (is_compiled or x.ndim == 5) and np.isnan(x).any():
        raise NoValues("with a NaN, which its kernel keeps or drops by its place in the window")
    return pooled(np.fmax, x, window, -np.inf if is_compiled and x.dtype.kind == "f" else lowest(x.dtype))


@values("MaxPoolV2")
def maxima_by_operands(x: Array, ksize: Array, strides: Array, *, is_compiled: bool, **attributes: Any) -> Array:
    return maxima(x, ksize=ksize.tolist(), strides=strides.tolist(), is_compiled=is_compiled, **attributes)


def places_of_maxima(x: Array, **attributes: Any) -> Array:
    """The flat index of the first greatest element in each window."""
    return chosen_places(lambda best, offered: ~(best < offered), x, pool_window(x.shape, **attributes))


@values("MaxPoolWithArgmax")
def maxima_and_places(x: Array, *, include_batch_in_index: bool, **attributes: Any) -> list[Array]:
    places = places_of_maxima(x, **attributes)
    return [x.take(places), places if include_batch_in_index else places % prod(x.shape[1:])]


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


@values("ExtractImagePatches ExtractVolumePatches")
def patches(x: Array, *, ksizes: Ints, results: list[Tensor], **attributes: Any) -> Array:
    sliding = Sliding(**attributes)
    window = sliding.window(x.shape, sliding.within_images(ksizes, "window sizes")).framed(1, 1)
    return np.moveaxis(windows_of(x, window), x.ndim - 1, -1).reshape(results[0].shape)


@kernel_check("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolGrad MaxPoolWithArgmax")
def pooling_faults(op: ir.Operation) -> Iterator[str]:
    return window_faults(op, ("ksize", "strides"), {"batch": 0})
