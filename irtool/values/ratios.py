"""Sizes in floats: `ceil(n / 8)`, `h * 0.5`.

A float carries the limits within which rounding cannot change it. They are assumed only once it becomes an integer
or a boolean again, so that a size that is merely averaged over bounds nothing.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, frexp, gcd, isfinite, ldexp

from irtool import shapes
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Element, Expr, less_equal
from irtool.shapes.exactness import Limit, try_to_assume
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import terms_of
from irtool.shapes.tensor import Ratio
from irtool.values import scalars
from irtool.values.numbers import integer_width, rounded

_PRECISIONS = {"f32": 24, "f64": 53}
_MAX_SCALE = 2**40  # Far from where a float overflows or is subnormal.
_MAX_DENOMINATOR = 2**16
_SMALL_INPUT_ELEMENTS = 2**16  # An expression that is not exact even for these would only mislead.


def computed(function: Callable[..., Element], elements: tuple[Element, ...], source: str, dtype: str) -> Element:
    """What a function of `scalars` gives in `dtype`, for floats of the dtype `source` that include a `Ratio`."""
    return _within_limits_of(elements, _computed(function, elements, source, dtype))


def _within_limits_of(operands: Sequence[Element], result: Element) -> Element:
    return _limited(result, [limit for each in operands if isinstance(each, Ratio) for limit in each.limits])


def _limited(result: Element, limits: list[Limit]) -> Element:
    if not limits or result is UNKNOWN:
        return result
    if isinstance(result, int | Expr):
        return result if try_to_assume(limits) else UNKNOWN
    ratio = result if isinstance(result, Ratio) else _as_ratio(result)
    return ratio.within(limits) if ratio else UNKNOWN


def _computed(function: Callable[..., Element], elements: tuple[Element, ...], source: str, dtype: str) -> Element:
    first = elements[0]
    if function in _ROUNDINGS and isinstance(first, Ratio):
        whole = _exactly(_ROUNDINGS[function](first), 1, dtype)
        if first.is_exact or function is not scalars.round_to_even:
            return whole
        below_half_a_step = Limit(first.numerator, 2 ** (_PRECISIONS["f32"] - 2))
        return _limited(whole, [below_half_a_step]) if _is_wide(below_half_a_step) else UNKNOWN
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
        whole = shapes.select(shapes.at_most(0, element.numerator), _floor(element), _ceiling(element))
        fits = Limit(whole, 2 ** (integer_width(dtype) - 1) - 1)
        return whole if dtype[0] != "u" and _is_wide(fits) and try_to_assume([*element.limits, fits]) else UNKNOWN
    if _PRECISIONS.get(dtype, 0) >= _PRECISIONS[source]:
        return element
    narrowed = _exactly(element.numerator, element.denominator, dtype) if element.is_exact else UNKNOWN
    return _within_limits_of([element], narrowed)


def repeated_sum(element: Element, count: Dim, dtype: str) -> Element:
    """The sum of `count` equal floats. Each partial sum is exact if the last one has few enough digits."""
    ratio = _as_ratio(element)
    if not ratio or dtype not in _PRECISIONS:
        return UNKNOWN
    digits = Limit(_odd_part(ratio.numerator) * count, 2 ** _PRECISIONS[dtype])
    total = _exactly(ratio.numerator * count, ratio.denominator, dtype) if _is_wide(digits) else UNKNOWN
    return _limited(total, [*ratio.limits, digits])


def range_length(start: Element, limit: Element, delta: Element, dtype: str) -> Dim:
    """`ceil((limit - start) / delta)`. It requires the steps to lead toward `limit`."""
    if not isinstance(delta, float):
        return UNKNOWN
    span = _as_ratio(computed(scalars.subtract, (limit, start) if delta > 0 else (start, limit), dtype, dtype))
    if span is None or not try_to_assume(span.limits):
        return UNKNOWN
    shapes.require(shapes.at_most(0, span.numerator), "The steps of a range lead away from its limit")
    span = Ratio(shapes.as_size(span.numerator), span.denominator)
    steps = computed(scalars.divide, (span, abs(delta)), dtype, dtype)
    if isinstance(steps, float):
        return ceil(steps)
    return shapes.plain(_ceiling(steps)) if isinstance(steps, Ratio) and try_to_assume(steps.limits) else UNKNOWN


def _is_wide(limit: Limit) -> bool:
    """Whether it leaves enough inputs to be worth stating."""
    return magnitude(limit.value, _SMALL_INPUT_ELEMENTS) <= limit.greatest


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
    digits = Limit(_odd_part(numerator), 2 ** _PRECISIONS[dtype])
    if max(_content(numerator), denominator) > _MAX_SCALE or not _is_wide(digits):
        return UNKNOWN
    return Ratio(numerator, denominator).within([digits])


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
    if meant <= 0 or _content(size.numerator).bit_count() != 1:
        return UNKNOWN
    scale = meant / size.denominator
    precision = _PRECISIONS[dtype]
    errors = [float(factor / meant - 1) for factor in applied]
    over, under = max(*errors, 0), -min(*errors, 0)
    # A whole number must round back to itself, and any other must not reach the next whole number.
    harmless = ldexp(1, -precision - 1)
    has_floor, has_ceiling = under <= harmless, over <= harmless
    if not less_equal(0, size.numerator):  # Below zero, the floor and the ceiling change places.
        has_floor = has_ceiling = has_floor and has_ceiling
    drift = max(over if has_floor else 0, under if has_ceiling else 0)

    def is_too_large(numerator: int) -> bool:
        largest = numerator * float(scale) + 1
        return largest * drift + ldexp(1, frexp(largest)[1] - 1 - precision) >= 1 / scale.denominator

    limit = Limit(size.numerator, bisect_left(range(2**precision + 1), True, key=is_too_large) - 1)
    if not (has_floor or has_ceiling) or not _is_wide(limit):
        return UNKNOWN
    return Ratio(size.numerator * scale.numerator, scale.denominator, False, has_floor, has_ceiling, [limit])


def _floor(ratio: Ratio) -> Dim:
    return ratio.numerator // ratio.denominator if ratio.has_floor else UNKNOWN


def _ceiling(ratio: Ratio) -> Dim:
    return shapes.ceil_div(ratio.numerator, ratio.denominator) if ratio.has_ceiling else UNKNOWN


def _nearest(ratio: Ratio) -> Dim:
    """A tie goes down, and then up again if that gave an odd number."""
    if not ratio.is_exact:
        # With an odd denominator there are no ties, and an error below half a step changes nothing.
        is_close = ratio.has_floor and ratio.has_ceiling and ratio.denominator % 2
        return (2 * ratio.numerator + ratio.denominator) // (2 * ratio.denominator) if is_close else UNKNOWN
    if ratio.denominator == 1:
        return ratio.numerator
    step = ratio.denominator
    raised = ratio.numerator + step // 2
    return (raised - 1) // step + raised // (2 * step) - (raised - 1) // (2 * step)


_ROUNDINGS: dict[object, Callable[[Ratio], Dim]] = {
    scalars.floor: _floor,
    scalars.ceil: _ceiling,
    scalars.round_to_even: _nearest,
}
_SCALE_KEEPING = (scalars.add, scalars.subtract, scalars.minimum, scalars.maximum)
