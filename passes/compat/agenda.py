"""Which op to visit next. The order is TensorFlow's, but an op is visited again only when something woke it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from heapq import heappop, heappush

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.structure.tasks import Worklist


def _is_terminator(op: str) -> bool:
    return Trait.TERMINATOR in definition_of(op).traits


class _Queue:
    """The positions that wait in one function: those `woken` come first, and the `deferred` last."""

    __slots__ = ("deferred", "function", "unvisited", "woken")

    def __init__(self, function: ir.Operation, positions: range) -> None:
        self.function = function
        self.woken: list[int] = []
        self.unvisited = iter(positions)
        self.deferred: list[int] = []


class Agenda:
    def __init__(self, functions: Iterable[ir.Operation], first: Iterable[ir.Operation]) -> None:
        self.functions = Worklist(first)
        self.ops: list[ir.Operation] = []
        self._positions: dict[ir.Operation, int] = {}
        self._queues: dict[ir.Operation, _Queue] = {}
        self._queue_at: list[_Queue] = []
        self._is_terminator = cache(_is_terminator)
        for function in functions:
            self._add(function)
        self.names = {op.name for op in self._positions}
        self._waiting = [True] * len(self.ops)

    def _add(self, function: ir.Operation) -> None:
        """Nested ops come before their parent. A terminator has no turn: it wakes its parent."""
        ops, parents, is_terminator = [], {}, self._is_terminator
        pending = [(block.last, function) for region in function.regions for block in region.blocks]
        while pending:
            op, parent = pending.pop()
            while op:
                if op.next is None and parent is not function and is_terminator(op.name):
                    parents[op] = parent
                else:
                    ops.append(op)
                if op.regions:
                    pending.append((op.previous, parent))
                    for region in op.regions:
                        for block in region.blocks:
                            pending.append((block.last, op))
                    break
                op = op.previous
        positions = range(len(self.ops), len(self.ops) + len(ops))
        self.ops += reversed(ops)
        for position in range(positions.start, positions.stop):
            self._positions[self.ops[position]] = position
        for terminator, parent in parents.items():
            self._positions[terminator] = self._positions[parent]
        self._queues[function] = _Queue(function, positions)
        self._queue_at += [self._queues[function]] * len(ops)

    def select(self, has_name: Callable[[str], bool]) -> list[ir.Operation]:
        """The ops, terminators included, whose names pass a test. It is asked once for each name."""
        names = set(filter(has_name, self.names))
        return [op for op in self._positions if op.name in names] if names else []

    def insert(self, op: ir.Operation, neighbour: ir.Operation) -> None:
        """Schedule a new op of the function that holds `neighbour`."""
        self._positions[op] = len(self.ops)
        self.ops.append(op)
        self.names.add(op.name)
        self._waiting.append(False)
        self._queue_at.append(self._queue_at[self._positions[neighbour]])
        self.wake([op])

    def wake(self, ops: Iterable[ir.Operation]) -> None:
        for op in ops:
            position = self._positions.get(op)
            if position is not None and not self._waiting[position]:
                self._waiting[position] = True
                queue = self._queue_at[position]
                heappush(queue.woken, position)
                self.functions.add(queue.function)

    def defer(self, op: ir.Operation) -> None:
        """Wake `op` once all else in its function is solved, as an op that looks at its users wants."""
        position = self._positions[op]
        if not self._waiting[position]:
            self._waiting[position] = True
            queue = self._queue_at[position]
            queue.deferred.append(position)
            self.functions.add(queue.function)

    def drain(self, function: ir.Operation) -> Iterator[ir.Operation]:
        """The waiting ops of a function, those woken meanwhile included."""
        queue, ops, waiting = self._queues[function], self.ops, self._waiting
        woken, unvisited = queue.woken, queue.unvisited
        while True:
            position = heappop(woken) if woken else next(unvisited, None)
            if position is not None:
                waiting[position] = False
                yield ops[position]
            elif queue.deferred:
                woken += sorted(queue.deferred)
                queue.deferred.clear()
            else:
                return
