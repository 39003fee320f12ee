"""What the requirements of an entry function say about its inputs: that none can run, or why those given cannot."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from irtool import ir
from irtool.analysis import Analysis, Entry, Requirement
from irtool.analysis.names import symbols_in
from irtool.shapes.solving.points import Point

from .acceptance_wrapping import wrapping_warnings

Reanalyze = Callable[[Sequence[str]], Analysis]
"""Analyses the same module for other values of `--input`."""

# Most models run when all their open sizes are one of these.
_USUAL_SIZES = (256, 512, 1, 2, 32, 64)


def judge(analysis: Analysis, specs: Sequence[str], reanalyze: Reanalyze) -> None:
    """Add to the diagnostics of `analysis`. The solver for conditions is imported only when there is work for it."""
    if analysis.has_errors:
        if specs:
            from .acceptance_advice import advise

            advise(analysis, specs, reanalyze)
    else:
        _add_findings(analysis)
    if analysis.has_errors and analysis.bounds.conditions:
        _note_bounds(analysis)


def _note_bounds(analysis: Analysis) -> None:
    """Sizes were worked out as if nothing wraps around or rounds, so an error is proved only where that is so."""
    from irtool.analysis.exact_while import spell_bounds

    texts = dict.fromkeys(filter(None, [spell_bounds(analysis, entry) for entry in analysis.entries]))
    notes = [ir.Diagnostic("note", f"the sizes are exact while {text}") for text in texts]
    analysis.diagnostics = [
        each._replace(notes=(*each.notes, *notes)) if each.severity == "error" else each
        for each in analysis.diagnostics
    ]


def _add_findings(analysis: Analysis) -> None:
    found = list(wrapping_warnings(analysis))
    for entry in analysis.exported:
        found += _empty_result_warning(analysis, entry)
        if not _is_plainly_open(entry):
            from .acceptance_conflicts import conflicts_and_fixed_sizes

            found += conflicts_and_fixed_sizes(analysis, entry)
    analysis.diagnostics += dict.fromkeys(found)


def _is_plainly_open(entry: Entry) -> bool:
    """Whether two inputs that differ in every size run, with no empty results. Then there is nothing to report."""
    inputs = {symbol for fact in entry.inputs.values() for symbol in symbols_in(fact.shape)}
    sure = [each.condition for each in entry.requirements if each.is_sure and not _gives_empty_result(each)]
    conditions = [each for each in sure if isinstance(each, bool) or each.symbols <= inputs]
    fitting = (size for size in _USUAL_SIZES if all(map(Point(_always(size)).meets, conditions)))
    return len(list(islice(fitting, 2))) == 2


def _always(size: int) -> Callable[[object], int]:
    return lambda _: size


def _empty_result_warning(analysis: Analysis, entry: Entry) -> Iterator[ir.Diagnostic]:
    """For the first such op only: those after it are empty because it is."""
    empty = next(filter(_gives_empty_result, entry.requirements), None)
    if empty and not any(0 in (fact.shape or ()) for fact in entry.inputs.values()):
        name = analysis.node_name(empty.op) or empty.op.name
        yield analysis.diagnose(
            "warning", empty.op, f"'{name}' gives an empty result: its window is larger than its input"
        )


def _gives_empty_result(requirement: Requirement) -> bool:
    return requirement.for_nonempty_result and requirement.condition is False
