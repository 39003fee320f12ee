"""Resizing along one axis: which old elements each new one mixes, and with what weights.

Positions are computed in single precision, as TensorFlow's are, since rounding decides which elements are taken.
"""

from collections.abc import Callable
from math import pi
from typing import Any, NamedTuple

from irtool.values.dense import along
from irtool.values.lazy import Array, np

_CUBIC_STEPS = 1024  # TensorFlow looks the weights up in a table of this length.


class Taps(NamedTuple):
    """Both have a row for each new element."""

    places: Array
    weights: Array

    def mixed(self, x: Array, axis: int) -> Array:
        total = np.zeros((*x.shape[:axis], len(self.places), *x.shape[axis + 1 :]), x.dtype)
        for places, weights in zip(self.places.T, self.weights.T, strict=True):
            part = x.take(places, axis)
            part[(*[slice(None)] * axis, weights == 0)] = 0  # So that a NaN spreads no further than the filter.
            total += part * along(weights, axis, x.ndim)
        return total

    def spread_back(self, gradient: Array, axis: int, size: int) -> Array:
        """The transpose of `mixed`."""
        rows = np.moveaxis(gradient, axis, 0)
        total = np.zeros((size, *rows.shape[1:]), gradient.dtype)
        for places, weights in zip(self.places.T, self.weights.T, strict=True):
            np.add.at(total, places, rows * along(weights, 0, rows.ndim))
        return np.moveaxis(total, 0, axis)


def _scale(old: int, new: int, align_corners: bool) -> Any:
    ends = int(align_corners and new > 1)
    return np.float32(old - ends) / np.float32(new - ends)


def _positions(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    shift = 0.5 if half_pixel_centers else 0
    return (np.arange(new, dtype=np.float32) + shift) * _scale(old, new, align_corners) - shift


def nearest(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Taps:
    positions = (np.arange(new, dtype=np.float32) + (0.5 if half_pixel_centers else 0)) * _scale(
        old, new, align_corners
    )
    places = (positions.astype(float) + (0.5 if align_corners else 0)).astype(int)
    return Taps(places.clip(0, old - 1)[:, None], np.ones((new, 1), np.int8))


def linear(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Taps:
    positions = _positions(old, new, align_corners, half_pixel_centers)
    low = np.floor(positions)
    places = np.stack([low, np.ceil(positions)], 1).astype(int).clip(0, old - 1)
    return Taps(places, np.stack([1 - (positions - low), positions - low], 1))


def cubic(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Taps:
    positions = _positions(old, new, align_corners, half_pixel_centers)[:, None]
    low, offsets = np.floor(positions), np.arange(-1, 3)
    fractions = np.rint((positions - low) * _CUBIC_STEPS) / _CUBIC_STEPS
    weights = _keys_cubic(abs(fractions - offsets), -0.5 if half_pixel_centers else -0.75).astype(np.float32)
    places = low.astype(int) + offsets
    if half_pixel_centers:
        weights = _normalized(weights * ((places >= 0) & (places < old)))
    return Taps(places.clip(0, old - 1), weights)


def area(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Taps:
    scale = _scale(old, new, align_corners)
    edges = (np.arange(new + 1, dtype=np.float32) * scale)[:, None]
    start, stop = edges[:-1], edges[1:]
    places = np.floor(start) + np.arange(np.ceil(scale) + 1, dtype=np.float32)
    overlaps = (np.minimum(places + 1, stop) - np.maximum(places, start)).clip(0, None)
    return Taps(places.astype(int).clip(0, old - 1), overlaps / scale)


def _normalized(weights: Array) -> Array:
    totals = weights.sum(1, keepdims=True)
    return weights / np.where(abs(totals) >= 1000 * np.finfo(np.float32).tiny, totals, np.inf)


def _keys_cubic(x: Array, a: float = -0.5) -> Array:
    outer = ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
    return np.where(x < 1, ((a + 2) * x - (a + 3)) * x * x + 1, outer * (x < 2))


def _mitchell_cubic(x: Array) -> Array:
    outer = ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9
    return np.where(x < 1, (7 / 6 * x - 2) * x * x + 8 / 9, outer * (x < 2))


def _lanczos(radius: int) -> Callable[[Array], Array]:
    def weight(x: Array) -> Array:
        return np.where(x <= 1e-3, 1, radius * np.sin(pi * x) * np.sin(pi * x / radius) / (pi * x) ** 2 * (x <= radius))

    return weight


FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    "box": (1, lambda x: (1 + np.sign(0.5 - x)) / 2),
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x) * (x < 1.5)),
    "keyscubic": (2, _keys_cubic),
    "mitchellcubic": (2, _mitchell_cubic),
    "triangle": (1, lambda x: (1 - x).clip(0, None)),
    **{f"lanczos{radius}": (radius, _lanczos(radius)) for radius in (1, 3, 5)},
}
"""Each filter's radius, and its weight at a distance."""


def filtered(old: int, new: int, scale: float, translation: float, name: str, antialias: bool) -> Taps:
    """The scale must be positive. A new element whose centre lies outside the old ones is zero."""
    radius, weight = FILTERS[name]
    step = 1 / np.float32(scale)
    stretch = max(step, np.float32(1)) if antialias else np.float32(1)
    centres = ((np.arange(new, dtype=np.float32) + 0.5) * step - step * np.float32(translation))[:, None]
    first = np.ceil(centres - radius * stretch - 0.5).clip(0, old - 1)
    last = np.floor(centres + radius * stretch - 0.5).clip(0, old - 1)
    places = first + np.arange((last - first).max(initial=0) + 1, dtype=np.float32)
    is_used = (places <= last) & (centres >= 0) & (centres <= old)
    weights = np.where(is_used, weight(abs((places + 0.5 - centres) * (1 / stretch))), 0)
    return Taps(places.astype(int).clip(0, old - 1), _normalized(weights))
