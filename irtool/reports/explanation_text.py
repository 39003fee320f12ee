"""Explanations as text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, islice, pairwise
from typing import TypeVar

from irtool import ir
from irtool.opdefs.conversion import type_of
from irtool.reports.conflicts import Side, Size, trace_conflict
from irtool.reports.explanation import Ranked, Tracer
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.labels import short_op_name
from irtool.reports.layout import Cells, Column, Note, Page, counted, table
from irtool.reports.roots import Root
from irtool.reports.rows import dtype_text
from irtool.reports.series import Line, series_in
from irtool.reports.table import STYLES
from irtool.reports.views import View
from irtool.shapes import INTEGER_DTYPES, Expr, Unknown, content

STEPS_AT_EACH_END = 6
_MOST_ELEMENTS = 8
_VERDICTS = {"static": ", which is static", "handle": ", a handle"}

_COLUMNS = (Column("", is_number=True), Column("", 5), Column("", 3), Column("", 3), Column("", 6, wraps=True))

Item = TypeVar("Item")


class ExplanationText:
    """It shows at most `top` causes, contradictions or values."""

    def __init__(self, tracer: Tracer, page: Page, top: int) -> None:
        self._tracer = tracer
        self._page = page
        self._top = top
        self._names = cache(View.size_names)

    def ranking(self) -> Iterator[str]:
        ranked = self._tracer.ranking()
        if not ranked:
            yield "Every shape is static.\n"
        shown: set[Ranked] = set()
        for heading, members in islice(_entries(ranked), self._top):
            yield from self._heading(heading)
            is_series = len(members) > 1 and members[0].root.remedy != members[1].root.remedy
            yield from self._advice(members[0].root, ", and likewise for the others" if is_series else "")
            shown.update(members)
        yield from _remainder([each.root for each in ranked if each not in shown])
        yield from self._bounds(self._tracer.views)

    def conflicts(self) -> Iterator[str]:
        """Each contradiction once, the errors first."""
        found = {
            step.op: (view, step)
            for view in reversed(self._tracer.views)
            for step in reversed(view.graph.steps)
            if step.finding and self._tracer.function in (None, ir.symbol_name(step.function))
        }
        steps = sorted(found.values(), key=lambda each: (not each[1].is_error, each[1].index))
        for view, step in steps[: self._top]:
            yield from self._conflict(view, step)
            yield "\n"
        if len(steps) > self._top:
            yield f"{counted(len(steps) - self._top, 'more contradiction')}; --top shows more\n\n"

    def subjects(self, target: str) -> Iterator[str]:
        """A value that several calls reach with one shape is shown once."""
        found = self._tracer.subjects(target)
        subjects = list({(flow.value, view.shape(flow)): (view, flow) for view, flow in reversed(found)}.values())[::-1]
        for number, (view, flow) in enumerate(subjects[: self._top]):
            yield "\n" if number else ""
            yield from self._subject(view, flow)
        if len(subjects) > self._top:
            yield f"\n{counted(len(subjects) - self._top, 'more value')} of that name; --top shows more\n"
        yield from self._bounds([view for view, _ in subjects[: self._top]])

    def _bounds(self, views: Sequence[View]) -> Iterator[str]:
        """The bounds beyond which an integer wraps around or a float rounds, so that the sizes are not those shown."""
        bounded = [view for view in dict.fromkeys(views) if view.analysis.bounds.conditions]
        if texts := dict.fromkeys(text for view in bounded for text in view.bounds(self._names(view))):
            yield "\n"
            yield from self._page.paragraph(f"exact while {'; '.join(texts)}", style="faint")

    def _subject(self, view: View, flow: Flow) -> Iterator[str]:
        inquiry = self._tracer.inquiry(view, flow)
        verdict = "" if inquiry.roots else _VERDICTS.get(view.status(flow), ", and no run gives it a value")
        dtype, shape = dtype_text(type_of(flow.fact, flow.value.type)), self._names(view).shape(view.shape(flow))
        yield from self._heading(f"{_place(view, flow.step, flow)} is {dtype} {shape}{verdict}")
        yield from self._definitions(view)
        for root in inquiry.roots[: self._top]:
            yield "\n"
            if root.kind == "contradiction":
                yield from self._conflict(view, root.flow.step)
            else:
                yield from self._heading(f"Cause: {_place(view, root.flow.step, root.flow)}")
                yield from self._advice(root)
            path = without_forwarding(inquiry.path(root))
            if len(path) > 1:
                yield "  path:\n"
                yield from self._rows(view, abridged(path[::-1]))
        yield from _remainder(inquiry.roots[self._top :])
        if flow.step.finding and not any(root.flow.step is flow.step for root in inquiry.roots):
            yield "\n"
            yield from self._conflict(view, flow.step)

    def _conflict(self, view: View, step: Step) -> Iterator[str]:
        if step.finding is None:
            return
        sides, fork = trace_conflict(self._tracer.finder(view), step)
        title = "Contradiction" if step.is_error else "Warning"
        yield from self._page.paragraph(f"{title}: {_place(view, step)}", style="error")
        yield from self._page.paragraph(f"why: {step.finding.message}", 2)
        if fork:
            where = f"{_place(view, fork.flow.step, fork.flow)}, where {self._statement(view, fork)}"
            yield from self._page.paragraph(f"the {'ranks' if fork.axis is None else 'sizes'} part after {where}", 2)
        for side in sides:
            other = "" if side.step is step else f" of {view.labels.of_step(side.step)}"
            yield from self._side(view, side, f"operand {side.operand}{other}", has_fork=fork is not None)

    def _side(self, view: View, side: Side, place: str, has_fork: bool) -> Iterator[str]:
        """Only the values at which the size changes are listed, with the two ends."""
        sizes = side.sizes[::-1]
        source = "" if has_fork else f", and comes from {view.labels.of_flow(sizes[0].flow)}"
        yield from self._page.paragraph(f"in {place}, {self._statement(view, sizes[-1])}{source}:", 2)
        computed = [sizes[0], *[size for size in sizes[1:] if size.flow.step.role is not Role.FORWARD]]
        changes = [after for before, after in pairwise(computed) if before.number != after.number]
        flows = list(dict.fromkeys(size.flow for size in (computed[0], *changes, computed[-1])))
        yield from self._rows(view, abridged(flows))

    def _statement(self, view: View, size: Size) -> str:
        number = size.number
        text = (
            self._names(view).size((view.simplified((number,)) or ())[0])
            if isinstance(number, Expr | Unknown)
            else number
        )
        if size.axis is None:
            return f"the rank is {text}"
        if size.is_element and size.flow.fact.shape == ():
            return f"the value is {text}"
        return f"{'element' if size.is_element else 'axis'} {size.axis} is {text}"

    def _rows(self, view: View, flows: Sequence[Flow | None]) -> Iterator[str]:
        rows = [self._cells(view, flow) if flow else Note("...", 0, "faint") for flow in flows]
        yield from table(self._page, _COLUMNS, rows, indent=4, has_titles=False)
        yield from self._definitions(view)

    def _cells(self, view: View, flow: Flow) -> Cells:
        held = content(flow.fact)
        shape = self._names(view).shape(view.simplified(held.shape))
        if held.value and len(held.value) <= _MOST_ELEMENTS and held.dtype in INTEGER_DTYPES:
            elements = self._names(view).shape(view.simplified(held.ints()))
            shape += f" = {elements if held.shape else elements[1:-1]}"
        texts = [
            str(view.labels.line(flow.value) or ""),
            _name(view, flow.step, flow),
            _kind(flow.step, flow),
            held.dtype,
        ]
        return Cells([*texts, shape], ["faint", "plain", "plain", "faint", STYLES[view.status(flow)]])

    def _heading(self, text: str) -> Iterator[str]:
        return self._page.paragraph(text, style="bold")

    def _advice(self, root: Root, ending: str = "") -> Iterator[str]:
        yield from self._page.paragraph(f"why: {root.reason}", 2)
        yield from self._page.paragraph(f"fix: {root.remedy}{ending}", 2)

    def _definitions(self, view: View) -> Iterator[str]:
        for text in self._names(view).new_definitions():
            yield from self._page.paragraph(f"where {text}", 2, "faint")


def _entries(ranked: Sequence[Ranked]) -> Iterator[tuple[str, list[Ranked]]]:
    """A heading for each cause, or for each series of equal ones. All scratch space is one entry, the last."""
    scratch = [each for each in ranked if each.root.kind == "kernel"]
    for affected, group in groupby([each for each in ranked if each.root.kind != "kernel"], lambda each: each.affected):
        tied = list(group)
        lines = [Line(_place(view, root.flow.step, root.flow), root.reason + root.remedy) for view, root, _ in tied]
        for line, positions in series_in(lines):
            times = f" each, {line.times:,} times" if line.times > 1 else ""
            yield f"{counted(affected, 'value')}{times}: {line.name}", [tied[position] for position in positions]
    for view, root, _ in scratch[:1]:
        values = counted(sum(each.affected for each in scratch), "value")
        others = f" and {len(scratch) - 1:,} more" if len(scratch) > 1 else ""
        yield f"{values}: {_place(view, root.flow.step, root.flow)}{others}", scratch


def _name(view: View, step: Step, flow: Flow | None) -> str:
    label = view.labels.of_flow(flow) if flow else view.labels.of_step(step)
    return view.qualified_name(step, label) if step.role is Role.OP and step.node else label


def _kind(step: Step, flow: Flow | None) -> str:
    if step.role is Role.OUTPUT:
        return "output"
    return "argument" if flow and isinstance(flow.value.owner, ir.Block) else short_op_name(step.op)


def _place(view: View, step: Step, flow: Flow | None = None) -> str:
    item = flow.value if flow else step.op
    line = view.labels.line(item) if item and step.role is not Role.OUTPUT else None
    where = f"{_kind(step, flow)} in @{ir.symbol_name(step.function)}{f', line {line}' if line else ''}"
    return f"{_name(view, step, flow)} ({where})"


def _remainder(roots: Sequence[Root]) -> Iterator[str]:
    if roots:
        kinds = ", ".join(f"{kind}: {count}" for kind, count in Counter(root.kind for root in roots).most_common())
        yield f"\n{counted(len(roots), 'more cause')} ({kinds}); --top shows more\n"


def without_forwarding(path: Sequence[Flow]) -> list[Flow]:
    """Identities, and the ways into and out of calls, change no size."""
    return [flow for flow in path if flow.step.role is not Role.FORWARD or flow is path[0] or flow is path[-1]]


def abridged(items: Sequence[Item]) -> list[Item | None]:
    """None stands for the middle of a long list."""
    if len(items) <= 2 * STEPS_AT_EACH_END + 1:
        return list(items)
    return [*items[:STEPS_AT_EACH_END], None, *items[-STEPS_AT_EACH_END:]]
