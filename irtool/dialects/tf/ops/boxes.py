"""Bounding boxes: cropping, drawing and sampling them."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

from irtool import ir
from irtool.dialects.tf.ops.checks import (
    check_among,
    check_shape,
    checked,
    kernel_only,
    require_indices,
    require_positive,
    unless_empty,
)
from irtool.dialects.tf.ops.generators import own_generator
from irtool.dialects.tf.ops.image import as_floats, resized
from irtool.dialects.tf.ops.replacing import derived, element_of
from irtool.dialects.tf.ops.windows import sizes_of_rank
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule, values
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, at_most, require, same
from irtool.values import Array, Runtime, fail_unless, np, numpy_dtype
from irtool.values.dense import check_indices, require_finite
from irtool.values.floats import rounded_away
from irtool.values.philox import Philox, from_seed

rule("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox")(
    fixed("[3] [?,?,4] [] [2] -> [3] [3] [1,1,4]")
)


def _distorted_box(
    generator: Philox,
    image_size: Array,
    boxes: Array,
    share: float,
    runtime: Runtime,
    /,
    *,
    aspect_ratio_range: Sequence[float],
    area_range: Sequence[float],
    max_attempts: int,
    use_image_if_no_bounding_boxes: bool,
    **others: Any,
) -> list[Array]:
    """The whole image stands in if no attempt succeeds."""
    from irtool.values import random_crops

    height, width, _ = image_size.tolist()
    fail_unless(len(aspect_ratio_range) == 2 and min(aspect_ratio_range) > 0, "Invalid aspect_ratio_range")
    fail_unless(len(area_range) == 2 and min(area_range) > 0 and max(area_range) <= 1, "Invalid area_range")
    fail_unless(max_attempts > 0 and share >= 0, "Invalid max_attempts or min_object_covered")
    fail_unless(min(height, width) >= 0 and max(height, width) < 2**31 - 1, "Invalid image size")
    fail_unless(((boxes >= 0) & (boxes <= 1)).all(), "All bounding box coordinates must be in [0.0, 1.0]")
    fail_unless(boxes.size or use_image_if_no_bounding_boxes, "No bounding boxes provided as input")
    require_finite(np.array(aspect_ratio_range))
    crop, words, scale = (0, 0, height, width), generator.stream(), np.array([height, width] * 2, np.float32)
    objects = (boxes.reshape(-1, 4) * scale).astype(np.int64) if boxes.size else np.array([crop])
    for _ in range(max_attempts):
        runtime.count_steps()
        tried = random_crops.attempt(words, height, width, aspect_ratio_range, area_range)
        if tried and random_crops.covers(tried, objects, share):
            crop = tried
            break
    top, left, bottom, right = crop
    return [np.array([top, left, 0]), np.array([bottom - top, right - left, -1]), (crop / scale).reshape(1, 1, 4)]


@values("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2")
def distorted_box(image_size: Array, boxes: Array, *share: Array, runtime: Runtime, **options: Any) -> list[Array]:
    generator = own_generator(runtime, options["seed"], options["seed2"], options["max_attempts"])
    least = share[0].item() if share else options["min_object_covered"]
    return _distorted_box(generator, image_size, boxes, least, runtime, **options)


@values("StatelessSampleDistortedBoundingBox")
def seeded_distorted_box(
    image_size: Array, boxes: Array, share: Array, seed: Array, *, runtime: Runtime, **options: Any
) -> list[Array]:
    return _distorted_box(from_seed(seed), image_size, boxes, share.item(), runtime, **options)


@kernel_only
def _check_drawing(images: Tensor, boxes: Tensor, *colors: Tensor) -> None:
    batch, _, _, depth = images.dims(4)
    check_shape(boxes.shape, (batch, UNKNOWN, 4), "The boxes")
    check_among(depth, (1, 3, 4), "The number of channels")
    for table in colors:
        require(at_most(depth, table.dims(2)[1]), "A colour must fill the channels")


rule("DrawBoundingBoxes")(checked(fixed("[n,h,w,c] [?,?,4] -> [n,h,w,c]"), _check_drawing))
rule("DrawBoundingBoxesV2")(checked(fixed("[...,h,w,c] -> [...,h,w,c]"), _check_drawing))


_COLOURS = [
    *[(1, 1, 0, 1), (0, 0, 1, 1), (1, 0, 0, 1), (0, 1, 0, 1), (0.5, 0, 0.5, 1)],
    *[(0.5, 0.5, 0, 1), (0.5, 0, 0, 1), (0, 0, 0.5, 1), (0, 1, 1, 1), (1, 0, 1, 1)],
]


@values("DrawBoundingBoxes DrawBoundingBoxesV2")
def drawn(images: Array, boxes: Array, *given: Array) -> Array:
    """The sides of a box that lie outside the image are left out."""
    _, height, width, depth = images.shape
    colours = np.array(given[0] if given and given[0].size else _COLOURS)[:, :depth]
    if depth == 1 and not (given and given[0].size):
        colours[:] = 1
    result = images.copy()
    corners = (boxes * np.array([height - 1, width - 1] * 2, boxes.dtype)).astype(int)
    for image, own in zip(result, corners, strict=True):
        for (top, left, bottom, right), colour in zip(own.tolist(), cycle(colours)):
            if max(top, 0) <= bottom and max(left, 0) <= right:
                image[[y for y in (top, bottom) if 0 <= y < height], max(left, 0) : right + 1] = colour
                image[max(top, 0) : bottom + 1, [x for x in (left, right) if 0 <= x < width]] = colour
    return result


def box_count(boxes: Tensor, per_box: Tensor) -> Dims:
    count, corners = boxes.dims(2)
    same(corners, 4)
    return (same(count, *per_box.dims(1)),)


@rule("CropAndResize")
def crop_and_resize(image: Tensor, boxes: Tensor, box_indices: Tensor, crop_size: Tensor) -> Dims:
    crops = box_count(boxes, box_indices) + resized(image, crop_size)[1:]
    _require_crops(crops, image.dims(4), box_indices)
    return crops


@kernel_only
def _require_crops(crops: Dims, image: Dims, box_indices: Tensor) -> None:
    require_positive((*crops[1:3], *image[1:3]), "The heights and widths")
    require_indices(box_indices, image[0], what="Box index")


class _Samples(NamedTuple):
    """Where crops fall along the rows or the columns. Each array has the axes (box, row, column)."""

    low: Array
    high: Array
    fraction: Array
    is_inside: Array


def _samples(
    boxes: Array, box_indices: Array, image: Sequence[int], crop: Sequence[int], method: str
) -> list[_Samples]:
    fail_unless(np.isfinite(boxes).all(), "Boxes contains at least one element that is not finite")
    check_indices(box_indices, image[0])
    samples = []
    for axis, count in enumerate(map(int, crop)):
        first, last = boxes.reshape(-1, 4).T[axis::2, :, None]
        end = image[axis + 1] - 1
        steps = np.arange(count, dtype=boxes.dtype) * ((last - first) * end / (count - 1))
        places = np.expand_dims(first * end + steps if count > 1 else 0.5 * (first + last) * end, 2 - axis)
        is_inside = (places >= 0) & (places <= end)
        places = np.where(is_inside, rounded_away(places) if method == "nearest" else places, 0)
        low = np.floor(places)
        samples.append(_Samples(low.astype(int), np.ceil(places).astype(int), places - low, is_inside))
    return samples


def _corners(image: Array, box_indices: Array, rows: _Samples, columns: _Samples) -> list[Array]:
    return [as_floats(image[box_indices.reshape(-1, 1, 1), y, x]) for y, x in product(rows[:2], columns[:2])]


def _between(low: Array, high: Array, samples: _Samples) -> Array:
    return low + (high - low) * samples.fraction[..., None]


@values("CropAndResize")
def crops(
    image: Array, boxes: Array, box_indices: Array, size: Array, *, method: str, extrapolation_value: float
) -> Array:
    rows, columns = _samples(boxes, box_indices, image.shape, size, method)
    top_left, top_right, bottom_left, bottom_right = _corners(image, box_indices, rows, columns)
    sampled = _between(_between(top_left, top_right, columns), _between(bottom_left, bottom_right, columns), rows)
    return np.where((rows.is_inside & columns.is_inside)[..., None], sampled, extrapolation_value)


@kernel_only
def _check_crop_gradient(grads: Tensor, image: Tensor, boxes: Tensor, box_indices: Tensor) -> None:
    crops = grads.dims(4)
    _require_crops(crops, image.dims(4), box_indices)
    same(crops[3], image.dim(3))
    with unless_empty(boxes.shape):
        same(crops[0], *box_count(boxes, box_indices))


@rule("CropAndResizeGradBoxes")
def crop_gradient_of_boxes(grads: Tensor, image: Tensor, boxes: Tensor, box_indices: Tensor) -> Shape:
    """With no boxes, the kernel takes any empty shape for them."""
    _check_crop_gradient(grads, image, boxes, box_indices)
    with unless_empty(boxes.shape):
        box_count(boxes, box_indices)
    return boxes.dim(0) if boxes.rank == 2 and boxes.dim(1) != 0 else UNKNOWN, 4


@values("CropAndResizeGradBoxes")
def box_gradient(grads: Array, image: Array, boxes: Array, box_indices: Array) -> Array:
    if not boxes.size:
        return np.zeros((0, 4))
    rows, columns = _samples(boxes, box_indices, image.shape, grads.shape[1:3], "bilinear")
    top_left, top_right, bottom_left, bottom_right = _corners(image, box_indices, rows, columns)
    grads = np.where((rows.is_inside & columns.is_inside)[..., None], grads, 0)
    down = (_between(bottom_left - top_left, bottom_right - top_right, columns) * grads).sum((2, 3))
    across = (_between(top_right - top_left, bottom_right - bottom_left, rows) * grads).sum((1, 3))
    of_sides = []
    for slopes, size in zip((down, across), image.shape[1:3], strict=True):
        shares = np.linspace(0, 1, slopes.shape[1]) if slopes.shape[1] > 1 else np.array([0.5])
        of_sides.append(slopes @ np.stack([1 - shares, shares], 1) * (size - 1))
    return np.stack(of_sides, -1).reshape(-1, 4)


@rule("CropAndResizeGradImage")
def crop_gradient_of_image(grads: Tensor, boxes: Tensor, box_indices: Tensor, image_size: Tensor) -> Dims:
    image = sizes_of_rank(image_size, 4)
    _check_crop_gradient(grads, Tensor(image), boxes, box_indices)
    return image


@canonicalization("NonMaxSuppressionV3")
def nms_v3_to_nms_v4(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    (indices,) = op.results
    types = [indices.type, ir.TensorType((), element_of(indices))]
    return derived(rewriter, op, "tf.NonMaxSuppressionV4", op.operands, types, pad_to_max_output_size=False).results[0]


@values("CropAndResizeGradImage")
def image_gradient(
    grads: Array, boxes: Array, box_indices: Array, image_size: Array, *, method: str, result_dtypes: list[str]
) -> Array:
    total = np.zeros(image_size, numpy_dtype(result_dtypes[0]))
    if boxes.size:
        samples = _samples(boxes, box_indices, total.shape, grads.shape[1:3], method)
        sides = [[(at.low, (1 - at.fraction) * at.is_inside), (at.high, at.fraction * at.is_inside)] for at in samples]
        for (y, y_weight), (x, x_weight) in product(*sides):
            np.add.at(total, (box_indices.reshape(-1, 1, 1), y, x), grads * (y_weight * x_weight)[..., None])
    return total
