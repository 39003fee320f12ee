"""Projective transforms of images, and glimpses of them."""

from collections.abc import Callable

from irtool.dialects.tf.ops.checks import (
    check_among,
    check_shape,
    kernel_only,
)
from irtool.dialects.tf.ops.image import as_floats, resample, resized, size_vector
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Tensor, same
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.floats import rounded_away


@rule("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def projected(images: Tensor, transforms: Tensor, output_shape: Tensor, *fill_value: Operand) -> Dims:
    result = resample(images, output_shape)
    _check_transforms(transforms, result[0])
    return result


@kernel_only
def _check_transforms(transforms: Tensor, batch: Dim) -> None:
    check_shape(transforms.shape, (UNKNOWN, 8), "The transforms")
    check_among(transforms.dim(0), (1, batch), "The number of transforms")


@values("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def projected_values(
    images: Array, transforms: Array, size: Array, *fill_value: Array, interpolation: str, fill_mode: str
) -> Array:
    """Each transform takes a place in the result to one in the image."""
    if interpolation not in ("NEAREST", "BILINEAR") or fill_mode not in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
        raise NoValues("with an unknown interpolation or fill mode")
    fail_unless(all(each.ndim == 0 for each in fill_value), "fill_value must be a scalar")
    filler = np.asarray(fill_value[0] if fill_value else 0).astype(images.dtype)
    if not images.size:
        return np.full((len(images), *size, images.shape[3]), filler)
    y, x = np.indices(size, transforms.dtype, sparse=True)
    t = transforms.T[..., None, None]
    divisor = t[6] * x + t[7] * y + 1
    rows = _brought_inside((t[3] * x + t[4] * y + t[5]) / divisor, images.shape[1], fill_mode)
    columns = _brought_inside((t[0] * x + t[1] * y + t[2]) / divisor, images.shape[2], fill_mode)
    batch = np.arange(len(images))[:, None, None]

    def pixels(row: Array, column: Array) -> Array:
        is_inside = (row >= 0) & (row < images.shape[1]) & (column >= 0) & (column < images.shape[2])
        row, column = (np.where(is_inside, each, 0).astype(int) for each in (row, column))
        return np.where(is_inside[..., None], images[batch, row, column], filler)

    if interpolation == "NEAREST":
        sampled = pixels(rounded_away(rows), rounded_away(columns))
    else:
        sampled = _blend(rows, lambda row: _blend(columns, lambda column: as_floats(pixels(row, column))))
    return np.where(divisor[..., None] == 0, filler, sampled)


def _blend(places: Array, read: Callable[[Array], Array]) -> Array:
    low = np.floor(places)
    return (low + 1 - places)[..., None] * read(low) + (places - low)[..., None] * read(low + 1)


def _brought_inside(places: Array, size: int, fill_mode: str) -> Array:
    if fill_mode == "CONSTANT" or size == 1:
        return places if fill_mode == "CONSTANT" else np.zeros_like(places)
    below = above = places
    if fill_mode == "REFLECT":
        folded = places - 2 * size * np.trunc(places / (2 * size))
        below = np.where(folded < -size, folded + 2 * size, -folded - 1)
        above = np.where(folded >= size, 2 * size - folded - 1, folded)
    elif fill_mode == "WRAP":
        above = places - size * np.trunc(places / (size - 1))
        below = places + size * (np.trunc(-places / (size - 1)) + 1)
    return np.select([places < 0, places > size - 1], [below, above], places).clip(0, size - 1)


@rule("ExtractGlimpse ExtractGlimpseV2")
def glimpse(input: Tensor, size: Tensor, offsets: Tensor) -> Dims:
    batch, *sizes = resized(input, size)
    count, coordinates = offsets.dims(2)
    same(coordinates, 2)
    return (same(batch, count), *sizes)


def _glimpsing(*, always_centres_window: bool) -> Callable[..., Array]:
    def glimpses(
        images: Array, size: Array, offsets: Array, *, centered: bool, normalized: bool, uniform_noise: bool, noise: str
    ) -> Array:
        fail_unless(noise in ("", "uniform") or (noise in ("gaussian", "zero") and not uniform_noise), "Invalid noise")
        extents = np.array(images.shape[1:3])
        starts = offsets * extents.astype(offsets.dtype) if normalized else offsets
        if centered:
            starts = (starts / 2 if normalized or always_centres_window else starts) + (extents / 2).astype(
                starts.dtype
            )
        if always_centres_window or (centered and normalized):
            starts = starts - (size / 2).astype(starts.dtype)
        rows, columns = (starts[:, axis, None].astype(int) + np.arange(size[axis]) for axis in (0, 1))
        is_inside = ((rows >= 0) & (rows < extents[0]))[:, :, None] & ((columns >= 0) & (columns < extents[1]))[:, None]
        if noise != "zero" and not is_inside.all():
            raise NoValues("with noise around the image")
        result = np.zeros((*is_inside.shape, images.shape[3]), images.dtype)
        batch, y, x = is_inside.nonzero()
        result[is_inside] = images[batch, rows[batch, y], columns[batch, x]]
        return result

    return glimpses


values("ExtractGlimpse")(_glimpsing(always_centres_window=True))
values("ExtractGlimpseV2")(_glimpsing(always_centres_window=False))


@rule("RandomCrop")
def random_crop(image: Tensor, size: Tensor) -> Dims:
    return (*size_vector(size, 2), image.dims(3)[2])
