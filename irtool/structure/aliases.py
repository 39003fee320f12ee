"""Which variables a resource handle or a ref may be, and which assignments can give one another shape.

The importer, `-tf-shape-inference` and `-refine-shapes` each decide for themselves what follows from that.
"""

from collections.abc import Container, Hashable, Iterable, Iterator

from irtool import ir
from irtool.opdefs.conversion import dtype_of, is_ref, plain_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.flows import captured_operands, flows_through, named_functions
from irtool.structure.queries import blocks_of, exits_of, has_trait, interface_of, underlying


def variable_role(op: ir.Operation | ir.Block) -> str:
    access = interface_of(op)
    return access.role if isinstance(access, VariableAccess) else ""


def is_variable(value: ir.Value) -> bool:
    type = value.type
    return isinstance(type, ir.TensorType) and (dtype_of(type.element) == "resource" or is_ref(type))


def shared_name(creation: ir.Operation) -> tuple[str, str]:
    """The container and the name under which other ops can find a variable."""
    container, name = map(creation.attributes.get, ("container", "shared_name"))
    return (
        container.value if isinstance(container, ir.StringAttr) else "",
        name.value if isinstance(name, ir.StringAttr) else "",
    )


def is_unvalidated(assignment: ir.Operation) -> bool:
    """Whether the runtime lets it give its variable any shape."""
    stated, signature = assignment.attributes.get("validate_shape"), definition_of(assignment.name).signature
    is_validated = plain_value(stated) if stated else signature and signature.defaults.get("validate_shape")
    return len(assignment.operands) == 2 and not is_validated


def may_reshape(assignment: ir.Operation) -> bool:
    """A checkpoint is taken to hold what the variables were declared with."""
    source = underlying(assignment.operands[-1], through_casts=True).owner
    return is_unvalidated(assignment) and not has_trait(source, Trait.RESTORES)


class Aliases:
    """All the ways in which handles and refs flow through `ops`."""

    def __init__(self, call_graph: CallGraph, ops: Iterable[ir.Operation]) -> None:
        self.creations: list[ir.Operation] = []
        self._call_graph = call_graph
        self._sources: dict[ir.Value, list[ir.Value]] = {}
        self.guesses: dict[ir.Value, list[ir.Value]] = {}
        """For each value that an unknown op gives, the handles that it may be. It may also be any other variable."""
        used_as_values = [op for op in call_graph.holder if op.results and _is_function(op.results[0])]
        self._indirect_callees = [function for op in used_as_values for function in named_functions(call_graph, op)]
        for op in ops:
            if op.results and variable_role(op) == "create":
                self.creations.append(op)
            flows = flows_through(call_graph, op)
            known = self.guesses if flows is None and not _keeps_identity(op) else self._sources
            for source, target in self._opaque_flows(op) if flows is None else flows:
                if is_variable(source) and is_variable(target):
                    known.setdefault(target, []).append(source)

    def _opaque_flows(self, op: ir.Operation) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Any handle that goes in, or that its functions return, may come out. They take what they capture last."""
        given = [operand for operand in op.operands if is_variable(operand)]
        made = [result for result in op.results if is_variable(result)]
        if not given and not made:
            return
        is_indirect = bool(op.operands) and _is_function(op.operands[0])
        functions = self._indirect_callees if is_indirect else named_functions(self._call_graph, op)
        returned = [value for function in functions for exit in exits_of(function) for value in exit.operands]
        yield from ((source, result) for source in (*given, *returned) for result in made)
        for function in functions:
            for entry in blocks_of(function)[:1]:
                yield from zip(reversed(captured_operands(op) or op.operands), reversed(entry.arguments), strict=False)

    def origins(self, handle: ir.Value, inputs: Container[ir.Value] = ()) -> list[ir.Value]:
        """The earliest values that a handle can be traced back to. Any of the `inputs` may also come from outside."""
        origins, values, seen = [], [handle], {handle}
        for value in values:
            earlier = self._sources.get(value, ())
            if not earlier or value in inputs or value in self.guesses:
                origins.append(value)
            values += [each for each in dict.fromkeys(earlier) if each not in seen]
            seen.update(earlier)
        return origins

    def groups(self, keys: dict[ir.Value, Hashable]) -> dict[ir.Value, list[ir.Value]]:
        """For each value that flows at all, those that any flows connect it with. So do equal `keys`."""
        neighbours: dict[ir.Value, list[ir.Value]] = {}
        first: dict[Hashable, ir.Value] = {}
        named = [(value, [first.setdefault(key, value)]) for value, key in keys.items()]
        for target, sources in (*self._sources.items(), *self.guesses.items(), *named):
            for source in sources:
                neighbours.setdefault(source, []).append(target)
                neighbours.setdefault(target, []).append(source)
        groups: dict[ir.Value, list[ir.Value]] = {}
        for start in neighbours:
            group = [] if start in groups else groups.setdefault(start, [start])
            for value in group:
                for other in neighbours[value]:
                    if other not in groups:
                        groups[other] = group
                        group.append(other)
        return groups


def _is_function(value: ir.Value) -> bool:
    return isinstance(value.type, ir.FunctionType)


def _keeps_identity(op: ir.Operation) -> bool:
    """Whether a variable that the op gives, or hands to its function, is sure to be one that it was given."""
    gives_ref = bool(op.results) and is_ref(op.results[0].type) and definition_of(op.name).is_defined
    return gives_ref or has_trait(op, Trait.CAST) or (bool(op.operands) and captured_operands(op) is not None)
