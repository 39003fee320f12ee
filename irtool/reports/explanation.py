"""Root causes ranked by what they cost, and the paths by which they reach a value."""

from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.names import symbols_in
from irtool.reports.causes import Investigator, Lead, Operands
from irtool.reports.flow import Flow, Role
from irtool.reports.plumbing import is_listed
from irtool.reports.records import Cause, Explanation, Row, Subject, Trace
from irtool.reports.roots import Root
from irtool.reports.rows import Reporter
from irtool.reports.targets import find_target
from irtool.reports.views import Model, View, distinct
from irtool.structure.queries import function_around


class Ranked(NamedTuple):
    view: View
    root: Root
    affected: int


class _Values(NamedTuple):
    """A set of numbered values, as bits from `offset` up. Those of one cause are mostly near each other."""

    offset: int
    bits: int

    def __or__(self, other: "_Values") -> "_Values":
        offset = min(self.offset, other.offset)
        return _Values(offset, (self.bits << (self.offset - offset)) | (other.bits << (other.offset - offset)))


class Tracer:
    """With a `function`, only its values count."""

    def __init__(self, model: Model, function: str | None) -> None:
        self.model = model
        self.function = function and function.removeprefix("@")
        self.views = model.everything() if function else distinct(model.everything())
        self._investigators: dict[View, Investigator] = {}
        self._differing_arguments: dict[ir.Operation, ir.Value | None] = {}
        self._flows: dict[ir.Value, list[tuple[View, Flow]]] = {}
        for view in self.views:
            for step in view.graph.steps:
                if step.role is not Role.OUTPUT and self.function in (None, ir.symbol_name(step.function)):
                    for flow in filter(is_listed, step.outputs):
                        self._flows.setdefault(flow.value, []).append((view, flow))
        if function and not any(ir.symbol_name(each) == self.function for each in model.analysis.call_graph.functions):
            raise ir.Error(f"no function is named '{self.function}'")

    def investigator(self, view: View) -> Investigator:
        if view not in self._investigators:
            self._investigators[view] = Investigator(view)
        return self._investigators[view]

    def subjects(self, target: str) -> list[tuple[View, Flow]]:
        return find_target(self.views, self.model.everything(), target, self.function)

    def ranking(self) -> list[Ranked]:
        """The costliest first. A value counts once, however many calls reach it."""
        affected: dict[View, dict[Lead, _Values]] = {view: {} for view in self.views}
        for number, (value, flows) in enumerate(self._flows.items()):
            for view, flow in flows:
                if view.status(flow) not in ("static", "handle"):
                    for lead in self.investigator(view).open_questions(flow):
                        _include(affected[view], lead, _Values(number, 1))
            if len(flows) > 1 and (found := self._differing_calls(value)):
                _include(affected[found[0]], found[1], _Values(number, 1))
        firsts: dict[tuple[object, ...], tuple[View, Root]] = {}
        totals: dict[tuple[object, ...], _Values] = {}
        for view, leads in affected.items():
            for root, values in self._spread(view, leads):
                key = identity(root)
                firsts.setdefault(key, (view, root))
                totals[key] = totals[key] | values if key in totals else values
        ranked = [Ranked(*firsts[key], values.bits.bit_count()) for key, values in totals.items()]
        return sorted(ranked, key=lambda each: (-each.affected, each.root.flow.step.index))

    def _spread(self, view: View, affected: dict[Lead, _Values]) -> list[tuple[Root, _Values]]:
        """Hand each set on to the answers, latest first, so that most are complete when they are first handed on."""
        serials = count()
        pending = sorted((-_index(lead), next(serials), lead) for lead in affected)
        waiting = set(affected)
        while pending:
            lead = heappop(pending)[2]
            waiting.remove(lead)
            for further in self.investigator(view).answer(lead):
                if _include(affected, further, affected[lead]) and further not in waiting:
                    waiting.add(further)
                    heappush(pending, (-_index(further), next(serials), further))
        return [(lead, values) for lead, values in affected.items() if isinstance(lead, Root)]

    def _differing_calls(self, value: ir.Value) -> tuple[View, Root] | None:
        """Each call may know a size that the function's types cannot state."""
        function = function_around(value.owner)
        if not self._difference(value) or function is None or self.model.analysis.carrier_of(function):
            return None
        if function not in self._differing_arguments:
            self._differing_arguments[function] = next(filter(self._difference, function.body.arguments), None)
        first = self._differing_arguments[function] or value
        view, flow = self._flows[first][0]
        remedy = "-tf-guarantee-all-funcs-one-use gives each caller its own copy"
        return view, Root("callers", flow, f"the {self._difference(first)} differs from one call to another", remedy)

    def _difference(self, value: ir.Value) -> str | None:
        shapes = {flow.fact.shape for _, flow in self._flows.get(value, ()) if flow.fact.shape is not None}
        if len({len(shape) for shape in shapes}) > 1:
            return "rank"
        numbers = [{size for size in sizes if isinstance(size, int)} for sizes in zip(*shapes, strict=True)]
        return "size" if any(len(each) > 1 for each in numbers) else None

    def inquiry(self, view: View, subject: Flow) -> "Inquiry":
        found = self._differing_calls(subject.value)
        return Inquiry(self.investigator(view), subject, [found[1]] if found else [])


class Inquiry:
    """`roots` are the root causes of what is unknown about one value."""

    def __init__(self, investigator: Investigator, subject: Flow, further_roots: list[Root]) -> None:
        self._investigator = investigator
        self._subject = subject
        questions = [] if subject.is_handle else investigator.open_questions(subject)
        self._asked_by: dict[Lead, Lead | None] = dict.fromkeys([*questions, *further_roots])
        leads = list(self._asked_by)
        for lead in leads:
            for further in investigator.answer(lead):
                if further not in self._asked_by:
                    self._asked_by[further] = lead
                    leads.append(further)
        self.roots = list({identity(lead): lead for lead in leads if isinstance(lead, Root)}.values())

    def path(self, root: Root) -> list[Flow]:
        """The shortest, from the value back to the root."""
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
        origins = map(self._investigator.origin_of, symbols_in((*(fact.shape or ()), *(fact.value or ()), *held)))
        return flow is source or any(origin and origin.flow is source for origin in origins)


def identity(root: Root) -> tuple[object, ...]:
    """A cause is the same in every call of its function."""
    return root.kind, root.flow.value, root.reason


def _index(lead: Lead) -> int:
    return (lead.step if isinstance(lead, Operands) else lead.flow.step).index


def _include(affected: dict[Lead, _Values], lead: Lead, values: _Values) -> bool:
    """Says whether the set has grown."""
    before = affected.get(lead)
    affected[lead] = before | values if before else values
    return affected[lead] != before


def explain(analysis: Analysis, target: str | None, function: str | None) -> Explanation:
    tracer, reporter = Tracer(Model(analysis), function), Reporter(analysis)

    def row(flow: Flow) -> Row:
        return reporter.row(flow.value, fact=flow.fact)

    def cause(root: Root, affected: int) -> Cause:
        return Cause(root.kind, row(root.flow), root.reason, root.remedy, affected)

    causes = {identity(root): cause(root, affected) for _, root, affected in tracer.ranking()}
    subjects: dict[ir.Value, dict[tuple[object, ...], Trace]] = {}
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
