"""`irtool import`: a TensorFlow graph as MLIR, or in another format."""

from argparse import ArgumentParser, Namespace

from irtool.cli.options import add_file_argument, read_file
from irtool.cli.streams import report
from irtool.formats.format import WriteOptions
from irtool.formats.writing import output_at
from irtool.syntax.printer import PrintOptions


def add_arguments(parser: ArgumentParser) -> None:
    add_file_argument(parser)
    parser.add_argument(
        "-o",
        dest="destination",
        default="-",
        metavar="OUT",
        help="its name picks the format (default: MLIR on standard output)",
    )
    parser.add_argument("--no-locations", action="store_true", help="leave out the locations, which name the nodes")


def run(arguments: Namespace) -> int:
    output = output_at(arguments.destination)
    module = read_file(arguments, with_state=output.format.keeps_state)
    report(module.diagnostics)
    output.write(module, WriteOptions(PrintOptions(debug_info=not arguments.no_locations)))
    return 0
