"""Where the handles of variables go: through identities, calls, branches, loops and TF1's routing nodes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.structure.aliases import is_variable
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import (
    blocks_of,
    exits_of,
    has_trait,
    is_control_flow,
    passed_span,
    route_of,
)

Use = tuple[ir.Operation, int]
"""An op, and the position of one of its operands."""


class VariableUses(NamedTuple):
    """The values that are always one variable, and the uses that do more with it than hand it on."""

    values: Sequence[ir.Value]
    uses: Sequence[Use]


class HandleFlow:
    def __init__(self, module: ir.Operation, call_graph: CallGraph) -> None:
        self._call_graph = call_graph
        self._targets: dict[Use, list[ir.Value]] = {}
        self._sources: dict[ir.Value, list[ir.Value]] = {}
        for op in module.walk():
            for (user, position), target in self._moves(op):
                if is_variable(target):
                    self._targets.setdefault((user, position), []).append(target)
                    self._sources.setdefault(target, []).append(user.operands[position])

    def aliases(self, handles: Iterable[ir.Value]) -> VariableUses | None:
        """None if they meet another handle, or pass through a function that something unseen may call."""
        values = list(handles)
        seen, uses = set(values), []
        for value in values:
            for use in value.uses:
                if use not in self._targets:
                    uses.append(use)
                elif self._is_exposed(use[0].parent) and has_trait(use[0], Trait.RETURN):
                    return None
                for target in self._targets.get(use, ()):
                    if target not in seen:
                        seen.add(target)
                        values.append(target)
        for value in values:
            is_outside = isinstance(value.owner, ir.Block) and self._is_exposed(value.owner.parent)
            if value in self._sources and (is_outside or not seen.issuperset(self._sources[value])):
                return None
        return VariableUses(values, uses)

    def _is_exposed(self, holder: ir.Operation | None) -> bool:
        if holder is None or not has_trait(holder, Trait.FUNCTION):
            return False
        return ir.is_public(holder) or not all(map(is_control_flow, self._call_graph.references.get(holder, ())))

    def _moves(self, op: ir.Operation) -> Iterator[tuple[Use, ir.Value]]:
        """Each operand that the op, or the end of the code that it runs, hands on, with the value that it becomes."""
        definition = definition_of(op.name)
        if Trait.IDENTITY in definition.traits or Trait.CAST in definition.traits:
            yield from _paired(op, op.results)
        elif definition.interface is None:
            return
        elif route_of(op) in ("enter", "exit", "switch"):
            yield from (((op, 0), result) for result in op.results)
        elif isinstance(definition.interface, Wrapper) and len(op.regions) == 1:
            for exit in exits_of(op.regions[0]):
                yield from _paired(exit, op.results)
        elif isinstance(definition.interface, Call | Branch | Loop):
            yield from self._moves_through_bodies(op, isinstance(definition.interface, Loop))

    def _moves_through_bodies(self, op: ir.Operation, is_loop: bool) -> Iterator[tuple[Use, ir.Value]]:
        bodies = self._call_graph.bodies(op)
        if not all(map(blocks_of, bodies)):
            return
        entries = [blocks_of(body)[0].arguments for body in bodies]
        for values in [*entries, op.results] if is_loop else entries:
            yield from _paired(op, values, passed_span(op).start)
        for exit in [exit for body in (bodies[1:] if is_loop else bodies) for exit in exits_of(body)]:
            for values in [*entries, op.results] if is_loop else [op.results]:
                yield from _paired(exit, values)


def _paired(user: ir.Operation, targets: Sequence[ir.Value], start: int = 0) -> Iterator[tuple[Use, ir.Value]]:
    for position, target in zip(range(start, len(user.operands)), targets, strict=False):
        yield (user, position), target
