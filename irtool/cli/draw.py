"""`irtool draw`: a model as a picture, with its shapes on the edges."""

import json
import os
import subprocess
from argparse import ArgumentParser, Namespace

from irtool import ir
from irtool.cli import options, streams
from irtool.cli.shapes import add_depth_option, positive
from irtool.formats.destinations import write_pieces
from irtool.reports.analyzing import analyze_verified
from irtool.reports.diagram import Diagram
from irtool.reports.drawing import as_dot, layout_size
from irtool.reports.explorer import as_graph_collection
from irtool.reports.targets import find_target
from irtool.reports.views import Model

_FORMATS = {".dot": "dot", ".gv": "dot", ".svg": "svg", ".png": "png", ".json": "json"}

MAX_RENDERED = 3000
"""Graphviz can take many minutes to lay out more boxes and arrows than this."""
MAX_LAYOUT_SIZE = 200_000
MAX_SECONDS = 60

_ADVICE = "use --depth or --around, or write .json for Model Explorer, or .dot"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    options.add_input_option(parser)
    parser.add_argument(
        "-o",
        dest="destination",
        default="-",
        metavar="FILE",
        help="write .dot, .svg, .png, or .json for Model Explorer (default: DOT on standard output)",
    )
    add_depth_option(parser)
    parser.add_argument("--around", metavar="NODE", help="draw only what is near this key, node, scope or %%value")
    parser.add_argument("--hops", type=positive, default=3, metavar="N", help="how near, in arrows (default: 3)")
    parser.add_argument("--function", metavar="NAME", help="draw only this function")
    parser.add_argument("--horizontal", action="store_true", help="let data flow from left to right")


def run(arguments: Namespace) -> int:
    path = arguments.destination
    format = format_of(path)
    module = options.read_file(arguments)
    analysis = analyze_verified(module, arguments.inputs)
    streams.report([*module.diagnostics, *analysis.diagnostics])
    # Model Explorer folds scopes by itself, and a neighbourhood is small already.
    diagrams = _diagrams(Model(analysis), arguments, is_complete=format == "json" or bool(arguments.around))
    write_diagrams(path, diagrams, arguments.file, arguments.horizontal)
    return 1 if analysis.has_errors else 0


def format_of(path: str) -> str:
    format = "dot" if path == "-" else _FORMATS.get(os.path.splitext(path)[1].lower())
    if format is None:
        raise ir.Error(f"cannot write '{path}': name it .dot, .svg, .png or .json")
    return format


def write_diagrams(path: str, diagrams: list[Diagram], model: str, is_horizontal: bool = False) -> None:
    format = format_of(path)
    if format == "json":
        label = os.path.basename(os.path.normpath(model))
        streams.write_output(path, json.dumps(as_graph_collection(label, diagrams)), "\n")
    elif format == "dot":
        streams.write_output(path, as_dot(diagrams, is_horizontal))
    else:
        picture = _render(diagrams, format, is_horizontal)
        write_pieces(path, [picture])


def _diagrams(model: Model, arguments: Namespace, is_complete: bool) -> list[Diagram]:
    views = model.function(arguments.function) if arguments.function else model.signatures()
    if not arguments.around:
        return [Diagram(view, arguments.depth, is_complete) for view in views]
    found = find_target(views, [] if arguments.function else model.everything(), arguments.around)
    diagrams = [Diagram(view, arguments.depth, is_complete) for view in dict.fromkeys(view for view, _ in found)]
    for diagram in diagrams:
        diagram.keep_around([flow for view, flow in found if view is diagram.view], arguments.hops)
    if not any(diagram.boxes for diagram in diagrams):
        raise ir.Error(f"'{arguments.around}' leads to no op that is drawn; `irtool shapes --all` shows it")
    return [diagram for diagram in diagrams if diagram.boxes]


def _render(diagrams: list[Diagram], format: str, is_horizontal: bool) -> bytes:
    size = sum(len(diagram.boxes) + len(diagram.arrows()) for diagram in diagrams)
    if size > MAX_RENDERED:
        raise ir.Error(f"{size:,} boxes and arrows are past the limit of {MAX_RENDERED:,} for a picture: {_ADVICE}")
    if layout_size(diagrams) > MAX_LAYOUT_SIZE:
        raise ir.Error(f"the arrows pass more than {MAX_LAYOUT_SIZE:,} rows in all, too many for a picture: {_ADVICE}")
    text = as_dot(diagrams, is_horizontal).encode("utf-8", "replace")
    try:
        done = subprocess.run(["dot", f"-T{format}"], input=text, capture_output=True, check=False, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise ir.Error(f"Graphviz was stopped after {MAX_SECONDS} seconds: {_ADVICE}") from None
    except FileNotFoundError:
        advice = "install Graphviz (`apt install graphviz`, `brew install graphviz`), or write .dot or .json"
        raise ir.Error(f"writing .{format} needs the program `dot`: {advice}") from None
    if done.returncode:
        raise ir.Error(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
