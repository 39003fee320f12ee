"""Options that several commands share."""

from argparse import ArgumentParser, Namespace

from irtool import api
from irtool.cli.streams import read_input
from irtool.formats.format import Selection


def add_file_argument(parser: ArgumentParser) -> None:
    """The file, and the options that pick what is read of it. `read_file` reads it."""
    parser.add_argument("file", help="MLIR, a GraphDef, a MetaGraph, a SavedModel folder, or - for standard input")
    add_selection_options(parser)


def add_selection_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        dest="outputs",
        action="append",
        default=[],
        metavar="NODE",
        help="fetch this node, or the output with this key, and prune what is not needed (repeatable)",
    )
    parser.add_argument("--tags", metavar="TAG,...", help="the exact tags of a SavedModel's graph (default: serve)")


def selection_of(arguments: Namespace, *, with_state: bool = False) -> Selection:
    return Selection.of(arguments.outputs, arguments.tags, with_state)


def read_file(arguments: Namespace, *, with_state: bool = False) -> api.Module:
    """The verified module that the arguments of `add_file_argument` name."""
    return api.open_module(read_input(arguments.file), selection_of(arguments, with_state=with_state))


def add_input_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        dest="inputs",
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="set or name the sizes of an argument or Placeholder, as in images=batch,224,224,3 (repeatable)",
    )
