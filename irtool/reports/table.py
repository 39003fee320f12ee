"""The table that `irtool shapes` prints for one view."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.conversion import type_of
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.folding import Folder, exits
from irtool.reports.labels import kind_of, own_name, short_op_name
from irtool.reports.layers import Layers
from irtool.reports.layout import Cells, Column, Note, Page, Style, counted, table
from irtool.reports.outline import Item, Scope, outline, steps_of
from irtool.reports.records import Status
from irtool.reports.rows import dtype_text
from irtool.reports.series import Line, series_in
from irtool.reports.summaries import op_summary, results_of, weight_text, weight_total
from irtool.reports.views import View

_COLUMNS = (
    Column("Line", is_number=True),
    Column("Node", share=6),
    Column("Op", share=3),
    Column("Dtype", share=3),
    Column("Shape", share=5, wraps=True),
    Column("Weights", share=3, wraps=True, is_number=True),
)
STYLES: dict[Status, Style] = {
    "static": "plain",
    "symbolic": "symbolic",
    "unknown": "unresolved",
    "unranked": "unresolved",
    "handle": "faint",
}
_INDENT = 2
_ROOMY_WIDTH = 120
_NARROW_SUMMARY, _WIDE_SUMMARY = 9, 30
_MOST_ROWS_OF_SCOPE = 3


class TableOptions(NamedTuple):
    """What to show. `flows` picks rows by hand, auxiliary ops too; `depth` folds scopes."""

    shows_all: bool = False
    depth: int | None = None
    flows: set[Flow] | None = None


class Table:
    """`statuses` counts the values that it has a row for, or has folded."""

    def __init__(self, view: View, options: TableOptions, page: Page) -> None:
        self._view = view
        self._options = options
        self._page = page
        self._is_narrow = page.width < _ROOMY_WIDTH
        self._labels = view.labels
        self._names = view.size_names()
        is_plain = self._is_plain = not options.shows_all and options.flows is None
        self._folder = Folder(view, is_complete=not is_plain)
        self._layers = view.layers if is_plain else Layers(view.graph, view.dependence, shows_all=True)
        self._weights = view.layers.weights
        self._blocked = self._layers.blocked if is_plain else set()
        self._steps = [step for step in self._layers.steps if self._has_row(step)]
        self._rows: list[Cells | Note] = []
        self._exits: dict[Item, list[Flow]] = {}
        counted_steps = [step for step in self._steps if step.role is not Role.OUTPUT and not step.is_error]
        tensors = [flow for step in counted_steps for flow in self._outputs(step)]
        self.statuses = Counter(map(view.status, tensors))

    def lines(self) -> Iterator[str]:
        page = self._page
        if not self._steps and self._options.flows is not None:
            return
        inputs, root, outputs = outline(self._steps, self._layers.feeders, self._labels, self._options.shows_all)
        if self._options.depth is None:
            self._folder.fold_repeats(root)
        else:
            self._folder.fold_to_depth(root, self._options.depth)
        self._exits = exits(list(root.units()), self._layers.feeders)
        self._add_ports(inputs)
        self._add_conditions()
        self._add_items(root.children, 0)
        if left_out := sum(step.role is not Role.OUTPUT for step in self._blocked.intersection(self._layers.steps)):
            self._rows.append(Note(f"({counted(left_out, 'more op')} after the contradiction)", 0, "faint"))
        self._add_ports(outputs)
        yield from page.paragraph(self._view.title, style="bold")
        yield from table(page, _COLUMNS, self._rows)
        total = weight_total(self._steps, self._weights)
        if total and self._options.flows is None and not self._blocked:
            yield from page.paragraph(counted(total, "weight"), _INDENT, "faint")
        yield "\n"

    def _outputs(self, step: Step) -> list[Flow]:
        wanted = self._options.flows
        return [flow for flow in self._layers.outputs(step) if wanted is None or flow in wanted]

    def _has_row(self, step: Step) -> bool:
        if step in self._blocked:
            return False
        return bool(self._outputs(step)) or (step.finding is not None and self._options.flows is None)

    def _add_conditions(self) -> None:
        if self._options.flows is None and (texts := self._view.conditions(self._names)):
            self._rows.append(Note(f"requires {'; '.join(texts)}", _INDENT, "faint"))
        if texts := self._view.bounds(self._names):
            self._rows.append(Note(f"exact while {'; '.join(texts)}", _INDENT, "faint"))
        self._add_definitions(0)

    def _add_ports(self, ports: Sequence[Item]) -> None:
        """Every input or output is named, those of a series in one row: `past_k{0..79}`."""
        if not self._is_plain:
            self._add_items(ports, 0)
            return
        steps = [step for port in ports for step in steps_of(port)]
        lines = [Line(self._labels.of_step(step), "\n".join(self._type_cells(step.outputs[0]))) for step in steps]
        for line, positions in series_in(lines):
            members = [steps[position] for position in positions]
            if line.times == 1:
                self._add_step(members[0], "", 0)
                continue
            name = f"{line.name} ({line.times:,} times)"
            cells = ["", name, kind_of(members[0]), *line.expression.rsplit("\n", 1), ""]
            self._add_row(cells, members[0].outputs[0], members, 0)
            self._add_findings(members, 0, is_named=True)

    def _add_items(self, items: Sequence[Item], indent: int, prefix: str = "") -> None:
        for item in items:
            if isinstance(item, Step):
                self._add_step(item, prefix, indent)
            elif item.is_folded:
                self._add_folded(item, indent)
            elif (
                item.level.kind == "scope"
                and item.times == len(item.children) == 1
                and isinstance(item.children[0], Step)
            ):
                self._add_items(item.children, indent, f"{item.level.name}/")
            else:
                self._add_heading(item, indent)
                self._add_items(item.children, indent + _INDENT)

    def _add_heading(self, scope: Scope, indent: int) -> None:
        name, kind, op = scope.level
        name = f"{name}{'/' if kind == 'scope' else ''} {scope.count_note}".strip()
        if op is None:  # It has no other cells, so it need not fit a column.
            self._rows.append(Note(name, indent, "bold"))
            return
        texts = [self._line(op), " " * indent + name, short_op_name(op)]
        self._rows.append(Cells([*texts, "", "", ""], ["faint", "bold", "plain", "plain", "plain", "plain"]))

    def _add_step(self, step: Step, prefix: str, indent: int) -> None:
        total = weight_total([step], self._weights)
        weights = f"{total:,}" if total and self._options.depth else weight_text(step, self._weights)
        has_ports = len(self._layers.outputs(step)) > 1
        for flow in _at_least_one(self._outputs(step)):
            needs_port = flow and (flow.value.index or has_ports)
            label = self._labels.of_flow(flow) if flow and needs_port else self._labels.of_step(step)
            shown = prefix + own_name(step, label)
            if prefix and self._is_narrow and not needs_port:
                shown = prefix.removesuffix("/")  # The column of ops says the rest.
            line = "" if step.role is Role.OUTPUT else self._line(flow.value if flow else step.op)
            cells = [line, " " * indent + shown, kind_of(step), *self._type_cells(flow), weights]
            self._add_row(cells, flow, [step], indent)
            weights = ""
        if not step.is_followed:
            self._rows.append(Note("(it calls a function that is shown above)", indent + _INDENT, "faint"))
        self._add_findings([step], indent, is_named=False)

    def _add_folded(self, scope: Scope, indent: int) -> None:
        steps = scope.steps()
        distinct: dict[object, Flow] = {}
        for flow in results_of(steps, self._exits[scope]):
            shape = self._view.shape(flow)
            distinct.setdefault(self._folder.repeats.pattern(shape) if scope.times > 1 else shape, flow)
        flows, total = list(distinct.values()), weight_total(steps, self._weights)
        name = scope.name if scope.times == 1 else f"{scope.name} ({scope.times:,} times)"
        ops = op_summary(scope, self._weights, _NARROW_SUMMARY if self._is_narrow else _WIDE_SUMMARY)
        texts = ["", " " * indent + name, ops]
        for shown in _at_least_one(flows[-_MOST_ROWS_OF_SCOPE:]):
            self._add_row([*texts, *self._type_cells(shown), f"{total:,}" if total else ""], shown, steps, indent)
            texts, total = ["", "", ""], 0
        if scope.has_other_sizes:
            self._rows.append(Note("(the sizes are those of one copy)", indent + _INDENT, "faint"))
        if len(flows) > _MOST_ROWS_OF_SCOPE:
            more = counted(len(flows) - _MOST_ROWS_OF_SCOPE, "more shape")
            self._rows.append(Note(f"(and {more})", indent + _INDENT, "faint"))
        self._add_findings(steps, indent, is_named=True)

    def _type_cells(self, flow: Flow | None) -> tuple[str, str]:
        if flow is None:
            return "", ""
        has_shape = isinstance(flow.value.type, ir.TensorType) and not flow.step.is_error
        shape = self._names.shape(self._view.shape(flow)) if has_shape else ""
        return dtype_text(type_of(flow.fact, flow.value.type)), shape

    def _add_row(self, cells: list[str], flow: Flow | None, steps: Sequence[Step], indent: int) -> None:
        is_port = steps[0].role in (Role.INPUT, Role.OUTPUT)
        style: Style = "error" if any(step.finding for step in steps) else "bold" if is_port else "plain"
        shape_style = STYLES[self._view.status(flow)] if flow else "plain"
        self._rows.append(Cells(cells, ["faint", style, style, "faint", shape_style, "faint"]))
        self._add_definitions(indent)

    def _add_definitions(self, indent: int) -> None:
        if texts := self._names.new_definitions():
            self._rows.append(Note(f"where {'; '.join(texts)}", indent + _INDENT, "faint"))

    def _add_findings(self, steps: Sequence[Step], indent: int, is_named: bool) -> None:
        for step in steps:
            if step.finding:
                severity: Style = "error" if step.is_error else "warning"
                place = f" in {self._labels.of_step(step)}" if is_named else ""
                self._rows.append(Note(f"^ {severity}{place}: {step.finding.message}", indent, severity))

    def _line(self, item: ir.Value | ir.Operation | None) -> str:
        return str((item and self._labels.line(item)) or "")


def _at_least_one(flows: Sequence[Flow]) -> Sequence[Flow | None]:
    """An op with a contradiction needs a row even if it gives nothing."""
    return flows or (None,)
