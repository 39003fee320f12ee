"""Floats held as integers: by a range that the integers span, or by a scale and a zero point."""

from typing import Any, NamedTuple

from irtool.values.floats import rounded_away
from irtool.values.lazy import Array, np


def scale_to_fit(limit: Array, integer: float) -> Array:
    """The scale that takes a limit to an integer. One of another sign sets no bound on the scale."""
    return np.where(integer * limit > 0, integer / limit, np.finfo(limit.dtype).max)


class Span(NamedTuple):
    """The floats that the least and the greatest integer of a dtype stand for, moved so that an integer is just 0."""

    low: Array
    high: Array
    dtype: Any

    @property
    def limits(self) -> tuple[int, int]:
        return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max

    @property
    def step(self) -> Array:
        least, greatest = self.limits
        return (self.high - self.low) / (greatest - least)

    @property
    def zero(self) -> int:
        """The integer for 0. The dtype need not hold it."""
        return int(self.unclamped(np.zeros_like(self.low)))

    def unclamped(self, x: Array) -> Array:
        least, greatest = self.limits
        scale = np.where(self.high == self.low, 0, (greatest - least) / (self.high - self.low))
        return rounded_away(x * scale) - (rounded_away(self.low * scale) - least)

    def quantized(self, x: Array) -> Array:
        return self.unclamped(x).astype(np.float64).clip(*self.limits).astype(self.dtype)

    def dequantized(self, integers: Array) -> Array:
        start = np.where(self.high == self.low, self.low, rounded_away(self.low / self.step) * self.step)
        return (start - self.limits[0] * self.step) + integers.astype(self.low.dtype) * self.step

    def doubled(self) -> "Span":
        return Span(self.low.astype(np.float64), self.high.astype(np.float64), self.dtype)


def rescaled(integers: Array, factors: Array) -> Array:
    """The product, rounded, with each factor first rounded to 31 bits as a kernel for integers does."""
    fractions, exponents = np.frexp(factors)
    multipliers = np.where(exponents < -31, 0, rounded_away(fractions * 2.0**31)).astype(np.int64)
    shifts = 31 - exponents.clip(-31, 30).astype(np.int64)
    return (integers * multipliers + (1 << (shifts - 1))) >> shifts
