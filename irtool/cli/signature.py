"""`irtool signature`: what each public function takes and gives, and which sizes it accepts."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.analysis.exact_while import Need
from irtool.cli import options, streams
from irtool.cli.tables import format_shape, one_line
from irtool.reports.signature import Signature, signatures_in
from irtool.shape_report import analyze_verified

# One very long condition pushes its own op out of line, and not all of them.
_MAX_CONDITION_WIDTH = 60


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file_argument(parser)
    options.add_input_option(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    module = options.read_file(arguments)
    analysis = analyze_verified(module, arguments.inputs)
    if analysis.has_errors:
        raise ir.Error([*module.diagnostics, *analysis.diagnostics])
    streams.report([*module.diagnostics, *analysis.diagnostics])
    signatures = signatures_in(analysis)
    if not signatures:
        raise ir.Error([ir.Diagnostic("error", "the file has no public function", module.source.name)])
    if arguments.json:
        streams.write_output("-", json.dumps({"signatures": list(map(_as_json, signatures))}), "\n")
    else:
        texts = ["".join(map(one_line, _lines(signature))) for signature in signatures]
        streams.write_output("-", "\n".join(texts))
    return 0


def _as_json(signature: Signature) -> dict[str, object]:
    fields = signature._asdict().items()
    return {key: [each._asdict() for each in value] if isinstance(value, list) else value for key, value in fields}


def _lines(signature: Signature) -> Iterator[str]:
    yield signature.name
    ports = [("in ", port) for port in signature.inputs] + [("out", port) for port in signature.outputs]
    width = max([len(port.name) for _, port in ports], default=0)
    for side, port in ports:
        yield f"  {side}  {port.name:{width}}   {port.dtype} {format_shape(port.shape)}"
    yield from _needs("needs", signature.requires)
    yield from _needs("empty unless", signature.empty_unless)
    yield from _needs("exact while", signature.exact_while)
    yield from (f"  where {name} = {text}" for name, text in signature.definitions.items())
    if signature.data_decides:
        yield "  data decides the rest"
    is_open = any(isinstance(size, str) for port in signature.inputs for size in port.shape or ())
    if is_open and signature.smallest_input:
        specs = [f"{name}={','.join(map(str, shape))}" for name, shape in signature.smallest_input.items() if shape]
        yield f"  smallest input: {' '.join(specs)}"


def _needs(heading: str, needs: Sequence[Need]) -> Iterator[str]:
    width = max([len(need.condition) for need in needs if len(need.condition) <= _MAX_CONDITION_WIDTH], default=0)
    for position, need in enumerate(needs):
        start = " " * len(heading) if position else heading
        yield f"  {start} {need.condition:{width}}    {need.node or need.op}"
