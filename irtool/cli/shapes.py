"""`irtool shapes`: every value's shape, as a table or as JSON."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from irtool import ir
from irtool.cli import options, streams
from irtool.cli.tables import HEADER, aligned, cells, counted, format_shape, one_line
from irtool.reports.records import FunctionShapes, Row
from irtool.shape_report import shapes_of


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    options.add_input_option(parser)
    parser.add_argument("--function", metavar="NAME", help="show only this function")
    parser.add_argument("--node", metavar="TEXT", help="show only nodes whose name has this text; * and ? match any")
    parser.add_argument("--unresolved", action="store_true", help="show only unknown and unranked values")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    report = shapes_of(module, arguments.inputs)
    streams.report(module.diagnostics)
    functions = [report.function(arguments.function)] if arguments.function else report.functions
    if arguments.node:
        functions = _keeping(functions, lambda row: fnmatchcase(row.label, f"*{arguments.node}*"))
        if not functions:
            raise ir.Error(f"no node matches '{arguments.node}'")
    shown = (
        _keeping(functions, lambda row: row.status in ("unknown", "unranked")) if arguments.unresolved else functions
    )
    if arguments.json:
        streams.write_output("-", json.dumps({"functions": list(map(_as_json, shown))}), "\n")
    else:
        streams.write_output("-", *map("".join, map(_table, shown)), _summary(functions))
    return 0


def _keeping(functions: list[FunctionShapes], is_wanted: Callable[[Row], bool]) -> list[FunctionShapes]:
    kept = []
    for function in functions:
        rows = (function.arguments, function.values, function.results)
        arguments, values, results = (list(filter(is_wanted, each)) for each in rows)
        if arguments or values or results:
            kept.append(function._replace(arguments=arguments, values=values, results=results))
    return kept


def _as_json(function: FunctionShapes) -> dict[str, object]:
    return {
        "name": function.name,
        "arguments": [{"name": row.node, "type": row.type, "shape": row.shape} for row in function.arguments],
        "values": [
            {"op": row.op, "node": row.node, "port": row.port, "line": row.line, "type": row.type, "shape": row.shape}
            for row in function.values
        ],
        "results": [{"type": row.type, "shape": row.shape} for row in function.results],
    }


def _table(function: FunctionShapes) -> Iterator[str]:
    rows = [_short_cells(row) for row in function.arguments + function.values]
    rows += [("", row.label, f"result {row.port}", *_short_cells(row)[3:]) for row in function.results]
    yield one_line(f"@{function.name}")
    yield from aligned([HEADER, *rows], indent="  ")
    if any("'" in row[-1] for row in rows):
        yield "  A size with ' holds unless a symbol is 0; --json gives the exact one.\n"
    yield "\n"


def _short_cells(row: Row) -> tuple[str, ...]:
    return *cells(row)[:-1], format_shape(row.short_shape)


def _summary(functions: list[FunctionShapes]) -> str:
    counts = Counter(row.status for function in functions for row in function.arguments + function.values)
    handles = counts.pop("handle", 0)
    tensors = ", ".join(f"{counts[status]:,} {status}" for status in ("static", "symbolic", "unknown", "unranked"))
    return f"{counted(counts.total(), 'tensor')}: {tensors}; {counted(handles, 'handle')}\n"
