"""Chains of integer arithmetic with constants, and comparisons with the constant last."""

from irtool import ir
from irtool.dialects.arith.ops.folders import filled
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of
from irtool.rewrite.rewriter import Replacement

# By the number of a predicate, the one for swapped operands, and the opposite one.
_MIRRORED = (0, 1, 4, 5, 2, 3, 8, 9, 6, 7)
_NEGATED = (1, 0, 5, 4, 3, 2, 9, 8, 7, 6)
# A promise that two steps do not overflow says nothing about one step.
_UNFLAGGED = {"overflowFlags": ir.OpaqueAttr("#arith.overflow<none>")}


def _integer(value: ir.Value) -> int | None:
    attribute = constant_of(value)
    return attribute.value if isinstance(attribute, ir.IntegerAttr) else None


def _constant(number: int, like: ir.Value, rewriter: Rewriter) -> ir.Operation:
    return rewriter.create("arith.constant", [], {"value": filled(number, like.type)}, types=[like.type])


def _linear(op: ir.Operation | None) -> tuple[int, ir.Value, int] | None:
    """A sum or a difference with one constant, as `sign * x + offset`."""
    if op is None:
        return None
    (a, b), sign = op.operands, 1 if op.name == "arith.addi" else -1
    if (offset := _integer(b)) is not None:
        return 1, a, sign * offset
    return None if (offset := _integer(a)) is None else (sign, b, offset)


@canonicalization("arith.addi arith.subi")
def add_constants(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    outer = _linear(op)
    inner_op = producer(outer[1], "arith.addi", "arith.subi") if outer else None
    if not outer or not inner_op or not (inner := _linear(inner_op)):
        return None
    sign, x, offset = outer[0] * inner[0], inner[1], outer[0] * inner[2] + outer[2]
    if sign < 0:
        return rewriter.create("arith.subi", [_constant(offset, x, rewriter), x], _UNFLAGGED, types=[x.type])
    name = op.name if op.name == inner_op.name and outer[0] > 0 else "arith.addi"
    amount = _constant(offset if name == "arith.addi" else -offset, x, rewriter)
    return rewriter.create(name, [x, amount], _UNFLAGGED, types=[x.type])


@canonicalization("arith.muli")
def multiply_constants(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    inner = producer(op.operands[0], op.name)
    a, b = (_integer(inner.operands[1]), _integer(op.operands[1])) if inner else (None, None)
    if not inner or a is None or b is None:
        return None
    x = inner.operands[0]
    return rewriter.create(op.name, [x, _constant(a * b, x, rewriter)], _UNFLAGGED, types=[x.type])


def _predicate(comparison: ir.Operation) -> int:
    attribute = comparison.attributes["predicate"]
    return attribute.value if isinstance(attribute, ir.IntegerAttr) else 0


@canonicalization("arith.cmpi")
def compare_with_constant_last(op: ir.Operation, rewriter: Rewriter) -> None:
    a, b = op.operands
    if constant_of(a) is not None and constant_of(b) is None:
        rewriter.set_attribute(op, "predicate", _MIRRORED[_predicate(op)])
        rewriter.set_operands(op, [b, a])


def _negated_value(value: ir.Value) -> ir.Value | None:
    negation = producer(value, "arith.xori")
    return negation.operands[0] if negation and splat_of(negation.operands[1]) is True else None


@canonicalization("arith.xori")
def negate_comparison(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    value = _negated_value(op.results[0])
    if not value or not (comparison := producer(value, "arith.cmpi")):
        return None
    attributes = {"predicate": _NEGATED[_predicate(comparison)]}
    return rewriter.create(comparison.name, comparison.operands, attributes, types=[value.type])


@canonicalization("arith.select")
def select_on_negation(op: ir.Operation, rewriter: Rewriter) -> None:
    condition, then, otherwise = op.operands
    if value := _negated_value(condition):
        rewriter.set_operands(op, [value, otherwise, then])


@canonicalization("arith.select")
def select_within_select(op: ir.Operation, rewriter: Rewriter) -> None:
    """On one condition, the inner choice is the outer one."""
    operands = [*op.operands]
    for side in (1, 2):
        if (inner := producer(operands[side], op.name)) and inner.operands[0] is operands[0]:
            operands[side] = inner.operands[side]
    if operands != op.operands:
        rewriter.set_operands(op, operands)
