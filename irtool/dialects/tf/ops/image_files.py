"""The formats of image files."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import (
    check_among,
)
from irtool.dialects.tf.ops.image import size_vector
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, require, subshape

_JPEG_CHANNELS = {"grayscale": (1,), "rgb": (3,)}
rule("DecodeGif")(fixed("[] -> [?,?,?,3]"))
rule("ExtractJpegShape")(fixed("[] -> [3]"))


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
