"""Sizes in floats: `ceil(n / 8)`, `h * 0.5`. A result is kept only where rounding cannot change it."""

from collections.abc import Callable
from fractions import Fraction
from math import frexp, gcd, isfinite, ldexp

from irtool import shapes
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Element, Expr, less_equal
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import terms_of
from irtool.shapes.tensor import Ratio
from irtool.values import scalars
from irtool.values.numbers import bit_width, rounded

_PRECISIONS = {"f32": 24, "f64": 53}
_MAX_SCALE = 2**40  # Far from where a float overflows or is subnormal.
_MAX_DENOMINATOR = 2**16


def computed(function: Callable[..., Element], elements: tuple[Element, ...], source: str, dtype: str) -> Element:
    """What a function of `scalars` gives in `dtype`, for floats of the dtype `source` that include a `Ratio`."""
    first = elements[0]
    if function in _ROUNDINGS and isinstance(first, Ratio):
        return _exactly(_ROUNDINGS[function](first), 1, dtype)
    exact = [ratio for ratio in map(_as_ratio, elements) if ratio]
    if len(exact) != 2 or len(elements) != 2:
        return UNKNOWN
    x, y = exact
    if function in (scalars.multiply, scalars.divide):
        return _product(x, y, source) if function is scalars.multiply else _quotient(x, y, source)
    if function not in _SCALE_KEEPING and function not in scalars.COMPARISONS:
        return UNKNOWN
    denominator = max(x.denominator, y.denominator)  # Both are powers of 2.
    outcome = function(x.numerator * (denominator // x.denominator), y.numerator * (denominator // y.denominator))
    if function in scalars.COMPARISONS:
        return bool(outcome) if isinstance(outcome, int) else outcome
    return _exactly(outcome, denominator, dtype)


def converted(element: Expr | Ratio, source: str, dtype: str) -> Element:
    """A cast to or from a float."""
    if isinstance(element, Expr):
        return _exactly(element, 1, dtype)
    if dtype in INTEGER_DTYPES:
        whole = _floor(element) if less_equal(0, element.numerator) or element.denominator == 1 else UNKNOWN
        return whole if dtype[0] != "u" and magnitude(whole) < 2 ** (bit_width(dtype) - 1) else UNKNOWN
    if _PRECISIONS.get(dtype, 0) >= _PRECISIONS[source]:
        return element
    return _exactly(element.numerator, element.denominator, dtype) if element.is_exact else UNKNOWN


def repeated_sum(element: Element, count: Dim, dtype: str) -> Element:
    """The sum of `count` equal floats, if each partial sum is exact."""
    ratio = _as_ratio(element)
    if not ratio or magnitude(_odd_part(ratio.numerator) * count) > 2 ** _PRECISIONS.get(dtype, 0):
        return UNKNOWN
    return _exactly(ratio.numerator * count, ratio.denominator, dtype)


def _as_ratio(element: Element) -> Ratio | None:
    if isinstance(element, float) and isfinite(element):
        return Ratio(*element.as_integer_ratio())
    return element if isinstance(element, Ratio) and element.is_exact else None


def _content(numerator: Dim) -> int:
    return gcd(*[factor for _, factor in terms_of(numerator)]) or 1 if isinstance(numerator, int | Expr) else 1


def _odd_part(numerator: Dim) -> Dim:
    content = _content(numerator)
    return numerator // (content & -content)


def _exactly(numerator: Element, denominator: int, dtype: str) -> Element:
    """The quotient by a power of 2, if the dtype holds it."""
    if not isinstance(numerator, int | Expr) or dtype not in _PRECISIONS:
        return UNKNOWN
    common = gcd(_content(numerator), denominator)
    numerator, denominator = numerator // common, denominator // common
    if max(_content(numerator), denominator) > _MAX_SCALE or magnitude(_odd_part(numerator)) > 2 ** _PRECISIONS[dtype]:
        return UNKNOWN
    return numerator / denominator if isinstance(numerator, int) else Ratio(numerator, denominator)


def _product(x: Ratio, y: Ratio, dtype: str) -> Element:
    exact = _exactly(x.numerator * y.numerator, x.denominator * y.denominator, dtype)
    size, factor = (y, x) if isinstance(x.numerator, int) else (x, y)
    if exact is not UNKNOWN or not isinstance(factor.numerator, int):
        return exact
    applied = Fraction(factor.numerator, factor.denominator)
    return _approximately(size, applied.limit_denominator(_MAX_DENOMINATOR), [applied], dtype)


def _quotient(x: Ratio, y: Ratio, dtype: str) -> Element:
    """TensorFlow's optimizer may multiply by the rounded reciprocal instead, so the result must hold both ways."""
    if not isinstance(y.numerator, int) or not 1 / _MAX_SCALE < abs(y.numerator) / y.denominator < _MAX_SCALE:
        return UNKNOWN
    inverse = Fraction(y.denominator, y.numerator)
    reciprocal = Fraction(rounded(float(inverse), dtype))
    if reciprocal == inverse:
        return _exactly(x.numerator * inverse.numerator, x.denominator * inverse.denominator, dtype)
    return _approximately(x, inverse.limit_denominator(_MAX_DENOMINATOR), [inverse, reciprocal], dtype)


def _approximately(size: Ratio, meant: Fraction, applied: list[Fraction], dtype: str) -> Element:
    """`size * meant`, which a kernel computes as the rounded product with one of the factors `applied`."""
    # The optimizer also folds a chain of constant factors into one, which only a power of 2 survives unchanged.
    if meant <= 0 or not less_equal(0, size.numerator) or _content(size.numerator).bit_count() != 1:
        return UNKNOWN
    scale = meant / size.denominator
    largest = magnitude(size.numerator) * float(scale) + 1
    if not isfinite(largest):
        return UNKNOWN
    precision = _PRECISIONS[dtype]
    errors = [float(factor / meant - 1) for factor in applied]
    over, under = max(*errors, 0), -min(*errors, 0)
    # A whole number must round back to itself, and any other must not reach the next whole number.
    harmless = ldexp(1, -precision - 1)
    room = 1 / scale.denominator - ldexp(1, frexp(largest)[1] - 1 - precision)
    has_floor = under <= harmless and largest * over < room
    has_ceiling = over <= harmless and largest * under < room
    if not has_floor and not has_ceiling:
        return UNKNOWN
    return Ratio(size.numerator * scale.numerator, scale.denominator, False, has_floor, has_ceiling)


def _floor(ratio: Ratio) -> Dim:
    return ratio.numerator // ratio.denominator if ratio.has_floor else UNKNOWN


def _ceiling(ratio: Ratio) -> Dim:
    return shapes.ceil_div(ratio.numerator, ratio.denominator) if ratio.has_ceiling else UNKNOWN


def _nearest(ratio: Ratio) -> Dim:
    """A tie goes down, and then up again if that gave an odd number."""
    if not ratio.is_exact or ratio.denominator == 1:
        return ratio.numerator if ratio.is_exact else UNKNOWN
    step = ratio.denominator
    raised = ratio.numerator + step // 2
    return (raised - 1) // step + raised // (2 * step) - (raised - 1) // (2 * step)


_ROUNDINGS: dict[object, Callable[[Ratio], Dim]] = {
    scalars.floor: _floor,
    scalars.ceil: _ceiling,
    scalars.round_to_even: _nearest,
}
_SCALE_KEEPING = (scalars.add, scalars.subtract, scalars.minimum, scalars.maximum)
