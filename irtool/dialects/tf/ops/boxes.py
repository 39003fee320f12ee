"""Bounding boxes: suppressing, cropping, drawing and sampling them."""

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
from irtool.dialects.tf.ops.image import resized
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.replacing import derived, element_of
from irtool.dialects.tf.ops.windows import sizes_of_rank
from irtool.opdefs.common_rules import Operand, fixed, scalars
from irtool.opdefs.parts import rule
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, below, less, minimum, require, same

rule("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3")(fixed("[n,4] [n] [] [] [] -> [?]"))
rule("NonMaxSuppressionWithOverlaps")(fixed("[n,n] [n] [] [] [] -> [?]"))
rule("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox")(
    fixed("[3] [?,?,4] [] [2] -> [3] [3] [1,1,4]")
)


@kernel_only
def _check_drawing(images: Tensor, boxes: Tensor, *colors: Tensor) -> None:
    batch, _, _, depth = images.dims(4)
    check_shape(boxes.shape, (batch, UNKNOWN, 4), "The boxes")
    check_among(depth, (1, 3, 4), "The number of channels")


rule("DrawBoundingBoxes")(checked(fixed("[n,h,w,c] [?,?,4] -> [n,h,w,c]"), _check_drawing))
rule("DrawBoundingBoxesV2")(checked(fixed("[...,h,w,c] -> [...,h,w,c]"), _check_drawing))


def _box_count(boxes: Tensor, per_box: Tensor) -> Dims:
    count, corners = boxes.dims(2)
    same(corners, 4)
    return (same(count, *per_box.dims(1)),)


@rule("NonMaxSuppressionV4 NonMaxSuppressionV5")
def padded_suppression(
    boxes: Tensor,
    scores: Tensor,
    max_output_size: Tensor,
    *thresholds: Tensor,
    pad_to_max_output_size: bool,
    result_dtypes: list[str],
) -> list[Shape]:
    _box_count(boxes, scores)
    scalars(max_output_size, *thresholds)
    kept = checked_size(max_output_size.scalar(), "max_output_size") if pad_to_max_output_size else UNKNOWN
    return [*[(kept,)] * (len(result_dtypes) - 1), ()]


@rule("CombinedNonMaxSuppression")
def combined_suppression(
    boxes: Tensor, scores: Tensor, max_per_class: Tensor, max_total: Tensor, *thresholds: Tensor, pad_per_class: bool
) -> list[Shape]:
    batch, count, box_classes, corners = boxes.dims(4)
    scored_batch, scored_count, classes = scores.dims(3)
    batch = same(batch, scored_batch)
    same(count, scored_count)
    same(corners, 4)
    if less(1, box_classes):
        same(box_classes, classes)
    scalars(max_per_class, max_total, *thresholds)
    kept = checked_size(max_total.scalar(), "max_total_size")
    require(below(0, kept), "max_total_size should be > 0")
    if pad_per_class:
        kept = minimum(kept, checked_size(max_per_class.scalar(), "max_output_size_per_class") * classes)
    return [(batch, kept, 4), (batch, kept), (batch, kept), (batch,)]


@rule("GenerateBoundingBoxProposals")
def proposals(scores: Tensor, deltas: Tensor, *others: Operand, post_nms_topn: int) -> list[Shape]:
    deltas.dims(4)
    batch = scores.dims(4)[0]
    return [(batch, post_nms_topn, 4), (batch, post_nms_topn)]


@rule("CropAndResize")
def crop_and_resize(image: Tensor, boxes: Tensor, box_indices: Tensor, crop_size: Tensor) -> Dims:
    crops = _box_count(boxes, box_indices) + resized(image, crop_size)[1:]
    _require_crops(crops, image.dims(4), box_indices)
    return crops


@kernel_only
def _require_crops(crops: Dims, image: Dims, box_indices: Tensor) -> None:
    require_positive((*crops[1:3], *image[1:3]), "The heights and widths")
    require_indices(box_indices, image[0], what="Box index")


@kernel_only
def _check_crop_gradient(grads: Tensor, image: Tensor, boxes: Tensor, box_indices: Tensor) -> None:
    crops = grads.dims(4)
    _require_crops(crops, image.dims(4), box_indices)
    same(crops[3], image.dim(3))
    with unless_empty(boxes.shape):
        same(crops[0], *_box_count(boxes, box_indices))


@rule("CropAndResizeGradBoxes")
def crop_gradient_of_boxes(grads: Tensor, image: Tensor, boxes: Tensor, box_indices: Tensor) -> Shape:
    """With no boxes, the kernel takes any empty shape for them."""
    _check_crop_gradient(grads, image, boxes, box_indices)
    with unless_empty(boxes.shape):
        _box_count(boxes, box_indices)
    return boxes.dim(0) if boxes.rank == 2 and boxes.dim(1) != 0 else UNKNOWN, 4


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
