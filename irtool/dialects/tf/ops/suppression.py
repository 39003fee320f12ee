"""Non-max suppression: keeping the best of boxes that overlap."""

from collections.abc import Callable
from typing import Any

from irtool.dialects.tf.ops.boxes import box_count
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import Operand, fixed, scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, below, less, minimum, require, same
from irtool.values import Array, NoValues, fail_unless, np

rule("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3")(fixed("[n,4] [n] [] [] [] -> [?]"))
rule("NonMaxSuppressionWithOverlaps")(fixed("[n,n] [n] [] [] [] -> [?]"))


@rule("NonMaxSuppressionV4 NonMaxSuppressionV5")
def padded_suppression(
    boxes: Tensor,
    scores: Tensor,
    max_output_size: Tensor,
    *thresholds: Tensor,
    pad_to_max_output_size: bool,
    result_dtypes: list[str],
) -> list[Shape]:
    box_count(boxes, scores)
    scalars(max_output_size, *thresholds)
    kept = checked_size(max_output_size.scalar(), "max_output_size") if pad_to_max_output_size else UNKNOWN
    return [*[(kept,)] * (len(result_dtypes) - 1), ()]


Overlaps = Callable[[int, Array], Array]
"""How much one box overlaps each of some others, all given by their indices."""


def _overlaps_of(boxes: Array) -> Overlaps:
    """Intersection over union."""
    if not np.isfinite(boxes).all():
        raise NoValues("with boxes that are not finite")
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low).prod(1)

    def overlaps(box: int, others: Array) -> Array:
        sides = (np.minimum(high[box], high[others]) - np.maximum(low[box], low[others])).clip(0, np.inf)
        shared = sides[:, 0] * sides[:, 1]
        return np.where(shared > 0, shared / (areas[box] + areas[others] - shared), 0)

    return overlaps


def _best_boxes(
    overlaps: Overlaps, scores: Array, most: Any, overlap_limit: Any, score_limit: Any, sigma: Any = 0
) -> tuple[Array, Array]:
    """The chosen boxes' indices and scores. With a `sigma`, a box only lowers the scores of those that it overlaps."""
    fail_unless(most >= 0 and sigma >= 0, "max_output_size and soft_nms_sigma must not be negative")
    left = np.flatnonzero(scores > score_limit)
    scores, kept_scores = scores[left], []
    kept: list[int] = []
    if sigma and (scores < 0).any():
        raise NoValues("with negative scores to soften")
    while left.size and len(kept) < most:
        best = scores.argmax()
        kept.append(left[best])
        kept_scores.append(scores[best])
        overlap = overlaps(left[best], left)
        if sigma:
            scores = scores * np.exp(-0.5 / sigma * overlap * overlap)
        stays = scores > score_limit if sigma else ~(overlap > overlap_limit)
        stays[best] = False
        left, scores = left[stays], scores[stays]
    return np.array(kept, int), np.array(kept_scores)


def _check_limit(iou_threshold: Any) -> None:
    fail_unless(0 <= iou_threshold <= 1, "iou_threshold must be in [0, 1]")


@values("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3")
def kept_boxes(boxes: Array, scores: Array, most: Array, *limits: Array, iou_threshold: float = 0.5) -> Array:
    overlap_limit, score_limit = (*(limits or [iou_threshold]), -np.inf)[:2]
    _check_limit(overlap_limit)
    return _best_boxes(_overlaps_of(boxes), scores, most, overlap_limit, score_limit)[0]


@values("NonMaxSuppressionWithOverlaps")
def kept_by_overlaps(overlaps: Array, scores: Array, most: Array, *limits: Array) -> Array:
    return _best_boxes(lambda box, others: overlaps[others, box], scores, most, *limits)[0]


@values("NonMaxSuppressionV4 NonMaxSuppressionV5")
def kept_and_counted(
    boxes: Array, scores: Array, most: Array, *limits: Array, pad_to_max_output_size: bool, result_dtypes: list[str]
) -> list[Any]:
    _check_limit(limits[0])
    kept = _best_boxes(_overlaps_of(boxes), scores, most, *limits)[: len(result_dtypes) - 1]
    count = len(kept[0])
    return [*[np.pad(each, (0, most - count if pad_to_max_output_size else 0)) for each in kept], count]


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


@values("CombinedNonMaxSuppression")
def kept_of_all_classes(
    boxes: Array,
    scores: Array,
    most_per_class: Array,
    most: Array,
    *limits: Array,
    clip_boxes: bool,
    results: list[Any],
) -> list[Array]:
    fail_unless(most_per_class > 0, "max_size_per_class must be positive")
    _check_limit(limits[0])
    corners, best_scores, classes, counts = (np.zeros(result.shape) for result in results)
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    for image, table in enumerate(scores):
        is_kept = np.zeros(table.T.shape, bool)
        for label in np.flatnonzero((table > limits[1]).any(0)):
            overlaps = _overlaps_of(boxes[image, :, label])
            is_kept[label, _best_boxes(overlaps, table[:, label], most_per_class, *limits)[0]] = True
        order = np.argsort(-table.T[is_kept], kind="stable")[: classes.shape[1]]
        labels, indices = (each[order] for each in is_kept.nonzero())
        counts[image] = count = len(order)
        corners[image, :count], classes[image, :count] = boxes[image, indices, labels], labels
        best_scores[image, :count] = table[indices, labels]
    return [corners.clip(0, 1) if clip_boxes else corners, best_scores, classes, counts]


@rule("GenerateBoundingBoxProposals")
def proposals(scores: Tensor, deltas: Tensor, *others: Operand, post_nms_topn: int) -> list[Shape]:
    deltas.dims(4)
    batch = scores.dims(4)[0]
    return [(batch, post_nms_topn, 4), (batch, post_nms_topn)]
