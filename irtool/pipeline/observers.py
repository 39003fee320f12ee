"""What `tf-opt` can show of a running pipeline: dumps, timings and a reproducer."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from irtool import ir
from irtool.pipeline.running import Observer
from irtool.pipeline.steps import Step, parse_pipeline, spell_pipeline
from irtool.syntax.printer import PrintOptions, print_attribute, print_module
from irtool.verifier.edits import check_edits

_EXTERNAL, _REPRODUCER = "external_resources", "mlir_reproducer"


class Dumps(Observer):
    """`is_wanted` takes "before", "after" or "failure", and the name of a pass."""

    def __init__(self, is_wanted: Callable[[str, str], bool], options: PrintOptions, only_changes: bool) -> None:
        self.is_wanted, self.options, self.only_changes = is_wanted, options, only_changes

    def before_pass(self, module: ir.Module, step: Step) -> None:
        if self.is_wanted("before", step.name):
            _dump("Before {}", step, print_module(module, self.options))

    def after_pass(self, module: ir.Module, step: Step, has_changed: bool) -> None:
        if self.is_wanted("after", step.name) and (has_changed or not self.only_changes):
            _dump("After {}", step, print_module(module, self.options))

    def pass_failed(self, module: ir.Module, step: Step) -> None:
        if self.is_wanted("after", step.name) or self.is_wanted("failure", step.name):
            with suppress(ir.Error):  # The pass's own error matters more than IR that cannot be printed.
                check_edits(module)
                _dump("After {} Failed", step, print_module(module, self.options._replace(generic=True)))


def _dump(title: str, step: Step, text: str) -> None:
    title = title.format(step.name.title().replace("-", ""))
    print(f"// -----// IR Dump {title} ({step.name}) //----- //", text, sep="\n", file=sys.stderr)


class Timings(Observer):
    """The seconds of each phase, keyed by the names of the phases around it and its own."""

    def __init__(self) -> None:
        self._seconds: dict[tuple[str, ...], float] = {}
        self._running: tuple[str, ...] = ()

    def _start(self, name: str) -> None:
        self._running += (name,)
        self._seconds[self._running] = self._seconds.get(self._running, 0.0) - time.perf_counter()

    def _stop(self) -> None:
        self._seconds[self._running] += time.perf_counter()
        self._running = self._running[:-1]

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self._start(name)
        try:
            yield
        finally:
            self._stop()

    def before_pass(self, module: ir.Module, step: Step) -> None:
        self._start(step.name)

    def before_verifier(self) -> None:
        self._stop()
        self._start("Verifier")

    def after_pass(self, module: ir.Module, step: Step, has_changed: bool) -> None:
        self._stop()

    def pass_failed(self, module: ir.Module, step: Step) -> None:
        self._stop()

    def report(self) -> str:
        total = sum(spent for path, spent in self._seconds.items() if len(path) == 1)
        rule = f"==={'-' * 73}==="
        lines = [rule, "... Execution time report ...".center(79).rstrip(), rule]
        lines += [f"  Total Execution Time: {total:.4f} seconds", "", "  ----Wall Time----  ----Name----"]
        for path, spent in [*self._seconds.items(), (("Total",), total)]:
            lines.append(f"  {spent:8.4f} ({spent / total:6.1%}){'  ' * len(path)}{path[-1]}")
        return "\n".join(lines)


class Reproducer(Observer):
    """Keeps a copy of the module, to write it with the passes that then fail on it.

    A local one takes a new copy before each pass, and names only the pass that failed.
    """

    def __init__(self, steps: Sequence[Step], is_local: bool, write: Callable[[str], None]) -> None:
        self._steps, self._is_local, self._write = steps, is_local, write
        self._saved: ir.Module | None = None

    def before_pass(self, module: ir.Module, step: Step) -> None:
        if self._saved is None or self._is_local:
            self._saved = module.clone()
            steps = [step] if self._is_local else self._steps
            settings = {"pipeline": print_attribute(ir.StringAttr(spell_pipeline(steps))), "verify_each": "true"}
            self._saved.resources.setdefault(_EXTERNAL, {})[_REPRODUCER] = settings

    def pass_failed(self, module: ir.Module, step: Step) -> None:
        if self._saved:
            self._write(print_module(self._saved, PrintOptions(debug_info=True)))
            self._saved = None


def take_reproducer_steps(module: ir.Module) -> list[Step]:
    """Remove the pipeline that a reproducer holds, in MLIR's format, and return its passes."""
    from irtool.syntax.reader import parse_attribute

    text = module.resources.get(_EXTERNAL, {}).pop(_REPRODUCER, {}).get("pipeline")
    pipeline = parse_attribute(text) if text else None
    if not isinstance(pipeline, ir.StringAttr):
        raise ir.Error([ir.diagnose(module.source, -1, "error", "the file is not a reproducer: it holds no pipeline")])
    return parse_pipeline(pipeline.value)
