"""An analysis as rows for people and programs."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.names import symbols_in
from irtool.opdefs.conversion import type_of
from irtool.reports.definitions import DefiningNames
from irtool.reports.flow import HANDLE_DTYPES, underneath
from irtool.reports.labels import Labels, position_of
from irtool.reports.ports import input_keys, output_keys
from irtool.reports.records import FunctionShapes, Row, ShapeReport, SpelledShape, Status
from irtool.shapes import Dim, Expr, Tensor, Unknown
from irtool.shapes.dims import for_positive_sizes
from irtool.shapes.lattice import join
from irtool.shapes.polynomial import MAX_EXPRESSION_ATOMS, Named, Symbol, calls_within
from irtool.shapes.spelling import definition_of_alias, spell
from irtool.structure.queries import function_around, is_wrapper, returns

_MOST_ATOMS_LEFT_ALONE = 2  # An expression with no more symbols and functions than this is short enough as it is.


class _Description(NamedTuple):
    type: str
    dtype: str
    shape: SpelledShape
    short_shape: SpelledShape
    status: Status


class Reporter:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._described: dict[tuple[Tensor, ir.Type], _Description] = {}
        self._spelled = cache(self._spell)
        self._labels = Labels(analysis)
        self._name = DefiningNames(analysis.names)

    def definitions(self) -> dict[str, str]:
        return self._name.definitions()

    def report(self) -> ShapeReport:
        entries = {entry.function for entry in self.analysis.entries}
        functions = [function for function in self.analysis.call_graph.functions if ir.has_body(function)]
        return ShapeReport(
            [self._function(function, function in entries) for function in functions], self.definitions()
        )

    def _function(self, function: ir.Operation, is_entry: bool) -> FunctionShapes:
        name = ir.symbol_name(function) or ""
        arguments = [self.row(argument, name) for argument in function.body.arguments]
        arguments = [row._replace(key=key) for row, key in zip(arguments, input_keys(function), strict=True)]
        values = [
            self.row(result, name)
            for op in function.walk()
            if op.results and not is_wrapper(op) and op not in self.analysis.inserted_casts
            for result in op.results
            if isinstance(result.type, ir.TensorType)
        ]
        columns = zip(*[exit.operands for exit in returns(function)], strict=True)
        results = [self._result(port, column, name) for port, column in enumerate(columns)]
        results = [row._replace(key=key) for row, key in zip(results, output_keys(function), strict=False)]
        return FunctionShapes(name, is_entry, function, arguments, values, results)

    def _result(self, port: int, returned: Sequence[ir.Value], function: str) -> Row:
        values = [underneath(value, self.analysis.inserted_casts) for value in returned]
        fact = reduce(join, map(self.analysis.facts.__getitem__, values))
        return self.row(values[0], function)._replace(port=port, **self._describe(fact, values[0])._asdict())

    def row(self, value: ir.Value, function: str | None = None, fact: Tensor | None = None) -> Row:
        """`fact` is what holds in one call. Without it, the row says what holds in all."""
        owner, labels = value.owner, self._labels
        return Row(
            function or _function_around(owner),
            labels.of_value(value),
            owner.name if isinstance(owner, ir.Operation) else None,
            labels.name(value),
            value.index,
            labels.line(value),
            position_of(value),
            *self._describe(fact or self.analysis.facts[value], value),
            value,
        )

    def _describe(self, fact: Tensor, value: ir.Value) -> _Description:
        described = self._described.get((fact, value.type))
        if described is None:
            type = type_of(fact, value.type)
            shape, short = (
                None if fact.shape is None else tuple([self._spelled(size)[form] for size in fact.shape])
                for form in (0, 1)
            )
            described = _Description(type.text, dtype_text(type), shape, short, status_of(fact, self.analysis))
            self._described[fact, value.type] = described
        return described

    def _spell(self, size: Dim) -> tuple[int | str | None, int | str | None]:
        """The exact text, and the one for people. The exact one allows for empty tensors, and can fill a screen."""
        if not isinstance(size, Expr):
            return (size, size) if isinstance(size, int) else (None, None)
        exact = spell(size, self._written_out if _is_short_in_full(size) else self._name)
        usual = for_positive_sizes(size) if size.weight > _MOST_ATOMS_LEFT_ALONE else size
        if isinstance(usual, Unknown) or (isinstance(usual, Expr) and 2 * usual.weight > size.weight):
            return exact, exact
        short = spell(usual, self._name)
        return exact, f"({short})'" if " " in short else f"{short}'"

    def _written_out(self, symbol: Symbol) -> str:
        definition = definition_of_alias(symbol)
        return self.analysis.names(symbol) if definition is None else f"({spell(definition, self.analysis.names)})"


def _is_short_in_full(size: Expr) -> bool:
    """Whether it is the name of an expression that is short enough to write out in the JSON."""
    named = size.atom.arguments[0] if isinstance(size.atom, Named) else None
    if not isinstance(named, Expr) or named.weight > 2 * MAX_EXPRESSION_ATOMS:
        return False
    return not any(isinstance(inner, Named) for inner in calls_within(named))


def status_of(fact: Tensor, analysis: Analysis) -> Status:
    if fact.dtype in HANDLE_DTYPES:
        return "handle"
    if fact.shape is None:
        return "unranked" if fact.dtype else "static"
    if all(isinstance(size, int) for size in fact.shape):
        return "static"
    is_expressed = not any(isinstance(size, Unknown) for size in fact.shape)
    return "symbolic" if is_expressed and all(map(analysis.names.input_of, symbols_in(fact.shape))) else "unknown"


def dtype_text(type: ir.Type) -> str:
    return (type.element if isinstance(type, ir.TensorType) else type).text.replace("!tf_type.", "")


def _function_around(item: ir.Operation | ir.Block) -> str:
    function = function_around(item)
    return (function and ir.symbol_name(function)) or ""
