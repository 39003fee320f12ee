"""Sets of values that one symbol can have: ranges, each with a pattern that repeats."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from heapq import merge
from math import gcd, lcm
from typing import NamedTuple

from irtool.shapes.polynomial import MAX_INT64

_SHORT_PIECE = 16


class Piece(NamedTuple):
    """The numbers from `first` to `last` whose remainder by `period` is among the sorted `residues`."""

    first: int
    last: int
    period: int = 1
    residues: tuple[int, ...] = (0,)

    def _rank(self, value: int) -> int:
        """How many numbers of the pattern lie from 0 up to `value`, which is left out."""
        return value // self.period * len(self.residues) + bisect_left(self.residues, value % self.period)

    def _member(self, rank: int) -> int:
        turns, index = divmod(rank, len(self.residues))
        return turns * self.period + self.residues[index]

    def _ranks(self) -> range:
        return range(self._rank(self.first), self._rank(self.last + 1))

    @property
    def size(self) -> int:
        ranks = self._ranks()
        return max(ranks.stop - ranks.start, 0)

    def ascending(self) -> Iterator[int]:
        return map(self._member, self._ranks())

    def descending(self) -> Iterator[int]:
        return map(self._member, self._ranks()[::-1])

    def within(self, first: int, last: int) -> Piece:
        return self._replace(first=max(first, self.first), last=min(last, self.last))

    def fits(self, value: int) -> bool:
        """Whether `value` has the pattern, wherever it lies."""
        return self._rank(value + 1) > self._rank(value)

    def trimmed(self) -> Piece:
        """With members for ends, and the shortest period. It must not be empty."""
        period, residues = self.period, self.residues
        for count in range(1, len(residues)):
            step = residues[count] - residues[0]
            is_possible = len(residues) % count == 0 and step * len(residues) == period * count
            if is_possible and all(b - a == step for a, b in zip(residues, residues[count:], strict=False)):
                period, residues = step, residues[:count]
                break
        return Piece(next(self.ascending()), next(self.descending()), period, residues)

    def repeated(self, period: int) -> Iterator[int]:
        """The residues by a multiple of its own period."""
        return (start + residue for start in range(0, period, self.period) for residue in self.residues)

    def intersection(self, other: Piece) -> Piece:
        period = lcm(self.period, other.period)
        sparse, dense = sorted((self, other), key=lambda piece: len(piece.residues) / piece.period)
        residues = tuple(filter(dense.fits, sparse.repeated(period)))
        return Piece(self.first, self.last, period, residues).within(other.first, other.last)


class SizeSet:
    """Its pieces are in order, and none is empty."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces: list[Piece] = []
        for piece in [each.trimmed() for each in pieces if each.size]:
            while self.pieces and (joined := _joined(self.pieces[-1], piece) or _joined(piece, self.pieces[-1])):
                self.pieces.pop()
                piece = joined
            self.pieces.append(piece)
        self.size = sum([piece.size for piece in self.pieces])
        if len(self.pieces) > 1 and self.hull().size == self.size:
            self.pieces = [self.hull()]

    @staticmethod
    def at_least(least: int) -> SizeSet:
        return SizeSet([Piece(least, MAX_INT64)])

    @property
    def least(self) -> int:
        return self.pieces[0].first

    @property
    def greatest(self) -> int:
        return self.pieces[-1].last

    @property
    def is_bounded(self) -> bool:
        return self.greatest < MAX_INT64 // 2**8

    def hull(self) -> Piece:
        """The smallest superset that is an interval and a congruence."""
        step = 0
        for piece in self.pieces:
            sample = piece.within(piece.first, piece.first + piece.period)
            step = gcd(step, *[value - self.least for value in sample.ascending()])
        step = step or 1
        return Piece(self.least, self.greatest, step, (self.least % step,))

    def nearest(self, wanted: int) -> Iterator[int]:
        """The members, by their distance from `wanted`. The greater of two comes first."""
        split = bisect_right([piece.first for piece in self.pieces], wanted)
        above = (value for piece in self.pieces for value in piece.within(wanted, MAX_INT64).ascending())
        below = (value for piece in self.pieces[:split][::-1] for value in piece.within(0, wanted - 1).descending())
        return iter(merge(above, below, key=lambda value: abs(value - wanted)))


def _joined(piece: Piece, other: Piece) -> Piece | None:
    """One piece for both, if `other` only continues the pattern of `piece`."""
    is_alike = (piece.period, piece.residues) == (other.period, other.residues)
    if not is_alike and not (other.size <= _SHORT_PIECE and all(map(piece.fits, other.ascending()))):
        return None
    both = piece._replace(first=min(piece.first, other.first), last=max(piece.last, other.last))
    return both if both.size == piece.size + other.size else None
