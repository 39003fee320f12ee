"""An op's rule and evaluator against a real run, with sizes and elements hidden behind symbols or left unknown."""

import cmath
from collections.abc import Iterator
from random import Random
from typing import Any

from irtool.one_op.values import as_attribute, as_tensor
from irtool.opdefs.binding import Node
from irtool.opdefs.consulted import required_ranks
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.parts import rule
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Element, Expr, Handle, Shape, ShapeError, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.requirements import Requirements
from irtool.shapes.spelling import spell
from irtool.shapes.tensor import Ratio
from tools.differential.findings import Finding, call_text
from tools.differential.samples import HANDLES, Operand, Result, Sample

_VAGUENESS = (0, 0.15, 0.3, 0.5, 0.9)


def compare(sample: Sample, results: list[Result], random: Random) -> Iterator[Finding]:
    function = rule.find(f"tf.{sample.op}")
    kinds, operands = sample.signature.attributes, sample.operands()
    attributes = {name: as_attribute(value, kinds[name]) for name, value in sample.attributes.items()}
    for vagueness in _VAGUENESS if function else ():
        veil = _Veil(random, vagueness)
        node = Node(f"tf.{sample.op}", list(map(veil.tensor, operands)), attributes, sample.result_dtypes())
        try:
            fault = _fault(function, node, veil, operands, results)
        except ShapeError as error:
            fault = Finding("refused", str(error))
        except Exception as error:
            fault = Finding("crash", repr(error))
        if fault:
            symbols = ", ".join(f"{symbol.name}={size}" for symbol, size in veil.sizes.items())
            shown = [
                _tensor_text(seen) + _hidden_text(seen, real)
                for seen, real in zip(node.operands, operands, strict=True)
            ]
            yield fault._replace(detail=f"{call_text(sample, shown)} {symbols}\n      {fault.detail}")
            return


def _fault(function: Any, node: Node, veil: "_Veil", operands: list[Operand], results: list[Result]) -> Finding | None:
    with Requirements() as stated:
        inferred = apply_rule(function, node)
    for position, (ours, real) in enumerate(zip(evaluate(node, inferred), results, strict=True)):
        if not veil.all_hold(ours.shape, real.shape):
            return Finding("wrong shape", f"result {position} is {_text(ours.shape)}, but the run gave {real.shape}")
        if real.value is not None and not veil.all_hold(ours.value, real.value):
            return Finding("wrong value", f"result {position} is {_text(ours.value)}, but the run gave {real.value}")
    if broken := _broken_requirement(stated, veil, results):
        return Finding("wrong claim", broken)
    for position, (rank, operand) in enumerate(zip(required_ranks(function, node), operands, strict=True)):
        if rank not in (None, 0 if operand.held_dtype else operand.array.ndim):
            return Finding("wrong claim", f"the rule requires that operand {position} has rank {rank}")
    return None


def _broken_requirement(stated: Requirements, veil: "_Veil", results: list[Result]) -> str | None:
    """The run finished, so all that the rule requires must hold."""
    for a, b in stated.equalities:
        if veil.revealed(a) != veil.revealed(b):
            return f"the rule requires that the sizes {_text((a, b))} are equal"
    for condition in stated.conditions:
        if condition.substituted(veil.revealed) is False:
            return f"the rule requires {spell_condition(condition, _symbol_name)}"
    for claim in stated.for_nonempty_result if all(0 not in result.shape for result in results) else ():
        if isinstance(claim, bool):
            return "the rule says that the result is empty"
        if claim.substituted(veil.revealed) is False:
            return f"the rule says that the result is empty unless {spell_condition(claim, _symbol_name)}"
    return None


def _symbol_name(symbol: Symbol) -> str:
    return symbol.name or ""


class _Veil:
    """Hides parts of operands, and remembers what its symbols stand for."""

    def __init__(self, random: Random, vagueness: float) -> None:
        self.random, self.vagueness = random, vagueness
        self.sizes: dict[Symbol, int] = {}

    def tensor(self, operand: Operand) -> Tensor:
        if operand.dtype in HANDLES:
            held = self._shape(operand.held_shape)
            return Tensor((), operand.dtype, None, Handle((Tensor(held, operand.held_dtype),)))
        whole = as_tensor(operand.array, "")._replace(dtype=operand.dtype)
        if whole.value is None or operand.dtype.startswith("q") or self._hides(0.6):
            return Tensor(self._shape(operand.array.shape), operand.dtype)
        hide = self._number if operand.dtype in INTEGER_DTYPES else lambda element: UNKNOWN
        elements: tuple[Any, ...] = whole.value
        return whole._replace(value=tuple(hide(element) if self._hides(0.6) else element for element in elements))

    def _hides(self, share: float) -> bool:
        return self.random.random() < self.vagueness * share

    def _shape(self, sizes: tuple[int, ...]) -> Shape:
        return None if self._hides(0.3) else tuple(self._number(size) if self._hides(1) else size for size in sizes)

    def _number(self, number: int) -> Dim:
        if self.random.random() < 0.25:
            return UNKNOWN
        offset = min(number, self.random.choice((0, 0, 0, 0, 1, -2)))
        twins = [symbol for symbol, size in self.sizes.items() if size == number - offset]
        symbol = twins[0] if twins and self.random.random() < 0.5 else Symbol(f"s{len(self.sizes)}")
        self.sizes[symbol] = number - offset
        return of_atom(symbol) + offset

    def revealed(self, dim: Dim) -> Dim:
        return substitute(dim, self.sizes.__getitem__)

    def all_hold(self, claims: tuple[Element, ...] | None, truths: Any) -> bool:
        return claims is None or (len(claims) == len(truths) and all(map(self._holds, claims, truths)))

    def _holds(self, claim: Element, truth: Any) -> bool:
        if isinstance(claim, Ratio):
            return not claim.is_exact or self._holds(claim.substituted(self.revealed), truth)
        if isinstance(claim, float | complex):
            return cmath.isclose(claim, truth, rel_tol=1e-6) or (cmath.isnan(claim) and cmath.isnan(truth))
        if isinstance(claim, str):
            return bool(claim.encode(errors="surrogateescape") == truth)
        return claim is UNKNOWN or bool(self.revealed(claim) == truth)


def _text(items: tuple[Element, ...] | None) -> str:
    if items is None:
        return "*"
    texts = [spell(item, _symbol_name) if isinstance(item, Expr) else repr(item) for item in items]
    return f"[{','.join(texts)[:80]}]"


def _tensor_text(tensor: Tensor) -> str:
    held = "".join(f"<{_tensor_text(subtype)}>" for subtype in tensor.subtypes)
    return f"{tensor.dtype}{held}{_text(tensor.shape)}" + (f"={_text(tensor.value)}" if tensor.value else "")


def _hidden_text(seen: Tensor, real: Operand) -> str:
    """What a vague operand really is."""
    if seen.value is None and real.dtype in INTEGER_DTYPES and 0 < real.array.size <= 8:
        return f" (is {real.array.tolist()})"
    return f" (is {real.array.shape})" if seen.shape is None or UNKNOWN in seen.shape or real.held_dtype else ""
