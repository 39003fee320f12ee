"""`irtool explain`: why a rank or a size is unknown, or why two conflict, as text or as a drawing."""

from argparse import ArgumentParser, Namespace

from irtool.cli import options, streams, terminal
from irtool.reports.analyzing import analyze_verified
from irtool.reports.explanation import Tracer
from irtool.reports.explanation_text import ExplanationText
from irtool.reports.trace_drawing import trace_drawing
from irtool.reports.views import Model


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    parser.add_argument(
        "target", nargs="?", help="a key, a node, a %%value or a line; without one, rank all the causes"
    )
    options.add_input_option(parser)
    parser.add_argument("--function", metavar="NAME", help="look only in this function")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="show at most N causes (default: 10)")
    parser.add_argument("--dot", action="store_true", help="print the traces as Graphviz text")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    analysis = analyze_verified(module, arguments.inputs)
    streams.report([*module.diagnostics, *analysis.diagnostics])
    tracer, top = Tracer(Model(analysis), arguments.function), max(arguments.top, 1)
    text = ExplanationText(tracer, terminal.page(), top)
    if arguments.dot:
        streams.write_output("-", trace_drawing(tracer, arguments.target, top))
    elif arguments.target is None:
        streams.write_output("-", *text.conflicts(), *text.ranking())
    else:
        streams.write_output("-", *text.subjects(arguments.target))
    return 1 if analysis.has_errors else 0
