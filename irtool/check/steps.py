"""Questions about the steps of a function whose calls are followed in place."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from irtool import ir
from irtool.analysis import Analysis
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.definition import Trait
from irtool.reports.calls import Calls
from irtool.reports.flow import Flow, FlowGraph, Role, Step
from irtool.reports.labels import Labels
from irtool.reports.unfolding import unfold


class Graphs:
    """The flow graphs of a module's entry functions, each made when it is first needed."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._entries = {entry.function: entry for entry in analysis.entries}
        self._calls, self._labels = Calls(analysis), Labels(analysis)

    def of(self, function: ir.Operation) -> FlowGraph:
        entry = self._entries[function]
        return unfold(self._calls, self._labels, entry.activation(), entry)

    @cached_property
    def exported(self) -> list[FlowGraph]:
        return [self.of(entry.function) for entry in self.analysis.exported]

    @cached_property
    def setup(self) -> list[tuple[FlowGraph, ir.Setup]]:
        """The functions that a loader runs, in order."""
        module = self.analysis.module
        stages = [(module.lookup(stage.function), stage) for stage in module.stored.setup] if module.stored else []
        return [(self.of(function), stage) for function, stage in stages if function and function in self._entries]


def op_name(step: Step) -> str:
    """The name of the step's op, or "" for a step that only hands a value on."""
    return step.op.name if step.op and step.role is Role.OP else ""


def label(step: Step) -> str:
    return f"'{step.node or op_name(step)}'"


def attribute(step: Step, name: str, default: Any = None) -> Any:
    stated = step.op.attributes.get(name) if step.op else None
    return default if stated is None else plain_value(stated)


def origin(flow: Flow) -> Flow:
    """The value that calls and identities hand on as this one."""
    while flow.step.role is Role.FORWARD and flow.step.inputs:
        flow = flow.step.inputs[0]
    return flow


def constant_elements(flow: Flow) -> Sequence[Any] | None:
    """The elements of a constant of any size. The analysis itself keeps only those of small ones."""
    step = origin(flow).step
    value = step.op.attributes.get("value") if step.op and step.has_trait(Trait.CONSTANT) else None
    return value.elements() if isinstance(value, ir.ElementsAttr) else None


def resource_name(handle: Flow) -> tuple[str, str]:
    """What tells a variable or a table from others, in every function."""
    step = origin(handle).step
    return attribute(step, "container", ""), attribute(step, "shared_name") or step.node or f"#{id(step)}"


def file_named(flow: Flow, stage: ir.Setup) -> str | None:
    """The path that a loader feeds, if that is what this value is."""
    source = origin(flow)
    is_fed = source.step.role is Role.INPUT and source.step.op is None
    return stage.files[source.value.index] if is_fed else None
