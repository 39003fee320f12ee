"""Root causes ranked by what they cost, and the paths by which they reach a value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.names import symbols_in
from irtool.reports.causes import CauseFinder, Lead, Operands, Question
from irtool.reports.flow import Flow, Role
from irtool.reports.layers import is_listed
from irtool.reports.reachability import count_arrivals
from irtool.reports.records import Cause, Explanation, Row, Subject, Trace
from irtool.reports.roots import COPY_CALLEE, Root
from irtool.reports.rows import Reporter
from irtool.reports.targets import find_target
from irtool.reports.views import Model, View, distinct
from irtool.structure.queries import function_around


class Ranked(NamedTuple):
    view: View
    root: Root
    affected: int


Identity = tuple[object, ...]
"""A key for a root cause, which is the same in every call of its function."""


class Tracer:
    """Finds the causes in all the views of a model. With a `function`, only its values count."""

    def __init__(self, model: Model, function: str | None) -> None:
        self.model = model
        self.function = function and function.removeprefix("@")
        self.views = model.everything() if function else distinct(model.everything())
        self._finders: dict[View, CauseFinder] = {}
        self._differing_arguments: dict[ir.Operation, ir.Value | None] = {}
        self._flows: dict[ir.Value, list[tuple[View, Flow]]] = {}
        for view in self.views:
            for step in view.graph.steps:
                if step.role is not Role.OUTPUT and self.function in (None, ir.symbol_name(step.function)):
                    for flow in filter(is_listed, step.outputs):
                        self._flows.setdefault(flow.value, []).append((view, flow))
        if function and not any(ir.symbol_name(each) == self.function for each in model.analysis.call_graph.functions):
            raise ir.Error(f"no function is named '{self.function}'")

    def finder(self, view: View) -> CauseFinder:
        if view not in self._finders:
            self._finders[view] = CauseFinder(view)
        return self._finders[view]

    def subjects(self, target: str) -> list[tuple[View, Flow]]:
        return find_target(self.views, self.model.everything(), target, self.function)

    def ranking(self) -> list[Ranked]:
        """The costliest first. A value counts once, however many calls reach it."""
        order = {view: position for position, view in enumerate(self.views)}
        view_of = {step: view for view in self.views for step in view.graph.steps}
        firsts: dict[Identity, tuple[View, Root]] = {}

        def node(view: View, lead: Lead) -> Lead | Identity:
            if not isinstance(lead, Root):
                return lead
            first_view, first = firsts.setdefault(identity(lead), (view, lead))
            if (order[view], lead.flow.step.index) < (order[first_view], first.flow.step.index):
                firsts[identity(lead)] = view, lead
            return identity(lead)

        def answers(lead: Lead | Identity) -> Sequence[Lead | Identity]:
            if not isinstance(lead, Question | Operands):
                return ()
            view = view_of[lead.step]
            return [node(view, each) for each in self.finder(view).answer(lead)]

        values: dict[Lead | Identity, list[int]] = {}
        for number, value in enumerate(self._flows):
            for view, lead in self._open_questions(value):
                values.setdefault(node(view, lead), []).append(number)
        counts = count_arrivals(values, answers)
        ranked = [Ranked(view, root, counts[key]) for key, (view, root) in firsts.items()]
        return sorted(ranked, key=lambda each: (-each.affected, each.root.flow.step.index))

    def _open_questions(self, value: ir.Value) -> Iterator[tuple[View, Lead]]:
        flows = self._flows[value]
        for view, flow in flows:
            if view.status(flow) not in ("static", "handle"):
                yield from ((view, lead) for lead in self.finder(view).open_questions(flow))
        if len(flows) > 1 and (found := self._differing_calls(value)):
            yield found

    def _differing_calls(self, value: ir.Value) -> tuple[View, Root] | None:
        """The cause, if calls give a value different shapes. Each is known, but one type cannot state them all."""
        function = function_around(value.owner)
        if not self._difference(value) or function is None or self.model.analysis.carrier_of(function):
            return None
        if function not in self._differing_arguments:
            self._differing_arguments[function] = next(filter(self._difference, function.body.arguments), None)
        first = self._differing_arguments[function] or value
        view, flow = self._flows[first][0]
        return view, Root(
            "callers", flow, f"the {self._difference(first)} differs from one call to another", COPY_CALLEE
        )

    def _difference(self, value: ir.Value) -> str | None:
        shapes = {flow.fact.shape for _, flow in self._flows.get(value, ()) if flow.fact.shape is not None}
        if len({len(shape) for shape in shapes}) > 1:
            return "rank"
        numbers = [{size for size in sizes if isinstance(size, int)} for sizes in zip(*shapes, strict=True)]
        return "size" if any(len(each) > 1 for each in numbers) else None

    def inquiry(self, view: View, subject: Flow) -> "Inquiry":
        found = self._differing_calls(subject.value)
        return Inquiry(self.finder(view), subject, [found[1]] if found else [])


class Inquiry:
    """`roots` are the root causes of what is unknown about one value."""

    def __init__(self, finder: CauseFinder, subject: Flow, further_roots: list[Root]) -> None:
        self._finder = finder
        self._subject = subject
        questions = [] if subject.is_handle else finder.open_questions(subject)
        self._asked_by: dict[Lead, Lead | None] = dict.fromkeys([*questions, *further_roots])
        leads = list(self._asked_by)
        for lead in leads:
            for further in finder.answer(lead):
                if further not in self._asked_by:
                    self._asked_by[further] = lead
                    leads.append(further)
        self.roots = list({identity(lead): lead for lead in leads if isinstance(lead, Root)}.values())

    def path(self, root: Root) -> list[Flow]:
        """The shortest path from the value back to the root cause."""
        waypoints = []
        lead: Lead | None = root
        while lead:
            waypoints += [] if isinstance(lead, Operands) else [lead.flow]
            lead = self._asked_by[lead]
        path = [self._subject]
        for waypoint in reversed(waypoints):
            path += self._between(path[-1], waypoint)
        return list(dict.fromkeys(path))

    def _between(self, start: Flow, end: Flow) -> list[Flow]:
        """The values after `start` through which a symbol of `end` comes, or `end` alone."""
        reached_from: dict[Flow, Flow] = {}
        frontier = [] if start is end else [start]
        for flow in frontier:
            for earlier in flow.step.inputs:
                if earlier not in reached_from and earlier is not start and self._carries(earlier, end):
                    reached_from[earlier] = flow
                    frontier.append(earlier)
            if end in reached_from:
                break
        path = [end]
        while reached_from.get(path[-1], start) is not start:
            path.append(reached_from[path[-1]])
        return path[::-1]

    def _carries(self, flow: Flow, source: Flow) -> bool:
        fact = flow.fact
        held = [size for inner in fact.subtypes for size in inner.shape or ()]
        origins = map(self._finder.origin_of, symbols_in((*(fact.shape or ()), *(fact.value or ()), *held)))
        return flow is source or any(origin and origin.flow is source for origin in origins)


def identity(root: Root) -> Identity:
    return root.kind, root.flow.value, root.reason


def explain(analysis: Analysis, target: str | None, function: str | None) -> Explanation:
    tracer, reporter = Tracer(Model(analysis), function), Reporter(analysis)

    def row(flow: Flow) -> Row:
        return reporter.row(flow.value, fact=flow.fact)

    def cause(root: Root, affected: int) -> Cause:
        return Cause(root.kind, row(root.flow), root.reason, root.remedy, affected)

    causes = {identity(root): cause(root, affected) for _, root, affected in tracer.ranking()}
    subjects: dict[ir.Value, dict[Identity, Trace]] = {}
    rows: dict[ir.Value, Row] = {}
    for view, flow in [] if target is None else tracer.subjects(target):
        # A value that several calls reach is one subject, with what holds in them all.
        rows[flow.value] = reporter.row(flow.value) if flow.value in rows else row(flow)
        inquiry, traces = tracer.inquiry(view, flow), subjects.setdefault(flow.value, {})
        for root in inquiry.roots:
            steps = {each.value: row(each) for each in inquiry.path(root)}
            traces.setdefault(identity(root), Trace(causes.get(identity(root)) or cause(root, 1), list(steps.values())))
    found = [Subject(rows[value], list(traces.values())) for value, traces in subjects.items()]
    return Explanation(list(causes.values()), found, reporter.definitions())
