"""The formats of image files."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects.tf.ops.checks import (
    check_among,
)
from irtool.dialects.tf.ops.image import size_vector
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, require, subshape
from irtool.values import Array, NoValues, Runtime, fail_unless, image_codecs, np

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


def _decoded(
    data: bytes,
    channels: int,
    dtype: str,
    runtime: Runtime,
    /,
    *,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    dct_method: str = "",
    **others: Any,
) -> Array:
    """Each op decodes every format. Only a GIF file has an axis of frames."""
    fail_unless(channels in (0, 1, 3, 4), f"channels must be 0, 1, 3 or 4, but is {channels}")
    fail_unless(ratio in (1, 2, 4, 8), f"ratio must be 1, 2, 4 or 8, but is {ratio}")
    fail_unless(dct_method in ("", "INTEGER_FAST", "INTEGER_ACCURATE"), f"Invalid dct_method {dct_method}")
    kind = image_codecs.format_of(data)
    if kind == "JPEG":
        is_fast = dct_method != "INTEGER_ACCURATE"
        pixels = image_codecs.jpeg_pixels(
            data, channels, runtime.reserve, ratio=ratio, is_fast=is_fast, is_smooth=fancy_upscaling
        )
    elif kind == "GIF":
        fail_unless(channels in (0, 3), "A GIF image has 3 channels")
        pixels = image_codecs.gif_frames(data, runtime.reserve)
    else:
        read = image_codecs.png_pixels if kind == "PNG" else image_codecs.bmp_pixels
        pixels = read(data, channels, runtime.reserve)
    if dtype == "ui16":
        return pixels * np.uint16(257 if kind == "PNG" else 256)
    if dtype == "f32":
        return pixels * np.float32(257) * np.float32(1 / 65535) if kind == "PNG" else pixels * np.float32(1 / 255)
    return pixels


@values("DecodeJpeg DecodePng")
def still_image(data: Array, *, channels: int, result_dtypes: list[str], runtime: Runtime, **options: Any) -> Array:
    fail_unless(image_codecs.format_of(data.item()) != "BMP", "A BMP file needs DecodeBmp or DecodeImage")
    pixels = _decoded(data.item(), channels, result_dtypes[0], runtime, **options)
    fail_unless(pixels.ndim == 3 or len(pixels) == 1, "An animation needs DecodeGif or DecodeImage")
    return pixels.reshape(pixels.shape[-3:])


@values("DecodeAndCropJpeg")
def cropped_image(data: Array, window: Array, *, channels: int, runtime: Runtime, **options: Any) -> Array:
    fail_unless(image_codecs.format_of(data.item()) == "JPEG", "The file is not in the format JPEG")
    pixels = _decoded(data.item(), channels, "ui8", runtime, **options)
    corner, sizes = window.astype(np.int64).reshape(2, 2)
    is_inside = (corner >= 0) & (sizes > 0) & (corner + sizes <= pixels.shape[:2])
    fail_unless(is_inside.all(), f"The crop window {window.tolist()} is not within the image")
    columns, (_, width, depth) = range(corner[1], corner[1] + sizes[1]), pixels.shape
    is_smoothed = options["fancy_upscaling"] and depth > 1
    if is_smoothed and image_codecs.crop_changes_pixels(data.item(), columns, width, options["ratio"]):
        raise NoValues("with a window at whose edge the decoder smooths colours in another way")
    return pixels[tuple(map(slice, corner, corner + sizes))]


@values("DecodeBmp")
def bitmap(data: Array, *, channels: int, runtime: Runtime) -> Array:
    fail_unless(image_codecs.format_of(data.item()) == "BMP", "The file is not in the format BMP")
    return _decoded(data.item(), channels, "ui8", runtime)


@values("DecodeGif")
def animation(data: Array, *, runtime: Runtime) -> Array:
    fail_unless(image_codecs.format_of(data.item()) != "BMP", "A BMP file needs DecodeBmp or DecodeImage")
    pixels = _decoded(data.item(), 3, "ui8", runtime)
    return pixels if pixels.ndim == 4 else pixels[None]


@values("DecodeImage")
def any_image(
    data: Array, *, channels: int, expand_animations: bool, result_dtypes: list[str], runtime: Runtime
) -> Array:
    pixels = _decoded(data.item(), channels, result_dtypes[0], runtime)
    return pixels[0] if pixels.ndim == 4 and not expand_animations else pixels


@values("ExtractJpegShape")
def jpeg_shape(data: Array) -> Array:
    return np.array(image_codecs.jpeg_shape(data.item()))


@rule("EncodeJpeg EncodeJpegVariableQuality")
def encode_jpeg(image: Tensor, *quality: Tensor, format: str = "") -> Dims:
    check_among(image.dims(3)[2], _JPEG_CHANNELS.get(format, (1, 3)), "The number of channels")
    return ()


@values("EncodeJpeg EncodeJpegVariableQuality")
def jpeg_file(
    pixels: Array,
    *given_quality: Array,
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> bytes:
    fail_unless(all(each.ndim == 0 for each in given_quality), "quality must be a scalar")
    quality = given_quality[0].item() if given_quality else quality
    fail_unless(0 <= quality <= 100, f"quality must be in [0, 100], but is {quality}")
    fail_unless(pixels.size, "The image is empty")
    if density_unit != "in" or min(x_density, y_density) < 1 or xmp_metadata:
        raise NoValues("with this metadata")
    options = {"progressive": progressive, "optimize": optimize_size, "dpi": (x_density, y_density)}
    subsampling = 2 if chroma_downsampling and pixels.shape[-1] == 3 else 0
    return image_codecs.jpeg_file(pixels, quality=quality, subsampling=subsampling, **options)


@rule("EncodePng")
def encode_png(images: Tensor) -> Shape:
    batch = subshape(images.at_least(3), 0, -3)
    check_among(images.dim(-1), (1, 2, 3, 4), "The number of channels")
    return batch


@values("EncodePng")
def png_files(images: Array, *, compression: int) -> Array:
    fail_unless(-1 <= compression <= 9, f"compression must be in [-1, 9], but is {compression}")
    fail_unless(images.size, "The image is empty")
    files = [image_codecs.png_file(each, compression) for each in images.reshape(-1, *images.shape[-3:])]
    return np.array(files, object).reshape(images.shape[:-3])
