"""Indices that outrun what they index: a vocabulary's ids in an embedding, or classes in a list of labels.

The analysis proves what every run has. This follows the greatest index that *some* input gives.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.check.steps import attribute, label, op_name, origin, resource_name
from irtool.check.vocabularies import Table
from irtool.dialects.tf import serving
from irtool.opdefs.interfaces import Branch
from irtool.reports.flow import Flow, FlowGraph, Role, Step
from irtool.structure.queries import interface_of

_EXACT_BITS = {"i32": 31, "i64": 63, "f32": 24, "f64": 53}
_COMPARISONS = ("less", "greater", "equal")


class Peak(NamedTuple):
    """The greatest index that a tensor holds for some input, with its `cause` in words.

    `is_anywhere` says that any of the tensor's elements can be that index, and not only some of them.
    """

    value: int
    cause: str
    is_class: bool = False
    is_anywhere: bool = True


def outrun_tables(
    analysis: Analysis, graph: FlowGraph, tables: Mapping[tuple[str, str], Table]
) -> Iterator[ir.Diagnostic]:
    follower = _Follower(tables)
    for step in graph.steps:
        if not step.is_skipped:
            if step.op and (fault := follower.fault(step)):
                yield analysis.diagnose("warning", step.op, fault)
            follower.visit(step)


class _Follower:
    def __init__(self, tables: Mapping[tuple[str, str], Table]) -> None:
        self._tables = tables
        self._peaks: dict[Flow, Peak] = {}
        self._guards: set[Flow] = set()
        """The values that depend on a test which may single out the peak, as in `where(ids < rows, ids, 0)`."""

    def fault(self, step: Step) -> str | None:
        name = op_name(step)
        peak = self._peaks.get(step.inputs[1]) if name in serving.INDEXING | serving.LOOK_UP else None
        if peak is None or (self._guards and any(isinstance(interface_of(each.op), Branch) for each in step.path)):
            return None
        if name in serving.INDEXING:
            size = self._indexed_size(step)
            if size is not None and peak.value >= size:
                return f"{label(step)} picks from {size:,} entries, but can be given {peak.value}: {peak.cause}"
        elif peak.is_class and (table := self._table(step)) and step.outputs[0].fact.dtype == "string":
            last = table.greatest_key
            if last is not None and peak.value > last:
                return f"{label(step)} has labels up to {last}, but can be given {peak.value}: {peak.cause}"
        return None

    def _indexed_size(self, step: Step) -> int | None:
        indexed = step.inputs[0].fact
        if indexed.dtype == "resource":
            indexed = indexed.subtypes[0] if indexed.subtypes else indexed._replace(shape=None)
        takes_axis = op_name(step) in serving.INDEXING_ANY_AXIS
        return _size(indexed.shape, self._number(step.inputs[2]) if takes_axis else attribute(step, "batch_dims", 0))

    def _table(self, step: Step) -> Table | None:
        return self._tables.get(resource_name(step.inputs[0]))

    def _number(self, flow: Flow) -> int | None:
        """The number that every element of the value equals, if there is one."""
        (least, greatest), step = flow.fact.extremes(), origin(flow).step
        if isinstance(least, int) and least == greatest:
            return least
        table = self._table(step) if op_name(step) in serving.TABLE_SIZE else None
        return table.size if table else None

    def visit(self, step: Step) -> None:
        name, role = op_name(step), serving.INDEX_ROLES.get(op_name(step), "")
        if not self._guards.isdisjoint(step.inputs) or (role in _COMPARISONS and self._may_single_out(step, role)):
            self._guards.update(step.outputs)
        operand, result = serving.KEEPING_ELEMENTS.get(name, (0, 1 if role == "top" else 0))
        if step.inputs and (step.role is Role.FORWARD or name in serving.KEEPING_ELEMENTS):
            peak = self._peaks.get(step.inputs[operand])
        else:
            peak = (self._started(step, role) or self._passed(step, role)) if role else None
        if peak and result < len(step.outputs):
            self._peaks[step.outputs[result]] = peak

    def _may_single_out(self, step: Step, role: str) -> bool:
        for tested, other in (step.inputs, step.inputs[::-1]):
            if peak := self._peaks.get(tested):
                number = self._number(other)
                return number is None or (number == peak.value if role == "equal" else number > 0)
        return False

    def _started(self, step: Step, role: str) -> Peak | None:
        if role == "look up" and (table := self._table(step)) and table.greatest_value is not None:
            return Peak(table.greatest_value, f"{label(step)} has {table.size:,} words, up to {table.word!r:.60}")
        if role == "hash" and (buckets := attribute(step, "num_buckets")):
            return Peak(buckets - 1, f"{label(step)} has {buckets:,} buckets")
        if role in ("best", "top"):
            classes = _size(step.inputs[0].fact.shape, -1 if role == "top" else self._number(step.inputs[1]))
            if classes:
                return Peak(classes - 1, f"{label(step)} chooses among {classes:,} classes", is_class=True)
        return None

    def _passed(self, step: Step, role: str) -> Peak | None:
        peaks = [self._peaks.get(flow) for flow in step.inputs]
        first = peaks[0]
        if role == "select":
            return max(filter(None, [peaks[position] for position in self._selected(step.inputs[0])]), default=None)
        if role == "join":
            return max((peak._replace(is_anywhere=False) for peak in peaks if peak), default=None)
        if role in ("add", "subtract"):
            peak, other = (first, step.inputs[1]) if first or role == "subtract" else (peaks[1], step.inputs[0])
            if peak and (number := self._number(other)) is not None:
                return peak._replace(value=peak.value + (number if role == "add" else -number))
        if first and role == "cast":
            return first if first.value.bit_length() <= _EXACT_BITS.get(step.outputs[0].fact.dtype, -1) else None
        is_part = role in ("slice", "gather") and self._guards.isdisjoint(step.inputs[1:])
        return first if first and is_part and first.is_anywhere else None

    def _selected(self, condition: Flow) -> tuple[int, ...]:
        """The operands of a select through which a peak may pass. Keras wraps ids with `where(id < 0, id + n, id)`."""
        if condition in self._guards:
            return ()
        test = origin(condition).step
        role = serving.INDEX_ROLES.get(op_name(test))
        if role == "equal":
            return (1, 2)
        if role in ("less", "greater") and test.inputs[0] in self._peaks:
            return (2,) if role == "less" else (1,)
        return ()


def _size(shape: tuple[object, ...] | None, axis: int | None) -> int | None:
    size = shape[axis] if shape and axis is not None and -len(shape) <= axis < len(shape) else None
    return size if isinstance(size, int) else None
