"""`irtool check`: the gate for CI. Exits with 0 when clean, 1 on findings and 2 on bad usage."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import closing

from irtool import ir
from irtool.check import Task, Verdict, formats
from irtool.check.workers import check_all
from irtool.cli.options import add_input_option
from irtool.cli.streams import report, write_output

_SUFFIXES = (".mlir", ".pb", ".pbtxt")
_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_FILE_BY_FILE = {"text": formats.as_text, "github": formats.as_annotations}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a model, or a folder to search for models")
    parser.add_argument("--require", choices=["ranked", "static"], help="fail on each value whose shape is not so")
    parser.add_argument("--results-only", action="store_true", help="require that only of entry functions' results")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_input_option(parser)
    parser.add_argument(
        "--against", metavar="OLD", help="fail if a signature is incompatible with, or vaguer than, the one in OLD"
    )
    parser.add_argument("--format", choices=["text", "json", "github"], default="text", help="default: text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="short for --format json")
    parser.add_argument("-j", "--jobs", type=_positive, default=_cores(), metavar="N", help="default: all cores")


def run(arguments: Namespace) -> int:
    misuses = list(_misuses(arguments))
    paths = [] if misuses else arguments.paths
    tasks = {task.path: task for path in paths for task in _tasks(path, arguments, misuses)}
    verdicts = _check(list(tasks.values()), arguments)
    for spec in arguments.inputs:
        if verdicts and all(spec in verdict.skipped_inputs for verdict in verdicts):
            misuses.append(verdicts[0].skipped_inputs[spec])
    report(ir.Diagnostic("error", misuse) for misuse in misuses)
    status = 2 if misuses else int(not all(verdict.is_clean for verdict in verdicts))
    if arguments.format == "json":
        write_output("-", formats.as_json(verdicts, is_ok=status == 0))
    elif not misuses:
        write_output("-", formats.summary(verdicts))
    return status


def _misuses(arguments: Namespace) -> Iterator[str]:
    if arguments.results_only and not arguments.require:
        yield "--results-only needs --require"
    if arguments.against and not os.path.exists(arguments.against):
        yield f"--against names '{arguments.against}', which does not exist"


def _tasks(path: str, arguments: Namespace, misuses: list[str]) -> Iterator[Task]:
    complaints: list[OSError] = []
    models = [path] if os.path.exists(path) and _is_model(path) else list(_models_in(path, complaints.append))
    misuses += [f"cannot open '{error.filename}': {error.strerror}" for error in complaints]
    if not models and not complaints:
        misuses.append(f"no model is in '{path}'")
    for model in models:
        old = arguments.against
        if old and not _is_model(old):
            name = os.path.basename(os.path.abspath(model)) if model == path else os.path.relpath(model, path)
            old = os.path.join(old, name)
        yield Task(model, old, arguments.inputs, arguments.require, arguments.results_only, arguments.strict)


def _is_model(path: str) -> bool:
    return not os.path.isdir(path) or any(os.path.isfile(os.path.join(path, name)) for name in _SAVED_MODEL_FILES)


def _models_in(path: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    for folder, subfolders, names in os.walk(path, onerror=on_error):
        is_saved_model = _is_model(folder)
        subfolders[:] = [] if is_saved_model else sorted(name for name in subfolders if not name.startswith("."))
        if is_saved_model:
            yield folder
        else:
            paths = (os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
            # Opening a named pipe would wait for ever. A broken link stays, to be reported.
            yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))


def _check(tasks: list[Task], arguments: Namespace) -> list[Verdict]:
    render = _FILE_BY_FILE.get(arguments.format)
    verdicts: list[Verdict] = []
    with closing(check_all(tasks, arguments.jobs, arguments.load)) as arriving:
        while len(verdicts) < len(tasks):
            _show_progress(f"checking {len(verdicts) + 1}/{len(tasks)}")
            try:
                verdicts.append(next(arriving))
            finally:
                _show_progress("")
            if render:
                write_output("-", render(verdicts[-1]))
    return verdicts


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)
