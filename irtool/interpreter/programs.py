"""A module made ready to run, and the places in it that a run passes through."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import cast

from irtool import ir
from irtool.interpreter.schedules import Schedule, schedule_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Callback, Embedded, EmbeddedCall, VariableAccess
from irtool.opdefs.parts import values
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.compiled import is_marked_for_xla
from irtool.structure.queries import interface_of
from irtool.syntax.locations import node_name

_RUN_BY_THE_MACHINE = frozenset({Trait.CONSTANT, Trait.FUNCTION, Trait.IDENTITY, Trait.INPUT, Trait.TERMINATOR})


class Program:
    """It keeps what has been worked out about the module, which must not change while this is in use."""

    def __init__(self, module: ir.Module, outer: Program | None = None) -> None:
        self.module = module
        self.outer = outer
        self.callbacks: dict[ir.Operation, tuple[ir.Operation | None, Callback]] = {}
        """The calls to functions of the `outer` program."""
        self._schedules: dict[ir.Block, Schedule] = {}
        self._embedded: dict[ir.Operation, tuple[Program, Embedded]] = {}

    @property
    def is_embedded(self) -> bool:
        return self.outer is not None

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.module.operation)

    def schedule(self, block: ir.Block) -> Schedule:
        if block not in self._schedules:
            self._schedules[block] = schedule_of(block)
        return self._schedules[block]

    def embedded(self, op: ir.Operation) -> tuple[Program, Embedded]:
        """The module that the op carries. Raises `ir.Error` if it cannot be read."""
        if op not in self._embedded:
            embedded = cast(EmbeddedCall, interface_of(op)).open(op)
            program = Program(embedded.module, self)
            for call, callback in embedded.callbacks.items():
                program.callbacks[call] = self.calls.symbol(op, callback.function), callback
            self._embedded[op] = program, embedded
        return self._embedded[op]

    def ops_without_values(self, function: ir.Operation) -> Iterator[ir.Operation]:
        for op in self.calls.ops_under([function]):
            if op in self._embedded:
                program, embedded = self._embedded[op]
                yield from program.ops_without_values(embedded.function)
            elif not has_values(op.name) and op not in self.callbacks:
                yield op


def has_values(op: str) -> bool:
    definition = definition_of(op)
    steers = definition.interface is not None and not isinstance(definition.interface, VariableAccess)
    return steers or not _RUN_BY_THE_MACHINE.isdisjoint(definition.traits) or values.find(op) is not None


class Site:
    """A function, as one chain of calls reaches it. The same chain always gives the same object."""

    def __init__(
        self, program: Program, function: ir.Operation, parent: Site | None = None, call: ir.Operation | None = None
    ) -> None:
        self.program = program
        self.function = function
        self.parent = parent
        self.call = call
        self.depth: int = parent.depth + 1 if parent else 0
        is_marked = is_marked_for_xla(function) or (call is not None and is_marked_for_xla(call))
        self.is_compiled: bool = is_marked or bool(parent and parent.is_compiled)
        self._inner: dict[tuple[ir.Operation, ir.Operation], Site] = {}

    def enter(self, call: ir.Operation, function: ir.Operation, program: Program | None = None) -> Site:
        if (call, function) not in self._inner:
            self._inner[call, function] = Site(program or self.program, function, self, call)
        return self._inner[call, function]

    def node_name(self, op: ir.Operation) -> str | None:
        return node_name(self.program.module, op)

    def describe(self, op: ir.Operation) -> str:
        name = self.node_name(op)
        return f"'{name}' ({op.name.removeprefix('tf.')})" if name else f"'{op.name}'"
