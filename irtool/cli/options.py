"""Options that several commands share."""

from argparse import ArgumentParser


def add_file_argument(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="a .mlir, .pb or .pbtxt file, a SavedModel folder, or - for standard input")


def add_input_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        dest="inputs",
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="set or name the sizes of an argument or Placeholder, as in images=batch,224,224,3 (repeatable)",
    )
