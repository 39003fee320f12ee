"""`irtool check`: the gate for CI. Exits with 0 when clean, 1 on findings and 2 on bad usage."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import closing

from irtool import ir
from irtool.check import Task, Verdict, formats
from irtool.check.discovery import Search, earlier_version, gone_models
from irtool.check.workers import check_all
from irtool.cli.options import add_input_option, add_selection_options, selection_of
from irtool.cli.streams import report, write_output
from irtool.cli.terminal import show_progress
from irtool.formats.destinations import write_pieces

_SHOWN_PATH_LENGTH = 50  # A line that wraps could not be erased.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a model, or a folder to search for models")
    parser.add_argument("--require", choices=["ranked", "static"], help="fail on each value whose shape is not so")
    parser.add_argument("--results-only", action="store_true", help="require that only of entry functions' results")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="GLOB", help="skip these files or folders (repeatable)"
    )
    add_input_option(parser)
    add_selection_options(parser)
    parser.add_argument(
        "--against", metavar="OLD", help="fail if a signature is incompatible with, or vaguer than, the one in OLD"
    )
    parser.add_argument("--same-values", action="store_true", help="with --against, compare as `irtool diff` does")
    parser.add_argument("--format", choices=["text", "json", "github"], default="text", help="default: text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="short for --format json")
    parser.add_argument("-j", "--jobs", type=_positive, default=_cores(), metavar="N", help="default: all cores")


def run(arguments: Namespace) -> int:
    misuses = list(_misuses(arguments))
    search = Search(arguments.exclude)
    tasks = {
        task.path: task for path in ([] if misuses else arguments.paths) for task in _tasks(path, search, arguments)
    }
    everything = _check(list(tasks.values()), arguments)
    verdicts = [verdict for verdict in everything if not verdict.is_skipped]
    skipped = sorted({*search.skipped, *(verdict.path for verdict in everything if verdict.is_skipped)})
    misuses += [*search.complaints, *_unused_options(verdicts)]
    if not verdicts and not misuses and not _is_pre_commit():
        misuses.append(f"no model is left to check: {len(skipped)} skipped")
    report(ir.Diagnostic("error", misuse) for misuse in misuses)
    status = 2 if misuses else int(not all(verdict.is_clean for verdict in verdicts))
    if arguments.format == "json":
        write_output("-", formats.as_json(verdicts, skipped, is_ok=status == 0))
    elif not misuses:
        write_output("-", formats.summary(verdicts, skipped))
        if arguments.against and not arguments.same_values:
            write_output("-", "only interfaces were compared, not what the models compute\n")
    return status


def _misuses(arguments: Namespace) -> Iterator[str]:
    if arguments.results_only and not arguments.require:
        yield "--results-only needs --require"
    if arguments.same_values and not arguments.against:
        yield "--same-values needs --against"
    if arguments.against and not os.path.exists(arguments.against):
        yield f"--against names '{arguments.against}', which does not exist"


def _unused_options(verdicts: list[Verdict]) -> Iterator[str]:
    """An input or an output applies to the files that have it, and at least one must."""
    verdicts = [verdict for verdict in verdicts if os.path.lexists(verdict.path)]
    for option, reason in verdicts[0].unused_options.items() if verdicts else ():
        if all(option in verdict.unused_options for verdict in verdicts):
            yield reason


def _is_pre_commit() -> bool:
    """pre-commit passes whichever files have changed, so even a single path need not be a model."""
    return os.getenv("PRE_COMMIT") == "1"


def _tasks(path: str, search: Search, arguments: Namespace) -> Iterator[Task]:
    for model in search.models(path):
        yield Task(
            model,
            arguments.against and earlier_version(model, path, arguments.against),
            arguments.inputs,
            arguments.require,
            arguments.results_only,
            arguments.strict,
            selection_of(arguments),
            needs_same_values=arguments.same_values,
            may_skip=model != path or len(arguments.paths) > 1 or _is_pre_commit(),
        )
    # With several paths, a model that one of them lacks may be under another, so it does not count as gone.
    if arguments.against and len(arguments.paths) == 1:
        for model, old in gone_models(path, arguments.against, arguments.exclude):
            yield Task(model, old, is_gone=True)


def _check(tasks: list[Task], arguments: Namespace) -> list[Verdict]:
    verdicts: list[Verdict] = []
    with closing(check_all(tasks, arguments.jobs, arguments.load)) as arriving:
        for number, task in enumerate(tasks, 1):
            show_progress(f"checking {number}/{len(tasks)}: {ir.printable(task.path)[-_SHOWN_PATH_LENGTH:]}")
            try:
                verdicts.append(next(arriving))
            finally:
                show_progress("")
            if arguments.format == "text":
                write_output("-", formats.as_text(verdicts[-1]))
            elif arguments.format == "github":
                write_pieces("-", [formats.as_annotations(verdicts[-1])])
    return verdicts


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)
