"""A whole file of IR."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, Self

from irtool.ir.aliases import Aliases
from irtool.ir.diagnostics import Diagnostic, Severity, diagnose
from irtool.ir.graph import Operation, Region
from irtool.ir.source import Source
from irtool.ir.stored import Stored
from irtool.ir.symbols import FUNCTION, MODULE, symbol_table

Syntax = Literal["today", "2021"]


class Module:
    """The top module op, with what the file holds beside it.

    `diagnostics` collects what passes report. `resources` is the file's `{-# … #-}` section: the text of each value,
    by section, group and key.
    """

    def __init__(self, operation: Operation, source: Source, syntax: Syntax = "today") -> None:
        self.operation = operation
        self.source = source
        self.syntax = syntax
        self.diagnostics: list[Diagnostic] = []
        self.aliases = Aliases()
        self.memos: dict[object, Any] = {}
        """What other layers have worked out that stays true through any edit, such as the cases that verify."""
        self.resources: dict[str, dict[str, Mapping[str, str]]] = {}
        self.producer = ""
        """For bytecode: what its writer calls itself. A portable artifact of StableHLO has its version there."""
        self.guessed_ops: set[str] = set()
        """The unknown ops whose results the importer had to guess. It has warned of each."""
        self.stored: Stored | None = None
        """For a TensorFlow graph that was read with its state: how to load that."""

    @property
    def functions(self) -> list[Operation]:
        return [op for op in self.operation.body if op.name == FUNCTION]

    def lookup(self, name: str) -> Operation | None:
        return symbol_table(self.operation).get(name)

    def walk(self) -> Iterator[Operation]:
        return self.operation.walk()

    def clone(self) -> Self:
        """A copy to edit on its own, with no diagnostics yet."""
        from copy import copy

        twin = copy(self)
        twin.operation, twin.diagnostics = self.operation.clone(), []
        twin.resources = {section: dict(groups) for section, groups in self.resources.items()}
        return twin

    def report(self, severity: Severity, op: Operation, message: str, notes: Iterable[Diagnostic] = ()) -> None:
        """Add a diagnostic at `op`. An error makes the running pass fail."""
        self.diagnostics.append(diagnose(self.source, op.position, severity, message, notes))


def module_around(region: Region) -> Operation:
    """The top op of a file with this region of ops: the only one if that is a module, or else a new one."""
    top = region.blocks[0].first
    if top and top.next is None and top.name == MODULE:
        top.detach()
        return top
    return Operation(MODULE, regions=[region])
