"""Sizes that are not plain numbers: the unknown size, and polynomials over symbols.

A polynomial is canonical and interned, so two that are equal as polynomials are the same object. What is not
a polynomial (a quotient, a minimum) is an opaque `Call` that takes part like a symbol.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import count
from math import gcd, inf

from irtool.interning import Interned

MAX_SIZE = 2**63 - 1
MAX_EXPRESSION_ATOMS = 64

_serials = count()


def next_serial() -> int:
    """Symbols made from now on have a higher serial than this."""
    return next(_serials)


class Unknown:
    """A number about which nothing is known. Two of them need not be equal, although `==` says so."""

    def _absorb(self, other: Dim) -> Dim:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb

    def __mul__(self, other: Dim) -> Dim:
        return 0 if other == 0 else self

    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self

    def __repr__(self) -> str:
        return "?"


UNKNOWN = Unknown()


class Symbol:
    """One size, zero or more, that is fixed while the code that mentions it runs. `origin` is the maker's note."""

    __slots__ = ("name", "origin", "serial")
    bounds = (0, inf)
    weight = 1

    def __init__(self, name: str | None = None, origin: object = None) -> None:
        self.name = name
        self.origin = origin
        self.serial = next_serial()

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset((self,))


class Call(Interned):
    """`//`, `min`, `max`, `broadcast`, or `size`: its argument, known not to be negative."""

    function: str
    arguments: tuple[int | Expr, ...]

    @cached_property
    def serial(self) -> int:
        return next_serial()

    @cached_property
    def weight(self) -> int:
        return 1 + sum(argument.weight for argument in self.arguments if isinstance(argument, Expr))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[argument.symbols for argument in self.arguments if isinstance(argument, Expr)])

    @cached_property
    def bounds(self) -> tuple[float, float]:
        lows, highs = zip(*map(bounds, self.arguments), strict=True)
        match self.function:
            case "min":
                return min(lows), min(highs)
            case "max":
                return max(lows), max(highs)
            case "//" if lows[1] >= 0:
                divisor = max(lows[1], 1)
                low, high = (end if abs(end) == inf else end // divisor for end in (lows[0], highs[0]))
                return (low, high) if lows[1] == highs[1] else (min(low, 0), max(high, 0))
            case "//":
                return -inf, inf
        return max(min(lows), 0), max(highs)


Atom = Symbol | Call
Monomial = tuple[Atom, ...]


class Expr(Interned):
    """A sum of (monomial, coefficient) terms that is not a constant. The constant term, if any, is last."""

    terms: tuple[tuple[Monomial, int], ...]

    @cached_property
    def weight(self) -> int:
        return sum(atom.weight for monomial, _ in self.terms for atom in monomial)

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[atom.symbols for monomial, _ in self.terms for atom in monomial])

    @cached_property
    def atom(self) -> Atom | None:
        """The symbol or call that this is, if it is no more than that."""
        (monomial, coefficient), *rest = self.terms
        return monomial[0] if not rest and coefficient == 1 and len(monomial) == 1 else None

    @cached_property
    def bounds(self) -> tuple[float, float]:
        low: float = 0
        high: float = 0
        for monomial, coefficient in self.terms:
            ends: list[float] = [coefficient]
            for atom in monomial:
                ends = [a * b if a and b else 0 for a in (min(ends), max(ends)) for b in atom.bounds]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def __add__(self, other: Dim) -> Dim:
        return UNKNOWN if isinstance(other, Unknown) else polynomial(self.terms + terms_of(other))

    def __mul__(self, other: Dim) -> Dim:
        if isinstance(other, Unknown):
            return UNKNOWN
        return polynomial(
            (tuple(sorted(left + right, key=_serial)), a * b) for left, a in self.terms for right, b in terms_of(other)
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _quotient(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - self // other * other

    def __rmod__(self, other: Dim) -> Dim:
        return other - other // self * self


Dim = int | Unknown | Expr
"""A size, or an element of a partly known integer tensor. All three kinds have `+ - * // %`."""


def bounds(dim: Dim) -> tuple[float, float]:
    """The least and the greatest that `dim` can be."""
    return (dim, dim) if isinstance(dim, int) else dim.bounds if isinstance(dim, Expr) else (-inf, inf)


def terms_of(dim: int | Expr) -> tuple[tuple[Monomial, int], ...]:
    return dim.terms if isinstance(dim, Expr) else (((), dim),)


def polynomial(terms: Iterable[tuple[Monomial, int]]) -> Dim:
    """The canonical sum of these terms; unknown when it is too large to be worth keeping."""
    totals: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        totals[monomial] = totals.get(monomial, 0) + coefficient
    kept = [term for term in totals.items() if term[1]]
    if not any(monomial for monomial, _ in kept):
        return totals.get((), 0)
    if any(abs(coefficient) > MAX_SIZE for _, coefficient in kept):
        return UNKNOWN
    result = Expr(tuple(sorted(kept, key=lambda term: (-len(term[0]), [atom.serial for atom in term[0]]))))
    return result if result.weight <= MAX_EXPRESSION_ATOMS else UNKNOWN


def of_atom(atom: Atom) -> Dim:
    return Expr((((atom,), 1),)) if atom.weight <= MAX_EXPRESSION_ATOMS else UNKNOWN


def new_symbol(name: str | None = None, origin: object = None) -> Dim:
    return of_atom(Symbol(name, origin))


def exact_quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    """The polynomial that gives `dividend` when multiplied by `divisor`, if there is one."""
    if isinstance(dividend, Unknown) or isinstance(divisor, Unknown) or divisor == 0:
        return None
    leading, factor = terms_of(divisor)[0]
    quotient: Dim = 0
    while dividend != 0:
        if isinstance(dividend, Unknown):
            return None
        monomial, coefficient = terms_of(dividend)[0]
        if coefficient % factor or any(monomial.count(atom) < leading.count(atom) for atom in leading):
            return None
        rest = list(monomial)
        for atom in leading:
            rest.remove(atom)
        step = polynomial([(tuple(rest), coefficient // factor)])
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


def _serial(atom: Atom) -> int:
    return atom.serial


def _quotient(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(dividend, Unknown) or isinstance(divisor, Unknown) or divisor == 0:
        return UNKNOWN
    if isinstance(divisor, Expr):
        exact = exact_quotient(dividend, divisor)
        return of_atom(Call("//", (dividend, divisor))) if exact is None else exact
    if divisor < 0:
        return -dividend // -divisor
    terms = terms_of(dividend)
    whole = polynomial((monomial, c // divisor) for monomial, c in terms if not monomial or c % divisor == 0)
    rest = dividend - whole * divisor
    return whole + (_irreducible_quotient(rest, divisor) if isinstance(rest, Expr) else rest // divisor)


def _irreducible_quotient(dividend: Expr, divisor: int) -> Dim:
    common = gcd(divisor, *[coefficient for monomial, coefficient in dividend.terms if monomial])
    if common > 1:
        return dividend // common // (divisor // common)
    for monomial, coefficient in dividend.terms:
        inner = monomial[0] if coefficient == 1 and len(monomial) == 1 else None
        if isinstance(inner, Call) and inner.function == "//" and isinstance(step := inner.arguments[1], int):
            # (x // a + y) // b is (x + a * y) // (a * b), which keeps stacked strides small.
            return (inner.arguments[0] + (dividend - of_atom(inner)) * step) // (step * divisor)
    quotient = Call("//", (dividend, divisor))
    low, high = quotient.bounds
    return int(low) if low == high else UNKNOWN if divisor > MAX_SIZE else of_atom(quotient)
