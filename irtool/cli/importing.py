"""`irtool import`: a TensorFlow graph as MLIR."""

from argparse import ArgumentParser, Namespace

from irtool.cli.options import add_file_argument
from irtool.cli.streams import read_module, report, write_pieces
from irtool.syntax.printer import PrintOptions, module_pieces


def add_arguments(parser: ArgumentParser) -> None:
    add_file_argument(parser)
    parser.add_argument("-o", "--output", default="-", metavar="FILE", help="write here, not to standard output")
    parser.add_argument("--no-locations", action="store_true", help="leave out the locations, which name the nodes")


def run(arguments: Namespace) -> int:
    module = read_module(arguments.file)
    report(module.diagnostics)
    write_pieces(arguments.output, module_pieces(module, PrintOptions(debug_info=not arguments.no_locations)))
    return 0
