"""Deciding whether a candidate still has the failure: by a user's command, or by running passes."""

import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from io import StringIO
from traceback import walk_tb
from typing import Protocol

from irtool import ir, plugins
from irtool.formats.destinations import write_pieces
from irtool.pipeline.running import Observer, run_pipeline
from irtool.pipeline.steps import Step
from irtool.syntax.printer import PrintOptions, module_pieces

_PLACEHOLDER = re.compile(r"""(["']?)\{\}\1""")
# What changes in a message as the module shrinks: types, lists of sizes, names of nodes and functions, and numbers.
_VARYING = re.compile(
    r"tensor<\S*>|\[[^\]]*\]| for '[^']*'(?= \(op:)|node '[^']*'|@[^\s,:]+|[-+]?\b(?:\d[\d.,]*(?:e[-+]?\d+)?|nan|inf)\b"
)


class Judge(Protocol):
    capacity: int
    """How many candidates it can try at once."""

    def first_failing(self, modules: Sequence[ir.Module]) -> int | None: ...


def print_options_for(module: ir.Module) -> PrintOptions:
    return PrintOptions(
        debug_info=any(op.location is not None for op in module.walk()), local_scope=not module.resources
    )


def _limit_after(start: float) -> float:
    """The time limit for a candidate. One that takes far longer than the original has met a different fault."""
    return 10 * (time.monotonic() - start) + 10


class CommandJudge:
    """A module has the failure if the shell command exits with 0. Candidates are written to `folder`."""

    def __init__(self, command: str, original: ir.Module, folder: str, jobs: int, timeout: float | None) -> None:
        if not _PLACEHOLDER.search(command):
            raise ir.Error("the test must have {} where the file to try belongs")
        self.capacity, self._command, self._folder, self._timeout = jobs, command, folder, timeout
        start = time.monotonic()
        if self.first_failing([original]) is None:
            with open(os.path.join(folder, "0.log"), errors="replace") as log:
                notes = tuple(ir.Diagnostic("note", f"it said: {line[:200]}") for line in log.read().splitlines()[-5:])
            raise ir.Error([ir.Diagnostic("error", "the test does not exit with 0 on the input itself", notes=notes)])
        self._timeout = timeout or _limit_after(start)

    def first_failing(self, modules: Sequence[ir.Module]) -> int | None:
        with ExitStack() as stack:
            processes = [stack.enter_context(self._started(module, slot)) for slot, module in enumerate(modules)]
            for index, process in enumerate(processes):
                with suppress(subprocess.TimeoutExpired):
                    if process.wait(self._timeout) == 0:
                        return index
        return None

    @contextmanager
    def _started(self, module: ir.Module, slot: int) -> Iterator["subprocess.Popen[bytes]"]:
        path = os.path.join(self._folder, f"{slot}.mlir")
        write_pieces(path, module_pieces(module, print_options_for(module)))
        command = _PLACEHOLDER.sub(lambda _: shlex.quote(path), self._command)
        with (
            open(os.path.join(self._folder, f"{slot}.log"), "wb") as log,
            subprocess.Popen(
                command, shell=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            ) as process,
        ):
            try:
                yield process
            finally:
                if process.poll() is None and hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)  # The shell, and all that it started.
                process.kill()


class _TooSlow(BaseException):
    """Not an `Exception`, so that nothing reports it as a crash."""


class PipelineJudge:
    """The failure is the first error that running the passes reports.

    If they report none, they run again under a new `checker`, an observer that fails a pass which changes values.
    """

    capacity = 1

    def __init__(
        self,
        steps: Sequence[Step],
        original: ir.Module,
        timeout: float | None,
        checker: Callable[[], Observer],
    ) -> None:
        self._steps, self._timeout = steps, timeout
        self._checker: Callable[[], Observer] = Observer
        start = time.monotonic()
        found = self._failure_of(original)
        if found is None:
            self._checker = checker
            found = self._failure_of(original)
        if found is None:
            raise ir.Error("the passes give no error and no changed value was found, so there is no failure to keep")
        self.diagnostic, self._identity = found
        self._timeout = timeout or _limit_after(start)

    def first_failing(self, modules: Sequence[ir.Module]) -> int | None:
        failures = map(self._failure_of, modules)
        return next((index for index, each in enumerate(failures) if each and each[1] == self._identity), None)

    def _failure_of(self, original: ir.Module) -> tuple[ir.Diagnostic, Hashable] | None:
        """The error, and what must stay the same of it: its wording, the pass, and the line of code that crashed."""
        module, last, crash_site = original.clone(), _LastPass(), []
        try:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()), _time_limit(self._timeout):
                run_pipeline(module, self._steps, [self._checker(), last])
        except _TooSlow:
            return None
        except plugins.FAILURES as error:
            module.diagnostics[:0] = plugins.diagnostics_of(error)
            if not isinstance(cause := error.__cause__ or error, ir.Error):
                crash_site = [(frame.f_code, line) for frame, line in walk_tb(cause.__traceback__)][-1:]
        first = next((each for each in module.diagnostics if each.severity == "error"), None)
        return first and (first, (_VARYING.sub("", first.message), last.name, *crash_site))


class _LastPass(Observer):
    name = ""

    def before_pass(self, module: ir.Module, step: Step) -> None:
        self.name = step.name


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise _TooSlow

    with ExitStack() as stack:
        if seconds and hasattr(signal, "setitimer"):
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, expire))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
