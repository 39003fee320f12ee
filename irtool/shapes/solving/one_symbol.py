"""Solving a condition in one symbol exactly.

With constant divisors such a condition is, range by range, always true, always false or periodic, and then one period
decides it. That turns `2 * (h // 2) == h` at three levels into `h % 8 == 0`.
"""

from math import gcd, lcm
from typing import NamedTuple

from irtool.shapes.conditions import Condition, Junction, Operator, Relation
from irtool.shapes.polynomial import Expr, Symbol, constant_term
from irtool.shapes.solving.budget import Budget, weight
from irtool.shapes.solving.envelopes import Envelope, Envelopes
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.size_sets import Piece, SizeSet

_MAX_RANGES = 400
_MAX_TABLE = 4096
_SHORT_RANGE = 8
_EVALUATIONS_PER_STEP = 4


class _Verdict(NamedTuple):
    """What a condition is over a range: it always or never `holds`, or it repeats with `period`, unless that is 0."""

    holds: bool | None
    period: int = 1


def restricted(values: SizeSet, condition: Condition, budget: Budget) -> SizeSet | None:
    """Those of `values` that meet a condition in their symbol. None if it takes too long to find out."""
    congruence = _as_congruence(condition)
    if congruence and all(piece.period <= _MAX_TABLE for piece in values.pieces):
        budget.spend(sum([piece.period for piece in values.pieces]) // _EVALUATIONS_PER_STEP)
        return SizeSet([piece.intersection(congruence._replace(last=piece.last)) for piece in values.pieces])
    kept: list[Piece] = []
    pending = values.pieces[::-1]
    for _ in range(_MAX_RANGES + len(pending)):
        if not pending:
            return SizeSet(kept)
        if budget.is_spent:
            break
        piece = pending.pop()
        solved = _solved(piece, condition, budget)
        if solved is None:
            middle = min((piece.first + piece.last) // 2, 16 * (piece.first + piece.period))
            halves = (piece.within(middle + 1, piece.last), piece.within(piece.first, middle))
            pending += [half.trimmed() for half in halves if half.size]
        else:
            kept += solved
    return None


def _as_congruence(condition: Condition) -> Piece | None:
    """The solutions of `(a * n + b) % m == 0`, where `m` may be too large for a table."""
    if not isinstance(condition, Relation) or condition.operator is not Operator.DIVISIBLE:
        return None
    dividend, modulus = condition.left, condition.right
    if not isinstance(dividend, Expr) or not isinstance(modulus, int) or dividend.weight != 1:
        return None
    ((atom,), factor), offset = dividend.terms[0], constant_term(dividend)
    if not isinstance(atom, Symbol) or modulus <= 0 or gcd(factor, modulus) != 1:
        return None
    return Piece(0, 0, modulus, (-offset * pow(factor, -1, modulus) % modulus,))


def _solved(piece: Piece, condition: Condition, budget: Budget) -> list[Piece] | None:
    def holds_at(value: int) -> bool:
        return Point(lambda _: value).meets(condition)

    budget.spend(2 * weight(condition))
    if piece.size <= _SHORT_RANGE:
        return [piece.within(value, value) for value in piece.ascending() if holds_at(value)]
    try:
        verdict = _verdict(Envelopes(piece.first, piece.last), condition)
    except OverflowError:
        return None
    if verdict.holds is not None:
        return [piece] if verdict.holds else []
    period = lcm(piece.period, verdict.period)
    sample = piece.within(piece.first, piece.first + period - 1)
    if not period or sample.size > _MAX_TABLE:
        return None
    budget.spend(sample.size * weight(condition) // _EVALUATIONS_PER_STEP)
    residues = sorted([value % period for value in sample.ascending() if holds_at(value)])
    return [Piece(piece.first, piece.last, period, tuple(residues))]


def _verdict(envelopes: Envelopes, condition: Condition) -> _Verdict:
    if isinstance(condition, Junction):
        return _joined([_verdict(envelopes, part) for part in condition.parts], condition.needs_all)
    operator, left, right = condition
    if operator is Operator.DIVISIBLE:
        return _divisibility(envelopes, left, right)
    a, b = envelopes.of(left), envelopes.of(right)
    if operator is Operator.BROADCASTABLE:
        one = envelopes.of(1)
        cases = [_sign(envelopes, Operator.EQUALS, gap) for gap in (a.minus(b), a.minus(one), b.minus(one))]
        return _joined(cases, needs_all=False)
    return _sign(envelopes, operator, b.minus(a))


def _divisibility(envelopes: Envelopes, dividend: int | Expr, divisor: int | Expr) -> _Verdict:
    remainder = dividend % divisor
    if not isinstance(remainder, int | Expr):
        return _Verdict(None, 0)
    return _sign(envelopes, Operator.EQUALS, envelopes.of(remainder))


def _sign(envelopes: Envelopes, operator: Operator, gap: Envelope) -> _Verdict:
    """For a comparison whose right side exceeds its left by `gap`."""
    low, high = envelopes.ends(gap)
    if operator is Operator.AT_MOST:
        if low >= 0 or high < 0:
            return _Verdict(low >= 0)
    elif low == high or not low <= 0 <= high:
        return _Verdict((low == high == 0) == (operator is Operator.EQUALS))
    return _Verdict(None, 0 if gap.slope else gap.period)


def _joined(verdicts: list[_Verdict], needs_all: bool) -> _Verdict:
    undecided = [verdict for verdict in verdicts if verdict.holds is not needs_all]
    if any(verdict.holds is not None for verdict in undecided):
        return _Verdict(not needs_all)
    return _Verdict(None, lcm(*[verdict.period for verdict in undecided])) if undecided else _Verdict(needs_all)
