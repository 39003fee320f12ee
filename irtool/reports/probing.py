"""Learning what an op's result depends on, by running its rule again on altered operands."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.opdefs.consulted import consulted_values
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of
from irtool.reports.flow import Step
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Expr, Requirements, ShapeError, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import map_expressions, meet
from irtool.shapes.polynomial import new_symbol

# Sizes at which most ops run: one that most numbers divide, and a small one.
_SAMPLE_SIZES = (720, 1)
_MOST_TRIALS = 200


class Part(NamedTuple):
    """One size of an operand, or one element of it, or with no `axis` its rank."""

    operand: int
    axis: int | None = None
    is_element: bool = False


class Probe:
    def __init__(self, analysis: Analysis, step: Step, op: ir.Operation) -> None:
        self.rule = definition_of(op.name).infer
        self.node = analysis.inferrer.node(op, tuple([flow.fact for flow in step.inputs]))

    def results(self, operands: Sequence[Tensor]) -> list[Tensor] | None:
        """What the rule gives for these operands, or None if the op cannot run on them."""
        try:
            with Requirements():
                return apply_rule(self.rule, self.node._replace(operands=operands)) if self.rule else None
        except ShapeError:
            return None

    @cached_property
    def consulted(self) -> list[bool]:
        """For each operand, whether the rule asks for its value."""
        with Requirements():
            return consulted_values(self.rule, self.node) if self.rule else [False] * len(self.node.operands)

    @cached_property
    def actual(self) -> list[Tensor] | None:
        return self.results(self.node.operands)

    @cached_property
    def with_short_sizes(self) -> list[Tensor] | None:
        """With one symbol in the place of each expression."""
        symbols: dict[Expr, Dim] = {}
        return self._mapped(lambda size: symbols.setdefault(size, new_symbol()))

    @cached_property
    def with_numbers(self) -> list[Tensor] | None:
        for number in _SAMPLE_SIZES:
            if results := self._mapped(partial(_with_symbols_at, number)):
                return results
        return None

    def _mapped(self, change: Callable[[Expr], Dim]) -> list[Tensor] | None:
        try:
            return self.results([map_expressions(operand, change) for operand in self.node.operands])
        except ShapeError:
            return None

    def sources(self, result: int, axis: int) -> list[Part]:
        """The sizes of the operands from which a size of a result is computed."""
        results = self._with_traced_sizes
        sizes = (results[result].shape or ())[axis : axis + 1] if results else ()
        symbols = [symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols]
        return sorted(symbol.origin for symbol in symbols if isinstance(symbol.origin, Part))

    @cached_property
    def _with_traced_sizes(self) -> list[Tensor] | None:
        """A size of 1 stays, since a symbol would not broadcast as it does."""

        def traced(position: int, operand: Tensor) -> Tensor:
            sizes = enumerate(operand.shape or ())
            shape = [size if size == 1 else new_symbol(origin=Part(position, axis)) for axis, size in sizes]
            is_read = self.consulted[position] and operand.value is not None
            return operand if is_read or not shape else Tensor(tuple(shape), operand.dtype, None, operand.handle)

        return self.results([traced(*each) for each in enumerate(self.node.operands)])

    def conflicting_parts(self) -> list[Part]:
        """A smallest set of the operands' sizes, elements and ranks with which the op still cannot run."""
        operands = self.node.operands
        parts = [Part(position, axis) for position, each in enumerate(operands) for axis in range(each.rank or 0)]
        for position, operand in enumerate(operands):
            if self.consulted[position] and operand.dtype in INTEGER_DTYPES:
                parts += [Part(position, index, is_element=True) for index in range(len(operand.value or ()))]
        # A scalar, such as an axis, is forgotten last: without it, sizes that may differ would be part of the conflict.
        parts.sort(key=lambda part: operands[part.operand].shape != ())
        # If the op fails only together with others, find the parts on which its requirements rest.
        fails = self._fails if self._fails(()) else self._requires
        if not fails(()):
            return []
        if fails(parts):
            ranks = [Part(position) for position in range(len(operands))]
            return _needed(ranks, lambda forgotten: fails([*parts, *forgotten]))
        return _needed(parts, fails)

    def _fails(self, forgotten: Collection[Part]) -> bool:
        return self._stated(forgotten) is None

    def _requires(self, forgotten: Collection[Part]) -> bool:
        stated = self._stated(forgotten)
        return stated is None or bool(stated.necessary())

    def _stated(self, forgotten: Collection[Part]) -> Requirements | None:
        operands = list(self.node.operands)
        for part in forgotten:
            operands[part.operand] = _without(operands[part.operand], part)
        try:
            with Requirements() as stated:
                results = apply_rule(self.rule, self.node._replace(operands=operands)) if self.rule else ()
                for result, declared in zip(results, self.node.declared, strict=False):
                    meet(result, declared)
        except ShapeError:
            return None
        return stated


def _with_symbols_at(number: int, size: Expr) -> Dim:
    return substitute(size, lambda _: number)


def _without(tensor: Tensor, part: Part) -> Tensor:
    if part.axis is None:
        return Tensor(None, tensor.dtype)
    if part.is_element:
        value = tensor.value and (*tensor.value[: part.axis], UNKNOWN, *tensor.value[part.axis + 1 :])
        return Tensor(tensor.shape, tensor.dtype, value)
    shape = tensor.shape and (*tensor.shape[: part.axis], UNKNOWN, *tensor.shape[part.axis + 1 :])
    # A vector of sizes has no meaning without its length.
    return tensor if tensor.value is not None and tensor.dtype in INTEGER_DTYPES else tensor._replace(shape=shape)


def _needed(parts: list[Part], fails: Callable[[list[Part]], bool]) -> list[Part]:
    """The parts that the failure needs. Others are forgotten by halves, so that a wide op takes few trials."""
    forgotten: list[Part] = []
    kept: list[Part] = []
    pending = [parts]
    for _ in range(_MOST_TRIALS):
        chunk = pending.pop() if pending else []
        if chunk and fails([*forgotten, *chunk]):
            forgotten += chunk
        elif len(chunk) > 1:
            pending += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
        else:
            kept += chunk
    return sorted([*kept, *[part for chunk in pending for part in chunk]])
