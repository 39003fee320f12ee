"""Running the steps of a pipeline, and saying what went wrong in one."""

from collections.abc import Iterable, Iterator, Sequence

from irtool import ir, plugins
from irtool.opdefs.definition import Trait
from irtool.pipeline.steps import Step, parse_pipeline
from irtool.structure.queries import has_trait
from irtool.verifier import verify
from irtool.verifier.edits import check_edits

_Target = tuple[ir.Module] | tuple[ir.Module, list[ir.Operation]]


class Observer:
    """Sees the module around each pass, and around each of the passes that a pass such as a standard pipeline runs.

    Each `before_pass` is followed by `after_pass` or `pass_failed`, with the observers in reverse order. An observer
    fails the pass by raising `ir.Error` from `after_pass`.
    """

    def before_pass(self, module: ir.Module, step: Step) -> None:
        pass

    def before_verifier(self) -> None:
        """The pass is done, and what it left is about to be verified."""

    def after_pass(self, module: ir.Module, step: Step, has_changed: bool) -> None:
        pass

    def pass_failed(self, module: ir.Module, step: Step) -> None:
        """The module may be invalid."""


def run_pipeline(
    module: ir.Module, steps: Iterable[Step], observers: Sequence[Observer] = (), *, verify_each: bool = True
) -> bool:
    """Run passes on verified IR, and say whether they may have changed anything.

    Their warnings join `module.diagnostics`; those of a pass that fails are in the `Error` instead.
    """
    has_any_changed = False
    for step in steps:
        waiting: list[Observer] = []
        try:
            for observer in observers:
                observer.before_pass(module, step)
                waiting.append(observer)
            has_changed = _run_step(module, step, observers)
            if verify_each and (has_changed or not step.definition.is_built_in):
                for observer in observers:
                    observer.before_verifier()
                _verify_after(module, step)
            if step.definition.may_remain is not None:
                _check_remaining_ops(module, step, step.definition.may_remain)
            while waiting:
                waiting.pop().after_pass(module, step, has_changed)
        except Exception:
            for observer in reversed(waiting):
                observer.pass_failed(module, step)
            raise
        has_any_changed |= has_changed
    return has_any_changed


def _run_step(module: ir.Module, step: Step, observers: Sequence[Observer]) -> bool:
    start, status = len(module.diagnostics), ir.Error.exit_status
    try:
        outcomes = [_call(step, target, observers) for target in _targets(module, step)]
        has_errors = any(diagnostic.severity == "error" for diagnostic in module.diagnostics[start:])
        if not has_errors or not step.definition.fails_on_reported_errors:
            return any(outcomes)
    except ir.Error as error:
        module.diagnostics += error.diagnostics
        status = error.exit_status
    except plugins.FAILURES as error:
        crash = plugins.describe_crash(f"pass '{step.name}' crashed", error)
        if not crash.file and step.definition.is_built_in:
            raise  # A bug in a built-in pass is no fault of the input, so it keeps its traceback.
        raise ir.Error([crash]) from error
    failure = ir.Error(module.diagnostics[start:])
    failure.exit_status = status
    del module.diagnostics[start:]
    raise failure


def _call(step: Step, target: _Target, observers: Sequence[Observer]) -> bool:
    outcome = step.definition.function(*target, **step.options)
    # A built-in pipeline runs only built-in passes, so it is verified once, at its end.
    if step.definition.is_pipeline:
        return run_pipeline(target[0], parse_pipeline(str(outcome)), observers, verify_each=False)
    return outcome is not False


def _check_remaining_ops(module: ir.Module, step: Step, allowed: Sequence[str]) -> None:
    from fnmatch import fnmatchcase

    by_name: dict[str, list[ir.Operation]] = {}
    for view, *_ in _targets(module, step):
        for op in view.walk():
            if not any(has_trait(op, trait) for trait in (Trait.SYMBOL_TABLE, Trait.FUNCTION, Trait.RETURN)):
                by_name.setdefault(op.name, []).append(op)
    globs = [each if "." in each else f"{each}.*" for each in allowed]
    left = {name: ops for name, ops in sorted(by_name.items()) if not any(fnmatchcase(name, each) for each in globs)}
    if left:
        counts = ", ".join(f"{name} ({len(ops)})" for name, ops in left.items())
        notes = [
            ir.diagnose(module.source, ops[0].position, "note", f"the first '{name}'") for name, ops in left.items()
        ]
        message = f"pass '{step.name}' left ops that may not remain: {counts}"
        raise ir.Error([ir.diagnose(module.source, -1, "error", message, [note for note in notes if note.line])])


def _verify_after(module: ir.Module, step: Step) -> None:
    try:
        if not step.definition.is_built_in:
            check_edits(module)
        verify(module)
    except ir.Error as error:
        blame = ir.Diagnostic("note", f"pass '{step.name}' left the IR invalid")
        raise ir.Error(each._replace(notes=(*each.notes, blame)) for each in error.diagnostics) from None


def _targets(module: ir.Module, step: Step) -> Iterator[_Target]:
    """The leading arguments of each call of a pass. One that needs a module ignores `func.func(...)` around it."""
    ends_in_functions = bool(step.nests) and step.nests[-1] is not Trait.SYMBOL_TABLE
    level = [module.operation]
    for trait in step.nests[:-1] if ends_in_functions else step.nests:
        level = [op for holder in level for op in _ops_with(trait, holder)]
    for holder in level:
        if not has_trait(holder, Trait.SYMBOL_TABLE):
            continue
        view = module if holder is module.operation else _viewed_from(module, holder)
        if step.definition.runs_on == "module":
            yield (view,)
        elif step.definition.runs_on == "functions":
            yield view, _ops_with(Trait.FUNCTION, holder)
        else:
            yield view, _ops_with(step.nests[-1], holder) if ends_in_functions else [holder]


def _ops_with(trait: Trait, holder: ir.Operation) -> list[ir.Operation]:
    return [op for block in holder.regions[0].blocks for op in block if has_trait(op, trait)]


def _viewed_from(module: ir.Module, nested: ir.Operation) -> ir.Module:
    """A module whose top op is the given one. It shares the file's source and its list of diagnostics."""
    from copy import copy

    view = copy(module)
    view.operation = nested
    return view
