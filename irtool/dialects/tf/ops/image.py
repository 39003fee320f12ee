"""Resizing images, and the gradients of that."""

from collections.abc import Callable, Iterator
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.checks import (
    require_positive,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import kernel_check, rule, values
from irtool.shapes import Dims, Tensor, same, unknown_dims
from irtool.values import Array, NoValues, fail_unless, np, resampling
from irtool.values.dense import along
from irtool.values.resampling import Taps

RESIZE_OPS = "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate"


def size_vector(vector: Tensor, count: int) -> Dims:
    """The `count` sizes that an operand holds."""
    same(vector.dims(1)[0], count)
    return tuple([checked_size(size, "A size") for size in vector.ints() or unknown_dims(count)])


@rule(RESIZE_OPS)
def resize(images: Tensor, size: Tensor, *others: Operand) -> Dims:
    result = resample(images, size)
    require_positive(images.dims(4)[1:], "The height, the width and the channels of the input")
    return result


@rule("ResizeNearestNeighborGrad")
def resample(images: Tensor, size: Tensor) -> Dims:
    result = resized(images, size)
    require_positive(result[1:3], "The output dimensions")
    return result


def resized(images: Tensor, size: Tensor, *others: Operand) -> Dims:
    batch, _, _, depth = images.dims(4)
    return (batch, *size_vector(size, 2), depth)


RESIZE_GRADIENT_OPS = "ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad"


@rule(RESIZE_GRADIENT_OPS)
def resize_gradient(grads: Tensor, original_image: Tensor, *others: Operand) -> Dims:
    batch, _, _, depth = grads.dims(4)
    return (batch, *original_image.dims(4)[1:3], depth)


_SPATIAL_AXES = (2, 1)  # Kernels mix along the rows first.
_CORNERS_AND_CENTERS = "attributes 'align_corners' and 'half_pixel_centers' cannot both be true"

Method = Callable[[int, int, bool, bool], Taps]


def _taps(method: Method, old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Taps:
    fail_unless(not (align_corners and half_pixel_centers), _CORNERS_AND_CENTERS)
    fail_unless(old > 0 or new == 0, "The image must not be empty")
    return method(old, new, align_corners, half_pixel_centers)


def as_floats(x: Array) -> Array:
    return x if x.dtype.kind == "f" else x.astype(np.float32)


@values("ResizeNearestNeighbor")
def nearest(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    for axis in _SPATIAL_AXES:
        taps = _taps(resampling.nearest, x.shape[axis], size[axis - 1], align_corners, half_pixel_centers)
        x = x.take(taps.places[:, 0], axis)
    return x


@values("ResizeBilinear")
def bilinear(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    """A step from one neighbour toward the other keeps a flat area exact, which matters to a later cast to bytes."""
    for axis in _SPATIAL_AXES:
        places, weights = _taps(resampling.linear, x.shape[axis], size[axis - 1], align_corners, half_pixel_centers)
        low, high = (as_floats(x.take(each, axis)) for each in places.T)
        x = low + (high - low) * along(weights[:, 1], axis, 4)
    return x


def _resizing(method: Method) -> Callable[..., Array]:
    def resized_images(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool = False) -> Array:
        for axis in _SPATIAL_AXES:
            taps = _taps(method, x.shape[axis], size[axis - 1], align_corners, half_pixel_centers)
            x = taps.mixed(as_floats(x), axis)
        return x

    return resized_images


def _resizing_back(method: Method) -> Callable[..., Array]:
    def gradient(
        dy: Array, image: Array, *, align_corners: bool, half_pixel_centers: bool, results: list[Any]
    ) -> Array:
        if align_corners and half_pixel_centers:
            raise NoValues("with both 'align_corners' and 'half_pixel_centers'")
        for axis in _SPATIAL_AXES:
            old = results[0].shape[axis]
            dy = _taps(method, old, dy.shape[axis], align_corners, half_pixel_centers).spread_back(dy, axis, old)
        return dy

    return gradient


values("ResizeArea")(_resizing(resampling.area))
values("ResizeBicubic")(_resizing(resampling.cubic))
values("ResizeBicubicGrad")(_resizing_back(resampling.cubic))
values("ResizeBilinearGrad")(_resizing_back(resampling.linear))
values("ResizeNearestNeighborGrad")(_resizing_back(resampling.nearest))


def _filter_taps(old: int, new: int, axis: int, scale: Array, shift: Array, kernel_type: str, antialias: bool) -> Taps:
    fail_unless(kernel_type.lower() in resampling.FILTERS, f"Unrecognized kernel type: {kernel_type}")
    fail_unless(scale.shape == shift.shape == (2,), "The scale and the translation must have two elements")
    fail_unless((scale > 0).all(), "Scale must be greater than zero")
    if not old or not np.isfinite([1 / scale, shift / scale]).all():
        raise NoValues("with an empty image or an infinite transform")
    return resampling.filtered(old, new, scale[axis - 1], shift[axis - 1], kernel_type.lower(), antialias)


@values("ScaleAndTranslate")
def scaled(x: Array, size: Array, scale: Array, shift: Array, *, kernel_type: str, antialias: bool) -> Array:
    for axis in 1, 2:
        taps = _filter_taps(x.shape[axis], size[axis - 1], axis, scale, shift, kernel_type, antialias)
        x = taps.mixed(as_floats(x), axis)
    return x


@values("ScaleAndTranslateGrad")
def scaled_back(dy: Array, x: Array, scale: Array, shift: Array, *, kernel_type: str, antialias: bool) -> Array:
    for axis in 1, 2:
        taps = _filter_taps(x.shape[axis], dy.shape[axis], axis, scale, shift, kernel_type, antialias)
        dy = taps.spread_back(dy, axis, x.shape[axis])
    return dy


@kernel_check("ResizeBicubic ResizeBilinear ResizeNearestNeighbor")
def resize_faults(op: ir.Operation) -> Iterator[str]:
    if attribute(op, "align_corners") and attribute(op, "half_pixel_centers"):
        yield _CORNERS_AND_CENTERS
