"""Scheduling that keeps Python's stack flat, however deep calls and regions go."""

from collections import deque
from collections.abc import Generator, Hashable, Iterable, Iterator
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")
Item = TypeVar("Item", bound=Hashable)

Task = Generator[Any, Any, Result]
"""A generator that yields another task to have it run, and is sent that task's result."""


def run_tasks(task: Task[Result]) -> Result:
    stack: list[Task[Any]] = [task]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    final: Result = result
    return final


class Worklist(Generic[Item]):
    """A first-in, first-out queue without duplicates. Iterating drains it, items added meanwhile included."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._queue = deque(dict.fromkeys(items))
        self._waiting = set(self._queue)

    def add(self, item: Item) -> None:
        if item not in self._waiting:
            self._waiting.add(item)
            self._queue.append(item)

    def __iter__(self) -> Iterator[Item]:
        while self._queue:
            item = self._queue.popleft()
            self._waiting.remove(item)
            yield item
