"""Resizing, cropping and colouring images, and the formats of image files."""

from collections.abc import Sequence

from irtool.dialects.tf.rules.common import Operand, fixed, scalars
from irtool.dialects.tf.rules.operands import checked_size
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, at_most, require, require_to_run, same, unknown_dims

RESIZE_OPS = "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate"

rule("AdjustContrast")(fixed("[...,h,w,c] [] [] [] -> [...,h,w,c]"))
rule("AdjustContrastv2")(fixed("[...,h,w,c] [] -> [...,h,w,c]"))
rule("AdjustHue AdjustSaturation")(fixed("[...,h,w,c] -> [...,h,w,c]"))
rule("HSVToRGB RGBToHSV")(fixed("[...,3] -> [...,3]"))
rule("DecodeGif")(fixed("[] -> [?,?,?,3]"))
rule("DecodeWebP")(fixed("[] -> *"))  # It accepts other formats too, and gives those no axis of frames.
rule("EncodeJpeg EncodeJpegVariableQuality")(fixed("[?,?,?] -> []"))
rule("EncodePng")(fixed("[...,?,?,?] -> [...]"))
rule("ExtractJpegShape")(fixed("[] -> [3]"))


def size_vector(vector: Tensor, count: int) -> Dims:
    """The `count` sizes that an operand holds."""
    same(vector.dims(1)[0], count)
    return tuple([checked_size(size, "A size") for size in vector.ints() or unknown_dims(count)])


@rule(RESIZE_OPS)
def resize(images: Tensor, size: Tensor, *others: Operand) -> Dims:
    result = resized(images, size)
    for length in result[1:3]:
        require_to_run(at_most(1, length), "output dimensions must be positive")
    return result


def resized(images: Tensor, size: Tensor, *others: Operand) -> Dims:
    batch, _, _, depth = images.dims(4)
    return (batch, *size_vector(size, 2), depth)


@rule("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def projected(images: Tensor, transforms: Tensor, output_shape: Tensor, *fill_value: Operand) -> Dims:
    return resized(images, output_shape)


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


@rule("DecodeAndCropJpeg")
def decode_and_crop(contents: Tensor, crop_window: Tensor, *, channels: int) -> Dims:
    scalars(contents)
    return (*size_vector(crop_window, 4)[2:], _depth(channels))
