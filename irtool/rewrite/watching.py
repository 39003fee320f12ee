"""Watching patterns and folders as they apply, whichever pass runs them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from irtool import ir
from irtool.syntax.locations import node_name


class Application(NamedTuple):
    """`rewrite` names the pattern or folder that changed `op`, which may be erased by now. `number` counts from 1."""

    number: int
    rewrite: str
    op: ir.Operation
    made: list[ir.Operation]

    def describe(self, module: ir.Module) -> str:
        node = node_name(module, self.op)
        verb = "changed" if self.op.block else "replaced"
        text = f"#{self.number} {self.rewrite} {verb} '{self.op.name}'" + (f" (node '{node}')" if node else "")
        return text + (f", making {', '.join(op.name for op in self.made)}" if self.made else "")


class PatternWatch:
    """After `limit` applications no pattern or folder applies any more, so a faulty one can be found by bisection."""

    def __init__(self, listener: Callable[[Application], object] | None = None, limit: int | None = None) -> None:
        self.listener, self.limit = listener, limit
        self.count = 0

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.count >= self.limit

    def record(self, rewrite: str, op: ir.Operation, made: list[ir.Operation]) -> None:
        self.count += 1
        if self.listener:
            self.listener(Application(self.count, rewrite, op, made))

    @contextmanager
    def active(self) -> Iterator[None]:
        """A context in which this watch sees every application, in place of any other watch."""
        token = CURRENT_WATCH.set(self)
        try:
            yield
        finally:
            CURRENT_WATCH.reset(token)


CURRENT_WATCH: ContextVar[PatternWatch | None] = ContextVar("the watch on patterns", default=None)
