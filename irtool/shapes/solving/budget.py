"""A bound on the solver's work, which is counted and never timed, so that its answers are the same everywhere."""

from collections.abc import Sized

from irtool.shapes.conditions import Condition, Junction
from irtool.shapes.polynomial import Expr

_FLOOR = 20_000
_PER_CONDITION = 400
_CEILING = 150_000


class Budget:
    """A step is about one atom rewritten or evaluated. Once the steps are spent, the answer is "cannot tell"."""

    def __init__(self, conditions: Sized = (), scale: float = 1) -> None:
        self._left = scale * min(_FLOOR + _PER_CONDITION * len(conditions), _CEILING)

    def spend(self, steps: int) -> None:
        self._left -= steps

    @property
    def is_spent(self) -> bool:
        return self._left < 0


def weight(condition: Condition) -> int:
    """About how many atoms it has. A name counts by how deep its definition is."""
    if isinstance(condition, Junction):
        return sum(map(weight, condition.parts))
    return sum([max(side.weight, side.depth) for side in (condition.left, condition.right) if isinstance(side, Expr)])
