"""A model as its author thinks of it: one view for each distinct signature."""

from collections.abc import Iterator
from functools import cached_property

from irtool import ir
from irtool.analysis import Activation, Analysis, Callee, Entry, Invocation
from irtool.analysis.accepted import AcceptedInputs, input_symbols
from irtool.analysis.exact_while import exact_while
from irtool.reports.calls import Calls
from irtool.reports.flow import Flow, FlowGraph, Step
from irtool.reports.labels import Labels
from irtool.reports.layers import Dependence, Layers
from irtool.reports.records import Status
from irtool.reports.rows import status_of
from irtool.reports.series import Line, folded
from irtool.reports.size_names import SizeNames
from irtool.reports.unfolding import unfold
from irtool.shapes import Dim, Expr, Shape
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol
from irtool.shapes.spelling import spell

_MOST_CONDITIONS = 6
_MOST_SIMPLIFIED_SYMBOLS = 32

MAX_SOLVED_SIZES = 512
"""With more open sizes in its inputs, a model's requirements take too long to solve for a table."""


class View:
    """One flow graph. `functions` are those that it stands for: more than one where signatures are identical."""

    def __init__(self, analysis: Analysis, labels: Labels, graph: FlowGraph) -> None:
        self.analysis = analysis
        self.labels = labels
        self.graph = graph
        self.functions = [graph.function]
        self._shapes: dict[Shape, Shape] = {}

    @property
    def title(self) -> str:
        return ", ".join(f"@{ir.symbol_name(function)}" for function in self.functions)

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.graph)

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.graph, self.dependence)

    @cached_property
    def accepted(self) -> AcceptedInputs | None:
        """No requirement is assumed of a model that cannot run, nor of a graph whose nodes can be fetched alone."""
        entry = self.graph.entry
        if entry is None:
            return None
        has_findings = any(step.finding for step in self.graph.steps)
        is_failing = has_findings and self.analysis.has_errors
        if is_failing or entry.can_fetch_any or len(input_symbols(entry)) > MAX_SOLVED_SIZES:
            return AcceptedInputs(entry, [])
        conditions = [each.condition for each in entry.requirements if not isinstance(each.condition, bool)]
        # Looking for the simplest form of a broadcast of very many inputs takes seconds.
        return AcceptedInputs(entry, is_quick=any(len(each.symbols) > _MOST_SIMPLIFIED_SYMBOLS for each in conditions))

    def shape(self, flow: Flow) -> Shape:
        return self.simplified(flow.fact.shape)

    def simplified(self, shape: Shape) -> Shape:
        """In the simplest form that holds for the non-empty inputs that the model accepts."""
        if not shape or self.accepted is None:
            return shape
        if shape not in self._shapes:
            simplify = self.accepted.simplify
            self._shapes[shape] = tuple([size if _is_wide(size) else simplify(size) for size in shape])
        return self._shapes[shape]

    def status(self, flow: Flow) -> Status:
        return status_of(flow.fact._replace(shape=self.shape(flow)), self.analysis)

    def size_names(self) -> SizeNames:
        """The same for every table, drawing and explanation of this view."""
        return SizeNames(self.analysis, [self.shape(flow) for step in self.layers.steps for flow in step.outputs])

    def conditions(self, names: SizeNames) -> list[str]:
        """The requirements that the simplified sizes assume."""
        conditions = self.accepted.conditions() if self.accepted else []
        texts = [line.expression for line in folded([Line("", names.condition(each)) for each, _ in conditions])]
        more = len(texts) - _MOST_CONDITIONS
        return [*texts[:_MOST_CONDITIONS], f"{more} more, which `irtool signature` lists"] if more > 0 else texts

    def bounds(self, names: SizeNames) -> list[str]:
        """The bounds beyond which an integer wraps around or a float rounds, so that the sizes are not those shown."""
        entry = self.graph.entry
        entries = [entry] if entry else self.analysis.entries
        return [names.condition(bound) for each in entries for bound, _ in exact_while(self.analysis, each)]

    def qualified_name(self, step: Step, label: str) -> str:
        """A label with the scopes of the calls around it, which the names in a function leave out."""
        scopes = [level.name for level in step.path if level.kind in ("scope", "control")]
        return "/".join([*scopes, label.rpartition("/")[2]])

    @cached_property
    def fingerprint(self) -> tuple[object, ...]:
        """Its table's content, with the symbols numbered in their order."""
        numbers: dict[Symbol, int] = {}
        texts: dict[Shape, object] = {None: None}

        def number(symbol: Symbol) -> str:
            return f"#{numbers.setdefault(symbol, len(numbers))}"

        rows: list[object] = []
        for step in self.layers.steps:
            rows.append(
                (
                    step.op and (step.op.name, step.op.position),
                    step.finding and step.finding.message,
                    [level.name for level in step.path],
                )
            )
            for flow in self.layers.outputs(step):
                shape = self.shape(flow)
                if shape not in texts:
                    texts[shape] = [spell(size, number) if isinstance(size, Expr) else size for size in shape or ()]
                rows.append((self.labels.of_flow(flow), flow.fact.dtype, texts[shape]))
        conditions = self.accepted.conditions() if self.accepted else []
        return tuple(map(str, [*rows, *[spell_condition(condition, number) for condition, _ in conditions]]))


