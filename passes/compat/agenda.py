"""Which op to visit next. The order is TensorFlow's, but an op is visited again only when something woke it."""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait
from irtool.structure.tasks import Worklist


class _Queue:
    """The positions that wait in one function: first those `woken`, then the unvisited, then the `deferred`."""

    __slots__ = ("deferred", "end", "function", "unvisited", "woken")

    def __init__(self, function: ir.Operation, start: int, end: int) -> None:
        self.function = function
        self.woken: list[int] = []
        self.unvisited = start
        self.end = end
        self.deferred: list[int] = []


class Agenda:
    def __init__(self, functions: Iterable[ir.Operation], first: Iterable[ir.Operation]) -> None:
        self.functions = Worklist(first)
        self.ops: list[ir.Operation] = []
        self._ops_and_terminators: list[ir.Operation] = []
        self._positions: dict[ir.Operation, int] = {}
        self._queues: dict[ir.Operation, _Queue] = {}
        self._queue_at: list[_Queue] = []
        for function in functions:
            self._add(function)
        self.names = {op.name for op in self._ops_and_terminators}
        self._waiting = [True] * len(self.ops)

    def _add(self, function: ir.Operation) -> None:
        """Give ops their positions, nested ops before their parent.

        The terminator of a nested region gets none: waking it wakes its parent.
        """
        ops: list[ir.Operation] = []
        terminators: list[ir.Operation] = []
        pending = [block.last for region in function.regions for block in region.blocks]
        while pending:
            op = pending.pop()
            while op:
                if op.next is None and op.parent is not function and has_trait(op, Trait.TERMINATOR):
                    terminators.append(op)
                else:
                    ops.append(op)
                if op.regions:
                    pending.append(op.previous)
                    for region in op.regions:
                        for block in region.blocks:
                            pending.append(block.last)
                    break
                op = op.previous
        ops.reverse()
        queue = self._queues[function] = _Queue(function, len(self.ops), len(self.ops) + len(ops))
        for position, each in enumerate(ops):
            self._positions[each] = queue.unvisited + position
        self.ops += ops
        self._ops_and_terminators += ops + terminators
        self._queue_at += [queue] * len(ops)

    def _position(self, op: ir.Operation) -> int:
        """The position of an op or, for a terminator, of its parent. -1 if it has none."""
        position = self._positions.get(op, -1)
        if position < 0 and op.next is None and (parent := op.parent) is not None:
            return self._positions.get(parent, -1)
        return position

    def select(self, has_name: Callable[[str], bool]) -> list[ir.Operation]:
        """The ops, terminators included, whose names pass a test. It is asked once for each name."""
        names = set(filter(has_name, self.names))
        return [op for op in self._ops_and_terminators if op.name in names] if names else []

    def insert(self, op: ir.Operation, neighbour: ir.Operation) -> None:
        """Schedule a new op of the function that holds `neighbour`."""
        self._positions[op] = len(self.ops)
        self.ops.append(op)
        self._ops_and_terminators.append(op)
        self.names.add(op.name)
        self._waiting.append(False)
        self._queue_at.append(self._queue_at[self._position(neighbour)])
        self.wake([op])

    def wake(self, ops: Iterable[ir.Operation]) -> None:
        for op in ops:
            position = self._position(op)
            if position >= 0 and not self._waiting[position]:
                self._waiting[position] = True
                queue = self._queue_at[position]
                heappush(queue.woken, position)
                self.functions.add(queue.function)

    def defer(self, op: ir.Operation) -> None:
        """Wake `op` once all else in its function is solved, as an op that looks at its users wants."""
        position = self._position(op)
        if not self._waiting[position]:
            self._waiting[position] = True
            queue = self._queue_at[position]
            queue.deferred.append(position)
            self.functions.add(queue.function)

    def take(self, function: ir.Operation) -> ir.Operation | None:
        """The next of a function's waiting ops, if it has any."""
        queue = self._queues[function]
        if not queue.woken and queue.unvisited == queue.end:
            queue.woken, queue.deferred = sorted(queue.deferred), []
        if queue.woken:
            position = heappop(queue.woken)
        elif queue.unvisited < queue.end:
            position = queue.unvisited
            queue.unvisited += 1
        else:
            return None
        self._waiting[position] = False
        return self.ops[position]
