"""What the commands read and write. `-` stands for standard input or output."""

import re
import sys
from collections import Counter
from collections.abc import Iterable

from irtool import ir
from irtool.formats import registry
from irtool.formats.destinations import write_pieces

_SHOWN_DIAGNOSTICS = 50


def read_input(path: str) -> registry.Input:
    return registry.open_standard_input() if path == "-" else registry.open_path(path)


def report(diagnostics: Iterable[ir.Diagnostic]) -> None:
    """One fault can repeat in every layer of a model, so only the first errors and warnings are shown."""
    counts: Counter[str] = Counter()
    for diagnostic in diagnostics:
        if diagnostic.severity in ("error", "warning"):
            counts[diagnostic.severity] += 1
        if counts[diagnostic.severity] <= _SHOWN_DIAGNOSTICS:
            print(_inert(str(diagnostic)), file=sys.stderr)
    for severity, count in counts.items():
        if count > _SHOWN_DIAGNOSTICS:
            print(f"note: only the first {_SHOWN_DIAGNOSTICS} of {count:,} {severity}s are shown", file=sys.stderr)


def write_output(path: str, *texts: str) -> None:
    """Write a report. IR and workflow commands go through `write_pieces`, which changes nothing."""
    write_pieces(path, [_inert("".join(texts))])


def _inert(text: str) -> str:
    """GitHub Actions obeys a line of a log that starts with `::`, and a model's own names can start a line."""
    return re.sub(r"(?m)^([^\S\n]*+)::", r"\1\\::", text) if "::" in text else text
