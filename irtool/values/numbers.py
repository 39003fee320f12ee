"""Numbers as a kernel holds them: integers wrap around, and floats are rounded to their type."""

from collections.abc import Sequence
from functools import cache
from math import copysign, frexp, inf, isfinite, ldexp
from sys import float_info

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Element, Expr, dims, less_equal
from irtool.shapes.exactness import Limit, try_to_assume
from irtool.shapes.magnitude import EVERYDAY_ELEMENTS, magnitude

FLOAT_DTYPES = frozenset({"bf16", "f16", "f32", "f64"})

# Sizes pass through these even where they may wrap around, and through narrower ones only where they cannot.
_WIDE_DTYPES = frozenset({"i32", "i64", "index"})

_LEAST_NORMAL_F32 = 2.0**-126

# Bits of precision, the least exponent of a normal number, and the exponent that overflows, as `frexp` counts them.
_FLOAT_FORMATS = {"bf16": (8, -125, 129), "f16": (11, -13, 17), "f32": (24, -125, 129)}


def rounded(value: float, dtype: str) -> float:
    """The nearest number of a float type, with ties to even."""
    if dtype not in _FLOAT_FORMATS or not isfinite(value):
        return value
    precision, least, overflow = _FLOAT_FORMATS[dtype]
    exponent = frexp(value)[1]
    if exponent >= overflow:
        return copysign(inf, value)
    unit = max(exponent, least) - precision
    nearest = ldexp(round(ldexp(value, -unit)), unit)
    return copysign(inf if frexp(nearest)[1] >= overflow else nearest, value)


def integer_width(dtype: str) -> int:
    return 64 if dtype == "index" else int(dtype.lstrip("ui"))


def wrapped(value: int, dtype: str) -> int:
    least, modulus = _integer_range(dtype)
    return (value - least) % modulus + least


@cache
def _integer_range(dtype: str) -> tuple[int, int]:
    """The least value, and the number of values."""
    count: int = 2 ** integer_width(dtype)
    return 0 if dtype.startswith("u") else -count // 2, count


def stored(value: Element, dtype: str) -> Element:
    """The outcome of exact arithmetic, as a tensor of this type holds it."""
    if isinstance(value, Expr):
        return _stored_size(value, dtype)
    if isinstance(value, int) and dtype in INTEGER_DTYPES:
        return wrapped(value, dtype)
    if isinstance(value, int | float) and dtype in FLOAT_DTYPES:
        nearest = rounded(float(value), dtype)
        # Kernels flush subnormal numbers to zero, or not, by device and build.
        return UNKNOWN if 0 < abs(nearest) < (float_info.min if dtype == "f64" else _LEAST_NORMAL_F32) else nearest
    return bool(value) if isinstance(value, int) and dtype == "i1" else UNKNOWN


def _stored_size(value: Expr, dtype: str) -> Element:
    if dtype in _WIDE_DTYPES:
        limit = Limit(value, 2 ** (integer_width(dtype) - 1) - 1)
        is_exact = magnitude(value, EVERYDAY_ELEMENTS) <= limit.greatest and try_to_assume([limit])
        return value if is_exact else dims.wrapped(value, integer_width(dtype))
    if dtype not in INTEGER_DTYPES:
        return value if dtype == "i1" else UNKNOWN
    is_unsigned = dtype.startswith("u")
    if is_unsigned and not less_equal(0, value):
        return UNKNOWN
    return value if magnitude(value) < 2 ** (integer_width(dtype) - (0 if is_unsigned else 1)) else UNKNOWN


def exact_sum(terms: Sequence[Element], dtype: str) -> Element:
    """The sum of floats, if it is the same in whatever order and precision a kernel adds them."""
    floats = [term for term in terms if isinstance(term, float) and isfinite(term)]
    if len(floats) < len(terms):
        return UNKNOWN
    denominator = max((term.as_integer_ratio()[1] for term in floats), default=1)
    precision = _FLOAT_FORMATS[dtype][0] if dtype in _FLOAT_FORMATS else float_info.mant_dig
    exact = len(floats) <= 2 or sum(map(abs, floats)) < 2**precision / denominator
    return stored(sum(floats), dtype) if exact else UNKNOWN
