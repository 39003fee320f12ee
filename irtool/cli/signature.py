"""`irtool signature`: what each public function takes and gives, and which sizes it accepts."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.analysis.exact_while import Need
from irtool.cli import options, streams
from irtool.cli.tables import one_line, shape_text
from irtool.reports.analyzing import analyze_verified
from irtool.reports.fetched_ranks import analyze_for_signature
from irtool.reports.series import Line, folded
from irtool.reports.signature import ModelSignature, SignaturePort, signatures_in

# A longer condition shifts only its own row, instead of widening the column for all rows.
_MAX_CONDITION_WIDTH = 60


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    options.add_input_option(parser)
    parser.add_argument("--function", metavar="NAME", help="show only this function")
    parser.add_argument("--json", action="store_true", help="print JSON, in which nothing is folded")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    analysis = analyze_for_signature(module, arguments.inputs, analyze_verified)
    if analysis.has_errors:
        raise ir.Error([*module.diagnostics, *analysis.diagnostics])
    streams.report([*module.diagnostics, *analysis.diagnostics])
    signatures = signatures_in(analysis, arguments.function)
    if not signatures:
        raise ir.Error([ir.Diagnostic("error", "the file has no public function", module.source.name)])
    if arguments.json:
        streams.write_output("-", json.dumps({"signatures": list(map(_as_json, signatures))}), "\n")
    else:
        texts = ["".join(map(one_line, _lines(signature))) for signature in signatures]
        streams.write_output("-", "\n".join(texts))
    return 0


def _as_json(signature: ModelSignature) -> dict[str, object]:
    fields = signature._asdict().items()
    return {key: [each._asdict() for each in value] if isinstance(value, list) else value for key, value in fields}


def _lines(signature: ModelSignature) -> Iterator[str]:
    yield signature.name
    ports = [*_ports("in ", signature.inputs), *_ports("out", signature.outputs)]
    width = max([len(line.name) for _, line in ports], default=0)
    for side, line in ports:
        yield f"  {side}  {line.name:{width}}   {line.expression}{_count(line)}"
    yield from _needs("needs", signature.requires)
    yield from _needs("empty unless", signature.empty_unless)
    yield from _needs("exact while", signature.exact_while)
    yield from (f"  where {name} = {text}" for name, text in signature.definitions.items())
    if signature.data_decides:
        yield "  data decides the rest"
    is_open = any(isinstance(size, str) for port in signature.inputs for size in port.shape or ())
    if is_open and signature.smallest_input:
        shapes = [Line(name, ",".join(map(str, shape))) for name, shape in signature.smallest_input.items() if shape]
        yield f"  smallest input: {' '.join(f'{line.name}={line.expression}' for line in folded(shapes))}"


def _ports(side: str, ports: Sequence[SignaturePort]) -> list[tuple[str, Line]]:
    lines = [Line(port.name, f"{port.dtype} {shape_text(port.shape)}") for port in ports]
    return [(side, line) for line in folded(lines)]


def _needs(heading: str, needs: Sequence[Need]) -> Iterator[str]:
    lines = folded([Line(need.node or need.op, need.condition) for need in needs])
    width = max([len(line.expression) for line in lines if len(line.expression) <= _MAX_CONDITION_WIDTH], default=0)
    for position, line in enumerate(lines):
        start = " " * len(heading) if position else heading
        yield f"  {start} {line.expression:{width}}    {line.name}{_count(line)}"


def _count(line: Line) -> str:
    return f"    ({line.times} times)" if line.times > 1 else ""
