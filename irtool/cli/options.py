"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from irtool import api
from irtool.cli.streams import read_input
from irtool.formats.format import Selection

if TYPE_CHECKING:
    from irtool.interpreter import Limits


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


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--feed", metavar="IN.npz", help="arrays for the inputs, by name or by position")
    add_input_option(parser)
    parser.add_argument("--seed", type=_natural, default=0, help="decides all that is drawn at random (default: 0)")
    add_limit_options(parser)


def add_limit_options(parser: ArgumentParser) -> None:
    parser.add_argument("--max-memory", type=_natural, metavar="GIB", help="stop a run that needs more (default: 16)")
    parser.add_argument("--max-steps", type=_natural, metavar="N", help="stop after N ops (default: 20000000)")


def limits_of(arguments: Namespace) -> "Limits":
    from irtool.interpreter import Limits

    usual = Limits()
    return Limits((arguments.max_memory or 0) << 30 or usual.memory, arguments.max_steps or usual.steps)


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"'{text}' is not a whole number of at least 0")
    return int(text)
