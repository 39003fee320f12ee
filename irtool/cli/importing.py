"""`irtool import`: a TensorFlow graph as MLIR."""

from argparse import ArgumentParser, Namespace

from irtool.cli.options import add_file_argument, read_file
from irtool.cli.streams import report, require_mlir_name, write_pieces
from irtool.syntax.printer import PrintOptions, module_pieces


def add_arguments(parser: ArgumentParser) -> None:
    add_file_argument(parser)
    parser.add_argument("-o", dest="destination", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument("--no-locations", action="store_true", help="leave out the locations, which name the nodes")


def run(arguments: Namespace) -> int:
    require_mlir_name(arguments.destination)
    module = read_file(arguments)
    report(module.diagnostics)
    write_pieces(arguments.destination, module_pieces(module, PrintOptions(debug_info=not arguments.no_locations)))
    return 0
