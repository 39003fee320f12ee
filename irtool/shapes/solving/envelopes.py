"""How a size in one symbol behaves over a range of that symbol: between two parallel lines, and perhaps periodic."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from math import ceil, floor, lcm
from typing import NamedTuple

from irtool.shapes.functions import Broadcast, Choice, Minimum, Wrapped
from irtool.shapes.polynomial import VAST, Atom, Call, Expr, Maximum, Quotient, Symbol, calls_within

Number = int | Fraction


class Envelope(NamedTuple):
    """The size less `slope * symbol` lies from `low` to `high`, and repeats with `period`. A period of 0 is none."""

    slope: Number
    low: Number
    high: Number
    period: int

    @property
    def constant(self) -> int | None:
        return int(self.low) if self.slope == 0 and self.low == self.high else None

    def plus(self, other: Envelope) -> Envelope:
        period = lcm(self.period, other.period)
        return Envelope(self.slope + other.slope, self.low + other.low, self.high + other.high, period)

    def times(self, factor: int) -> Envelope:
        low, high = sorted((self.low * factor, self.high * factor))
        return Envelope(self.slope * factor, low, high, self.period if factor else 1)

    def minus(self, other: Envelope) -> Envelope:
        return self.plus(other.times(-1))


def _constant(value: int) -> Envelope:
    return Envelope(0, value, value, 1)


def _between(low: int, high: int, parts: Sequence[Envelope]) -> Envelope:
    """For a function of `parts` that is known only by its ends."""
    if low == high:
        return _constant(low)
    return Envelope(0, low, high, 0 if any(part.slope for part in parts) else lcm(*[part.period for part in parts]))


class Envelopes:
    """For the values from `first` to `last` of the only symbol."""

    def __init__(self, first: int, last: int) -> None:
        self.first = first
        self.last = last
        self._calls: dict[Atom, Envelope] = {}

    def of(self, dim: int | Expr) -> Envelope:
        if isinstance(dim, Expr):
            for call in calls_within(dim, self._calls):
                self._calls[call] = self._apply(call, list(map(self._sum, call.arguments)))
        return self._sum(dim)

    def ends(self, envelope: Envelope) -> tuple[int, int]:
        """The least and the greatest that the size can be."""
        low, high = sorted((envelope.slope * self.first, envelope.slope * self.last))
        return ceil(low + envelope.low), floor(high + envelope.high)

    def _sum(self, dim: int | Expr) -> Envelope:
        if isinstance(dim, int):
            return _constant(dim)
        terms = [reduce(self._product, map(self._atom, atoms), _constant(factor)) for atoms, factor in dim.terms]
        return reduce(Envelope.plus, terms)

    def _atom(self, atom: Atom) -> Envelope:
        return Envelope(1, 0, 0, 1) if isinstance(atom, Symbol) else self._calls[atom]

    def _product(self, a: Envelope, b: Envelope) -> Envelope:
        if a.constant is not None:
            return b.times(a.constant)
        if b.constant is not None:
            return a.times(b.constant)
        corners = [x * y for x in self.ends(a) for y in self.ends(b)]
        return _between(min(corners), max(corners), (a, b))

    def _apply(self, call: Call, arguments: list[Envelope]) -> Envelope:
        first = arguments[0]
        match call:
            case Quotient():
                return self._quotient(first, arguments[1])
            case Minimum():
                return reduce(self._minimum, arguments)
            case Maximum():
                return reduce(self._minimum, [each.times(-1) for each in arguments]).times(-1)
            case Broadcast():
                return reduce(self._broadcast, arguments)
            case Choice():
                return self._choice(*arguments)
            case Wrapped():
                half = -int(call.bounds[0])
                turns = self._quotient(first.plus(_constant(half)), _constant(2 * half))
                return first.minus(turns.times(2 * half))
        if max(map(abs, self.ends(first))) > VAST:
            raise OverflowError("a named expression is too large to bound")
        return first

    def _quotient(self, dividend: Envelope, divisor: Envelope) -> Envelope:
        (low, high), (least, greatest) = self.ends(dividend), self.ends(divisor)
        if least <= 0:
            reach = max(abs(low), abs(high))
            return _between(-reach, reach, (dividend, divisor))
        corners = [x // y for x in (low, high) for y in (least, greatest)]
        if least != greatest or min(corners) == max(corners) or not dividend.slope:
            return _between(min(corners), max(corners), (dividend, divisor))
        slope = Fraction(dividend.slope, least)
        period = dividend.period * (slope * dividend.period).denominator
        return Envelope(slope, Fraction(dividend.low - least + 1, least), Fraction(dividend.high, least), period)

    def _minimum(self, a: Envelope, b: Envelope) -> Envelope:
        low, high = self.ends(a.minus(b))
        if high <= 0 or low >= 0:
            return a if high <= 0 else b
        if a.slope == b.slope:
            return Envelope(a.slope, min(a.low, b.low), min(a.high, b.high), lcm(a.period, b.period))
        lows, highs = zip(self.ends(a), self.ends(b), strict=True)
        return _between(min(lows), min(highs), (a, b))

    def _choice(self, test: Envelope, a: Envelope, b: Envelope) -> Envelope:
        low, high = self.ends(test)
        if low >= 0 or high < 0:
            return a if low >= 0 else b
        if a.slope == b.slope:
            period = 0 if test.slope else lcm(test.period, a.period, b.period)
            return Envelope(a.slope, min(a.low, b.low), max(a.high, b.high), period)
        lows, highs = zip(self.ends(a), self.ends(b), strict=True)
        return _between(min(lows), max(highs), (test, a, b))

    def _broadcast(self, a: Envelope, b: Envelope) -> Envelope:
        low, high = self.ends(a)
        if low == high == 1 or not low <= 1 <= high:
            return b if low == high == 1 else a
        other_low, other_high = self.ends(b)
        return _between(min(low, other_low), max(high, other_high), (a, b))
