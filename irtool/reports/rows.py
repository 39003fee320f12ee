"""An analysis as rows for people and programs."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.inputs import argument_names
from irtool.analysis.names import symbols_in
from irtool.opdefs.conversion import type_of
from irtool.opdefs.definition import Trait
from irtool.reports.records import FunctionShapes, Row, ShapeReport, SpelledShape, Status
from irtool.shapes import Dim, Expr, Tensor, Unknown
from irtool.shapes.dims import unless_empty
from irtool.shapes.lattice import join
from irtool.shapes.spelling import spell
from irtool.structure.queries import forwarded_from, function_around, has_trait, is_wrapper, returns
from irtool.syntax.written_names import written_name

_PLAIN_WEIGHT = 2  # An expression with no more symbols and functions than this is short enough as it is.


class _Description(NamedTuple):
    type: str
    dtype: str
    shape: SpelledShape
    short_shape: SpelledShape
    status: Status


class Reporter:
    def __init__(self, analysis: Analysis) -> None:
        self.module = analysis.module
        self.analysis = analysis
        self._described: dict[tuple[Tensor, ir.Type], _Description] = {}
        self._spelled = cache(self._spell)
        self._argument_names: dict[ir.Operation, list[list[str]]] = {}

    def report(self) -> ShapeReport:
        entries = {entry.function for entry in self.analysis.entries}
        functions = [function for function in self.analysis.call_graph.functions if ir.has_body(function)]
        return ShapeReport([self._function(function, function in entries) for function in functions])

    def _function(self, function: ir.Operation, is_entry: bool) -> FunctionShapes:
        name = ir.symbol_name(function) or ""
        arguments = [self.row(argument, name) for argument in function.body.arguments]
        values = [
            self.row(result, name)
            for op in function.walk()
            if op.results and not is_wrapper(op) and op not in self.analysis.inserted_casts
            for result in op.results
            if isinstance(result.type, ir.TensorType)
        ]
        columns = zip(*[exit.operands for exit in returns(function)], strict=True)
        results = [self._result(port, column, name) for port, column in enumerate(columns)]
        return FunctionShapes(name, is_entry, function, arguments, values, results)

    def _result(self, port: int, returned: Sequence[ir.Value], function: str) -> Row:
        values = [self._definition(value) for value in returned]
        fact = reduce(join, map(self.analysis.facts.__getitem__, values))
        return self.row(values[0], function)._replace(port=port, **self._describe(fact, values[0])._asdict())

    def _definition(self, value: ir.Value) -> ir.Value:
        """The value that this one only hands on."""
        while True:
            owner = value.owner
            is_cast = isinstance(owner, ir.Operation) and owner in self.analysis.inserted_casts
            inner = owner.operands[0] if is_cast and isinstance(owner, ir.Operation) else forwarded_from(value)
            if inner is None:
                return value
            value = inner

    def row(self, value: ir.Value, function: str | None = None) -> Row:
        owner = value.owner
        if isinstance(owner, ir.Operation):
            op, name, position = owner.name, self.analysis.node_name(owner), owner.position
            label = name and (f"{name}:{value.index}" if _has_several_outputs(owner) else name)
        else:
            op, name, position = None, self._argument_name(owner, value.index), _argument_position(owner, value.index)
            label = None if name == f"arg{value.index}" else name
        line = self.module.source.line_and_column(position)[0] if position >= 0 else None
        label = label or written_name(self.module, value) or name or ""
        described = self._describe(self.analysis.facts[value], value)
        return Row(function or _function_around(owner), label, op, name, value.index, line, position, *described, value)

    def _argument_name(self, block: ir.Block, index: int) -> str:
        function = block.parent
        if function is None or not has_trait(function, Trait.FUNCTION) or function.body is not block:
            return f"arg{index}"
        if function not in self._argument_names:
            self._argument_names[function] = argument_names(function)
        return self._argument_names[function][index][0]

    def _describe(self, fact: Tensor, value: ir.Value) -> _Description:
        described = self._described.get((fact, value.type))
        if described is None:
            type = type_of(fact, value.type)
            dtype = (type.element if isinstance(type, ir.TensorType) else type).text.replace("!tf_type.", "")
            shape, short = (
                None if fact.shape is None else tuple([self._spelled(size)[form] for size in fact.shape])
                for form in (0, 1)
            )
            described = _Description(type.text, dtype, shape, short, self._status(fact))
            self._described[fact, value.type] = described
        return described

    def _spell(self, size: Dim) -> tuple[int | str | None, int | str | None]:
        """The exact text, and the one for people. Allowing for empty tensors can make Reshape's -1 fill a screen."""
        if not isinstance(size, Expr):
            return (size, size) if isinstance(size, int) else (None, None)
        exact = spell(size, self.analysis.names)
        usual = unless_empty(size) if size.weight > _PLAIN_WEIGHT else size
        if isinstance(usual, Unknown) or (isinstance(usual, Expr) and 2 * usual.weight > size.weight):
            return exact, exact
        short = spell(usual, self.analysis.names)
        return exact, f"({short})'" if " " in short else f"{short}'"

    def _status(self, fact: Tensor) -> Status:
        if fact.dtype in ("resource", "variant"):
            return "handle"
        if fact.shape is None:
            return "unranked" if fact.dtype else "static"
        if all(isinstance(size, int) for size in fact.shape):
            return "static"
        is_told = not any(isinstance(size, Unknown) for size in fact.shape)
        return "symbolic" if is_told and all(map(self.analysis.names.input_of, symbols_in(fact.shape))) else "unknown"


def _has_several_outputs(op: ir.Operation) -> bool:
    return len(op.results) > 1 and isinstance(op.results[1].type, ir.TensorType)


def _function_around(item: ir.Operation | ir.Block) -> str:
    function = function_around(item)
    return (function and ir.symbol_name(function)) or ""


def _argument_position(block: ir.Block, index: int) -> int:
    if block.argument_locations:
        return block.argument_locations[index][0]
    return block.parent.position if block.parent else -1
