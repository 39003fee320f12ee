"""Shapes for the inputs and variables that are drawn: small, within the signature, and unlike each other."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import cycle

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, input_symbols
from irtool.analysis.names import symbols_in
from irtool.interpreter import RunError
from irtool.reports.analyzing import analyze_verified
from irtool.running.entries import EntryPoint
from irtool.running.feeds import held_by
from irtool.shapes import Expr, Shape, Tensor, all_known
from irtool.shapes.polynomial import Symbol
from irtool.shapes.solving.points import Point
from irtool.values import Array

SMALL_SIZES = (2, 5, 7, 3, 6, 4)
"""Open sizes are as near to these, in turn, as the model allows. Equal sizes would hide a wrong axis."""

_OPEN_SIZE = 3


class Shapes:
    """The analysis runs only if a shape that is asked for is open. `rank` is for inputs that may have any."""

    def __init__(
        self,
        entry: EntryPoint,
        fed: Mapping[ir.Value, Array],
        specs: Sequence[str],
        preferred: Sequence[int] = SMALL_SIZES,
        rank: int = 2,
        analysis: Analysis | None = None,
    ) -> None:
        self._entry_point = entry
        self._fed = fed
        self._specs = specs
        self._preferred = preferred
        self._rank = rank
        self._analyses = [analysis] if analysis else []
        if specs:
            _ = self._sizes  # A spec that does not fit is an error even if nothing is drawn.

    def preferring(self, sizes: Sequence[int], rank: int = 2) -> "Shapes":
        other = Shapes(self._entry_point, self._fed, (), sizes, rank)
        other._specs, other._analyses = self._specs, self._analyses
        return other

    def tensor_for(self, value: ir.Value) -> Tensor:
        """The shape and dtype to draw for an input, or for what a variable holds."""
        declared = held_by(value)
        if all_known(declared.shape) is not None and declared.dtype != "resource":
            return declared
        fact = self._entry.inputs.get(value) or self._analysis[value]
        fact = fact.subtypes[0] if fact.dtype == "resource" and fact.subtypes else fact
        return Tensor(self._numbers(fact.shape), fact.dtype or declared.dtype)

    def _numbers(self, shape: Shape) -> tuple[int, ...]:
        if shape is None:
            return tuple(self._preferred[: self._rank])
        point = Point(lambda symbol: self._sizes.get(symbol, _OPEN_SIZE))
        return tuple([point.value(size) if isinstance(size, int | Expr) else _OPEN_SIZE for size in shape])

    @property
    def _analysis(self) -> Analysis:
        if not self._analyses:
            name = ir.symbol_name(self._entry_point.function)
            fed = [each for each in self._entry_point.inputs if each.value in self._fed]
            shapes = {each.position: self._fed[each.value].shape for each in fed if not _is_handle(each.value)}
            specs = [f"@{name}:{position}={','.join(map(str, shape))}" for position, shape in shapes.items()]
            self._analyses.append(analyze_verified(self._entry_point.module, [*self._specs, *specs]))
        return self._analyses[0]

    @cached_property
    def _entry(self) -> Entry:
        function = self._entry_point.function
        found = next((entry for entry in self._analysis.entries if entry.function is function), None)
        if found is None:
            message = f"@{ir.symbol_name(function)} is private and has open sizes, so all its inputs must be fed"
            raise ir.Error([ir.diagnose(self._entry_point.module.source, function.position, "error", message)])
        return found

    @cached_property
    def _sizes(self) -> Mapping[Symbol, int]:
        if self._specs and self._analysis.has_errors:
            raise RunError(self._analysis.diagnostics)
        held = [each.shape for fact in self._entry.inputs.values() for each in fact.subtypes]
        symbols = [*input_symbols(self._entry), *[symbol for shape in held for symbol in symbols_in(shape)]]
        wanted = dict(zip(symbols, cycle(self._preferred), strict=False))
        return wanted | dict(AcceptedInputs(self._entry).example(wanted) or {})


def _is_handle(value: ir.Value) -> bool:
    return isinstance(value.type, ir.TensorType) and isinstance(value.type.element, ir.HandleType)
