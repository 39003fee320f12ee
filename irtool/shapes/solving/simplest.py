"""A normal form as the few conditions on the inputs that a person would write."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from irtool.shapes.conditions import (
    Claim,
    Condition,
    Junction,
    Operator,
    Relation,
    all_of,
    any_of,
    at_most,
    below,
    differs,
    divisible,
    equals,
    negation,
)
from irtool.shapes.dims import SizeRebuilder, broadcast_parts, plain
from irtool.shapes.errors import ShapeError
from irtool.shapes.functions import Broadcast
from irtool.shapes.polynomial import MAX_INT64, Call, Dim, Expr, Symbol, of_atom
from irtool.shapes.solving.budget import Budget, weight
from irtool.shapes.solving.normal_form import Narrowing, NormalForm
from irtool.shapes.solving.one_symbol import restricted
from irtool.shapes.solving.search import is_refuted
from irtool.shapes.solving.size_sets import Piece, SizeSet

Source = TypeVar("Source")

_FIRST_STAGE = 16
_MAX_EXAMINED = 32
_STEPS_PER_CONDITION = 24
_LONG_WEIGHT = 12
_MAX_LISTED = 16
_MAX_EXCEPTIONS = 3


def add_in_stages(form: NormalForm[Source], given: Sequence[tuple[Claim, Source]]) -> None:
    """Add conditions, and drop the cases of broadcasts that they rule out.

    The first layers of a network often show that a mask has the batch size or 1. Knowing that early turns the ever
    longer conditions of the later layers into those of the first.
    """
    start, count = 0, _FIRST_STAGE
    for_adding, for_broadcasts = form.budget, Budget(given)  # A long search must not leave later conditions unread.
    while start < len(given) and not form.is_impossible:
        form.add(given[start : start + count])
        form.budget = for_broadcasts
        _tighten_broadcasts(form)
        form.budget = for_adding
        start, count = start + count, 4 * count


def _tighten_broadcasts(form: NormalForm[Any]) -> None:
    examined: set[Condition] = set()
    while len(examined) < _MAX_EXAMINED and not form.is_impossible and not form.budget.is_spent:
        unexamined = [each for each in form.rest if _is_broadcast(each) and each not in examined]
        broadcast = min(unexamined, key=weight, default=None)
        if not isinstance(broadcast, Relation):
            break
        examined.add(broadcast)
        _tighten_broadcast(form, broadcast)


def drop_implied(form: NormalForm[Source]) -> None:
    """Drop the conditions that others imply, and shorten those that the cases of another make short."""
    for condition in list(form.rest)[:_MAX_EXAMINED][::-1]:
        if form.budget.is_spent:
            return
        others = form.copy()
        del others.rest[condition]
        source = form.rest[condition]
        form.is_impossible |= others.by_products(condition) is False
        if is_refuted(others.given(negation(condition), source), _STEPS_PER_CONDITION):
            del form.rest[condition]
    for choice in [each for each in form.rest if isinstance(each, Junction)][:_MAX_EXCEPTIONS]:
        _move_into_cases(form, choice)


def _move_into_cases(form: NormalForm[Source], choice: Junction) -> None:
    """A long condition may be short, or simply true, in each case of `choice`."""
    for condition in [each for each in form.rest if each.symbols >= choice.symbols and weight(each) > _LONG_WEIGHT]:
        if condition == choice or choice not in form.rest or form.budget.is_spent:
            continue
        others = form.copy()
        del others.rest[condition], others.rest[choice]
        cases = [all_of(case, others.given(case, form.rest[choice]).by_products(condition)) for case in choice.parts]
        merged = any_of(*cases)
        if isinstance(merged, Condition) and weight(merged) < weight(condition) + weight(choice):
            del form.rest[condition]
            form.rest[merged] = form.rest.pop(choice)


def _is_broadcast(condition: Condition) -> bool:
    return isinstance(condition, Relation) and condition.operator is Operator.BROADCASTABLE


def _tighten_broadcast(form: NormalForm[Source], broadcast: Relation) -> None:
    _, a, b = broadcast
    source = form.rest[broadcast]

    def never_stretches(size: Dim, other: Dim) -> bool:
        return is_refuted(form.given(all_of(equals(size, 1), differs(other, 1)), source), _STEPS_PER_CONDITION)

    keeps_a, keeps_b = never_stretches(a, b), never_stretches(b, a)
    if keeps_a or keeps_b:
        del form.rest[broadcast]
    if keeps_a and keeps_b:
        form.add([(equals(a, b), source)])
    elif keeps_a or keeps_b:
        form.absorb(*((a, b) if keeps_a else (b, a)), source)


def input_size(form: NormalForm[Any], symbol: Symbol) -> Dim:
    """How to show an input's size: as a number or as another's name where it must be that, and otherwise as itself."""
    size = form.domain.simplify(of_atom(symbol))
    is_plain = isinstance(size, int) or (isinstance(size, Expr) and isinstance(size.atom, Symbol))
    return size if is_plain else of_atom(symbol)


def simplest_size(form: NormalForm[Any], dim: Dim) -> Dim:
    """A size that equals `dim` for every input that runs."""
    simple = form.domain.simplify(dim)
    with suppress(ShapeError):
        shorter = _WithoutIdleBroadcasts(form)(simple) if isinstance(simple, Expr) and simple.depth else simple
        return shorter if isinstance(shorter, int | Expr) else simple
    return simple


class _WithoutIdleBroadcasts(SizeRebuilder):
    """A broadcast in one symbol is any part that no other ever stretches, as when two spell the same length."""

    def __init__(self, form: NormalForm[Any]) -> None:
        super().__init__(mark=plain, may_change=lambda call: call.depth <= _LONG_WEIGHT)
        self._domain = form.domain

    def _call(self, atom: Call) -> Dim:
        size = super()._call(atom)
        if not isinstance(size, Expr) or not isinstance(size.atom, Broadcast) or len(size.symbols) > 1:
            return size
        values, parts = self._domain.values(size.newest), broadcast_parts(size)
        for part in parts:
            stretches = all_of(equals(part, 1), any_of(*[differs(other, 1) for other in parts if other != part]))
            found = restricted(values, stretches, Budget(scale=0.1)) if isinstance(stretches, Condition) else None
            if found is not None and not found.size:
                return part
        return size


def simplest_conditions(form: NormalForm[Source]) -> list[tuple[Condition, Source]]:
    """The conditions on the inputs alone, apart from what `input_size` shows."""
    found: list[tuple[Claim, Source]] = []
    for symbol in sorted(form.narrowings, key=lambda symbol: symbol.serial):
        found += _describe(symbol, form.narrowings[symbol])
    for symbol, source in form.bindings.items():
        if input_size(form, symbol) == of_atom(symbol):
            found.append((equals(of_atom(symbol), form.domain.simplify(of_atom(symbol))), source))
    # Conditions that came after the budget was spent may still mention a symbol that others decide.
    resolve = SizeRebuilder(lambda symbol: input_size(form, symbol))
    for condition, source in form.rest.items():
        with suppress(ShapeError):
            found.append((condition.substituted(resolve), source))
    return [
        (claim, source)
        for claim, source in found
        if isinstance(claim, Condition) and all(map(form.domain.is_input, claim.symbols))
    ]


def _describe(symbol: Symbol, narrowings: Sequence[Narrowing[Source]]) -> Iterator[tuple[Claim, Source]]:
    values, size = narrowings[-1].values, of_atom(symbol)
    if values.size == 1:
        return
    main = max(values.pieces, key=lambda piece: piece.size)
    whole = main._replace(first=values.least, last=values.greatest)
    missing = _missing(whole, values)
    if missing is not None and _has_short_pattern(whole):
        for claim, example in _parts(size, whole, values.is_bounded):
            yield claim, _source_against(example, narrowings)
        yield from ((differs(size, value), _source_against(value, narrowings)) for value in missing)
    elif (cases := _pattern_and_others(size, whole, values)) is not None or (cases := _cases(size, values)) is not None:
        yield cases, narrowings[-1].source
    else:
        yield from ((each.condition, each.source) for each in narrowings)


def _missing(whole: Piece, values: SizeSet) -> list[int] | None:
    """The few numbers by which `whole` is larger than `values`, if that is all that they differ by."""
    if whole.size - values.size > _MAX_EXCEPTIONS:
        return None
    if any(piece.intersection(whole).size != piece.size for piece in values.pieces):
        return None
    pairs = zip(values.pieces, values.pieces[1:], strict=False)
    missing = [value for a, b in pairs for value in whole.within(a.last + 1, b.first - 1).ascending()]
    return missing if len(missing) == whole.size - values.size else None


def _parts(size: Dim, piece: Piece, is_bounded: bool) -> Iterator[tuple[Claim, int]]:
    """The conditions that make up `piece`, each with the nearest number that it alone excludes."""
    if smaller := next(piece._replace(first=1, last=piece.first - 1).descending(), None):
        yield at_most(piece.first, size), smaller
    if is_bounded:
        yield at_most(size, piece.last), next(piece._replace(first=piece.last + 1, last=MAX_INT64).ascending())
    if piece.period > 1:
        # The half-way number is the last that a chain of halvings excludes.
        numbers = (piece.first + piece.period // 2, *range(piece.first, piece.first + len(piece.residues) + 1))
        yield _pattern(size, piece), next(number for number in numbers if not piece.fits(number))


def _run_starts(piece: Piece) -> list[int]:
    """The first of each run of consecutive residues. A run may go on from the last residue to 0."""
    return [residue for residue in piece.residues if not piece.fits(residue + piece.period - 1)]


def _has_short_pattern(piece: Piece) -> bool:
    return len(piece.residues) <= _MAX_LISTED or len(_run_starts(piece)) <= _MAX_EXCEPTIONS


def _pattern(size: Dim, piece: Piece) -> Claim:
    """A list of remainders, or for long runs of them `(h + 31) % 128 <= 31`."""
    starts = _run_starts(piece)
    if len(piece.residues) <= _MAX_LISTED // 2 or len(starts) > _MAX_EXCEPTIONS:
        return any_of(*[divisible(size - residue, piece.period) for residue in piece.residues])
    lengths = [next(step for step in range(piece.period) if not piece.fits(start + step)) for start in starts]
    runs = zip(starts, lengths, strict=True)
    return any_of(*[below((size - start) % piece.period, length) for start, length in runs])


def _pattern_and_others(size: Dim, whole: Piece, values: SizeSet) -> Claim:
    """For values that are an unbroken run of the pattern of `whole`, and a few others."""
    run = SizeSet([piece.intersection(whole) for piece in values.pieces])
    if len(run.pieces) != 1 or values.size - run.size > _MAX_EXCEPTIONS or not _has_short_pattern(whole):
        return None
    short = [piece for piece in values.pieces if piece.size <= _MAX_LISTED]
    others = [value for piece in short for value in piece.ascending() if not whole.fits(value)]
    if len(others) != values.size - run.size or run.size <= _MAX_EXCEPTIONS:
        return None
    pattern = all_of(*[claim for claim, _ in _parts(size, run.pieces[0], run.is_bounded)])
    return any_of(*[equals(size, value) for value in others], pattern)


def _cases(size: Dim, values: SizeSet) -> Claim:
    """A choice among a few numbers and a few pieces, if that is enough."""
    if values.size <= _MAX_LISTED and len(values.pieces) > values.size // 3:
        return any_of(*[equals(size, value) for value in values.nearest(0)])
    if len(values.pieces) > _MAX_EXCEPTIONS or not all(map(_has_short_pattern, values.pieces)):
        return None
    cases: list[Claim] = []
    for piece in values.pieces:
        if piece.size <= _MAX_EXCEPTIONS:
            cases += [equals(size, value) for value in piece.ascending()]
        else:
            is_bounded = values.is_bounded or piece.last < values.greatest
            cases.append(all_of(*[claim for claim, _ in _parts(size, piece, is_bounded)]))
    return any_of(*cases)


def _source_against(value: int, narrowings: Sequence[Narrowing[Source]]) -> Source:
    """The first source that excludes `value`."""
    excluding = (each for each in narrowings if [value] != list(islice(each.values.nearest(value), 1)))
    return next(excluding, narrowings[-1]).source
