"""What `irtool check` asks of one file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from irtool import api, ir, plugins
from irtool.check.requirements import Requirement, unresolved
from irtool.check.signatures import Entry, changes, entries_of
from irtool.reports.records import ShapeReport, UnusableInput
from irtool.shape_report import shapes_of


class Task(NamedTuple):
    """`old` is the earlier version of the file at `path`, whose entry signatures it must keep."""

    path: str
    old: str | None = None
    inputs: Sequence[str] = ()
    requirement: Requirement | None = None
    results_only: bool = False
    is_strict: bool = False


class Verdict(NamedTuple):
    """`skipped_inputs` holds each of the task's inputs that this file could not use, with the reason."""

    path: str
    diagnostics: list[ir.Diagnostic]
    skipped_inputs: dict[str, str]

    @property
    def is_clean(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


@api.collector_paused()
def check_file(task: Task) -> Verdict:
    """Never raises: whatever goes wrong is a finding of this file."""
    verdict = Verdict(task.path, [], {})
    try:
        verdict.diagnostics.extend(_findings(task, verdict.skipped_inputs))
    except Exception as error:
        verdict.diagnostics.extend(plugins.diagnostics_of(error))
    for index, each in enumerate(verdict.diagnostics):
        severity = "error" if task.is_strict and each.severity == "warning" else each.severity
        verdict.diagnostics[index] = each._replace(severity=severity, file=each.file or task.path)
    return verdict


def _findings(task: Task, skipped_inputs: dict[str, str]) -> Iterator[ir.Diagnostic]:
    module = api.load(task.path)
    if os.path.isfile(task.path) and os.path.getsize(task.path) == 0:
        raise ir.Error("the file is empty")  # That is valid MLIR, but it is what a failed export leaves.
    entries = entries_of(module)
    report = _refine(module, task.inputs, skipped_inputs)
    yield from module.diagnostics
    if task.requirement:
        yield from unresolved(module, report, task.requirement, task.results_only)
    if task.old and not os.path.exists(task.old):
        yield ir.Diagnostic("warning", f"there is no '{task.old}' to compare it with")
    elif task.old:
        yield from changes(module, entries, *_old_entries(task.old, task.inputs))


def _refine(module: api.Module, inputs: Sequence[str], skipped_inputs: dict[str, str]) -> ShapeReport:
    while True:
        try:
            return shapes_of(module, [spec for spec in inputs if spec not in skipped_inputs])
        except UnusableInput as error:
            skipped_inputs[error.spec] = error.diagnostics[0].message


def _old_entries(path: str, inputs: Sequence[str]) -> tuple[ir.Module, list[Entry]]:
    module = api.load(path)
    entries = entries_of(module)
    # The new version may be what mends a contradiction in the old, whose declared types are then all there is.
    with suppress(ir.Error):
        _refine(module, inputs, {})
    return module, entries
