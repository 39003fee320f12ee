"""Root causes ranked by what they cost, and the paths by which they reach a value."""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from functools import reduce
from operator import or_

from irtool import ir
from irtool.analysis import Analysis, Origin
from irtool.analysis.names import symbols_in
from irtool.reports.causes import Investigator, Question, Root
from irtool.reports.records import Cause, Explanation, Row, Subject, Trace
from irtool.reports.rows import Reporter
from irtool.structure.queries import forwarded_from, forwarded_to, is_wrapper
from irtool.structure.tasks import Worklist
from irtool.syntax.written_names import written_name


def explain(analysis: Analysis, target: str | None, function: str | None) -> Explanation:
    reporter = Reporter(analysis)
    report = reporter.report()
    functions = [report.function(function)] if function else report.functions
    rows = [row for each in functions for row in each.arguments + each.values]
    tracer = _Tracer(reporter, rows)
    subjects = [] if target is None else _named(analysis.module, rows, target)
    return Explanation(tracer.causes, [Subject(row, tracer.traces(row.value)) for row in subjects])


def _named(module: ir.Module, rows: list[Row], target: str) -> list[Row]:
    if target.startswith("%"):
        found = [row for row in rows if target in _written_names(module, row.value)]
    else:
        found = [row for row in rows if target in (row.node, f"{row.node}:{row.port}")]
        found = found or [row for row in rows if target == str(row.line)]
    if not found and target.isdigit():
        raise ir.Error(f"line {target} defines no tensor")
    if not found:
        close = get_close_matches(target, [row.label for row in rows], n=1)
        raise ir.Error(f"no value is named '{target}'" + "".join(f"; did you mean '{name}'?" for name in close))
    return found


def _written_names(module: ir.Module, value: ir.Value) -> Iterator[str]:
    """The value's own name, its group's, and those of the islands and graphs that hand it on."""
    aliases = [value]
    for alias in aliases:
        aliases += forwarded_to(alias)
        if name := written_name(module, alias):
            yield from (name, name.partition("#")[0])


class _Tracer:
    """`causes` holds the root causes of what is unknown in `rows`, the costliest first."""

    def __init__(self, reporter: Reporter, rows: list[Row]) -> None:
        self._reporter = reporter
        self._investigator = Investigator(reporter.analysis)
        self._answers: dict[Question, list[Question | Root]] = {}
        counts = self._count_affected([row.value for row in rows if row.status not in ("static", "handle")])
        self._causes = {root: self._cause(root, count) for root, count in counts.most_common()}
        self.causes = list(self._causes.values())

    def _cause(self, root: Root, affected: int) -> Cause:
        return Cause(root.kind, self._reporter.row(root.value), root.reason, root.remedy, affected)

    def _answer(self, question: Question | Root) -> list[Question | Root]:
        if isinstance(question, Root):
            return []
        if question not in self._answers:
            self._answers[question] = self._investigator.answer(question)
        return self._answers[question]

    def _count_affected(self, values: list[ir.Value]) -> Counter[Root]:
        groups = Counter(tuple(self._investigator.open_questions(value)) for value in values)
        nodes = list(dict.fromkeys(question for group in groups for question in group))
        askers: dict[Question | Root, list[Question | Root]] = {node: [] for node in nodes}
        for node in nodes:
            for further in self._answer(node):
                if further not in askers:
                    nodes.append(further)
                askers.setdefault(further, []).append(node)
        # Sets of roots are bit masks, spread in the order of the text so that most are final when first passed on.
        roots = [node for node in nodes if isinstance(node, Root)]
        masks: dict[Question | Root, int] = {root: 1 << bit for bit, root in enumerate(roots)}
        pending: Worklist[Question | Root] = Worklist([*roots, *nodes])
        for node in pending:
            for asker in askers[node]:
                if masks.get(node, 0) & ~masks.get(asker, 0):
                    masks[asker] = masks.get(asker, 0) | masks[node]
                    pending.add(asker)
        totals: Counter[int] = Counter()
        for group, count in groups.items():
            totals[reduce(or_, [masks.get(question, 0) for question in group], 0)] += count
        counts: Counter[Root] = Counter()
        for mask, count in totals.items():
            while mask:
                counts[roots[mask.bit_length() - 1]] += count
                mask ^= 1 << mask.bit_length() - 1
        return counts

    def traces(self, value: ir.Value) -> list[Trace]:
        """The shortest path from `value` to each of its root causes."""
        nodes = list(dict.fromkeys(self._investigator.open_questions(value)))
        asked_by: dict[Question | Root, Question | Root | None] = dict.fromkeys(nodes)
        for node in nodes:
            for further in self._answer(node):
                if further not in asked_by:
                    asked_by[further] = node
                    nodes.append(further)
        return [self._trace(value, node, asked_by) for node in nodes if isinstance(node, Root)]

    def _trace(self, value: ir.Value, root: Root, asked_by: dict[Question | Root, Question | Root | None]) -> Trace:
        waypoints = [root.value]
        node = asked_by[root]
        while node:
            waypoints.append(node.value)
            node = asked_by[node]
        path = [value]
        for waypoint in reversed(waypoints):
            path += self._path(path[-1], waypoint)
        shown = [each for each in path if not is_wrapper(each.owner)]
        steps: list[Row] = [self._reporter.row(each) for each in dict.fromkeys(shown)]
        return Trace(self._causes.get(root) or self._cause(root, 1), steps)

    def _path(self, start: ir.Value, end: ir.Value) -> list[ir.Value]:
        """The values after `start` through which a symbol of `end` comes, or `end` alone."""
        reached_from: dict[ir.Value, ir.Value] = {}
        frontier = [start]
        for value in frontier:
            for earlier in self._predecessors(value):
                if earlier not in reached_from and earlier is not start and self._carries(earlier, end):
                    reached_from[earlier] = value
                    frontier.append(earlier)
            if end in reached_from:
                break
        path = [end]
        while reached_from.get(path[-1], start) is not start:
            path.append(reached_from[path[-1]])
        return path[::-1]

    def _predecessors(self, value: ir.Value) -> list[ir.Value]:
        if inner := forwarded_from(value):
            return [inner]
        operands = value.owner.operands if isinstance(value.owner, ir.Operation) else []
        return list(self._reporter.analysis.sources.get(value, operands))

    def _carries(self, value: ir.Value, source: ir.Value) -> bool:
        fact = self._reporter.analysis.facts[value]
        origins = [symbol.origin for symbol in symbols_in((*(fact.shape or ()), *(fact.value or ())))]
        return value is source or any(isinstance(origin, Origin) and origin.value is source for origin in origins)
