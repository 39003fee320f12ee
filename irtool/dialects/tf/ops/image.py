"""Resizing, cropping and colouring images, and the formats of image files."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import (
    check_among,
    check_shape,
    checked,
    kernel_only,
    operand_shapes,
    require_positive,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import Operand, fixed, scalars
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, require, same, subshape, unknown_dims

RESIZE_OPS = "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate"
_JPEG_CHANNELS = {"grayscale": (1,), "rgb": (3,)}

rule("AdjustContrast")(fixed("[...,h,w,c] [] [] [] -> [...,h,w,c]"))
rule("AdjustContrastv2")(fixed("[...,h,w,c] [] -> [...,h,w,c]"))
rule("AdjustHue AdjustSaturation")(checked(fixed("[...,h,w,c] -> [...,h,w,c]"), operand_shapes("[...,3]")))
rule("HSVToRGB RGBToHSV")(fixed("[...,3] -> [...,3]"))
rule("DecodeGif")(fixed("[] -> [?,?,?,3]"))
rule("ExtractJpegShape")(fixed("[] -> [3]"))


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


def _depth(channels: int) -> Dim:
    require(channels >= 0, f"channels must be non-negative, got {channels}")
    return channels or UNKNOWN


@rule("DecodeBmp DecodeJpeg DecodeJxl DecodePng")
def decode(contents: Tensor, *, channels: int) -> Dims:
    scalars(contents)
    return UNKNOWN, UNKNOWN, _depth(channels)


@rule("DecodeImage")
def decode_any(contents: Tensor, *, channels: int, expand_animations: bool, declared: Sequence[Tensor] = ()) -> Shape:
    """An animation has an axis of frames, so only the result's rank tells what the file held."""
    still = decode(contents, channels=channels)
    rank = declared[0].rank if declared else None
    if not expand_animations or rank == len(still):
        return still
    return (UNKNOWN, *still) if rank == len(still) + 1 else None


@rule("DecodeWebP")
def decode_webp(contents: Tensor, *, channels: int = 0, declared: Sequence[Tensor] = ()) -> Shape:
    """It accepts the other formats too, and gives the still ones no axis of frames."""
    return decode_any(contents, channels=channels, expand_animations=True, declared=declared)


@rule("DecodeAndCropJpeg")
def decode_and_crop(contents: Tensor, crop_window: Tensor, *, channels: int) -> Dims:
    scalars(contents)
    return (*size_vector(crop_window, 4)[2:], _depth(channels))


@rule("EncodeJpeg EncodeJpegVariableQuality")
def encode_jpeg(image: Tensor, *quality: Tensor, format: str = "") -> Dims:
    check_among(image.dims(3)[2], _JPEG_CHANNELS.get(format, (1, 3)), "The number of channels")
    return ()


@rule("EncodePng")
def encode_png(images: Tensor) -> Shape:
    batch = subshape(images.at_least(3), 0, -3)
    check_among(images.dim(-1), (1, 2, 3, 4), "The number of channels")
    return batch
