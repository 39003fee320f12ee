"""Types that TensorFlow takes on trust, such as a loop's keeping its shapes. We take them too, and then check."""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import NamedTuple

from irtool import ir

from .combining import agreed_sizes, conflict, joined
from .reassignment import Limits

_ROUNDS = 4
"""After this many wrong rounds nothing more is guessed, which keeps the time linear."""


class Evidence:
    """Values whose types can disprove a guess. Their common type is computed once, however many guesses share them."""

    def __init__(self, *values: ir.Value) -> None:
        self.values = [*values]


def _common_type(type_of: Callable[[ir.Value], ir.Type], evidence: Evidence) -> ir.Type:
    return reduce(joined, map(type_of, evidence.values))


class _Guess(NamedTuple):
    type: ir.Type
    evidence: Sequence[Evidence]
    is_lenient: bool


class Guesses:
    """The guesses of this round of solving, and the corrections from earlier rounds, each keyed by a value."""

    def __init__(self) -> None:
        self.declared: dict[ir.Value, ir.Type] = {}
        """The type in the file, for each value whose type this round has changed."""
        self.limits: Limits = {}
        """For each variable whose stated shape an earlier round found not to hold, the sizes that do hold."""
        self._made: dict[ir.Value, _Guess] = {}
        self._corrections: dict[ir.Value, ir.Type] = {}
        self._wrong_rounds = 0
        declared = self.declared  # Not through `self`, which would keep the graph until the collector runs.
        self._as_declared = cache(partial(_common_type, lambda value: declared.get(value, value.type)))

    def make(self, key: ir.Value, type: ir.Type, evidence: Sequence[Evidence], *, lenient: bool = False) -> ir.Type:
        """Guess `type`, less any sizes that earlier rounds have disproved, and return the guess.

        It holds if the `evidence` ends up with that type or, when `lenient`, with a type that does not contradict it.
        """
        if self._wrong_rounds >= _ROUNDS:
            return reduce(joined, map(self._as_declared, evidence), type)
        type = joined(type, self._corrections.get(key, type))
        self._made[key] = _Guess(type, evidence, lenient)
        return type

    def reliable_type(self, value: ir.Value) -> ir.Type:
        """Once nothing more is guessed, only the declared type counts: a refined one may rest on a stated shape."""
        return value.type if self._wrong_rounds < _ROUNDS else self.declared.get(value, value.type)

    def hold(self, final: Callable[[ir.Value], ir.Type], limits: Limits) -> bool:
        """Whether all of this round's guesses were right. If not, the round is undone, and the next guesses less."""
        wrong, as_solved = {}, cache(partial(_common_type, final))
        for key, (type, evidence, is_lenient) in self._made.items():
            found = [each for each in map(as_solved, evidence) if not is_lenient or conflict(each, type)]
            if (corrected := reduce(joined, found, type)) is not type:
                wrong[key] = corrected
        for handle, limit in limits.items():
            self.limits[handle] = agreed_sizes(self.limits.get(handle, limit), limit)
        if wrong or limits:
            self._wrong_rounds += 1
            self._corrections.update(wrong)
            self._made.clear()
            while self.declared:
                value, type = self.declared.popitem()
                value.type = type
        return not wrong and not limits
