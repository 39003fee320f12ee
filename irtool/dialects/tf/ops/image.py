"""Resizing images, and the gradients of that."""

from collections.abc import Iterator

from irtool import ir
from irtool.dialects.tf.ops.checks import (
    require_positive,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import kernel_check, rule
from irtool.shapes import Dims, Tensor, same, unknown_dims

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


@kernel_check("ResizeBicubic ResizeBilinear ResizeNearestNeighbor")
def resize_faults(op: ir.Operation) -> Iterator[str]:
    if attribute(op, "align_corners") and attribute(op, "half_pixel_centers"):
        yield "attributes 'align_corners' and 'half_pixel_centers' cannot both be true"
