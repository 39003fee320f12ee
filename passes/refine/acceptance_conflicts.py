"""Requirements that leave a function no input, or that leave an open size one value."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

from irtool import ir
from irtool.analysis import Analysis, Entry, Finding, Requirement, Runs
from irtool.analysis.accepted import AcceptedInputs, Conflict
from irtool.shapes import Condition, Expr
from irtool.shapes.conditions import Junction
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.solving.budget import weight

_SHOWN_CONFLICTS = 6
_LONG_WEIGHT = 24
_MAX_FETCHES = 32


def conflicts_and_fixed_sizes(analysis: Analysis, entry: Entry) -> Iterator[ir.Diagnostic]:
    accepted = AcceptedInputs(entry, is_quick=True)
    conflict = accepted.conflict()
    fetches = list(islice(entry.requirements_by_fetch(), _MAX_FETCHES if conflict else 2))
    # Where any node can be fetched, only what one result needs must hold together.
    if conflict and entry.can_fetch_any:
        conflicts = (AcceptedInputs(entry, requirements, is_quick=True).conflict() for requirements in fetches)
        conflict = next(filter(None, conflicts), None)
    elif not conflict and len(fetches) == 1:
        yield from _fixed_size_warnings(analysis, accepted)
        yield from _always_empty_warning(analysis, accepted)
    if conflict:
        error = _conflict_error(analysis, entry, conflict)
        analysis.findings.append(Finding(conflict.requirements[-1].op, Runs.ALWAYS, error.message))
        yield error


def op_label(analysis: Analysis, op: ir.Operation) -> str:
    name, kind = analysis.node_name(op), op.name.removeprefix("tf.")
    return f"'{name}' ({kind})" if name and name != kind else f"'{kind}'"


def _conflict_error(analysis: Analysis, entry: Entry, conflict: Conflict) -> ir.Diagnostic:
    *earlier, last = conflict.requirements
    # Deep in a network a condition is long, until it is simplified by those before it.
    is_long = isinstance(last.condition, Condition) and weight(last.condition) > _LONG_WEIGHT
    before = entry.requirements[: entry.requirements.index(last)] if is_long else ()
    earlier = [] if is_long else earlier[-_SHOWN_CONFLICTS:]
    assumed = AcceptedInputs(entry, before)

    def need(requirement: Requirement) -> str:
        shown = _plainer(requirement.condition, assumed)
        reason = f" ({requirement.reason})" if requirement.reason else ""
        return f"{op_label(analysis, requirement.op)} needs {spell_condition(shown, analysis.names)}{reason}"

    message = f"no non-empty input can run: {need(last)}"
    if earlier:
        message += f", but {' and '.join(map(need, earlier))}"
    if not conflict.is_whole or len(earlier) + 1 < len(conflict.requirements):
        message += ", given what the ops before it need"
    notes = [
        analysis.diagnose("note", each.op, need(each))._replace(notes=()) for each in earlier if each.op is not last.op
    ]
    return analysis.diagnose("error", last.op, message, notes)


def _plainer(condition: Condition | bool, assumed: AcceptedInputs) -> Condition | bool:
    """With simpler sizes, but not decided, since `False` would tell nothing."""
    if isinstance(condition, bool):
        return condition
    if isinstance(condition, Junction):
        possible = [
            part
            for part in condition.parts
            if condition.needs_all or assumed.form.domain.simplify_condition(part) is not False
        ]
        parts = cast("list[Condition]", [_plainer(part, assumed) for part in possible or condition.parts])
        return Junction(condition.needs_all, tuple(parts)) if len(parts) > 1 else parts[0]
    left, right = assumed.simplify(condition.left), assumed.simplify(condition.right)
    is_symbolic = isinstance(left, Expr) or isinstance(right, Expr)
    return condition._replace(left=cast(Expr, left), right=cast(Expr, right)) if is_symbolic else condition


def _fixed_size_warnings(analysis: Analysis, accepted: AcceptedInputs) -> Iterator[ir.Diagnostic]:
    for symbol in accepted.symbols:
        size = accepted.simplify(of_atom(symbol))
        if isinstance(size, int):
            op = accepted.source_of_size(symbol).op
            message = f"{_size_label(analysis, symbol)} is open, but {op_label(analysis, op)} needs it to be {size}"
            yield analysis.diagnose("warning", op, message)


def _always_empty_warning(analysis: Analysis, accepted: AcceptedInputs) -> Iterator[ir.Diagnostic]:
    """A wrong weight behind a convolution can leave only the inputs that are smaller than its window."""
    wishes = accepted.for_nonempty_results()
    wished = [each._replace(for_nonempty_result=False) for claim, each in wishes if claim is not False]
    if not wished:
        return
    conflict = AcceptedInputs(accepted.entry, [*wished, *accepted.requirements], is_quick=True).conflict()
    culprits = [each for each in conflict.requirements if each not in wished] if conflict else []
    if culprits:
        culprit = culprits[-1]
        need = spell_condition(_plainer(culprit.condition, AcceptedInputs(accepted.entry, ())), analysis.names)
        message = "only inputs that give a convolution or a pool an empty result can run"
        yield analysis.diagnose("warning", culprit.op, f"{message}: {op_label(analysis, culprit.op)} needs {need}")


def _size_label(analysis: Analysis, symbol: Symbol) -> str:
    source = analysis.names.input_of(symbol)
    return f"size {analysis.names(symbol)}" + (f" of input '{source.names[0]}'" if source else "")
