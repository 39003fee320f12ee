"""For sizes given with `--input` that cannot run: the conditions that they break, and the nearest sizes that fit."""

import re
from collections.abc import Callable, Iterator, Sequence

from irtool import ir
from irtool.analysis import Analysis, Entry, Requirement
from irtool.analysis.accepted import AcceptedInputs, exact_specs, shapes_at, spell_inputs
from irtool.analysis.names import symbols_in
from irtool.shapes import Claim, Condition, Expr, at_most, equals
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes

from .acceptance_conflicts import op_label

_SHOWN_CONDITIONS = 4


def advise(analysis: Analysis, specs: Sequence[str], reanalyze: Callable[[Sequence[str]], Analysis]) -> None:
    """Add notes to the first error. A rule that is given numbers states no condition, so open those sizes again."""
    opened = list(map(_without_numbers, specs))
    if opened == list(specs):
        return
    general = reanalyze(opened)
    if general.has_errors:
        return

    def runs(entry: Entry, sizes: Sizes) -> bool:
        others = {
            value: fact.shape for each in general.entries if each is not entry for value, fact in each.inputs.items()
        }
        ranked = {value: ["?"] * len(shape) for value, shape in others.items() if shape}
        return not reanalyze(exact_specs(general, {**ranked, **shapes_at(entry, sizes)})).has_errors

    notes: list[ir.Diagnostic] = []
    for given, entry in zip(analysis.entries, general.entries, strict=True):
        notes += _advice(general, entry, _given_sizes(given, entry), runs)
    first = next(index for index, each in enumerate(analysis.diagnostics) if each.severity == "error")
    error = analysis.diagnostics[first]
    analysis.diagnostics[first] = error._replace(notes=(*dict.fromkeys(notes), *error.notes))


def _without_numbers(spec: str) -> str:
    name, _, sizes = spec.rpartition("=")
    return f"{name}=" + ",".join(re.sub(r"^\s*\d+\s*$", "?", size) for size in sizes.split(","))


def _given_sizes(given: Entry, general: Entry) -> Sizes:
    return {
        size.atom: number
        for value, fact in general.inputs.items()
        for size, number in zip(fact.shape or (), given.inputs[value].shape or (), strict=False)
        if isinstance(size, Expr) and isinstance(size.atom, Symbol) and isinstance(number, int)
    }


def _advice(
    analysis: Analysis, entry: Entry, wanted: Sizes, runs: Callable[[Entry, Sizes], bool]
) -> Iterator[ir.Diagnostic]:
    if not wanted or 0 in wanted.values():  # The conditions are not about empty inputs.
        return
    accepted = AcceptedInputs(entry)
    if accepted.form.is_impossible:
        return
    broken = _broken_conditions(accepted, wanted)
    for condition, requirement in broken[:_SHOWN_CONDITIONS]:
        symbols = [symbol for symbol in accepted.symbols if symbol in condition.symbols]
        found = " and ".join(f"{analysis.names(symbol)} is {wanted[symbol]}" for symbol in symbols)
        text = spell_condition(condition, analysis.names)
        yield ir.Diagnostic("note", f"{op_label(analysis, requirement.op)} needs {text}, but {found}")
    fitting = [sizes for sizes in _nearest(accepted, wanted) if runs(entry, sizes)]
    if fitting:
        spelled = " or ".join(_spell_given(analysis, entry, sizes, wanted) for sizes in fitting)
        yield ir.Diagnostic("note", f"the nearest sizes that fit: {spelled}")


def _broken_conditions(accepted: AcceptedInputs, wanted: Sizes) -> list[tuple[Condition, Requirement]]:
    claims: list[tuple[Claim, Requirement]] = []
    for symbol in accepted.symbols:
        size = accepted.input_size(symbol)
        if size != of_atom(symbol):
            claims.append((equals(of_atom(symbol), size), accepted.source_of_size(symbol)))
    point = Point(wanted.__getitem__)
    return [
        (claim, requirement)
        for claim, requirement in [*claims, *accepted.conditions()]
        if isinstance(claim, Condition) and claim.symbols <= wanted.keys() and not point.meets(claim)
    ]


def _nearest(accepted: AcceptedInputs, wanted: Sizes) -> list[Sizes]:
    """The nearest sizes, and the nearest larger ones if those are smaller, or the reverse. None if `wanted` fits."""
    best = accepted.example(wanted)
    changed = {symbol for symbol, size in wanted.items() if best and best[symbol] != size}
    if not best or not changed:
        return []
    if len({best[symbol] < wanted[symbol] for symbol in changed}) > 1:
        return [best]
    other_side = [
        at_most(size, of_atom(symbol)) if best[symbol] < size else at_most(of_atom(symbol), size)
        for symbol, size in wanted.items()
        if symbol in changed
    ]
    other = accepted.example(wanted, *other_side)
    return sorted(filter(None, (best, other)), key=lambda sizes: [sizes[symbol] for symbol in wanted])


def _spell_given(analysis: Analysis, entry: Entry, sizes: Sizes, wanted: Sizes) -> str:
    shapes = shapes_at(entry, sizes)
    given = [value for value in shapes if not wanted.keys().isdisjoint(symbols_in(entry.inputs[value].shape))]
    return spell_inputs(analysis, {value: shapes[value] for value in given})
