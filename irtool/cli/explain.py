"""`irtool explain`: why a rank or a size is unknown, as text or as a drawing."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from textwrap import wrap

from irtool import dot, ir
from irtool.cli import options, streams
from irtool.cli.tables import aligned, cells, counted, format_shape, one_line, op_label
from irtool.reports.records import Cause, Row, Subject, Trace
from irtool.shape_report import explain

_STEPS_AT_EACH_END = 6
_LABEL_WIDTH = 48


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    parser.add_argument("target", nargs="?", help="a node name, a %%value or a line; without one, rank all the causes")
    options.add_input_option(parser)
    parser.add_argument("--function", metavar="NAME", help="look only in this function")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="show at most N causes (default: 10)")
    parser.add_argument("--dot", action="store_true", help="print the traces as Graphviz text")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    explanation = explain(module, arguments.target, arguments.inputs, arguments.function)
    streams.report(module.diagnostics)
    top = max(arguments.top, 1)
    if arguments.dot:
        traces = [trace for subject in explanation.subjects[:top] for trace in subject.traces[:top]]
        streams.write_output(
            "-", _drawing(traces or [Trace(cause, [cause.where]) for cause in explanation.causes[:top]])
        )
    elif arguments.target is None:
        streams.write_output("-", *_ranking(explanation.causes, top))
    else:
        streams.write_output("-", "\n".join("".join(_story(subject, top)) for subject in explanation.subjects))
    return 0


def _ranking(causes: list[Cause], top: int) -> Iterator[str]:
    if not causes:
        yield "Every shape is static.\n"
    for cause in causes[:top]:
        yield one_line(f"{counted(cause.affected, 'value')}: {_place(cause.where)}")
        yield from _advice(cause)
    yield from _remainder(causes[top:])


def _story(subject: Subject, top: int) -> Iterator[str]:
    row = subject.row
    verdict = "" if subject.traces else ", which is static" if row.status == "static" else ", a handle"
    yield one_line(f"{_place(row)} is {row.dtype} {format_shape(row.shape)}{verdict}")
    for cause, steps in subject.traces[:top]:
        yield "\n" + one_line(f"Cause: {_place(cause.where)}")
        yield from _advice(cause)
        if len(steps) > 1:
            table = [cells(step) if step else ("", "...", "", "", "") for step in _abridged(steps[::-1])]
            yield "  path:\n"
            yield from (line.rstrip() + "\n" for line in aligned(table, indent="    "))
    yield from _remainder([trace.cause for trace in subject.traces[top:]])


def _place(row: Row) -> str:
    return f"{row.label} ({op_label(row)} in @{row.function}{f', line {row.line}' if row.line else ''})"


def _advice(cause: Cause) -> Iterator[str]:
    yield one_line(f"  why: {cause.reason}")
    yield one_line(f"  fix: {cause.remedy}")


def _remainder(causes: list[Cause]) -> Iterator[str]:
    if causes:
        kinds = ", ".join(f"{kind}: {count}" for kind, count in Counter(cause.kind for cause in causes).most_common())
        yield f"\n{counted(len(causes), 'more cause')} ({kinds}); --top shows more\n"


def _abridged(steps: list[Row]) -> list[Row | None]:
    if len(steps) <= 2 * _STEPS_AT_EACH_END + 1:
        return list(steps)
    return [*steps[:_STEPS_AT_EACH_END], None, *steps[-_STEPS_AT_EACH_END:]]


def _drawing(traces: list[Trace]) -> str:
    names: dict[ir.Value, str] = {}
    statements: dict[str, None] = {}

    def node(row: Row) -> str:
        name = names.setdefault(row.value, f"n{len(names)}")
        statements[f"{name} [label={dot.label(op_label(row), row.label, f'@{row.function}')}]"] = None
        return name

    def edge(row: Row, target: str, skipped: int = 0) -> None:
        label = dot.label(f" {format_shape(row.shape)}", f" ({counted(skipped, 'more op')})" if skipped else "")
        statements[f"{node(row)} -> {target} [label={label}{dot.edge_style(row.status)}]"] = None

    for index, (cause, steps) in enumerate(traces):
        advice = [*wrap(cause.reason, _LABEL_WIDTH), *wrap(f"fix: {cause.remedy}", _LABEL_WIDTH)]
        statements[f"cause{index} [label={dot.label(*advice)}, {dot.NOTE_STYLE}]"] = None
        statements[f"cause{index} -> {node(cause.where)} [style=dotted, arrowhead=none]"] = None
        shown = [step for step in _abridged(steps[::-1]) if step]
        for position, (source, target) in enumerate(pairwise(shown), 1):
            edge(source, node(target), len(steps) - len(shown) if position == _STEPS_AT_EACH_END else 0)
        statements[f'end_{node(shown[-1])} [label="", shape=point]'] = None
        edge(shown[-1], f"end_{node(shown[-1])}")
    return dot.digraph(statements)
