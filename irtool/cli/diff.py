"""`irtool diff`: do two versions compute the same? Exits with 0 if so, 1 if not, and 3 if it cannot tell."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from irtool import api, ir
from irtool.cli import options, streams, terminal
from irtool.comparing.closeness import Tolerance
from irtool.comparing.compare import compare
from irtool.comparing.comparison import Comparison
from irtool.comparing.report import as_json, report_lines, short_line
from irtool.comparing.testing import Options
from irtool.comparing.versions import Version
from irtool.running.archives import read_arrays, write_arrays

_STATUSES = {"proved": 0, "tested": 0, "differs": 1, "unknown": 3}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", help="MLIR, a GraphDef, a MetaGraph or a SavedModel folder")
    parser.add_argument("new", help="the same model after a change, in any of these formats")
    options.add_selection_options(parser)
    parser.add_argument("--function", metavar="NAME", help="compare only this function of OLD")
    parser.add_argument("--ignore-weights", action="store_true", help="give paired parameters the same values")
    options.add_run_options(parser)
    parser.add_argument("--rtol", type=_tolerance, default=0.0, help="allow this relative difference beyond rounding")
    parser.add_argument("--atol", type=_tolerance, default=0.0, help="allow this absolute difference beyond rounding")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--all", action="store_true", help="list every change")
    parser.add_argument("--save", metavar="FILE.npz", help="write the input that shows a difference")
    parser.add_argument("-o", dest="picture", metavar="FILE.svg", help="draw NEW with the changed layers marked")


def run(arguments: Namespace) -> int:
    limits, selection = options.limits_of(arguments), options.selection_of(arguments, with_state=True)
    modules = [api.open_module(streams.read_input(path), selection) for path in (arguments.old, arguments.new)]
    streams.report(diagnostic for module in modules for diagnostic in module.diagnostics)
    old, new = [Version(module, arguments.inputs, limits) for module in modules]
    feeds = read_arrays(arguments.feed, limits) if arguments.feed else {}
    tolerance = Tolerance(arguments.rtol, arguments.atol)
    chosen = Options(feeds, arguments.seed, tolerance, arguments.ignore_weights, limits, terminal.show_progress)
    try:
        comparison = compare(old, new, chosen, arguments.function)
    finally:
        terminal.show_progress("")
    if arguments.json:
        functions = [*map(as_json, comparison.functions)]
        fields = {"verdict": comparison.verdict, "warnings": comparison.warnings, "functions": functions}
        streams.write_output("-", json.dumps(fields), "\n")
    else:
        streams.write_output("-", *report_lines(comparison.functions, terminal.page(), shows_all=arguments.all))
    if arguments.save:
        _save_witness(arguments.save, comparison)
    if arguments.picture:
        _draw(arguments.picture, new, comparison)
    return 1 if arguments.strict and comparison.warnings else _STATUSES[comparison.verdict]


def _save_witness(path: str, comparison: Comparison) -> None:
    witness = next((each.witness for each in comparison.functions if each.witness is not None), None)
    if witness is None:
        streams.report([ir.Diagnostic("note", f"no input shows a difference, so '{path}' was not written")])
    else:
        write_arrays(path, witness)


def _draw(path: str, new: Version, comparison: Comparison) -> None:
    from irtool.cli.draw import format_of, write_diagrams
    from irtool.reports.diagram import Diagram
    from irtool.reports.views import Model

    diagrams = [Diagram(view, is_complete=format_of(path) == "json") for view in Model(new.analysis).signatures()]
    marks: dict[ir.Operation, list[str]] = {}
    for op, change in dict.fromkeys(mark for function in comparison.functions for mark in function.marks):
        marks.setdefault(op, []).append(short_line(change))
    for diagram in diagrams:
        diagram.mark(marks)
    write_diagrams(path, diagrams, new.module.source.name)


def _tolerance(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a number of at least 0")
