"""Comparing a tensor with what it should be, as StableHLO's reference interpreter does. Each raises `OpFails`."""

from collections.abc import Callable
from typing import Any

from irtool.values import Array, NoValues, OpFails, fail_unless, np
from irtool.values.dtypes import dtype_named, is_float, widened


def expect_equal(actual: Array, expected: Array) -> None:
    _expect(actual, expected, "is not", np.equal)


def expect_almost_equal(actual: Array, expected: Array, *, tolerance: float = 0.0001) -> None:
    def are_near(a: Array, b: Array) -> Array:
        if a.dtype.kind != "f":
            return a == b
        return (a == b) | (np.isnan(a) & np.isnan(b)) | (abs(a.astype(np.float64) - b) <= tolerance)

    _expect(actual, expected, f"is not within {tolerance:g} of", are_near)


def expect_close(actual: Array, expected: Array, *, min_ulp_difference: int = 0, max_ulp_difference: int = 1) -> None:
    """The distance is in units in the last place: the number of steps from one float to the other."""
    dtype = actual.real.dtype
    if not is_float(dtype_named(dtype) or ""):
        raise NoValues("of elements that are not floats")

    def are_close(a: Array, b: Array) -> Array:
        high, low = (_steps_from_zero(x, dtype) for x in (a, b))
        distance = np.where(np.signbit(a) == np.signbit(b), np.maximum(high, low) - np.minimum(high, low), high + low)
        are_nan = np.isnan(a) & np.isnan(b)
        distance = np.where(are_nan, 0, distance)
        is_measured = (np.isfinite(a) & np.isfinite(b)) | are_nan | (a == b)
        return is_measured & (distance >= min_ulp_difference) & (distance <= max_ulp_difference)

    _expect(actual, expected, f"is not {min_ulp_difference} to {max_ulp_difference} ULPs from", are_close)


def _steps_from_zero(x: Array, dtype: Any) -> Array:
    return np.asarray(abs(x)).astype(dtype).view(f"u{dtype.itemsize}").astype(np.uint64)


def _expect(actual: Array, expected: Array, relation: str, test: Callable[[Array, Array], Array]) -> None:
    fail_unless(actual.shape == expected.shape, f"the shape {[*actual.shape]} is not {[*expected.shape]}")
    a, b = widened(actual), widened(expected)
    holds = test(a.real, b.real) & test(a.imag, b.imag) if a.dtype.kind == "c" else test(a, b)
    if not np.all(holds):
        place = tuple(np.argwhere(np.logical_not(holds))[0].tolist())
        raise OpFails(f"{a[place]!s} {relation} {b[place]!s}" + (f", at {[*place]}" if place else ""))
