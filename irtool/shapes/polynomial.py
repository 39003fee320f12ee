"""Sizes that are not plain numbers: the unknown size, and polynomials over symbols.

A polynomial is canonical and interned, so two that are equal as polynomials are the same object. What is not
a polynomial (a quotient, a minimum) is an opaque `Call` that takes part like a symbol. Those that the arithmetic
itself makes are defined here, and the others in `functions.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from math import gcd, inf
from operator import attrgetter
from typing import Any, TypeVar, cast

MAX_INT64 = 2**63 - 1
VAST = 2**128
"""Numbers past this are not kept: a size that squares itself at each of many steps would fill the memory."""

MAX_EXPRESSION_ATOMS = 64
"""A larger expression gets a name, and counts as one atom from then on."""

# Past these an expression is unknown, so that the work on one stays bounded.
MAX_NAMED_ATOMS = 4 * MAX_EXPRESSION_ATOMS
MAX_SYMBOLS = 128
MAX_DEPTH = 512

Bound = int | float
"""An exact integer, or an infinity. A compiled `float` would round it."""

Function = TypeVar("Function", bound=Callable[[Any, Any], Any])

_serials = count()
_serial = attrgetter("serial")
_newest = attrgetter("newest")


def next_serial() -> int:
    """Symbols made from now on have a higher serial than this."""
    return next(_serials)


class Unknown:
    """A number about which nothing is known. Two of them need not be equal, although `==` says so."""

    def _absorb(self, other: Dim) -> Dim:
        return UNKNOWN

    __add__ = __radd__ = __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb

    def __mul__(self, other: Dim) -> Dim:
        return 0 if other == 0 else UNKNOWN

    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return UNKNOWN

    def __repr__(self) -> str:
        return "?"


UNKNOWN = Unknown()


class Symbol:
    """One size, zero or more, that is fixed while the code that mentions it runs. `origin` is the maker's note.

    `table` interns the calls and polynomials whose newest symbol this is, so they go when the run's symbols do.
    `products` has, for each tensor that it is a size of, the symbols and the product of the numbers: see
    `magnitude.note_shape`.
    """

    __slots__ = ("bounds", "name", "newest", "origin", "products", "serial", "symbols", "table")
    weight = 1
    depth = 0
    is_marked = False
    may_wrap = False

    def __init__(self, name: str | None = None, origin: object = None, bounds: tuple[Bound, Bound] = (0, inf)) -> None:
        self.name = name
        self.origin = origin
        self.bounds = bounds
        self.products: tuple[tuple[tuple[Symbol, ...], float], ...] = ()
        self.serial = next_serial()
        self.newest = self
        self.symbols = frozenset((self,))
        self.table: dict[object, Any] = {}


class _Compound:
    """What follows from the parts. `weight` counts the atoms, and `depth` the calls within calls.

    `is_marked` says that one of the calls is a `NotNegative`, and `may_wrap` that one is a `Wrapped`.
    """

    __slots__ = ("bounds", "depth", "is_marked", "may_wrap", "newest", "symbols", "weight")

    def __init__(self, parts: Sequence[Atom | Expr], newest: Symbol, bounds: tuple[Bound, Bound]) -> None:
        self.newest = newest
        self.bounds = bounds
        self.weight = self.depth = 0
        self.is_marked = self.may_wrap = False
        self.symbols = newest.symbols
        for part in parts:
            self.weight += part.weight
            if part.depth:
                self.depth = max(self.depth, part.depth)
                self.is_marked |= part.is_marked
                self.may_wrap |= part.may_wrap
            if not part.symbols <= self.symbols:
                self.symbols |= part.symbols


class Call(_Compound):
    """A function of sizes that is no polynomial. Each subclass is one function. Get an instance from `call`."""

    __slots__ = ("arguments", "serial")

    def __init__(self, arguments: tuple[int | Expr, ...], newest: Symbol) -> None:
        ends = self.ends(*zip(*map(bounds, arguments), strict=True))
        super().__init__([part for part in arguments if isinstance(part, Expr)], newest, ends)
        self.arguments = arguments
        self.serial = next_serial()
        self.weight += 1
        self.depth += 1

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        """The least and the greatest result, from those of each argument."""
        raise NotImplementedError

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        """The result for numbers. Where the function is undefined it is arbitrary: the op has a condition for that."""
        raise NotImplementedError


class Quotient(Call):
    """`dividend // divisor`."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        if lows[1] < 0:
            return -inf, inf
        divisor = max(lows[1], 1)
        low, high = (end if abs(end) == inf else end // divisor for end in (lows[0], highs[0]))
        return (low, high) if lows[1] == highs[1] else (min(low, 0), max(high, 0))

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return numbers[0] // numbers[1] if numbers[1] else 0


class Maximum(Call):
    """The greatest of two or more."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return max(lows), max(highs)

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return max(numbers)


class Annotation(Call):
    """Its value is that of its one argument, about which it says something more."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return lows[0], highs[0]

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return max(min(numbers[0], VAST), -VAST)


class Named(Annotation):
    """An expression too long to write out. It is written as the symbol `alias`, whose origin is this call."""

    __slots__ = ("alias",)

    def __init__(self, arguments: tuple[int | Expr, ...], newest: Symbol) -> None:
        super().__init__(arguments, newest)
        self.alias = Symbol(origin=self)
        self.weight = 1


def _loosened(low: Bound, high: Bound) -> tuple[Bound, Bound]:
    return -inf if low < -VAST else min(low, VAST), inf if high > VAST else max(high, -VAST)


Atom = Symbol | Call
Monomial = tuple[Atom, ...]
Terms = tuple[tuple[Monomial, int], ...]


def remembered(function: Function) -> Function:
    """For a pure function of two sizes: keeps each answer on an expression that it is about."""

    def remembering(a: Dim, b: Dim) -> Any:
        holder = a if isinstance(a, Expr) else b
        if not isinstance(holder, Expr):
            return function(a, b)
        answer = holder.answers.get(key := (function, a, b))
        if answer is None:
            answer = holder.answers[key] = function(a, b)
        return answer

    return cast(Function, remembering)


class Expr(_Compound):
    """A sum of (monomial, coefficient) terms that is not a constant. The constant term, if any, is last.

    `atom` is the symbol or call that this is, if it is no more than that.
    """

    __slots__ = ("answers", "atom", "terms")

    def __init__(self, terms: Terms, newest: Symbol) -> None:
        low: Bound = 0
        high: Bound = 0
        atoms: list[Atom] = []
        for monomial, coefficient in terms:
            ends: tuple[Bound, Bound] = (coefficient, coefficient)
            for atom in monomial:
                corners = [a * b if a and b else 0 for a in ends for b in atom.bounds]
                ends = _loosened(min(corners), max(corners))
            low, high = low + ends[0], high + ends[1]
            atoms += monomial
        super().__init__(atoms, newest, (low, high))
        self.terms = terms
        self.atom = atoms[0] if terms == (((atoms[0],), 1),) else None
        self.answers: dict[object, Any] = {}

    @remembered
    def __add__(self, other: Dim) -> Dim:
        return UNKNOWN if isinstance(other, Unknown) else polynomial(self.terms + terms_of(other))

    @remembered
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
        return _difference(self, other)

    def __rsub__(self, other: Dim) -> Dim:
        return _difference(other, self)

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


def bounds(dim: Dim) -> tuple[Bound, Bound]:
    """The least and the greatest that `dim` can be."""
    return (dim, dim) if isinstance(dim, int) else dim.bounds if isinstance(dim, Expr) else (-inf, inf)


def terms_of(dim: int | Expr) -> Terms:
    return dim.terms if isinstance(dim, Expr) else (((), dim),)


def constant_term(dim: int | Expr) -> int:
    monomial, coefficient = terms_of(dim)[-1]
    return 0 if monomial else coefficient


def polynomial(terms: Iterable[tuple[Monomial, int]]) -> Dim:
    """The canonical sum of these terms; unknown when it is too large to be worth keeping."""
    totals: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        totals[monomial] = totals.get(monomial, 0) + coefficient
    kept = [term for term in totals.items() if term[1]]
    atoms = [atom for monomial, _ in kept for atom in monomial]
    if not atoms:
        return totals.get((), 0)
    if len(atoms) > MAX_NAMED_ATOMS or max(map(abs, totals.values())) > MAX_INT64:
        return UNKNOWN
    if len(kept) > 1:
        kept.sort(key=lambda term: _term_order(term[0]))
    return _interned(tuple(kept), max(map(_newest, atoms), key=_serial))


def _term_order(monomial: Monomial) -> tuple[int, ...]:
    """Highest degree first. Multiplying two monomials by a third keeps their order, as long division needs."""
    return (-len(monomial), *map(_serial, monomial))


def _interned(terms: Terms, newest: Symbol) -> Dim:
    result: Expr = newest.table.get(terms) or newest.table.setdefault(terms, Expr(terms, newest))
    if result.weight > MAX_NAMED_ATOMS or result.depth > MAX_DEPTH or len(result.symbols) > MAX_SYMBOLS:
        return UNKNOWN
    return result if result.weight <= MAX_EXPRESSION_ATOMS else call(Named, result)


def of_atom(atom: Atom) -> Dim:
    return _interned((((atom,), 1),), atom.newest)


def call(function: type[Call], *arguments: int | Expr) -> Dim:
    """A `Call` as it stands, with nothing simplified. One of its arguments must be an expression."""
    newest = max([part.newest for part in arguments if isinstance(part, Expr)], key=_serial)
    key = (function, arguments)
    return of_atom(newest.table.get(key) or newest.table.setdefault(key, function(arguments, newest)))


def calls_within(dim: Expr, done: Container[Atom] = (), is_wanted: Callable[[Call], bool] = bool) -> list[Call]:
    """The calls in `dim`, innermost first so that no walk recurses, without those `done` or not wanted."""
    found: dict[Call, None] = {}
    pending: list[int | Expr] = [dim] if dim.depth else []
    while pending:
        for monomial, _ in terms_of(pending.pop()):
            for atom in monomial:
                if isinstance(atom, Call) and atom not in found and atom not in done and is_wanted(atom):
                    found[atom] = None
                    pending += atom.arguments if atom.depth > 1 else ()
    return sorted(found, key=_serial)


def new_symbol(name: str | None = None, origin: object = None) -> Dim:
    return of_atom(Symbol(name, origin))


def exact_quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    """The polynomial that gives `dividend` when multiplied by `divisor`, if there is one."""
    if isinstance(dividend, Unknown) or isinstance(divisor, Unknown) or divisor == 0:
        return None
    # Long division, on bare terms: an `Expr` for the remainder could get a name, which would hide what cancels.
    leading, factor = terms_of(divisor)[0]
    remainder = {monomial: coefficient for monomial, coefficient in terms_of(dividend) if coefficient}
    quotient: dict[Monomial, int] = {}
    while remainder and len(quotient) <= MAX_NAMED_ATOMS:
        monomial = min(remainder, key=_term_order)
        if remainder[monomial] % factor or any(monomial.count(atom) < leading.count(atom) for atom in leading):
            return None
        step = _without(monomial, leading)
        quotient[step] = remainder[monomial] // factor
        for atoms, coefficient in terms_of(divisor):
            term = tuple(sorted(step + atoms, key=_serial))
            if left := remainder.pop(term, 0) - quotient[step] * coefficient:
                remainder[term] = left
    return None if remainder else polynomial(quotient.items())


def content(dim: int | Expr) -> int:
    """The greatest number that divides every term but the constant one."""
    return gcd(*[coefficient for monomial, coefficient in terms_of(dim) if monomial])


def common_atoms(*dims: int | Expr) -> list[Atom]:
    """The factors that every term of them all has."""
    first, *others = [monomial for dim in dims for monomial, _ in terms_of(dim)]
    counts = {atom: min([each.count(atom) for each in (first, *others)]) for atom in first}
    return [atom for atom, times in counts.items() for _ in range(times)]


def without_atoms(dim: int | Expr, atoms: Sequence[Atom]) -> Dim:
    """`dim` divided by factors that all its terms have."""
    return polynomial([(_without(monomial, atoms), coefficient) for monomial, coefficient in terms_of(dim)])


def _without(monomial: Monomial, atoms: Sequence[Atom]) -> Monomial:
    rest = list(monomial)
    for atom in atoms:
        rest.remove(atom)
    return tuple(rest)


@remembered
def _difference(a: Dim, b: Dim) -> Dim:
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return UNKNOWN
    return polynomial([*terms_of(a), *[(monomial, -coefficient) for monomial, coefficient in terms_of(b)]])


@remembered
def _quotient(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(dividend, Unknown) or isinstance(divisor, Unknown) or divisor == 0:
        return UNKNOWN
    if isinstance(divisor, Expr):
        common = gcd(*[coefficient for _, coefficient in terms_of(dividend) + divisor.terms])
        if common > 1:
            return dividend // common // (divisor // common)
        exact = exact_quotient(dividend, divisor)
        if exact is not None:
            return exact
        if shared := common_atoms(dividend, divisor):
            return without_atoms(dividend, shared) // without_atoms(divisor, shared)
        return call(Quotient, dividend, divisor)
    if divisor < 0:
        return -dividend // -divisor
    terms = terms_of(dividend)
    whole = polynomial((monomial, c // divisor) for monomial, c in terms if not monomial or c % divisor == 0)
    rest = dividend - whole * divisor
    return whole + (_irreducible_quotient(rest, divisor) if isinstance(rest, Expr) else rest // divisor)


def _irreducible_quotient(dividend: Expr, divisor: int) -> Dim:
    if all(coefficient < 0 for monomial, coefficient in dividend.terms if monomial):
        return -((divisor - 1 - dividend) // divisor)
    common = gcd(divisor, content(dividend))
    if common > 1:
        return dividend // common // (divisor // common)
    for monomial, coefficient in dividend.terms:
        inner = monomial[0] if coefficient == 1 and len(monomial) == 1 else None
        if isinstance(inner, Quotient) and isinstance(step := inner.arguments[1], int):
            # (x // a + y) // b is (x + a * y) // (a * b), which keeps stacked strides small.
            return (inner.arguments[0] + (dividend - of_atom(inner)) * step) // (step * divisor)
    offset = constant_term(dividend)
    clipped = dividend - offset
    if isinstance(clipped, Expr) and isinstance(clipped.atom, Maximum) and clipped.atom.arguments[:-1] == (0,):
        # `max(0, x) // b` is `max(0, x // b)`, so the length after several windows has one form. The offset is below b.
        inside = (clipped.atom.arguments[1] + offset) // divisor
        if (
            isinstance(inside, Expr)
            and inside.bounds[0] < 0 < inside.bounds[1]
            and not isinstance(inside.atom, Maximum)
        ):
            return call(Maximum, 0, inside)
    low, high = Quotient.ends((dividend.bounds[0], divisor), (dividend.bounds[1], divisor))
    return int(low) if low == high else UNKNOWN if divisor > MAX_INT64 else call(Quotient, dividend, divisor)