class Model:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.labels = Labels(analysis)
        self._calls = Calls(analysis)

    @cached_property
    def entries(self) -> list[View]:
        """One for each function that can be called from outside, the public ones first."""
        entries = sorted(self.analysis.entries, key=lambda entry: not ir.is_public(entry.function))
        return [self._view(entry.activation(), entry) for entry in entries]

    def signatures(self) -> list[View]:
        """The public functions. A private one that nothing calls counts if it fails, or is all there is."""
        exported = {entry.function for entry in self.analysis.exported}
        views = [
            view
            for view in self.entries
            if view.graph.function in exported or not exported or any(step.finding for step in view.graph.steps)
        ]
        return distinct([view for view in views if view.layers.steps] or views)

    def everything(self) -> list[View]:
        """Views that together have every value."""
        return [*self.entries, *self._unreached]

    def function(self, name: str) -> list[View]:
        """One view for each distinct way in which the function is called."""
        name = name.removeprefix("@")
        views = [view for view in self.everything() if ir.symbol_name(view.graph.function) == name]
        views = views or [
            self._view(activation, view.graph.entry)
            for view in self.entries
            for activation in view.graph.activations
            if ir.symbol_name(activation.function) == name
        ]
        if not views:
            raise ir.Error(f"no function is named '{name}'")
        return distinct(views)

    def _view(self, activation: Activation, entry: Entry | None) -> View:
        graph = unfold(self._calls, self.labels, activation, entry)
        for shape in dict.fromkeys(flow.fact.shape for step in graph.steps for flow in step.outputs):
            self.analysis.names.name_all(shape)
        return View(self.analysis, self.labels, graph)

    @cached_property
    def _unreached(self) -> list[View]:
        return [self._view(Activation(Callee(invocation, {})), None) for invocation in self._unreached_invocations()]

    def _unreached_invocations(self) -> Iterator[Invocation]:
        """A function that only itself or unreachable blocks call has the facts that hold in any call."""
        reached = {view.graph.function for view in self.entries}
        reached.update(activation.function for view in self.entries for activation in view.graph.activations)
        for function in self.analysis.call_graph.functions:
            if function not in reached and ir.has_body(function):
                invocation = Invocation(function)
                invocation.facts = self.analysis.facts
                yield invocation


def _is_wide(size: Dim) -> bool:
    """A size of very many symbols is slow to simplify, and seldom gets simpler."""
    return isinstance(size, Expr) and len(size.symbols) > _MOST_SIMPLIFIED_SYMBOLS


def distinct(views: list[View]) -> list[View]:
    """The first of each set of identical views. The others' functions are added to its title."""
    if len(views) < 2:
        return views
    kept: dict[tuple[object, ...], View] = {}
    for view in views:
        first = kept.setdefault(view.fingerprint, view)
        if view.graph.function not in first.functions:
            first.functions.append(view.graph.function)
    return list(kept.values())
