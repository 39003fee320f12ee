"""Turning the contradictions that frames met into diagnostics."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from irtool import ir
from irtool.analysis import Analysis, Finding, Requirement, Runs
from irtool.opdefs.consulted import error_context
from irtool.opdefs.definition import Trait
from irtool.shapes.conditions import Operator, Relation
from irtool.shapes.phrasing import spell_condition
from irtool.structure.queries import function_around, has_trait

from .frame import Frame

_SHOWN_CALLERS = 3
_SHOWN_CONFLICTS = 3


class _Arrival(NamedTuple):
    """A frame, the call that reaches it, and whether its entry function has results to prune for."""

    frame: Frame
    is_pruned: bool
    call: ir.Operation | None = None
    caller: Frame | None = None


def collect_findings(roots: list[Frame]) -> list[Finding]:
    """The gravest finding for each op, in the order of the text."""
    worst: dict[ir.Operation, tuple[Finding, Frame]] = {}
    first: dict[Frame, _Arrival] = {}
    arrivals: dict[Runs, list[_Arrival]] = {runs: [] for runs in Runs}
    arrivals[Runs.ALWAYS] += [_Arrival(root, bool(ir.function_type(root.function).results)) for root in roots]
    for runs in Runs:
        for arrival in arrivals[runs]:
            frame = arrival.frame
            if first.setdefault(frame, arrival) is not arrival:
                continue
            for (op, _), finding in frame.findings.items():
                is_pruned = arrival.is_pruned and not frame.is_needed(op) and function_around(op) is frame.function
                op_runs = max(runs, finding.runs, Runs.MAYBE if is_pruned else Runs.ALWAYS)
                if op not in worst or op_runs < worst[op][0].runs:
                    worst[op] = finding._replace(runs=op_runs), frame
            for (callee, call_runs), call in frame.ledger.calls.items():
                arrivals[max(runs, call_runs)].append(_Arrival(cast(Frame, callee), arrival.is_pruned, call, frame))

    def calls_to(frame: Frame) -> tuple[ir.Operation, ...]:
        calls: list[ir.Operation] = []
        _, _, call, caller = first[frame]
        while call and caller and len(calls) < _SHOWN_CALLERS:
            calls.append(call)
            _, _, call, caller = first[caller]
        return tuple(calls)

    findings = [finding._replace(calls=calls_to(frame)) for finding, frame in worst.values()]
    faults = list(filter(_is_fault, findings))
    # An embedded module is written for the sizes that its assertions let through, so its other failures only follow.
    # The assertions are its ops without results.
    guarded = {worst[each.op][1].program for each in faults if each.runs is Runs.ALWAYS and not each.op.results}
    guarded -= {root.program for root in roots}
    kept = [each for each in faults if not each.op.results or worst[each.op][1].program not in guarded]
    return sorted(kept, key=lambda each: each.op.position)


def _is_fault(finding: Finding) -> bool:
    return finding.runs is Runs.ALWAYS or (finding.runs is Runs.MAYBE and not has_trait(finding.op, Trait.ASSERTS))


def diagnostic_of(analysis: Analysis, finding: Finding) -> ir.Diagnostic:
    op, message = finding.op, finding.message
    if finding.case:
        message += " " + error_context(*finding.case, analysis.node_name(op) or op.name.partition(".")[2])
    notes = [_conflict_note(analysis, requirement) for requirement in _conflicts(analysis, finding)]
    calls = [call for call in finding.calls if call.position >= 0 and analysis.carrier_of(call) is None]
    notes += [ir.diagnose(analysis.module.source, call.position, "note", "called from here") for call in calls]
    return analysis.diagnose("error" if finding.runs is Runs.ALWAYS else "warning", op, message, notes)


def _conflicts(analysis: Analysis, finding: Finding) -> list[Requirement]:
    """The ops that fixed an input's size at a number which the failed op was then given."""
    operands = finding.case[1].operands if finding.case else ()
    numbers = {size for operand in operands for size in operand.shape or () if isinstance(size, int)}
    pins = {each.op: each for each, number in _pins(analysis) if number in numbers and each.op is not finding.op}
    return list(pins.values())[:_SHOWN_CONFLICTS]


def _pins(analysis: Analysis) -> Iterator[tuple[Requirement, int]]:
    for entry in analysis.entries:
        for requirement in entry.requirements:
            condition = requirement.condition
            if requirement.is_sure and isinstance(condition, Relation) and condition.operator is Operator.EQUALS:
                yield from ((requirement, side) for side in (condition.left, condition.right) if isinstance(side, int))


def _conflict_note(analysis: Analysis, requirement: Requirement) -> ir.Diagnostic:
    op = requirement.op
    text = f"'{analysis.node_name(op) or op.name}' needs {spell_condition(requirement.condition, analysis.names)}"
    return analysis.diagnose("note", op, text)._replace(notes=())
