"""The pixels of image files, and the files of pixels, where they can be had exactly as TensorFlow gives them."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from irtool.values.lazy import Array, LazyModule, np
from irtool.values.outcomes import NoValues, OpFails, fail_unless

_pillow: Any = LazyModule("PIL.Image")
_simplejpeg: Any = LazyModule("simplejpeg")  # Unlike Pillow, it offers the fast transform that TensorFlow uses.

_PNG_START = b"\x89PNG\r\n\x1a\n"
_STARTS = {b"\xff\xd8\xff": "JPEG", _PNG_START: "PNG", b"GIF8": "GIF", b"BM": "BMP"}
_OTHER_STARTS = (b"RIFF", b"\xff\x0a", b"\0\0\0\x0cJXL ")
_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_PNG_GREY_WEIGHTS = (9797, 19234, 3737)  # In units of 2**-15.
_PNG_CHUNK_BYTES = 8192
_WIDEST_UNSMOOTHED = 4

Reserve = Callable[[int], None]


def format_of(data: bytes) -> str:
    if data.startswith(_OTHER_STARTS):
        raise NoValues("with a WebP or JPEG XL file")
    for start, name in _STARTS.items():
        if data.startswith(start):
            return name
    raise OpFails("Unknown image file format")


@contextmanager
def _reading() -> Iterator[None]:
    """Libraries differ in the damage that they put up with, so a refusal here does not show that TensorFlow's fails."""
    try:
        yield
    except (OSError, SyntaxError, ValueError, EOFError, _pillow.DecompressionBombError) as error:
        raise NoValues(f"with a file that it cannot decode ({error})") from None


def jpeg_shape(data: bytes) -> tuple[int, int, int]:
    fail_unless(format_of(data) == "JPEG", "Invalid JPEG data")
    with _reading():
        height, width, space, _ = _simplejpeg.decode_jpeg_header(data)
    return height, width, {"Gray": 1, "CMYK": 4, "YCCK": 4}.get(space, 3)


