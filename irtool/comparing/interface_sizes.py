"""Comparing the sizes that two versions of a function accept and give. Each complaint has an input that shows it."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, exact_specs, necessary, shapes_at, spell_inputs
from irtool.analysis.exact_while import exact_while
from irtool.analysis.names import symbols_in
from irtool.opdefs.conversion import tensor_of
from irtool.reports.analyzing import analyze_verified
from irtool.reports.pairing import Port
from irtool.reports.signature_ports import output_names
from irtool.shapes import UNKNOWN, Claim, Dim, Expr, ShapeError, Tensor, differs, equals, negation
from irtool.shapes.dims import SizeRebuilder
from irtool.shapes.lattice import join
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes
from irtool.shapes.spelling import spell
from irtool.structure.queries import returns


def output_fact(entry: Entry, port: Port) -> Tensor:
    activation = entry.activation()
    if port.position is None:
        values = [port.value] if port.value else []
    else:
        values = [exit.operands[port.position] for exit in returns(entry.function)]
    return reduce(join, map(activation.fact, values)) if values else tensor_of(port.type)


class Versions:
    """`inputs` pairs the inputs of the new function with those of the old."""

    def __init__(
        self, new: Analysis, entry: Entry, old: Analysis, old_entry: Entry, inputs: Sequence[tuple[Port, Port]]
    ) -> None:
        self._new, self._old = new, old
        self._entry, self._old_entry = entry, old_entry
        self._old_inputs = {port.value: before.value for port, before in inputs if port.value and before.value}
        self._old_sizes: dict[Symbol, Dim] = {}
        for _, _, size, old_size in self._paired_sizes():
            if isinstance(size, Expr) and isinstance(size.atom, Symbol):
                self._old_sizes.setdefault(size.atom, old_size)
        self._rewriter = SizeRebuilder(lambda symbol: self._old_sizes.get(symbol, UNKNOWN))
        self._old_bounds = [bound for bound, _ in exact_while(old, old_entry)]
        self._bounds = {bound: bound.substituted(self._in_old_terms) for bound, _ in exact_while(new, entry)}

    # Simplifying the conditions takes longer than the analysis, and versions that agree word for word do not need it.
    @cached_property
    def _accepted(self) -> AcceptedInputs:
        return AcceptedInputs(self._entry)

    @cached_property
    def _old_accepted(self) -> AcceptedInputs:
        return AcceptedInputs(self._old_entry)

    def _requires_nothing_new(self) -> bool:
        """Whether the old version states each size and each requirement of the new one, in the very same form."""
        if any(self._in_old_terms(size) != old_size for _, _, size, old_size in self._paired_sizes()):
            return False
        stated = {each.condition for each in necessary(self._old_entry.requirements)}
        conditions = [each.condition for each in necessary(self._entry.requirements)]
        return all(not isinstance(each, bool) and each.substituted(self._in_old_terms) in stated for each in conditions)

    def _old_example(self, *claims: Claim) -> Sizes | None:
        """An input of the old version that meets `claims`, and for which the sizes of both versions are exact."""
        bounds = [claim for claim in self._bounds.values() if claim is not None]
        return self._old_accepted.example({}, *claims, *self._old_bounds, *bounds)

    def new_bounds(self) -> list[str]:
        """Those of the new version that leave out an input for which the old version's sizes are exact."""
        return [
            spell_condition(bound, self._new.names)
            for bound, claim in self._bounds.items()
            if claim is None
            or (claim not in self._old_bounds and self._old_accepted.nearest({}, negation(claim), *self._old_bounds))
        ]

    def _paired_sizes(self) -> Iterator[tuple[ir.Value, int, Dim, Dim]]:
        for value, old_value in self._old_inputs.items():
            shape, old_shape = (
                self._entry.inputs[value].shape,
                self._old_entry.inputs[old_value].shape,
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
        for claim, demand in () if self._requires_nothing_new() else self._demands():
            sizes = None if claim is True else self._old_example(negation(claim))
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
        specs = exact_specs(self._old, shapes_at(self._old_entry, sizes))
        return not analyze_verified(self._old.module, specs).has_errors

    def _example(self, sizes: Sizes) -> str:
        return spell_inputs(self._old, shapes_at(self._old_entry, sizes))

    def _for_old_callers(self, size: Dim) -> Dim:
        """A size of the new version, as simple as the conditions of both versions make it."""
        return self._old_accepted.simplify(self._in_old_terms(self._accepted.simplify(size)))

    def with_proved_sizes(self, fact: Tensor) -> Tensor:
        """A fact of the new version, with a number for each size that has one for every input that both accept."""
        if fact.shape is None:
            return fact
        pairs = zip(fact.shape, map(self._for_old_callers, fact.shape), strict=True)
        return fact._replace(shape=tuple([proved if isinstance(proved, int) else size for size, proved in pairs]))

    def changed_results(self, outputs: Sequence[tuple[Port, Port]]) -> Iterator[str]:
        """For each output, the first size that provably differs for an input that both versions accept."""
        entry, old_entry = self._entry, self._old_entry
        names = output_names(self._new.module, entry.function)
        for port, old_port in outputs if names else ():
            name = port.key if port.position is None else names[port.position]
            shape, old_shape = output_fact(entry, port).shape, output_fact(old_entry, old_port).shape
            pairs = enumerate(zip(shape or (), old_shape or (), strict=False))
            found = (self._difference(f"size {axis} of output '{name}'", *sizes) for axis, sizes in pairs)
            yield from islice(filter(None, found), 1)

    def _difference(self, subject: str, size: Dim, old_size: Dim) -> str | None:
        if self._in_old_terms(size) == old_size:
            return None
        old_accepted = self._old_accepted
        now = self._for_old_callers(size)
        before = old_accepted.simplify(old_size)
        claim = differs(now, before)
        if claim is False or not isinstance(now, int | Expr) or not isinstance(before, int | Expr):
            return None
        if not all(old_accepted.is_input(symbol) for symbol in symbols_in([now, before])):
            return None
        sizes = self._old_example(claim, *[demand for demand, _ in self._demands() if demand is not None])
        if sizes is None:
            return None
        point, names = Point(sizes.__getitem__), self._old.names
        example = f"for {self._example(sizes)} it is {point.value(now)}, not {point.value(before)}"
        return f"{subject} is {spell(now, names)}, but was {spell(before, names)}: {example}"
