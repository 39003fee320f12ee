"""Turning the contradictions that frames met into diagnostics."""

from irtool import ir
from irtool.opdefs.consulted import error_context
from irtool.syntax.locations import node_name, user_frame

from .frame import Finding, Frame, Runs

_SHOWN_CALLERS = 3


def collect_findings(roots: list[Frame]) -> list[tuple[Finding, list[ir.Operation]]]:
    """The gravest finding for each op, in the order of the text, with the calls that lead to it."""
    worst: dict[ir.Operation, tuple[Finding, Frame]] = {}
    callers: dict[Frame, tuple[ir.Operation, Frame] | None] = {}
    arrivals: dict[Runs, list[tuple[Frame, tuple[ir.Operation, Frame] | None]]] = {runs: [] for runs in Runs}
    arrivals[Runs.ALWAYS] += [(root, None) for root in roots]
    for runs in Runs:
        for frame, caller in arrivals[runs]:
            if frame in callers:
                continue
            callers[frame] = caller
            for (op, _), finding in frame.findings.items():
                if op not in worst or max(runs, finding.runs) < worst[op][0].runs:
                    worst[op] = finding._replace(runs=max(runs, finding.runs)), frame
            for (callee, call_runs), call in frame.reached.items():
                arrivals[max(runs, call_runs)].append((callee, (call, frame)))

    def calls_to(frame: Frame) -> list[ir.Operation]:
        calls: list[ir.Operation] = []
        while len(calls) < _SHOWN_CALLERS and (caller := callers[frame]):
            calls.append(caller[0])
            frame = caller[1]
        return calls

    return sorted(
        [(finding, calls_to(frame)) for finding, frame in worst.values()], key=lambda each: each[0].op.position
    )


def report_finding(module: ir.Module, finding: Finding, calls: list[ir.Operation]) -> None:
    op, runs, message, case = finding
    if runs is Runs.NEVER:
        return
    if case:
        message += " " + error_context(*case, node_name(module, op) or op.name.removeprefix("tf."))
    notes = []
    if written_at := user_frame(module, op):
        notes.append(ir.Diagnostic("note", "the op was created here", *written_at))
    module.report("error" if runs is Runs.ALWAYS else "warning", op, message, notes + _call_notes(module, calls))


def _call_notes(module: ir.Module, calls: list[ir.Operation]) -> list[ir.Diagnostic]:
    return [
        ir.diagnose(module.source, call.position, "note", "called from here") for call in calls if call.position >= 0
    ]
