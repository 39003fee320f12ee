"""The search for a random part of an image that shows enough of an object. It draws as TensorFlow's kernel does."""

from collections.abc import Iterator, Sequence

from irtool.values.lazy import Array, np

_MANTISSA = 2**23

Crop = tuple[int, int, int, int]
"""The top, left, bottom and right edges, in pixels."""


def attempt(
    words: Iterator[int], height: int, width: int, aspect_ratios: Sequence[float], areas: Sequence[float]
) -> Crop | None:
    """One crop with an aspect ratio and a share of the area from these ranges, unless rounding leaves none."""
    low, high = np.array(aspect_ratios, np.float32)
    ratio = np.float32(next(words) % _MANTISSA / _MANTISSA) * (high - low) + low
    least_area, most_area = np.array(areas, np.float32) * np.float32(width) * np.float32(height)
    if not height or not width or least_area > most_area:
        return None

    def columns_for(rows: int) -> int:
        return round(float(np.float32(rows) * ratio))

    fewest, most = [round(np.sqrt(area / ratio)) for area in (least_area, most_area)]
    if columns_for(most) > width:
        most = int((width + 0.5 - 1e-7) / float(ratio))
        most -= columns_for(most) > width
    most = min(most, height)
    rows = fewest + next(words) % (most - fewest + 1) if fewest < most else most
    rows += bool(rows * columns_for(rows) < least_area)
    rows -= bool(rows * columns_for(rows) > most_area)
    columns = columns_for(rows)
    if not (least_area <= rows * columns <= most_area and 0 < rows <= height and 0 < columns <= width):
        return None
    top, left = [next(words) % room if room else 0 for room in (height - rows, width - columns)]
    return top, left, top + rows, left + columns


def covers(crop: Crop, objects: Array, share: float) -> bool:
    """Whether the crop holds this share of one of the objects, whose edges are a row each."""
    areas = (objects[:, 2:] - objects[:, :2]).prod(1).astype(np.float32)
    overlaps = (np.minimum(objects[:, 2:], crop[2:]) - np.maximum(objects[:, :2], crop[:2])).clip(0).prod(1)
    return bool(((areas >= 1) & (overlaps.astype(np.float32) / areas.clip(1) >= np.float32(share))).any())
