"""The functions that can stand in a size, besides those that the arithmetic in `polynomial.py` makes itself.

Each says only how to compute it and how to bound it. `dims.py` simplifies them, and `spelling.py` writes them.
"""

from collections.abc import Sequence

from irtool.shapes.polynomial import Annotation, Bound, Call, Expr, Maximum, Symbol


class Minimum(Call):
    """The least of two or more."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return min(lows), min(highs)

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return min(numbers)


Extreme = Minimum | Maximum


class Broadcast(Call):
    """The size of two or more broadcast together."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return max(min(lows), 0), max(highs)

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return next((size for size in numbers if size != 1), 1)


class Choice(Call):
    """`then if test >= 0 else otherwise`, with the arguments `test`, `then` and `otherwise`."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return min(lows[1:]), max(highs[1:])

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        return numbers[1] if numbers[0] >= 0 else numbers[2]


class Wrapped(Call):
    """Its first argument, as a signed integer holds it. The second is the number of bits."""

    __slots__ = ()

    def __init__(self, arguments: tuple[int | Expr, ...], newest: Symbol) -> None:
        super().__init__(arguments, newest)
        self.may_wrap = True

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return -(2 ** (lows[1] - 1)), 2 ** (lows[1] - 1) - 1

    @staticmethod
    def apply(numbers: Sequence[int]) -> int:
        half = 1 << (numbers[1] - 1)
        return (numbers[0] + half) % (2 * half) - half


class NotNegative(Annotation):
    """Its argument is the size of a tensor, so it is at least 0."""

    __slots__ = ()

    def __init__(self, arguments: tuple[int | Expr, ...], newest: Symbol) -> None:
        super().__init__(arguments, newest)
        self.is_marked = True

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return max(lows[0], 0), highs[0]


class Positive(Annotation):
    """Its argument is at least 1. It exists only while conditions are being simplified."""

    __slots__ = ()

    @staticmethod
    def ends(lows: Sequence[Bound], highs: Sequence[Bound]) -> tuple[Bound, Bound]:
        return max(lows[0], 1), highs[0]
