"""Whether two arrays differ by more than rounding. The allowance is measured on the model, and not fixed."""

from typing import NamedTuple

from irtool.values import Array, np
from irtool.values.dtypes import NARROW_DTYPES, dtype_named, is_inexact, widened
from irtool.values.lazy import ml_dtypes

_UNITS = 16
"""How many units in the last place any element may be off by."""
_NARROW_UNITS = 4
_LEAST_EPSILON = 2.0**-44  # Double precision has no wider type to be measured against.
_MOST_ADDED_NOISE = 1000
"""A rewrite may round worse than the old version does, up to this many units in the last place."""
_SAMPLED_ELEMENTS = 1024
_GROSS = 1e-3


class Tolerance(NamedTuple):
    """What the user allows on top of rounding."""

    relative: float = 0.0
    absolute: float = 0.0


class Gap(NamedTuple):
    """`ordinary` marks the elements that differ where the old one is finite. `exceptional` says whether others do."""

    ordinary: Array
    exceptional: bool
    largest: float


def is_float_array(array: Array) -> bool:
    return is_inexact(dtype_named(array.dtype) or "")


def gap_between(
    old: Array, new: Array, tolerance: Tolerance, wide_old: Array | None = None, wide_new: Array | None = None
) -> Gap:
    """The arrays have one shape and dtype. The wide ones are the same computed in double precision, if known."""
    if not is_float_array(old):
        differs = np.asarray(old != new)
        if any(tolerance) and old.dtype.kind in "iu":
            differs &= np.abs(old.astype(float) - new) > tolerance.absolute + tolerance.relative * np.abs(old)
        return Gap(differs, False, 0.0)
    is_narrow = dtype_named(old.dtype) in NARROW_DTYPES
    limits = ml_dtypes.finfo(old.dtype) if is_narrow else np.finfo(old.dtype)
    epsilon, old, new = max(float(limits.eps), _LEAST_EPSILON), widened(old), widened(new)
    if np.array_equal(old, new):
        return Gap(np.zeros(old.shape, bool), False, 0.0)

    is_finite = np.isfinite(old)
    size, distance = np.where(is_finite, np.abs(old), 0), np.abs(new - old)
    scale = np.maximum(size, _typical(size)) if wide_old is not None else size
    allowed = (_NARROW_UNITS if is_narrow else _UNITS) * epsilon * np.maximum(size, np.minimum(scale, 1))
    allowed = allowed + _noise_factor(old.size, is_narrow) * _noise(old, wide_old, epsilon)
    if wide_new is not None and not is_narrow:
        allowed = np.maximum(allowed, np.minimum(4 * _noise(new, wide_new, 0), _MOST_ADDED_NOISE * epsilon * scale))
    allowed = allowed + float(limits.tiny) + tolerance.absolute + tolerance.relative * size

    ordinary = is_finite & ~(distance <= allowed)
    exceptional = ~is_finite & (old != new) & ~(np.isnan(old) & np.isnan(new))
    if wide_new is not None and wide_new.shape == new.shape:
        overflows = (
            ordinary & ~np.isfinite(new) & (np.abs(wide_new - old) <= allowed + _MOST_ADDED_NOISE * epsilon * scale)
        )
        ordinary, exceptional = ordinary & ~overflows, exceptional | overflows
    return Gap(np.asarray(ordinary), bool(exceptional.any()), float(distance[np.isfinite(distance)].max(initial=0)))


def is_gross(old: Array, new: Array, share: float = 1.0) -> bool:
    """Whether a sample alone shows that two arrays of floats are much further apart than a rewrite may round.

    With `share`, that part of the distance is enough.
    """
    step = max(old.size // _SAMPLED_ELEMENTS, 1) | 1
    before, after = widened(old.flat[::step]), widened(new.flat[::step])
    is_finite = bool(before.size and np.isfinite(before).all() and np.isfinite(after).all())
    return is_finite and bool(np.abs(after - before).max() > share * _GROSS * np.abs(before).max())


def _noise_factor(count: int, is_narrow: bool) -> int:
    """The largest error among a few elements may be small by luck."""
    return _NARROW_UNITS if is_narrow else 32 if count < 8 else 12 if count < 64 else 6


def _typical(size: Array) -> float:
    """The lower quartile of the magnitudes that are not 0, so that a mask of -1e9 seldom sets the scale."""
    sample = size.reshape(-1)[:: max(size.size // _SAMPLED_ELEMENTS, 1) | 1]
    sample = np.sort(sample[sample > 0])
    return float(sample[len(sample) // 4]) if sample.size else 0.0


def _noise(array: Array, wide: Array | None, epsilon: float) -> float:
    """The largest rounding error, less what any element of its magnitude has."""
    if wide is None or wide.shape != array.shape:
        return 0.0
    excess = np.abs(array - wide) - 8 * epsilon * np.abs(array)
    return float(excess[np.isfinite(excess)].max(initial=0))
