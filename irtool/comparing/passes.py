"""`-verify-values`: the module is compared before and after each pass."""

from bisect import bisect_left

from irtool import ir
from irtool.comparing.compare import compare
from irtool.comparing.comparison import Comparison
from irtool.comparing.diagnostics import diagnostics_of
from irtool.comparing.testing import Options
from irtool.comparing.versions import Version
from irtool.interpreter import Limits, NoValuesError
from irtool.pipeline.running import Observer, run_pipeline
from irtool.pipeline.steps import Step
from irtool.rewrite.watching import Application, PatternWatch
from irtool.verifier import verify


class ValueChecker(Observer):
    """A pass that changes values fails. One that cannot be judged gets a warning."""

    def __init__(self) -> None:
        self._before: list[ir.Module | None] = []

    def before_pass(self, module: ir.Module, step: Step) -> None:
        # The passes inside a pipeline are checked one by one.
        self._before.append(None if step.definition.is_pipeline else module.clone())

    def pass_failed(self, module: ir.Module, step: Step) -> None:
        self._before.pop()

    def after_pass(self, module: ir.Module, step: Step, has_changed: bool) -> None:
        before = self._before.pop()
        if before is None or not (has_changed or not step.definition.is_built_in) or not _has_entry(before):
            return
        try:
            comparison = _compared(before, module)
        except NoValuesError as error:
            message = f"the values after pass '{step.name}' were not checked: {error.diagnostics[0].message}"
            module.diagnostics.append(ir.Diagnostic("warning", message, module.source.name))
            return
        found = list(diagnostics_of(comparison, module, unknown="warning"))
        if comparison.verdict != "differs":
            module.diagnostics += [each._replace(message=f"after pass '{step.name}', {each.message}") for each in found]
            return
        blame = _guilty_application(before, step)
        notes = [ir.Diagnostic("note", f"the first rewrite that changes them: {blame}")] if blame else []
        errors = [each for each in found if each.severity == "error"]
        raise ir.Error(
            each._replace(message=f"pass '{step.name}' changed values: {each.message}", notes=(*notes, *each.notes))
            for each in errors
        )


def _has_entry(module: ir.Module) -> bool:
    return any(ir.is_public(function) and ir.has_body(function) for function in module.functions)


def _compared(before: ir.Module, after: ir.Module) -> Comparison:
    """A pass may sharpen or blur types, which is no change of values."""
    return compare(Version(before, (), Limits()), Version(after, (), Limits()), Options(), checks_interface=False)


def _guilty_application(before: ir.Module, step: Step) -> str | None:
    """The pass runs again and again, stopped after ever other numbers of rewrites."""
    descriptions: list[str] = []

    def rerun(limit: int | None) -> ir.Module:
        copy = before.clone()

        def note(application: Application) -> None:
            descriptions.append(application.describe(copy))

        with PatternWatch(note if limit is None else None, limit).active():
            run_pipeline(copy, [step], verify_each=False)
        return copy

    def differs_after(count: int) -> bool:
        try:
            verify(partial := rerun(count))
            return _compared(before, partial).verdict == "differs"
        except ir.Error:
            return False

    try:
        rerun(None)
    except ir.Error:
        return None
    first = bisect_left(range(len(descriptions) + 1), True, key=differs_after)
    return descriptions[first - 1] if 0 < first <= len(descriptions) else None
