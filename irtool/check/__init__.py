"""What `irtool check` asks of one file."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import api, ir, plugins
from irtool.analysis import Analysis
from irtool.analysis.inputs import UnusableInput
from irtool.check.requirements import Requirement, unresolved
from irtool.check.serving import serving_faults
from irtool.check.unchecked import ops_without_rules
from irtool.formats.format import NotAModel, Selection, UnknownOutput
from irtool.opdefs.definition import Trait
from irtool.reports.analyzing import analyze_verified
from irtool.structure.queries import has_trait
from irtool.verifier.runtime import runtime_diagnostics


class Task(NamedTuple):
    """`old` is the earlier version of the file at `path`, whose entry signatures it must keep.

    With `may_skip`, a file that is plainly no model is skipped, and does not fail. With `is_gone`, only `old` exists.
    """

    path: str
    old: str | None = None
    inputs: Sequence[str] = ()
    requirement: Requirement | None = None
    results_only: bool = False
    is_strict: bool = False
    selection: Selection = Selection()
    may_skip: bool = False
    is_gone: bool = False
    needs_same_values: bool = False


class Verdict(NamedTuple):
    """`unused_options` holds each `--input SPEC` and `--output NAME` that this file could not use, with the reason."""

    path: str
    diagnostics: list[ir.Diagnostic]
    unused_options: dict[str, str]
    is_skipped: bool = False

    @property
    def is_clean(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


@api.collector_paused()
def check_file(task: Task) -> Verdict:
    """Never raises: whatever goes wrong is a finding of this file."""
    verdict = Verdict(task.path, [], {})
    try:
        verdict.diagnostics.extend(_findings(task, verdict.unused_options))
    except plugins.FAILURES as error:
        if isinstance(error, NotAModel) and (task.may_skip or task.is_gone):
            return Verdict(task.path, [], {}, is_skipped=True)
        verdict.diagnostics.extend(plugins.diagnostics_of(error))
    # Signatures share functions, and a graph shares nodes with the code that loads it.
    verdict.diagnostics[:] = dict.fromkeys(verdict.diagnostics)
    for index, each in enumerate(verdict.diagnostics):
        severity = "error" if task.is_strict and each.severity == "warning" else each.severity
        verdict.diagnostics[index] = each._replace(severity=severity, file=each.file or task.path)
    return verdict


def _findings(task: Task, unused_options: dict[str, str]) -> Iterator[ir.Diagnostic]:
    if task.is_gone and task.old:
        raise _gone(task.old)
    module = _load(task.path, task.selection._replace(with_state=True), unused_options)
    if not any(has_trait(op, Trait.FUNCTION) and ir.has_body(op) for op in module.walk()):
        # An empty module is valid MLIR, but it is also what a failed export leaves.
        is_empty = os.path.isfile(task.path) and os.path.getsize(task.path) == 0
        raise ir.Error("the file is empty" if is_empty else "the file defines no function, so nothing can be checked")
    yield from module.diagnostics
    if refusals := runtime_diagnostics(module):
        raise ir.Error(refusals)  # Shapes mean nothing in a model that does not load.
    analysis = _analyze(module, task, unused_options)
    yield from analysis.diagnostics
    yield from serving_faults(analysis)
    if not analysis.has_errors:
        yield from _unmet_demands(task, analysis)
    yield from ops_without_rules(analysis)


def _gone(old: str) -> ir.Error:
    """The error for a file that only the old version has. If it was no model, `NotAModel` lets the caller skip it."""
    try:
        api.load(old)
    except ir.Error as error:
        if isinstance(error, NotAModel):
            return error
    return ir.Error(f"the model is gone: it was '{old}'. If that is meant, name it with --exclude")


def _unmet_demands(task: Task, analysis: Analysis) -> Iterator[ir.Diagnostic]:
    if task.requirement:
        yield from unresolved(analysis, task.requirement, task.results_only)
    if task.old and not os.path.exists(task.old):
        yield ir.Diagnostic("warning", f"there is no '{task.old}' to compare it with")
    elif task.old:
        from irtool.comparing.interfaces import changes

        old = _old_analysis(task.old, task)
        yield from (interface_changes := list(changes(analysis, old)))
        if task.needs_same_values and not interface_changes:
            yield from _changes_of_values(analysis, old)


def _changes_of_values(new: Analysis, old: Analysis) -> Iterator[ir.Diagnostic]:
    """The gate was asked to show that the values are the same, so it also fails where that cannot be told."""
    from irtool.comparing.compare import compare_analysed
    from irtool.comparing.diagnostics import diagnostics_of

    return diagnostics_of(compare_analysed(old, new), new.module, unknown="error")


def _load(path: str, selection: Selection, unused_options: dict[str, str]) -> api.Module:
    while True:
        outputs = [name for name in selection.outputs if f"--output {name}" not in unused_options]
        try:
            return api.load(path, outputs=outputs, tags=selection.tags, with_state=selection.with_state)
        except UnknownOutput as error:
            unused_options[f"--output {error.name}"] = error.diagnostics[0].message


def _analyze(module: api.Module, task: Task, unused_options: dict[str, str]) -> Analysis:
    while True:
        try:
            return analyze_verified(module, [spec for spec in task.inputs if f"--input {spec}" not in unused_options])
        except UnusableInput as error:
            unused_options[f"--input {error.spec}"] = error.diagnostics[0].message


def _old_analysis(path: str, task: Task) -> Analysis:
    try:
        module = _load(path, task.selection, {})
    except NotAModel as error:  # Only the file to check may be skipped.
        raise ir.Error(error.diagnostics) from None
    try:
        return _analyze(module, task, {})
    except ir.Error:  # An `--input` that suits the new version may contradict the old one's declared shapes.
        return analyze_verified(module)