def jpeg_pixels(data: bytes, channels: int, reserve: Reserve, *, ratio: int, is_fast: bool, is_smooth: bool) -> Array:
    """The image is made smaller by `ratio`."""
    height, width, stored = jpeg_shape(data)
    fail_unless(channels in (0, 1, 3), "A JPEG image has 1 or 3 channels")
    if stored == 4:
        raise NoValues("with a CMYK image")
    reserve(3 * height * width)
    # The library chooses a number of eighths by the sizes asked for, so those must tell it from its neighbours.
    sizes, *others = [[-(-size * (8 // ratio + more) // 8) for size in (height, width)] for more in (0, -1, 1)]
    if ratio > 1 and sizes in others:
        raise NoValues("with a ratio, on so small an image")
    scaling = {"min_height": sizes[0], "min_width": sizes[1]} if ratio > 1 else {}
    with _reading():
        space = "GRAY" if (channels or stored) == 1 else "RGB"
        return _simplejpeg.decode_jpeg(data, space, fastdct=is_fast, fastupsample=not is_smooth, **scaling)


def crop_changes_pixels(data: bytes, columns: range, width: int, ratio: int) -> bool:
    """Whether smoothing the colours of just these columns may give other pixels than smoothing the whole image.

    A decoder that crops starts at a block's edge and stops at the last column, and takes both for the image's edges.
    """
    _, _, _, subsampling = _simplejpeg.decode_jpeg_header(data)
    if subsampling in ("444", "Gray") or len(columns) == width:
        return False
    starts_block = columns.start > 0 and columns.start * ratio % 8 == 0
    ends_pair = columns.stop < width and columns.stop % 2 == 0
    return starts_block or ends_pair or len(columns) <= _WIDEST_UNSMOOTHED


def png_pixels(data: bytes, channels: int, reserve: Reserve) -> Array:
    with _reading(), _pillow.open(io.BytesIO(data), formats=["PNG"]) as image:
        reserve(16 * image.height * image.width)
        is_grey, is_keyed = image.mode in ("1", "L", "LA"), "transparency" in image.info
        channels = channels or (3 + is_keyed if image.mode == "P" else len(image.getbands()))
        has_gamma = not {"gamma", "srgb", "icc_profile"}.isdisjoint(image.info)
        if data[24] == 16 or (is_keyed and image.mode != "P") or (channels < 3 and not is_grey and has_gamma):
            raise NoValues("with a PNG file of 16 bits, a transparent colour, or a gamma to make grey with")
        pixels = np.asarray(image.convert("RGBA"))
    if channels > 2:
        return pixels[..., :channels]
    grey = pixels[..., :3] @ np.array(_PNG_GREY_WEIGHTS, np.uint32) >> 15
    return np.stack([grey.astype(np.uint8), pixels[..., 3]][:channels], -1)


def bmp_pixels(data: bytes, channels: int, reserve: Reserve) -> Array:
    if data[28:34] != b"\x18\0\0\0\0\0" or channels not in (0, 3):
        raise NoValues("with a BMP image that is not plain RGB")
    with _reading(), _pillow.open(io.BytesIO(data), formats=["BMP"]) as image:
        reserve(4 * image.height * image.width)
        return np.asarray(image)


def gif_frames(data: bytes, reserve: Reserve) -> Array:
    frames = []
    with _reading(), _pillow.open(io.BytesIO(data), formats=["GIF"]) as image:
        reserve(8 * image.height * image.width * image.n_frames)
        for number in range(image.n_frames):
            image.seek(number)
            is_whole = image.dispose_extent == (0, 0, *image.size) and "transparency" not in image.info
            if image.disposal_method > 1 or not (number or is_whole):
                raise NoValues("with a GIF file in which the background shows")
            frames.append(np.asarray(image.convert("RGB")))
        return np.stack(frames)


def jpeg_file(pixels: Array, **options: Any) -> bytes:
    """The options are Pillow's."""
    file = io.BytesIO()
    try:
        _pillow.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, "JPEG", **options)
    except (OSError, ValueError) as error:
        raise NoValues(f"with an image that it cannot encode ({error})") from None
    return file.getvalue()


def png_file(pixels: Array, level: int) -> bytes:
    """The bytes that libpng writes. Pillow chooses other filters, so its files would differ."""
    height, width, channels = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, 8 * pixels.itemsize, _PNG_COLOUR_TYPES[channels])
    rows = pixels.astype(pixels.dtype.newbyteorder(">"), order="C").view(np.uint8).reshape(height, -1)
    data = _deflated(_filtered(rows, channels * pixels.itemsize), level, is_filtered=height * width > 1)
    parts = [b"IDAT" + data[start : start + _PNG_CHUNK_BYTES] for start in range(0, len(data), _PNG_CHUNK_BYTES)]
    chunks = [b"IHDR" + header, *parts, b"IEND"]
    return _PNG_START + b"".join(
        (len(each) - 4).to_bytes(4, "big") + each + zlib.crc32(each).to_bytes(4, "big") for each in chunks
    )


def _filtered(rows: Array, pixel_bytes: int) -> bytes:
    """Each row as its difference from the best of the five predictions, after the number of that one."""
    padded = np.pad(rows, ((1, 0), (pixel_bytes, 0))).astype(np.int16)
    left, above, corner = padded[1:, :-pixel_bytes], padded[:-1, pixel_bytes:], padded[:-1, :-pixel_bytes]
    neighbours = np.stack([left, above, corner])
    closest = abs(left + above - corner - neighbours).argmin(0).choose(neighbours)
    differences = (rows - np.stack([0 * left, left, above, (left + above) // 2, closest])).astype(np.int8)
    costs = abs(differences.astype(np.int16)).sum(-1, float)
    costs[[2, 3, 4] if len(rows) == 1 else []] = costs[[1, 3, 4] if rows.shape[1] == pixel_bytes else []] = np.inf
    best = costs.argmin(0)
    return bytes(np.column_stack([best.astype(np.int8), differences[best, np.arange(len(rows))]]).tobytes())


def _deflated(data: bytes, level: int, *, is_filtered: bool) -> bytes:
    """libpng uses a smaller window for little data, and states one that is smaller still."""
    window_bits = min(max((len(data) + 261).bit_length(), 9), 15)
    packer = zlib.compressobj(level, wbits=window_bits, memLevel=9, strategy=zlib.Z_FILTERED * is_filtered)
    packed = packer.compress(data) + packer.flush()
    stated_bits = min(max((len(data) - 1).bit_length(), 8), 15)
    header = (stated_bits - 8) << 12 | 0x800 | packed[1] & 0xE0
    return (header + 31 - header % 31).to_bytes(2, "big") + packed[2:]
