"""Which resource handles and refs may be one variable."""

from collections.abc import Hashable, Iterable, Iterator

from irtool import ir
from irtool.opdefs.conversion import dtype_of, is_ref
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import (
    blocks_of,
    edges,
    exits_of,
    has_trait,
    interface_of,
    is_wrapper,
    passed_operands,
    route_of,
    wrapped_values,
)

_Pairs = Iterator[tuple[ir.Value, ir.Value]]


def has_role(op: str, role: str) -> bool:
    interface = definition_of(op).interface
    return isinstance(interface, VariableAccess) and interface.role == role


def _is_variable(value: ir.Value) -> bool:
    type = value.type
    return isinstance(type, ir.TensorType) and (dtype_of(type.element) == "resource" or is_ref(type))


def variable_key(creation: ir.Operation) -> Hashable:
    """What the handles of one variable have in common. One with no name is alone."""
    name = creation.attributes.get("shared_name")
    if isinstance(name, ir.StringAttr) and name.value:
        return creation.attributes.get("container"), name
    return creation


class Aliases:
    """Handles and refs, in groups that may be one variable: a union-find over all the ways in which they flow."""

    def __init__(self, call_graph: CallGraph, ops: Iterable[ir.Operation]) -> None:
        self._call_graph = call_graph
        self._parents: dict[Hashable, Hashable] = {}
        named = [op for op in call_graph.holder if op.results and isinstance(op.results[0].type, ir.FunctionType)]
        self._indirect_callees = [function for op in named for function in self._named_functions(op)]
        for op in ops:
            if op.results and has_role(op.name, "create"):
                # Test files reuse a name for variables of several types.
                self._unite(op.results[0], (variable_key(op), op.results[0].type))
            for source, target in self._flows(op):
                if _is_variable(source) and _is_variable(target):
                    self._unite(source, target)

    def root(self, item: Hashable) -> Hashable:
        parents = self._parents
        while (parent := parents.setdefault(item, item)) != item:
            parents[item] = parents[parent]
            item = parent
        return item

    def groups(self, roots: Iterable[Hashable]) -> dict[Hashable, list[ir.Value]]:
        groups: dict[Hashable, list[ir.Value]] = {root: [] for root in roots}
        for item in self._parents:
            if isinstance(item, ir.Value) and (root := self.root(item)) in groups:
                groups[root].append(item)
        return groups

    def _unite(self, a: Hashable, b: Hashable) -> None:
        self._parents[self.root(a)] = self.root(b)

    def _flows(self, op: ir.Operation) -> _Pairs:
        if is_wrapper(op):
            yield from zip(wrapped_values(op), op.results, strict=False)
        elif isinstance(interface_of(op), Branch | Call | Loop):
            yield from self._control_flows(op)
        elif op.successors and op.block:
            for target, values in edges(op.block):
                yield from zip(values or (), target.arguments, strict=False)
        elif route_of(op) == "sink":
            token, value, *_ = op.operands
            if isinstance(token.owner, ir.Operation):
                yield value, token.owner.results[0]
        elif has_trait(op, Trait.IDENTITY):
            yield from zip(op.operands, op.results, strict=False)
        elif given := [operand for operand in op.operands if _is_variable(operand)]:
            yield from self._opaque_flows(op, given)

    def _control_flows(self, op: ir.Operation) -> _Pairs:
        passed, bodies = passed_operands(op), self._call_graph.bodies(op)
        if isinstance(interface_of(op), Loop):
            yield from zip(passed, op.results, strict=False)
        for body in bodies:
            for entry in blocks_of(body)[:1]:
                yield from zip(passed, entry.arguments, strict=False)
            for exit in exits_of(body):
                yield from zip(exit.operands, op.results, strict=False)

    def _opaque_flows(self, op: ir.Operation, given: list[ir.Value]) -> _Pairs:
        """Any handle may come out again. A function that the op runs takes what it captures last."""
        results = [result for result in op.results if _is_variable(result)]
        if results:
            yield from ((given[0], other) for other in (*given, *results))
        is_indirect_call = isinstance(op.operands[0].type, ir.FunctionType)
        for function in self._indirect_callees if is_indirect_call else self._named_functions(op):
            for entry in blocks_of(function)[:1]:
                yield from zip(reversed(op.operands), reversed(entry.arguments), strict=False)

    def _named_functions(self, op: ir.Operation) -> list[ir.Operation]:
        symbols = [self._call_graph.symbol(op, reference) for reference in ir.symbol_references(op.attributes)]
        return [symbol for symbol in symbols if symbol and has_trait(symbol, Trait.FUNCTION)]
