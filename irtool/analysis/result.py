"""The analysis of a whole module."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.analysis.activation import Activation
from irtool.analysis.inputs import Input
from irtool.analysis.invocation import Callee, Facts, Finding, Invocation, Requirement
from irtool.analysis.names import SymbolNames
from irtool.opdefs.inferrer import Inferrer
from irtool.opdefs.interfaces import Embedded
from irtool.shapes import Tensor
from irtool.shapes.exactness import AssumedBounds
from irtool.structure.call_graph import CallGraph
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import function_around, inputs_of, is_control_flow, returns
from irtool.syntax.locations import creation_notes, node_name


class Entry(NamedTuple):
    """A function that can be called from outside.

    `inputs` has its arguments and Placeholders as the caller may choose them, with the symbols that `requirements`
    speak of. `data_decides` says that a run may also fail on something that no requirement states.
    """

    function: ir.Operation
    inputs: Mapping[ir.Value, Tensor]
    requirements: Sequence[Requirement]
    data_decides: bool
    invocation: Invocation

    def activation(self) -> Activation:
        return Activation(Callee(self.invocation, {}))

    @property
    def can_fetch_any(self) -> bool:
        return FETCH_ANY in self.function.attributes

    def requirements_by_fetch(self) -> Iterator[Sequence[Requirement]]:
        """Sets of requirements that must hold together. Where any node can be fetched, each result has its own."""
        if not self.can_fetch_any:
            yield self.requirements
            return
        for exit in returns(self.function):
            for value in exit.operands:
                ops = _ops_behind(value)
                yield [each for each in self.requirements if (each.site or each.op) in ops]


def _ops_behind(result: ir.Value) -> set[ir.Operation]:
    """The nodes of a graph that one of its results depends on, and the ops inside them."""
    graph = result.owner
    if not isinstance(graph, ir.Operation) or not graph.regions or not graph.body.last:
        return set()
    nodes: set[ir.Operation] = set()
    pending = graph.body.last.operands[result.index : result.index + 1]
    while pending:
        node = pending.pop().owner
        if isinstance(node, ir.Operation) and node not in nodes:
            nodes.add(node)
            pending += inputs_of(node)
    return {op for node in nodes for op in node.walk()}


class Analysis:
    """`analysis[value]` is what holds for a value in every call of its function.

    `sources` has, for each value that control flow or a call defines, the values that arrive there. `embedded` has the
    modules that ops carry. `diagnostics` has the contradictions, and all else that is worth a warning.
    `inserted_casts` and `has_changed_types` are set if the facts are written into the module.
    """

    def __init__(
        self, module: ir.Module, call_graph: CallGraph, inferrer: Inferrer, inputs: Mapping[ir.Value, Input]
    ) -> None:
        self.module = module
        self.call_graph = call_graph
        self.inferrer = inferrer
        self.inputs = inputs
        self.names = SymbolNames(inputs)
        self.bounds = AssumedBounds[ir.Operation](self.names.input_of)
        """What was assumed of the inputs' sizes. It stays empty unless the analysis is run inside it."""
        self.facts = Facts()
        self.entries: list[Entry] = []
        self.sources: Mapping[ir.Value, Mapping[ir.Value, None]] = {}
        self.embedded: dict[ir.Operation, Embedded] = {}
        self.findings: list[Finding] = []
        self.diagnostics: list[ir.Diagnostic] = []
        self.inserted_casts: set[ir.Operation] = set()
        self.has_changed_types = False

    def __getitem__(self, value: ir.Value) -> Tensor:
        return self.facts[value]

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def exported(self) -> list[Entry]:
        """The entries that a model offers: the public ones, but for those that serve `main`, as JAX's reducers do."""
        public = [entry for entry in self.entries if ir.is_public(entry.function)]
        main = self.module.lookup("main")
        if main is None or not ir.is_public(main):
            return public
        return [entry for entry in public if entry.function is main or not self._is_only_named(entry.function)]

    def _is_only_named(self, function: ir.Operation) -> bool:
        """Whether ops in other functions name it, and none of them calls it."""
        users = [op for op in self.call_graph.references.get(function, ()) if function_around(op)]
        return bool(users) and not any(map(is_control_flow, users))

    def carrier_of(self, op: ir.Operation) -> ir.Operation | None:
        """The op that carries the module in which `op` stands, unless that is the file's own."""
        if not self.embedded:
            return None
        top = op
        while top.parent:
            top = top.parent
        return next((carrier for carrier, each in self.embedded.items() if each.module.operation is top), None)

    def module_of(self, op: ir.Operation) -> ir.Module:
        carrier = self.carrier_of(op)
        return self.embedded[carrier].module if carrier else self.module

    def node_name(self, op: ir.Operation) -> str | None:
        return node_name(self.module_of(op), op)

    def diagnose(
        self, severity: ir.Severity, op: ir.Operation, message: str, notes: Iterable[ir.Diagnostic] = ()
    ) -> ir.Diagnostic:
        """A diagnostic at `op`, or at the op that carries it, with the line of the user's code that made it."""
        creation = creation_notes(self.module_of(op), op)
        while carrier := self.carrier_of(op):
            op = carrier
        return ir.diagnose(self.module.source, op.position, severity, message, [*creation, *notes])
