"""Arithmetic, comparisons and logic on single elements, any of which may be unknown or symbolic.

Results are exact; `stored` then fits them to a type. A boolean that depends on sizes is an expression worth 0 or 1.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from irtool import shapes
from irtool.shapes import UNKNOWN, Dim, Element, Expr, Unknown

Unary = Callable[[Element], Element]
Binary = Callable[[Element, Element], Element]

_MAX_EXPONENT = 64
_MODULUS = 2**64


def _binary(
    on_integers: Callable[[Dim, Dim], Element | None], on_floats: Callable[[float, float], Element] | None
) -> Binary:
    def apply(a: Element, b: Element) -> Element:
        try:
            if isinstance(a, float) and isinstance(b, float):
                return UNKNOWN if on_floats is None or math.isnan(a) or math.isnan(b) else on_floats(a, b)
            if isinstance(a, int | Expr | Unknown) and isinstance(b, int | Expr | Unknown):
                outcome = on_integers(a, b)
                return UNKNOWN if outcome is None else outcome
        except (ArithmeticError, ValueError):
            pass  # Division by zero and the like, on which kernels fail or differ.
        return UNKNOWN

    return apply


def _unary(on_integer: Callable[[Dim], Element], on_float: Callable[[float], Element]) -> Unary:
    def apply(a: Element) -> Element:
        if isinstance(a, float):
            return on_float(a) if math.isfinite(a) else UNKNOWN
        return on_integer(a) if isinstance(a, int | Expr) else UNKNOWN

    return apply


def _on_numbers(function: Callable[[int, int], Any]) -> Binary:
    return _binary(lambda a, b: function(a, b) if isinstance(a, int) and isinstance(b, int) else None, None)


def _truncated_quotient(a: Dim, b: Dim) -> Dim:
    return _sign(a) * _sign(b) * (_magnitude(a) // _magnitude(b)) if not _are_sizes(a, b) else a // b


def _for_any_divisor(division: Callable[[Dim, Dim], Dim]) -> Callable[[Dim, Dim], Dim]:
    """XLA gives -1 for a divisor of 0, so `0 / n` and `n / n` are no constants unless `n` is positive."""

    def guarded(a: Dim, b: Dim) -> Dim:
        quotient = division(a, b)
        may_be_zero = not isinstance(b, int) and not shapes.less_equal(1, b)
        return UNKNOWN if isinstance(quotient, int) and may_be_zero else quotient

    return guarded


def _are_sizes(a: Dim, b: Dim) -> bool:
    return bool(shapes.less_equal(0, a) and shapes.less_equal(0, b))


def _sign(a: Dim) -> Dim:
    return shapes.maximum(shapes.minimum(a, 1), -1)


def _magnitude(a: Dim) -> Dim:
    return shapes.as_size(shapes.maximum(a, -a))


def _is_less(a: Dim, b: Dim) -> Dim:
    certain = shapes.less(a, b)
    return shapes.minimum(shapes.maximum(b - a, 0), 1) if certain is None else certain


def _is_equal(a: Dim, b: Dim) -> Dim:
    certain = shapes.equal(a, b)
    return 1 - shapes.minimum(_magnitude(a - b), 1) if certain is None else certain


def _integer_power(base: Dim, exponent: Dim) -> Dim | None:
    if not isinstance(exponent, int) or exponent < 0:
        return None
    if isinstance(base, int):
        return pow(base, exponent, _MODULUS)
    return shapes.product([base] * exponent) if exponent <= _MAX_EXPONENT else None


def _float_power(base: float, exponent: float) -> Element:
    """Kernels approximate powers, so only whole ones that a single-precision float holds are certain."""
    outcome = math.pow(base, exponent)
    return (
        outcome if base.is_integer() and exponent.is_integer() and exponent >= 0 and abs(outcome) <= 2**24 else UNKNOWN
    )


def _whole(rounding: Callable[[float], int]) -> Unary:
    """Of floats only: TensorFlow's `Round` of an integer is not that integer."""
    return _unary(lambda a: UNKNOWN, lambda a: math.copysign(rounding(a), a))


def _with_sign(number: float) -> tuple[float, float]:
    """A key by which -0 is less than +0."""
    return number, math.copysign(1, number)


add = _binary(operator.add, operator.add)
subtract = _binary(operator.sub, operator.sub)
multiply = _binary(operator.mul, operator.mul)
divide = _binary(_for_any_divisor(_truncated_quotient), operator.truediv)
floor_divide = _binary(_for_any_divisor(operator.floordiv), None)
floor_modulo = _binary(operator.mod, operator.mod)
truncate_modulo = _binary(lambda a, b: a - b * _truncated_quotient(a, b), math.fmod)
power = _binary(_integer_power, _float_power)
maximum = _binary(shapes.maximum, partial(max, key=_with_sign))
minimum = _binary(shapes.minimum, partial(min, key=_with_sign))
less = _binary(_is_less, operator.lt)
less_equal = _binary(lambda a, b: _is_less(a, b + 1), operator.le)
logical_and = _binary(lambda a, b: 0 if 0 in (a, b) else shapes.minimum(a, b), None)
logical_or = _binary(lambda a, b: 1 if 1 in (a, b) else shapes.maximum(a, b), None)
bitwise_and = _on_numbers(operator.and_)
bitwise_or = _on_numbers(operator.or_)
bitwise_xor = _on_numbers(operator.xor)
_equal_numbers = _binary(_is_equal, operator.eq)

negate = _unary(operator.neg, operator.neg)
absolute = _unary(_magnitude, abs)
sign = _unary(_sign, lambda a: math.copysign(a != 0, a))
logical_not = _unary(lambda a: 1 - a, lambda a: UNKNOWN)
invert = _unary(lambda a: -1 - a, lambda a: UNKNOWN)
square_root = _unary(lambda a: UNKNOWN, lambda a: math.sqrt(a) if a >= 0 else UNKNOWN)
floor = _whole(math.floor)
ceil = _whole(math.ceil)
round_to_even = _whole(round)


def equal(a: Element, b: Element) -> Element:
    return a == b if isinstance(a, str) and isinstance(b, str) else _equal_numbers(a, b)


def not_equal(a: Element, b: Element) -> Element:
    return logical_not(equal(a, b))


def greater(a: Element, b: Element) -> Element:
    return less(b, a)


def greater_equal(a: Element, b: Element) -> Element:
    return less_equal(b, a)


COMPARISONS = (equal, not_equal, less, less_equal, greater, greater_equal)
"""In the order of MLIR's integer predicates."""


def rectify(a: Element) -> Element:
    return maximum(a, 0.0 if isinstance(a, float) else 0)


def is_nonzero(a: Element) -> Element:
    return not_equal(a, 0.0 if isinstance(a, float) else 0)


def choose(condition: Element, then: Element, otherwise: Element) -> Element:
    if isinstance(condition, int):
        return then if condition else otherwise
    if isinstance(condition, Expr) and isinstance(then, int | Expr) and isinstance(otherwise, int | Expr):
        # The form with a product keeps a choice between booleans a polynomial in them.
        if all(shapes.less_equal(0, each) and shapes.less_equal(each, 1) for each in (then, otherwise)):
            return otherwise + condition * (then - otherwise)
        return shapes.select(shapes.is_true(condition), then, otherwise)
    return then if equal(then, otherwise) == 1 else UNKNOWN
