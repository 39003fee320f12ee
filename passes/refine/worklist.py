"""The order in which the ops of one region are visited: each once, and again whenever something that it read changes.

Two things change after an op has had its turn. A later op may require a rank of a value, and may require a symbol to
equal another size. Neither is ever taken back, so the work ends.
"""

from heapq import heappop, heappush

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Expr, Tensor
from irtool.shapes.equalities import Equalities
from irtool.shapes.lattice import expressions_in
from irtool.shapes.polynomial import Symbol
from irtool.structure.queries import is_wrapper


class OpWorklist:
    """Ops are known by their position in `ops`. Each stands after those that define its operands."""

    def __init__(self, ops: list[ir.Operation], equalities: Equalities) -> None:
        self.is_revisit = False
        """Whether the current op has given its results before."""
        self._ops = ops
        self._equalities = equalities
        self._current = -1
        self._unvisited = 0
        self._positions: dict[ir.Operation, int] = {}
        self._woken = _Queue()
        self._interrupted: set[int] = set()
        self._subscriptions = _Subscriptions(len(ops), equalities)
        self._known = len(equalities.learned)

    def pop(self) -> ir.Operation | None:
        if len(self._equalities.learned) != self._known:
            self._known = len(self._equalities.learned)
            self._subscriptions.note_own_equalities(self._current)
        if self._unvisited == len(self._ops) and not self._woken.now:
            self._woken.start_wave(self._subscriptions.outdated_readers())
        if self._woken.now:
            self._current = self._woken.pop()
            self.is_revisit = self._current not in self._interrupted
            self._interrupted.discard(self._current)
        elif self._unvisited < len(self._ops):
            self._current, self.is_revisit = self._unvisited, False
            self._unvisited += 1
        else:
            return None
        return self._ops[self._current]

    def subscribe(self, operands: Tensors) -> None:
        """The current op has read these facts of its operands."""
        self._subscriptions.replace(self._current, operands)

    def watch(self, values: list[ir.Value], facts: Tensors) -> None:
        """The current op has also read these values, which are not its operands."""
        self._subscriptions.add(self._current, values, facts)

    def mark_open(self) -> None:
        """The current op may find more once two of its sizes are known to be equal, even if neither is a number."""
        self._subscriptions.open.add(self._current)

    def retry(self) -> None:
        """The current op gives no results yet. It is visited again after the ops before it that have been woken."""
        if not self.is_revisit:
            self._interrupted.add(self._current)
        self._woken.push(self._current)

    def holds(self, op: ir.Operation) -> bool:
        return self._position_of(op) >= 0

    def wake_readers(self, value: ir.Value) -> None:
        """Have the ops that have read `value` visited again, since more is known of it now."""
        positions = [self._position_of(user) for user in value.users]
        for position in [*positions, *self._subscriptions.watchers.get(value, ())]:
            if 0 <= position < self._unvisited and position != self._current:
                self._woken.wake(position)

    def _position_of(self, op: ir.Operation) -> int:
        """A wrapper stands for its terminator. It is -1 for an op of another region."""
        if not self._positions:
            self._positions = {each: position for position, each in enumerate(self._ops)}
        parent = op.parent if op.next is None else None
        return self._positions.get(parent if parent and is_wrapper(parent) else op, -1)


class _Queue:
    """Woken ops, earliest first. Each is woken once in a wave, lest a wide op be visited for each of its operands."""

    def __init__(self) -> None:
        self.now: list[int] = []
        self._queued: set[int] = set()
        self._woken_in_wave: set[int] = set()
        self._next_wave: set[int] = set()

    def push(self, position: int) -> None:
        if position not in self._queued:
            self._queued.add(position)
            heappush(self.now, position)

    def pop(self) -> int:
        position = heappop(self.now)
        self._queued.remove(position)
        return position

    def wake(self, position: int) -> None:
        if position not in self._woken_in_wave:
            self._woken_in_wave.add(position)
            self.push(position)
        elif position not in self._queued:
            self._next_wave.add(position)

    def start_wave(self, positions: list[int]) -> None:
        waiting = [*self._next_wave, *positions]
        self._woken_in_wave, self._next_wave = set(), set()
        for position in waiting:
            self.wake(position)


class _Subscriptions:
    """What each op has read. Most regions learn no equality, so the readers of a symbol are listed only on demand."""

    def __init__(self, count: int, equalities: Equalities) -> None:
        self.open: set[int] = set()
        self.watchers: dict[ir.Value, set[int]] = {}
        self._equalities = equalities
        self._applied = len(equalities.learned)
        self._reads: list[Tensors] = [()] * count
        self._unlisted: list[int] = []
        self._readers: dict[Expr, list[int]] = {}
        self._expressions: dict[Symbol, list[Expr]] = {}

    def replace(self, position: int, facts: Tensors) -> None:
        self._reads[position] = facts
        self._unlisted.append(position)

    def add(self, position: int, values: list[ir.Value], facts: Tensors) -> None:
        self.replace(position, self._reads[position] + facts)
        for value in values:
            self.watchers.setdefault(value, set()).add(position)

    def note_own_equalities(self, position: int) -> None:
        """An op need not be visited again for an equality that it stated itself, unless that makes a size a number."""
        if position in self.open:
            self._is_outdated(position, by_any_change=False)

    def outdated_readers(self) -> list[int]:
        """The ops that may gain from the equalities learned since the last call."""
        symbols = self._equalities.bound_since(self._applied)
        self._applied = len(self._equalities.learned)
        if symbols:
            self._list_readers()
        expressions = {each for symbol in symbols for each in self._expressions.get(symbol, ())}
        readers = {position for each in expressions for position in self._readers[each]}
        return [position for position in sorted(readers) if self._is_outdated(position, position in self.open)]

    def _list_readers(self) -> None:
        for position in self._unlisted:
            for fact in self._reads[position]:
                for expression in expressions_in(fact):
                    if expression not in self._readers:
                        self._readers[expression] = []
                        for symbol in expression.symbols:
                            self._expressions.setdefault(symbol, []).append(expression)
                    self._readers[expression].append(position)
        self._unlisted = []

    def _is_outdated(self, position: int, by_any_change: bool) -> bool:
        """Whether equalities have changed what the op read, enough to visit it again. If not, its reads are updated."""
        before = self._reads[position]
        now = tuple([self._equalities.resolve(fact) for fact in before])
        if now == before:
            return False
        if by_any_change or any(map(_has_new_number, now, before)):
            return True
        self.replace(position, now)
        return False


def _has_new_number(now: Tensor, before: Tensor) -> bool:
    return len(expressions_in(now)) < len(expressions_in(before))
