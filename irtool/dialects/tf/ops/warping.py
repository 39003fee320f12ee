"""Projective transforms of images, and glimpses of them."""

from irtool.dialects.tf.ops.checks import (
    check_among,
    check_shape,
    kernel_only,
)
from irtool.dialects.tf.ops.image import resample, resized, size_vector
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Dims, Tensor, same


@rule("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def projected(images: Tensor, transforms: Tensor, output_shape: Tensor, *fill_value: Operand) -> Dims:
    result = resample(images, output_shape)
    _check_transforms(transforms, result[0])
    return result


@kernel_only
def _check_transforms(transforms: Tensor, batch: Dim) -> None:
    check_shape(transforms.shape, (UNKNOWN, 8), "The transforms")
    check_among(transforms.dim(0), (1, batch), "The number of transforms")


@rule("ExtractGlimpse ExtractGlimpseV2")
def glimpse(input: Tensor, size: Tensor, offsets: Tensor) -> Dims:
    batch, *sizes = resized(input, size)
    count, coordinates = offsets.dims(2)
    same(coordinates, 2)
    return (same(batch, count), *sizes)


@rule("RandomCrop")
def random_crop(image: Tensor, size: Tensor) -> Dims:
    return (*size_vector(size, 2), image.dims(3)[2])
