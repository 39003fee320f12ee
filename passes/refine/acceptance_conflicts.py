"""Requirements that leave a function no input, or that leave an open size one value."""

from collections.abc import Iterator, Sequence
from itertools import islice

from irtool import ir
from irtool.analysis import Analysis, Entry, Finding, Requirement, Runs
from irtool.analysis.accepted import AcceptedInputs
from irtool.shapes import Condition
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.solving.domain import Domain

_SHOWN_CONFLICTS = 6
_MAX_FETCHES = 32


def conflicts_and_fixed_sizes(analysis: Analysis, entry: Entry) -> Iterator[ir.Diagnostic]:
    accepted = AcceptedInputs(entry, is_quick=True)
    conflict = accepted.conflict()
    fetches = list(islice(entry.requirements_by_fetch(), _MAX_FETCHES if conflict else 2))
    # Where any node can be fetched, only what one result needs must hold together.
    if conflict and entry.can_fetch_any:
        conflicts = (AcceptedInputs(entry, requirements, is_quick=True).conflict() for requirements in fetches)
        conflict = next(filter(None, conflicts), [])
    elif not conflict and len(fetches) == 1:
        yield from _fixed_size_warnings(analysis, accepted)
    if conflict:
        error = _conflict_error(analysis, conflict, Domain(accepted.is_input))
        analysis.findings.append(Finding(conflict[-1].op, Runs.ALWAYS, error.message))
        yield error


def op_label(analysis: Analysis, op: ir.Operation) -> str:
    name, kind = analysis.node_name(op), op.name.removeprefix("tf.")
    return f"'{name}' ({kind})" if name and name != kind else f"'{kind}'"


def _conflict_error(analysis: Analysis, conflict: Sequence[Requirement], nonempty: Domain) -> ir.Diagnostic:
    def need(requirement: Requirement) -> str:
        condition = requirement.condition
        plainer = condition.substituted(nonempty.simplify) if isinstance(condition, Condition) else None
        shown = plainer if isinstance(plainer, Condition) else condition
        return f"{op_label(analysis, requirement.op)} needs {spell_condition(shown, analysis.names)}"

    *earlier, last = conflict
    earlier = earlier[-_SHOWN_CONFLICTS:]
    message = f"no non-empty input can run: {need(last)}"
    if earlier:
        message += f", but {' and '.join(map(need, earlier))}"
    notes = [
        analysis.diagnose("note", each.op, need(each))._replace(notes=()) for each in earlier if each.op is not last.op
    ]
    return analysis.diagnose("error", last.op, message, notes)


def _fixed_size_warnings(analysis: Analysis, accepted: AcceptedInputs) -> Iterator[ir.Diagnostic]:
    for symbol in accepted.symbols:
        size = accepted.simplify(of_atom(symbol))
        if isinstance(size, int):
            op = accepted.source_of_size(symbol).op
            message = f"{_size_label(analysis, symbol)} is open, but {op_label(analysis, op)} needs it to be {size}"
            yield analysis.diagnose("warning", op, message)


def _size_label(analysis: Analysis, symbol: Symbol) -> str:
    source = analysis.names.input_of(symbol)
    return f"size {analysis.names(symbol)}" + (f" of input '{source.names[0]}'" if source else "")
