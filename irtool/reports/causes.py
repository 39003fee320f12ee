"""Why a rank or a size is unknown: following each question back until it has an answer."""

import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Origin
from irtool.analysis.names import symbols_in
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import small_values_of
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.layers import reach
from irtool.reports.probing import Probe
from irtool.reports.roots import COPY_CALLEE, DECLARE, FIX_INPUTS, About, Root, has_unknown, own_cause, plain_cause
from irtool.reports.views import View
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Element, Tensor, Unknown, content
from irtool.shapes.polynomial import Symbol
from irtool.structure.queries import interface_of


class Question(NamedTuple):
    """What is unknown about a value: its rank, its elements, or the size at one axis."""

    flow: Flow
    about: About

    @property
    def step(self) -> Step:
        return self.flow.step


class Operands(NamedTuple):
    """What is unknown about an op's operands. Its results share this question, which keeps a wide op linear."""

    step: Step
    is_about_rank: bool


Lead = Question | Operands | Root
"""What a question leads to: a further question, or a root cause."""

_DECLARE_LATER = "state that shape with tf.ensure_shape if it never varies, or else pad or cut to a fixed size"


class CauseFinder:
    def __init__(self, view: View) -> None:
        self.view = view
        self._analysis = view.analysis
        self._probes: dict[Step, Probe] = {}
        self._answers: dict[Question | Operands, Sequence[Lead]] = {}
        self._variables: dict[Flow, Flow] = {}
        self._first_flows: dict[ir.Value, Flow] = {}
        self._origins: dict[Symbol, Question] = {}
        self._first_uses: dict[Symbol, Question] = {}
        for step in view.graph.steps:
            for flow in step.outputs:
                self._index(flow)

    def _index(self, flow: Flow) -> None:
        self._first_flows.setdefault(flow.value, flow)
        for axis, size in enumerate(content(flow.fact).shape or ()):
            for symbol in () if isinstance(size, int | Unknown) else size.symbols:
                is_origin = isinstance(symbol.origin, Origin) and symbol.origin.value is flow.value
                (self._origins if is_origin else self._first_uses).setdefault(symbol, Question(flow, axis))

    def probe(self, step: Step, op: ir.Operation) -> Probe:
        if step not in self._probes:
            self._probes[step] = Probe(self._analysis, step, op)
        return self._probes[step]

    def open_questions(self, flow: Flow) -> list[Lead]:
        shape = self.view.shape(flow)
        if shape is None:
            return [Question(flow, "rank")]
        return [lead for axis in range(len(shape)) for lead in self._asked_of(flow, axis)]

    def _asked_of(self, flow: Flow, about: About) -> list[Lead]:
        """The questions that this one comes down to. A symbol leads straight to where it first stands."""
        shape = self.view.shape(flow)
        parts: Sequence[Element]
        if about == "elements":
            parts = (UNKNOWN,) if flow.fact.value is None else flow.fact.value
        elif shape is None:
            return [Question(flow, "rank")]
        else:
            parts = () if about == "rank" else shape[about : about + 1]
        leads: list[Lead] = [lead for symbol in symbols_in(parts) if (lead := self.origin_of(symbol))]
        return [*leads, Question(flow, about)] if has_unknown(parts) else leads

    def origin_of(self, symbol: Symbol) -> Question | Root | None:
        origin = symbol.origin
        flow = self._first_flows.get(origin.value) if isinstance(origin, Origin) else None
        if flow is None or not isinstance(origin, Origin):
            return self._first_uses.get(symbol)
        if origin.axis is not None:
            return self._origins.get(symbol) or Question(flow, origin.axis)
        reason = "the size changes from one iteration of this loop to the next"
        return Root("loop", flow, reason, "write into a tensor of the final size, or bound the loop by a size")

    def answer(self, lead: Lead) -> Sequence[Lead]:
        if isinstance(lead, Root):
            return ()
        if lead not in self._answers:
            self._answers[lead] = self._of_operands(lead) if isinstance(lead, Operands) else self._of_value(lead)
        return self._answers[lead]

    def _of_value(self, question: Question) -> Sequence[Lead]:
        flow, about = question
        step = flow.step
        is_fed = flow.value in self._analysis.inputs and step.function is self.view.graph.function
        if is_fed and step.role is not Role.OUTPUT:
            return [self._input(flow, about)]
        if step.role is Role.INPUT:
            return [Root("callers", flow, "no call that can run gives this argument a shape", DECLARE)]
        if step.role is Role.GIVEN:
            return [Root("no rule", flow, "it is given by an op whose regions or functions have no rule", DECLARE)]
        if step.role is not Role.OP or step.op is None:
            return self._arrival(flow, about)
        if step.finding:
            return [
                Root(
                    "contradiction",
                    flow,
                    f"this op cannot run: {step.finding.message}",
                    "change the model, or the inputs, where the conflicting sizes are set",
                )
            ]
        return self._elements(flow, step.op) if about == "elements" else self._computation(flow, step.op, about)

    def _input(self, flow: Flow, about: About) -> Root:
        if about == "elements":
            remedy = "if all callers feed the same, export the model with that constant in place of this input"
            reason = "a shape depends on the values fed to this input"
            return Root("input", flow, reason, remedy if _may_be_setting(flow.fact) else _DECLARE_LATER)
        shape = self.view.simplified(content(flow.fact).shape)
        if shape is None:
            return Root("input", flow, "this input has no rank", self._input_option(flow, "SIZE,SIZE,..."))
        sizes = ",".join(str(size) if isinstance(size, int) else "SIZE" for size in shape)
        return Root("input", flow, "the caller chooses sizes of this input", self._input_option(flow, sizes))

    def _input_option(self, flow: Flow, sizes: str) -> str:
        """As a shell takes it. The function is named if another has an input of this name and of another type."""
        source = self._analysis.inputs[flow.value]
        name = source.names[0]
        function = f"@{ir.symbol_name(source.function)}:" if len(self._input_types[name]) > 1 else ""
        return f"--input {shlex.quote(f'{function}{name}={sizes}')}"

    @cached_property
    def _input_types(self) -> dict[str, set[ir.Type]]:
        types: dict[str, set[ir.Type]] = {}
        for value, source in self._analysis.inputs.items():
            types.setdefault(source.names[0], set()).add(value.type)
        return types

    @cached_property
    def _with_unknown_operands(self) -> set[Step]:
        view = self.view
        return {step for step in view.graph.steps if any(view.status(flow) == "unknown" for flow in step.inputs)}

    @cached_property
    def _from_unknown_sizes(self) -> set[Step]:
        """The steps that compute with sizes which only a run decides, and not with data."""
        dependence = self.view.dependence
        starts = [step for step in self._with_unknown_operands if step.has_trait(Trait.READS_SHAPE)]
        return reach(starts, dependence.after, lambda step: step not in dependence.from_data)

    def _arrival(self, flow: Flow, about: About) -> Sequence[Lead]:
        """A value that a call, a branch or a loop hands on."""
        step = flow.step
        earlier = [lead for source in step.inputs for lead in self._asked_of(source, about)]
        unknowable = [lead for lead in earlier if isinstance(lead, Question) and isinstance(lead.about, str)]
        what = "rank" if about == "rank" else "value" if about == "elements" else "size"
        is_fed_back = any(source.step.index > step.index for source in step.inputs)
        if step.role in (Role.STATE, Role.LOOP) or (step.role is Role.BRANCH and is_fed_back):
            if isinstance(about, str) and (on_entry := self._asked_of(step.inputs[0], about) if step.inputs else []):
                return on_entry
            reason = f"the {what} changes from one iteration of this loop to the next"
            remedy = "keep it the same in every iteration, for instance by writing into a tensor of the final size"
            return [Root("loop", flow, reason, remedy), *unknowable]
        if unknowable or (earlier and len(step.inputs) == 1):
            return unknowable or earlier
        if len(step.inputs) > 1:
            return [
                Root(
                    "branches",
                    flow,
                    f"the branches give different {what}s",
                    "pad or reshape their results to one shape",
                )
            ]
        reason = f"the {what} is not followed through this call, which is one of many"
        return [Root("callers", flow, reason, COPY_CALLEE)]

    def _computation(self, flow: Flow, op: ir.Operation, about: About) -> Sequence[Lead]:
        if root := plain_cause(flow, op):
            return [root]
        if interface_of(op) == VariableAccess("create"):
            return self._contents(flow.step, flow)
        operands = Operands(flow.step, is_about_rank=about == "rank")
        if self.answer(operands):
            return [operands]
        can_fix_inputs = flow.step not in self._with_unknown_operands
        return [own_cause(self.probe(flow.step, op), flow, op, about, can_fix_inputs)]

    def _of_operands(self, question: Operands) -> Sequence[Lead]:
        step, is_about_rank = question
        consulted = self.probe(step, step.op).consulted if step.op else ()
        leads: list[Lead] = []
        for operand, is_consulted in zip(step.inputs, consulted, strict=True):
            fact = operand.fact
            is_read = is_consulted and fact.dtype in INTEGER_DTYPES
            if operand.is_handle:
                leads += self._contents(step, operand)
            elif not _is_expressed(fact) or (is_read and is_about_rank and fact.elements() is None):
                leads += self.open_questions(operand)
            elif is_read and not is_about_rank and not operand.has_value and not self._is_data(step, operand):
                leads.append(Question(operand, "elements"))
        return leads

    def _is_data(self, step: Step, operand: Flow) -> bool:
        """Whether the op works on this operand as data, as Unique does, and nobody expects its value to be known."""
        fact = operand.fact
        is_short = fact.elements() is not None and (fact.rank or 0) < 3
        if is_short or operand.step not in self.view.dependence.from_data or step.op is None:
            return False
        return self.probe(step, step.op).with_numbers is not None  # An op that took it as sizes would fail.

    def _elements(self, flow: Flow, op: ir.Operation) -> Sequence[Lead]:
        step = flow.step
        if step.has_trait(Trait.READS_SHAPE):
            leads = self.open_questions(step.inputs[min(flow.value.index, len(step.inputs) - 1)])
            is_unranked = any(isinstance(lead, Question) and isinstance(lead.about, str) for lead in leads)
            if is_unranked or (leads and step in self._from_unknown_sizes):
                return leads
        elif step in self._from_unknown_sizes:
            sizes = [each for each in dict.fromkeys(step.inputs) if each.step in self._from_unknown_sizes]
            if leads := [lead for each in sizes for lead in self._asked_of(each, "elements")]:
                return leads
        elif small_values_of(op.name) and flow.fact.dtype in (*INTEGER_DTYPES, "i1"):
            unknown = [each for each in step.inputs if not each.has_value]
            if unknown:
                return [Question(operand, "elements") for operand in dict.fromkeys(unknown)]
        if step in self.view.dependence.from_data or definition_of(op.name).effects.uses_state:
            return [Root("data", flow, f"a shape depends on the values that '{op.name}' computes", _DECLARE_LATER)]
        if step.has_trait(Trait.CONSTANT):
            return [Root("limit", flow, "a shape depends on this constant, which is too large to follow", DECLARE)]
        reason = f"'{op.name}' computes a size in a way for which irtool has no expression, or only too long a one"
        return [Root("limit", flow, reason, f"{FIX_INPUTS}, or {DECLARE}")]

    def _contents(self, step: Step, handle: Flow) -> list[Root]:
        if not isinstance(interface_of(step.op), VariableAccess):
            reason = "the shape or the number of what this list, dataset or table holds is not fixed"
            return [
                Root("handle", step.outputs[0], reason, "give it a full element shape, and a length, where it is made")
            ]
        if handle.step is not step and _is_expressed(content(handle.fact)):
            return []
        source = self._variable(handle)
        remedy = "give it the element type !tf_type.resource<tensor<...>>"
        if source.value in self._analysis.inputs:
            remedy = f"{self._input_option(source, 'SIZE,SIZE,...')} or {remedy}"
        return [Root("variable", source, "this variable's type does not give its whole shape", remedy)]

    def _variable(self, handle: Flow) -> Flow:
        """Where a handle comes from."""
        passed = []
        while handle not in self._variables:
            step = handle.step
            hands_on = step.role is not Role.OP or step.has_trait(Trait.CAST)
            if not (hands_on and step.inputs and step.inputs[0].step.index < step.index):
                self._variables[handle] = handle
            else:
                passed.append(handle)
                handle = step.inputs[0]
        self._variables.update(dict.fromkeys(passed, self._variables[handle]))
        return self._variables[handle]


def _may_be_setting(fact: Tensor) -> bool:
    """A number or a few sizes, as opposed to what a request is about: text, bytes or an array."""
    is_sizes = fact.dtype in INTEGER_DTYPES and fact.rank == 1 and fact.elements() is not None
    return is_sizes or (fact.rank == 0 and fact.dtype != "string")


def _is_expressed(fact: Tensor) -> bool:
    return fact.shape is not None and not has_unknown(fact.shape)
