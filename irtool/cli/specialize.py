"""`irtool specialize`: write a model for the next tool. Exits with 3 if this model cannot be written."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from irtool.cli import options, streams, terminal
from irtool.cli.tables import one_line, shape_text
from irtool.comparing.report import findings, headline
from irtool.comparing.testing import Options
from irtool.formats.writing import output_at
from irtool.reports.series import Line, folded
from irtool.running.archives import read_arrays
from irtool.specializing import Specialization, specialize_module


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    parser.add_argument(
        "-o",
        dest="destination",
        required=True,
        metavar="OUT",
        help="a folder for a SavedModel, or a file: .pb, .pbtxt, .mlirbc or .mlir",
    )
    parser.add_argument("--function", metavar="NAME", help="keep only this signature")
    parser.add_argument("--target-version", metavar="X.Y.Z", help="the version of StableHLO (default: the input's)")
    options.add_run_options(parser)


def run(arguments: Namespace) -> int:
    output, limits = output_at(arguments.destination, prefers_folder=True), options.limits_of(arguments)
    module = options.read_file(arguments, with_state=True)
    feeds = read_arrays(arguments.feed, limits) if arguments.feed else {}
    chosen = Options(feeds, arguments.seed, limits=limits, progress=terminal.show_progress)
    try:
        done = specialize_module(module, output, arguments.inputs, arguments.function, arguments.target_version, chosen)
    finally:
        terminal.show_progress("")
    streams.report(done.warnings)
    report = "".join(map(one_line, _lines(done)))
    if output.path == "-":
        sys.stderr.write(report)
    else:
        streams.write_output("-", report)
    return 0


def _lines(done: Specialization) -> Iterator[str]:
    yield f"ops    {done.ops_before:,} -> {done.ops_after:,}"
    if done.bytes_before is not None and done.bytes_after is not None:
        yield f"bytes  {done.bytes_before:,} -> {done.bytes_after:,}"
    has_several = len(done.comparison.functions) > 1
    ports = []
    for each in done.open_sizes:
        name = f"@{each.function}:{each.name}" if has_several else each.name
        ports.append(Line(f"{'in ' if each.is_input else 'out'} {name}", shape_text(each.shape)))
    for position, line in enumerate(folded(ports)):
        yield f"{'' if position else 'open':7}{line.name}   {line.expression}"
    if not ports:
        yield "open   none"
    for function in done.comparison.functions:
        yield f"{function.verdict}: {headline(function)}"
        yield from (f"  {text}" for text, _ in findings(function))
