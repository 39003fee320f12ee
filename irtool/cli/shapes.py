"""`irtool shapes`: a model's shapes, as a table or as JSON."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.exact_while import stated_bounds
from irtool.cli import options, streams, terminal
from irtool.reports.analyzing import analyze_verified
from irtool.reports.flow import Flow, Role
from irtool.reports.layers import is_listed
from irtool.reports.layout import counted
from irtool.reports.records import FunctionShapes, Row, Status
from irtool.reports.rows import Reporter
from irtool.reports.table import Table, TableOptions
from irtool.reports.targets import matching_flows
from irtool.reports.views import Model, View

_UNRESOLVED = ("unknown", "unranked")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    options.add_input_option(parser)
    add_depth_option(parser)
    parser.add_argument(
        "--all", action="store_true", help="show every value: constants, reads and shape arithmetic too"
    )
    parser.add_argument("--function", metavar="NAME", help="show only this function")
    parser.add_argument("--node", metavar="TEXT", help="show only nodes whose name has this text; * and ? match any")
    parser.add_argument("--unresolved", action="store_true", help="show only unknown and unranked values")
    parser.add_argument("--json", action="store_true", help="print JSON, with every value of every function")


def add_depth_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--depth", type=positive, metavar="N", help="fold the name scopes at this depth; 1 is the least"
    )


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise ArgumentTypeError(f"'{text}' is not a number from 1 up")
    return int(text)


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    streams.report(module.diagnostics)
    analysis = analyze_verified(module, arguments.inputs)
    try:
        if not arguments.json:
            streams.write_output("-", *_tables(Model(analysis), arguments))
        elif not analysis.has_errors:
            streams.write_output("-", json.dumps(_as_json(analysis, arguments)), "\n")
    finally:
        streams.report(analysis.diagnostics)  # Last, where a long table cannot push them off the screen.
    return 1 if analysis.has_errors else 0


def _matcher(text: str) -> Callable[[str], bool]:
    return lambda name: text in name or fnmatchcase(name, f"*{text}*")


def _tables(model: Model, arguments: Namespace) -> Iterator[str]:
    page = terminal.page()
    if arguments.function:
        views = model.function(arguments.function)
    else:
        views = model.everything() if arguments.all else model.signatures()
    picked = _picked(views, arguments.node, arguments.all) if arguments.node else None
    if picked is not None and not any(picked.values()) and not arguments.function:
        views = model.everything()
        picked = _picked(views, arguments.node, shows_all=True)
    if picked is not None and not any(picked.values()):
        raise ir.Error(f"no node matches '{arguments.node}'")
    statuses: Counter[Status] = Counter()
    for view in views:
        flows = None if picked is None else picked[view]
        if arguments.unresolved:
            flows = _values(view) if flows is None else flows
            statuses.update(view.status(flow) for flow in flows if flow.step.role is not Role.OUTPUT)
            flows = [flow for flow in flows if view.status(flow) in _UNRESOLVED]
        table = Table(view, TableOptions(arguments.all, arguments.depth, None if flows is None else set(flows)), page)
        statuses.update({} if arguments.unresolved else table.statuses)
        yield from table.lines()
    is_whole = arguments.all or arguments.unresolved or picked is not None
    hidden = None if is_whole else sum(len(_values(view)) for view in views) - statuses.total()
    yield from page.paragraph(_summary(statuses, hidden))


def _values(view: View) -> list[Flow]:
    steps = [step for step in view.graph.steps if step.role is not Role.OUTPUT]
    return [flow for step in steps for flow in step.outputs if is_listed(flow)]


def _picked(views: list[View], text: str, shows_all: bool) -> dict[View, list[Flow]]:
    """An auxiliary op is picked by its whole name, or when nothing else matches."""
    found = {view: matching_flows(view, _matcher(text)) for view in views}
    layers = {}
    for view, flows in found.items():
        shown = {flow for step in view.layers.steps for flow in view.layers.outputs(step)}
        layers[view] = [flow for flow in flows if flow in shown or view.labels.of_flow(flow) == text]
    return layers if any(layers.values()) and not shows_all else found


def _summary(statuses: Counter[Status], hidden: int | None) -> str:
    handles = statuses.pop("handle", 0)
    tensors = ", ".join(f"{statuses[status]:,} {status}" for status in ("static", "symbolic", "unknown", "unranked"))
    rest = f"; {counted(handles, 'handle')}" if hidden is None else f"; {hidden:,} more in --all" if hidden else ""
    return f"{counted(statuses.total(), 'tensor')}: {tensors}{rest}"


def _as_json(analysis: Analysis, arguments: Namespace) -> dict[str, object]:
    report = Reporter(analysis).report()
    functions = [report.function(arguments.function)] if arguments.function else report.functions
    if arguments.node:
        is_match = _matcher(arguments.node)
        functions = _keeping(functions, lambda row: is_match(row.label) or (row.key is not None and is_match(row.key)))
        if not functions:
            raise ir.Error(f"no node matches '{arguments.node}'")
    if arguments.unresolved:
        functions = _keeping(functions, lambda row: row.status in _UNRESOLVED)
    definitions = {"definitions": report.definitions} if report.definitions else {}
    bounds = [
        {"function": ir.symbol_name(entry.function), **need._asdict()}
        for entry in analysis.entries
        for need in stated_bounds(analysis, entry)
    ]
    return {
        "functions": list(map(_function_json, functions)),
        **definitions,
        **({"exact_while": bounds} if bounds else {}),
    }


def _keeping(functions: list[FunctionShapes], is_wanted: Callable[[Row], bool]) -> list[FunctionShapes]:
    kept = []
    for function in functions:
        rows = (function.arguments, function.values, function.results)
        arguments, values, results = (list(filter(is_wanted, each)) for each in rows)
        if arguments or values or results:
            kept.append(function._replace(arguments=arguments, values=values, results=results))
    return kept


def _function_json(function: FunctionShapes) -> dict[str, object]:
    return {
        "name": function.name,
        "arguments": [{"name": row.node, **_port_json(row)} for row in function.arguments],
        "values": [
            {"op": row.op, "node": row.node, "port": row.port, "line": row.line, "type": row.type, "shape": row.shape}
            for row in function.values
        ],
        "results": list(map(_port_json, function.results)),
    }


def _port_json(row: Row) -> dict[str, object]:
    return {"type": row.type, "shape": row.shape, **({"key": row.key} if row.key else {})}
