"""`irtool reduce`: shrink a module while it keeps a failure."""

import gc
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from tempfile import TemporaryDirectory

from irtool import ir
from irtool.cli.options import add_file_argument, read_file
from irtool.cli.streams import report
from irtool.formats.format import WriteOptions
from irtool.formats.mlir import TEXT
from irtool.formats.writing import output_at
from irtool.pipeline.running import Observer
from irtool.pipeline.steps import parse_pipeline
from irtool.reduce import Reducer
from irtool.reduce.judges import CommandJudge, Judge, PipelineJudge, print_options_for


def add_arguments(parser: ArgumentParser) -> None:
    add_file_argument(parser)
    failure = parser.add_mutually_exclusive_group(required=True)
    failure.add_argument(
        "--test", metavar="'COMMAND {}'", help="a shell command that exits with 0 while {} has the failure"
    )
    failure.add_argument(
        "-p", "--pass-pipeline", metavar="PIPELINE", help="keep the error or the changed value that these passes give"
    )
    parser.add_argument("-o", dest="destination", default="-", metavar="FILE", help="it always holds the best so far")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="tests to run at once (default: one for each core)")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="for each try (default: 10 + 10 times the first)"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def run(arguments: Namespace) -> int:
    output = output_at(arguments.destination)
    if output.format is not TEXT:
        raise ir.Error(f"cannot write '{output.path}': the output is MLIR text, so name it .mlir")
    module, start = read_file(arguments), time.monotonic()
    gc.enable()  # Each candidate module is soon garbage, so the collector must run.

    def write() -> None:
        output.write(reducer.best.module, WriteOptions(print_options_for(reducer.best.module)))

    def show(what: str) -> None:
        if not arguments.quiet:
            count, seconds = sum(1 for _ in reducer.best.module.walk()), time.monotonic() - start
            print(f"{count:,} ops after {reducer.tries:,} tries and {seconds:.1f} s: {what}", file=sys.stderr)

    def improved(reduction: str) -> None:
        if output.path != "-":
            write()
        show(f"reduced {reduction}")

    with TemporaryDirectory(prefix="irtool-reduce-") as folder:
        reducer = Reducer(module, _judge(arguments, module, folder), improved)
        try:
            reducer.run()
        finally:
            write()
    show("done")
    return 0


def _judge(arguments: Namespace, module: ir.Module, folder: str) -> Judge:
    if arguments.test is not None:
        jobs = max(arguments.jobs or os.cpu_count() or 1, 1)
        return CommandJudge(arguments.test, module, folder, jobs, arguments.timeout)
    judge = PipelineJudge(parse_pipeline(arguments.pass_pipeline), module, arguments.timeout, _value_checker)
    if not arguments.quiet:
        report([ir.Diagnostic("note", f"keeping this error: {judge.diagnostic.message}")])
    return judge


def _value_checker() -> Observer:
    from irtool.comparing.passes import ValueChecker

    return ValueChecker()
