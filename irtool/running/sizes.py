"""Shapes for the inputs and variables that are drawn: small, within the signature, and unlike each other."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, input_symbols
from irtool.analysis.names import symbols_in
from irtool.interpreter import RunError
from irtool.reports.analyzing import analyze_verified
from irtool.running.entries import EntryPoint
from irtool.running.feeds import held_by
from irtool.shapes import Claim, Condition, Expr, Tensor, all_known, at_most
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.solving.points import Point
from irtool.values import Array

SMALL_SIZES = (2, 5, 7, 3, 6, 4)
"""Open sizes are as near to these, in turn, as the model allows. Equal sizes would hide a wrong axis."""

_OPEN_SIZE = 3
_MOST_RAISED_SIZE = 5000


class Admitted:
    """The sizes that a function takes beside what is fed. The analysis runs only if a size is open."""

    def __init__(
        self, entry: EntryPoint, fed: Mapping[ir.Value, Array], specs: Sequence[str], analysis: Analysis | None = None
    ) -> None:
        self._entry_point = entry
        self._fed = fed
        self._specs = specs
        self._given_analysis = analysis
        self._examples: dict[Sequence[int], Mapping[Symbol, int]] = {}
        if specs and self._analysis.has_errors:
            raise RunError(self._analysis.diagnostics)

    def fact(self, value: ir.Value) -> Tensor:
        fact = self._entry.inputs.get(value) or self._analysis[value]
        return fact.subtypes[0] if fact.dtype == "resource" and fact.subtypes else fact

    def sizes_near(self, preferred: Sequence[int]) -> Mapping[Symbol, int]:
        """Sizes near those wanted. If possible, they also suit the code that only some inputs reach."""
        if preferred not in self._examples:
            held = [each.shape for fact in self._entry.inputs.values() for each in fact.subtypes]
            symbols = [*input_symbols(self._entry), *[symbol for shape in held for symbol in symbols_in(shape)]]
            wanted, accepted = dict(zip(symbols, cycle(preferred), strict=False)), self._accepted
            unsure = [each.condition for each in self._entry.requirements if not each.is_sure]
            wishes = [each for each in unsure if isinstance(each, Condition) and each.symbols <= wanted.keys()]

            def example(sizes: dict[Symbol, int]) -> dict[Symbol, int]:
                found = (accepted.example(sizes, *wishes) if wishes else None) or accepted.example(sizes)
                return sizes | dict(_without_broadcasts(accepted, sizes, wishes, found) if found else {})

            # The least size that fits gives one window or one trip, which would show little.
            nearest = example(wanted)
            raised = {
                symbol: nearest[symbol] * (1 + size % 3) + size
                for symbol, size in wanted.items()
                if 2 * size < nearest[symbol] <= _MOST_RAISED_SIZE
            }
            self._examples[preferred] = example(nearest | raised) if raised else nearest
        return self._examples[preferred]

    @cached_property
    def _analysis(self) -> Analysis:
        name = ir.symbol_name(self._entry_point.function)
        fed = [each for each in self._entry_point.inputs if each.value in self._fed and not _is_handle(each.value)]
        specs = [f"@{name}:{each.position}={','.join(map(str, self._fed[each.value].shape))}" for each in fed]
        if self._given_analysis and not specs:
            return self._given_analysis
        return analyze_verified(self._entry_point.module, [*self._specs, *specs])

    @cached_property
    def _entry(self) -> Entry:
        function = self._entry_point.function
        found = next((entry for entry in self._analysis.entries if entry.function is function), None)
        if found is None:
            message = f"@{ir.symbol_name(function)} is private and has open sizes, so all its inputs must be fed"
            raise ir.Error([ir.diagnose(self._entry_point.module.source, function.position, "error", message)])
        return found

    @cached_property
    def _accepted(self) -> AcceptedInputs:
        return AcceptedInputs(self._entry, is_quick=True)


class Shapes(NamedTuple):
    """One choice among the admitted shapes. `rank` is for inputs that may have any."""

    admitted: Admitted
    preferred: Sequence[int] = SMALL_SIZES
    rank: int = 2

    def tensor_for(self, value: ir.Value) -> Tensor:
        """The shape and dtype to draw for an input, or for what a variable holds."""
        declared = held_by(value)
        if all_known(declared.shape) is not None and declared.dtype != "resource":
            return declared
        fact = self.admitted.fact(value)
        dtype = fact.dtype or declared.dtype
        if fact.shape is None:
            return Tensor(tuple(islice(cycle(self.preferred), self.rank)), dtype)
        point = Point(lambda symbol: self.admitted.sizes_near(self.preferred).get(symbol, _OPEN_SIZE))
        sizes = [point.value(size) if isinstance(size, int | Expr) else _OPEN_SIZE for size in fact.shape]
        return Tensor(tuple(sizes), dtype)


def _without_broadcasts(
    accepted: AcceptedInputs, wanted: Mapping[Symbol, int], wishes: Sequence[Claim], found: Mapping[Symbol, int]
) -> Mapping[Symbol, int]:
    """A size of 1 fits any other, but a mask of one element hides nothing from a model, so equal sizes come first."""
    claims = list(wishes)
    for symbol, size in wanted.items():
        is_plural = at_most(2, of_atom(symbol))
        if found.get(symbol) == 1 < size and (better := accepted.example(wanted, *claims, is_plural)):
            found = better
        if found.get(symbol, 0) > 1:
            claims.append(is_plural)
    return found


def _is_handle(value: ir.Value) -> bool:
    return isinstance(value.type, ir.TensorType) and isinstance(value.type.element, ir.HandleType)
