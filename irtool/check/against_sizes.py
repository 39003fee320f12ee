"""Comparing the sizes that two versions of a function accept and give. Each complaint has an input that shows it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, exact_specs, shapes_at, spell_inputs
from irtool.analysis.names import symbols_in
from irtool.reports.signature_ports import output_names, result_facts
from irtool.shape_report import analyze_verified
from irtool.shapes import UNKNOWN, Claim, Dim, Expr, ShapeError, differs, equals, negation
from irtool.shapes.dims import Rewriter
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes
from irtool.shapes.spelling import spell


class Versions:
    """`arguments` pairs positions in the new function with those in the old. Placeholders are paired by name."""

    def __init__(
        self, new: Analysis, entry: Entry, old: Analysis, old_entry: Entry, arguments: Sequence[tuple[int, int]]
    ) -> None:
        self._new, self._old = new, old
        self._accepted, self._old_accepted = AcceptedInputs(entry), AcceptedInputs(old_entry)
        formals, old_formals = entry.function.body.arguments, old_entry.function.body.arguments
        self._old_inputs = {formals[position]: old_formals[old_position] for position, old_position in arguments}
        fed = {old.inputs[value].names[0]: value for value in old_entry.inputs if isinstance(value.owner, ir.Operation)}
        for value in entry.inputs:
            if isinstance(value.owner, ir.Operation) and (name := new.inputs[value].names[0]) in fed:
                self._old_inputs[value] = fed[name]
        self._old_sizes: dict[Symbol, Dim] = {}
        for _, _, size, old_size in self._paired_sizes():
            if isinstance(size, Expr) and isinstance(size.atom, Symbol):
                self._old_sizes.setdefault(size.atom, old_size)
        self._rewriter = Rewriter(lambda symbol: self._old_sizes.get(symbol, UNKNOWN))

    def _paired_sizes(self) -> Iterator[tuple[ir.Value, int, Dim, Dim]]:
        for value, old_value in self._old_inputs.items():
            shape, old_shape = (
                self._accepted.entry.inputs[value].shape,
                self._old_accepted.entry.inputs[old_value].shape,
            )
            if shape and old_shape and len(shape) == len(old_shape):
                yield from ((value, axis, *sizes) for axis, sizes in enumerate(zip(shape, old_shape, strict=True)))

    def _in_old_terms(self, dim: Dim) -> Dim:
        try:
            return self._rewriter(dim)
        except ShapeError:
            return UNKNOWN

    def refusals(self) -> Iterator[str]:
        """At most one: the first demand of the new version that an input of the old one breaks."""
        for claim, demand in self._demands():
            sizes = None if claim is True else self._old_accepted.example({}, negation(claim))
            if sizes is not None and self._runs_in_old(sizes):
                yield f"the old version accepts {self._example(sizes)}, which is now refused: {demand}"
                return

    def _demands(self) -> Iterator[tuple[Claim, str]]:
        """Each in the old version's terms, and in words."""
        new, accepted = self._new, self._accepted
        for value, axis, size, old_size in self._paired_sizes():
            needed = (
                accepted.input_size(size.atom) if isinstance(size, Expr) and isinstance(size.atom, Symbol) else size
            )
            if isinstance(needed, int | Expr):
                demand = f"size {axis} of '{new.inputs[value].names[0]}' must be {spell(needed, new.names)}"
                yield equals(old_size, self._in_old_terms(needed)), demand
        for condition, requirement in accepted.conditions():
            op = new.node_name(requirement.op) or requirement.op.name
            yield condition.substituted(self._in_old_terms), f"'{op}' needs {spell_condition(condition, new.names)}"

    def _runs_in_old(self, sizes: Sizes) -> bool:
        """With numbers for sizes, the analysis can find more than its conditions say."""
        specs = exact_specs(self._old, shapes_at(self._old_accepted.entry, sizes))
        return not analyze_verified(self._old.module, specs).has_errors

    def _example(self, sizes: Sizes) -> str:
        return spell_inputs(self._old, shapes_at(self._old_accepted.entry, sizes))

    def changed_results(self, results: Sequence[tuple[int, int]]) -> Iterator[str]:
        """For each result, the first size that provably differs for an input that both versions accept."""
        facts, old_facts = result_facts(self._accepted.entry), result_facts(self._old_accepted.entry)
        names = output_names(self._new, self._accepted.entry.function)
        for position, old_position in results if facts and old_facts else ():
            pairs = enumerate(zip(facts[position].shape or (), old_facts[old_position].shape or (), strict=False))
            found = (self._difference(f"size {axis} of output '{names[position]}'", *sizes) for axis, sizes in pairs)
            yield from islice(filter(None, found), 1)

    def _difference(self, subject: str, size: Dim, old_size: Dim) -> str | None:
        old_accepted = self._old_accepted
        now = old_accepted.simplify(self._in_old_terms(self._accepted.simplify(size)))
        before = old_accepted.simplify(old_size)
        claim = differs(now, before)
        if claim is False or not isinstance(now, int | Expr) or not isinstance(before, int | Expr):
            return None
        if not all(old_accepted.is_input(symbol) for symbol in symbols_in([now, before])):
            return None
        sizes = old_accepted.example({}, claim, *[demand for demand, _ in self._demands() if demand is not None])
        if sizes is None:
            return None
        point, names = Point(sizes.__getitem__), self._old.names
        example = f"for {self._example(sizes)} it is {point.value(now)}, not {point.value(before)}"
        return f"{subject} is {spell(now, names)}, but was {spell(before, names)}: {example}"
