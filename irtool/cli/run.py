"""`irtool run`: run a model on NumPy, and print or save its outputs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from irtool import ir
from irtool.cli import options, streams
from irtool.cli.tables import one_line
from irtool.interpreter import Program
from irtool.interpreter.summaries import summary_columns
from irtool.opdefs.arrays import dtype_of_value
from irtool.running import run_entry
from irtool.running.archives import read_arrays, write_arrays
from irtool.running.entries import EntryPoint, default_function, runnable_functions
from irtool.running.tracing import Tracer
from irtool.structure.queries import returns
from irtool.values import Array


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    parser.add_argument("--function", metavar="NAME", help="the function to run (default: serving_default or main)")
    options.add_run_options(parser)
    parser.add_argument("-o", dest="destination", metavar="OUT.npz", help="save the outputs, and print nothing")
    parser.add_argument("--trace", action="store_true", help="show what each layer gives, and the first NaN")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments, with_state=True)
    limits, program = options.limits_of(arguments), Program(module)
    feeds = read_arrays(arguments.feed, limits) if arguments.feed else {}
    # A lit test has many functions that check themselves, and each of them runs.
    needs_one = arguments.feed or arguments.destination
    functions = (
        [default_function(module, arguments.function)] if needs_one else runnable_functions(module, arguments.function)
    )
    for function in functions:
        tracer = Tracer() if arguments.trace else None
        entry = EntryPoint(program, function)
        try:
            outputs = run_entry(entry, feeds, arguments.inputs, arguments.seed, limits, tracer)
        finally:
            _print_rows(tracer.rows() if tracer else [])
            streams.report([*module.diagnostics, *([tracer.first_nan] if tracer and tracer.first_nan else [])])
            module.diagnostics.clear()
        if arguments.destination:
            write_arrays(arguments.destination, outputs)
        else:
            streams.write_output("-", one_line(ir.symbol_name(function) or ""))
            _print_rows(_output_rows(function, outputs), "  out  ")
    return 0


def _output_rows(function: ir.Operation, outputs: Mapping[str, Array]) -> list[tuple[str, ...]]:
    dtypes = [dtype_of_value(value) for exit in returns(function)[:1] for value in exit.operands]
    return [
        (name, *summary_columns(array, dtype)) for (name, array), dtype in zip(outputs.items(), dtypes, strict=True)
    ]


def _print_rows(rows: Sequence[tuple[str, ...]], start: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in rows]
    streams.write_output("-", *[one_line(start + line.rstrip()) for line in lines])
