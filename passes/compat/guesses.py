"""Types that TensorFlow takes on trust, such as a loop's keeping its shapes. We take them too, and then check."""

from collections.abc import Callable, Sequence
from functools import reduce

from irtool import ir

from .combining import joined

_ROUNDS = 4
"""After this many wrong rounds nothing more is guessed, which keeps the time linear."""


class Guesses:
    """They outlast a round of solving. Each is filed under a value that it concerns."""

    def __init__(self) -> None:
        self._made: dict[ir.Value, tuple[ir.Type, Sequence[ir.Value]]] = {}
        self._corrections: dict[ir.Value, ir.Type] = {}
        self._wrong_rounds = 0

    def guess(
        self, key: ir.Value, type: ir.Type, witnesses: Sequence[ir.Value], declared: Callable[[ir.Value], ir.Type]
    ) -> ir.Type:
        """As much of `type` as the `witnesses` may yet turn out to have."""
        if self._wrong_rounds == _ROUNDS:
            return reduce(joined, map(declared, witnesses), type)
        type = joined(type, self._corrections.get(key, type))
        self._made[key] = type, witnesses
        return type

    def hold(self, final: Callable[[ir.Value], ir.Type]) -> bool:
        """Whether the witnesses bore out this round's guesses. If not, the next round's are vaguer."""
        wrong = {}
        for key, (type, witnesses) in self._made.items():
            corrected = reduce(joined, map(final, witnesses), type)
            if corrected is not type:
                wrong[key] = corrected
        self._made.clear()
        self._corrections.update(wrong)
        self._wrong_rounds += bool(wrong)
        return not wrong
