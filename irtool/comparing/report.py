"""A comparison in words: the verdict, what differs, where the two part, and then every change."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from irtool import ir
from irtool.comparing.records import Change, FunctionComparison
from irtool.reports.layout import Page, Style, counted

_SHOWN_DIFFERENCES = 6
_SHOWN_CHANGES = 40
_SHOWN_IN_A_LAYER = 8
_SHOWN_INPUTS = 4
_STYLES: dict[str, Style] = {
    "proved": "added",
    "tested": "added",
    "differs": "error",
    "unknown": "warning",
    "added": "added",
    "removed": "removed",
    "changed": "unresolved",
}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


def report_lines(functions: Sequence[FunctionComparison], page: Page, *, shows_all: bool = False) -> Iterator[str]:
    for function in functions:
        yield f"{page.paint(function.verdict, _STYLES[function.verdict])}: {ir.printable(headline(function))}\n"
        for text, style in findings(function):
            yield f"  {page.paint(ir.printable(text), style)}\n"
    listed = [function for function in functions if function.changes]
    for function in listed:
        counts: Counter[str] = Counter(change.kind for change in function.changes)
        title = ", ".join(f"{counts[kind]:,} {kind}" for kind in _SIGNS if counts[kind])
        title += f" in @{function.name}" if len(functions) > 1 else ""
        yield f"\n{page.paint(ir.printable(title), 'bold')}\n"
        yield from _change_lines(function.changes, page, shows_all)


def headline(function: FunctionComparison) -> str:
    name, inputs = f"@{function.name}", counted(function.inputs_tried, "input")
    if function.verdict == "proved":
        return f"{name} computes the same for every input"
    if function.verdict == "tested":
        size = (
            f"the largest difference is {function.largest_difference:.2g}"
            if function.largest_difference
            else "no value differs"
        )
        return f"{name} computes the same, up to rounding, on {inputs} that ran every changed op; {size}"
    if function.verdict == "unknown":
        evidence = f", though {inputs} showed no difference" if function.inputs_tried else ""
        return f"{name} may compute something else{evidence}"
    return f"{name} computes something else" if function.witness is not None else f"{name} has another interface"


def findings(function: FunctionComparison) -> Iterator[tuple[str, Style]]:
    for reason in function.reasons[:_SHOWN_DIFFERENCES]:
        yield reason, "plain"
    for each in function.differences[:_SHOWN_DIFFERENCES]:
        subject = f"the operands of {each.name}" if each.kind == "operands" else f"{each.kind} '{each.name}'"
        yield f"{subject}: {each.description}", "plain"
    if (rest := len(function.differences) - _SHOWN_DIFFERENCES) > 0:
        yield f"and {rest:,} more", "plain"
    if function.witness:
        shapes = [f"{name}={','.join(map(str, array.shape))}" for name, array in function.witness.items()]
        more = f" and {len(shapes) - _SHOWN_INPUTS} more" if len(shapes) > _SHOWN_INPUTS else ""
        yield f"on the input {' '.join(shapes[:_SHOWN_INPUTS])}{more}, which --save writes", "faint"
    if change := function.parting:
        fate = "" if change.kind == "changed" else f", which was {change.kind}"
        yield f"they first part at {_described(change, change.node)}{fate}", "bold"
        places = [
            f"layer {change.layer}" if change.layer else "",
            f"{change.file}:{change.line}" if change.line else "",
        ]
        if where := ", ".join(filter(None, [*places, change.written_at and f"written at {change.written_at}"])):
            yield f"  {where}", "plain"
    yield from ((f"warning: {each}", "warning") for each in function.warnings)
    yield from ((f"note: {each}", "faint") for each in function.notes)


def _described(change: Change, name: str | None) -> str:
    if name is None:
        name = change.op + (f" on line {change.line}" if change.line else "")
    elif not _op_goes_without_saying(change, name):
        name = f"{name} ({change.op})"
    return f"{name}: {change.detail}" if change.detail else name


def _op_goes_without_saying(change: Change, name: str) -> bool:
    stem = re.sub(r"_\d+$|_", "", name.rpartition("/")[2])
    return change.op in ("Const", "variable") or stem.lower() == change.op.lower() or f"→ {change.op}" in change.detail


def short_line(change: Change) -> str:
    """For under the name of its layer."""
    return f"{_SIGNS[change.kind]} {_described(change, change.node and change.node.removeprefix(f'{change.layer}/'))}"


def _change_lines(changes: Sequence[Change], page: Page, shows_all: bool) -> Iterator[str]:
    first_place = {layer: place for place, layer in reversed(list(enumerate(change.layer for change in changes)))}
    by_layer = groupby(sorted(changes, key=lambda change: first_place[change.layer]), lambda change: change.layer)
    shown = 0
    for layer, group in by_layer:
        if shown >= _SHOWN_CHANGES and not shows_all:
            break
        if layer:
            yield f"  {ir.printable(layer)}\n"
        for change in list(group)[: None if shows_all or not layer else _SHOWN_IN_A_LAYER][
            : None if shows_all else _SHOWN_CHANGES
        ]:
            yield "  " * (1 + bool(layer)) + page.paint(ir.printable(short_line(change)), _STYLES[change.kind]) + "\n"
            shown += 1
    if shown < len(changes):
        yield page.paint(f"  and {len(changes) - shown:,} more, which --all lists", "faint") + "\n"


def as_json(function: FunctionComparison) -> dict[str, object]:
    witness = function.witness
    return {name: value for name, value in function._asdict().items() if name != "marks"} | {
        "differences": [each._asdict() for each in function.differences],
        "parting": function.parting and function.parting._asdict(),
        "changes": [each._asdict() for each in function.changes],
        "witness": None if witness is None else {name: array.shape for name, array in witness.items()},
    }
