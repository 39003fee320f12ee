"""How much memory and work a run may take. A model from a pull request must not exhaust the machine that tests it."""

import weakref
from typing import NamedTuple

from irtool.values import Array
from irtool.values.memory import keep_freed_blocks

_TRIPS_PER_STEP_LIMIT = 100
_COUNTED_BYTES = 1 << 14  # Counting smaller arrays would cost more than making them.
MAX_CALL_DEPTH = 20_000


class Limits(NamedTuple):
    """`memory` is the bytes of the arrays that are alive at once, without stored weights. `steps` counts ops.

    One loop may make a hundredth as many trips, so that an endless one is stopped within seconds.
    """

    memory: int = 16 << 30
    steps: int = 20_000_000

    @property
    def trips(self) -> int:
        return self.steps // _TRIPS_PER_STEP_LIMIT


class PastLimit(Exception):
    pass


class Meter:
    """What a run has used so far."""

    def __init__(self, limits: Limits) -> None:
        keep_freed_blocks()
        self.limits = limits
        self.steps = 0
        self._sizes: dict[int, int] = {}
        self._live_bytes = 0

    def count_steps(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > self.limits.steps:
            raise PastLimit(f"the run takes more than {self.limits.steps:,} steps; --max-steps raises that limit")

    def check_trips(self, trips: int) -> None:
        if trips > self.limits.trips:
            raise PastLimit(f"the loop makes more than {self.limits.trips:,} trips; --max-steps raises that limit")

    def reserve(self, count: int) -> None:
        if self._live_bytes + count > self.limits.memory:
            wanted, limit = [f"{each / (1 << 30):,.4g} GiB" for each in (self._live_bytes + count, self.limits.memory)]
            raise PastLimit(f"the run needs {wanted} of memory, which is over {limit}; --max-memory raises that limit")

    def follow(self, array: Array) -> None:
        """Count the array for as long as it lives."""
        owner = getattr(array, "base", None)
        owner = array if owner is None else owner
        is_large = getattr(owner, "nbytes", 0) >= _COUNTED_BYTES and getattr(owner, "base", owner) is None
        if is_large and id(owner) not in self._sizes:
            self._sizes[id(owner)] = owner.nbytes
            self._live_bytes += owner.nbytes
            weakref.finalize(owner, self._release, id(owner)).atexit = False

    def _release(self, identity: int) -> None:
        self._live_bytes -= self._sizes.pop(identity)
