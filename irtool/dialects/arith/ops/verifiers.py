"""The checks of constants, arithmetic, comparisons and conversions."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, expect_attribute, expect_counts, invalid, once_per_case, types_of
from irtool.verifier.types import bit_width, inference_conflict, shapes_agree


class Kind(NamedTuple):
    """Numbers whose type matches `pattern`, and tensors and vectors of them."""

    description: str
    pattern: str


_BOOLEANS = Kind("bool-like", r"i1")
_FLOATS = Kind("floating-point-like", r"[bt]?f\d\w*")
_INTEGERS = Kind("signless-integer-like", r"i\d+|index")
_FIXED = Kind("signless-fixed-width-integer-like", r"i\d+")
_INDICES = Kind("signless-integer-like or memref of signless-integer", _INTEGERS.pattern)
_BITS = Kind("signless-integer-or-float-like or memref of signless-integer or float", r"i\d+|[bt]?f\d\w*")
_ANY = Kind("any type", r".*")

# For each conversion: what it takes, what it gives, and how their widths must compare. An index has no width.
_CONVERSIONS: dict[str, tuple[Kind, Kind, Callable[[int, int], bool]]] = {
    "bitcast": (_BITS, _BITS, lambda before, after: before == after),
    "extf": (_FLOATS, _FLOATS, lambda before, after: before < after),
    "truncf": (_FLOATS, _FLOATS, lambda before, after: before > after),
    "trunci": (_FIXED, _FIXED, lambda before, after: before > after),
    **dict.fromkeys(("extsi", "extui"), (_FIXED, _FIXED, lambda before, after: before < after)),
    **dict.fromkeys(("fptosi", "fptoui"), (_FLOATS, _FIXED, lambda before, after: True)),
    **dict.fromkeys(("sitofp", "uitofp"), (_FIXED, _FLOATS, lambda before, after: True)),
    **dict.fromkeys(
        ("index_cast", "index_castui"), (_INDICES, _INDICES, lambda before, after: (before == 0) != (after == 0))
    ),
}


def _names(names: str) -> list[str]:
    return [f"arith.{name}" for name in names.split()]


def element_of(type: ir.Type) -> ir.Type:
    return type.element if isinstance(type, ir.TensorType | ir.ShapedType) else type


def _shape(type: ir.Type) -> ir.StaticShape:
    return type.shape if isinstance(type, ir.TensorType | ir.ShapedType) else ()


def _have_one_form(a: ir.Type, b: ir.Type) -> bool:
    """Both are numbers, or both are tensors or vectors of the very same shape."""
    return type(a) is type(b) and _shape(a) == _shape(b)


def _expect_kinds(op: ir.Operation, operands: Sequence[Kind], results: Sequence[Kind]) -> None:
    expect_counts(op, len(operands), len(results))
    for side, kinds, values in (("operand", operands, op.operands), ("result", results, op.results)):
        for index, (kind, value) in enumerate(zip(kinds, values, strict=True)):
            if not re.fullmatch(kind.pattern, element_of(value.type).text):
                raise invalid(op, f"{side} #{index} must be {kind.description}, but got '{value.type}'")


def _expect_one_type(op: ir.Operation, values: Sequence[ir.Value], names: str) -> None:
    expect(op, len({*types_of(values)}) == 1, f"failed to verify that all of {{{names}}} have same type")


def _expect_arithmetic(op: ir.Operation, kind: Kind, count: int) -> None:
    """The second operand may state more or fewer of its sizes than the first and the result do."""
    _expect_kinds(op, [kind] * count, [kind])
    result = op.results[0].type
    for operand in types_of(op.operands):
        is_alike = type(operand) is type(result) and element_of(operand) is element_of(result)
        agrees = is_alike and shapes_agree(_shape(operand), _shape(result))
        expect(op, agrees, "requires the same type for all operands and results")
    if len({_shape(value.type) is None for value in (*op.operands, *op.results)}) > 1:
        raise invalid(op, "all non-scalar operands/results must have the same shape and base type")
    if (inferred := op.operands[0].type) is not result:
        raise inference_conflict(op, [inferred])


@verifier("arith.constant")
@once_per_case
def _constant(op: ir.Operation) -> None:
    expect_counts(op, operands=0, results=1)
    value, result = expect_attribute(op, "value", ir.Attribute), op.results[0].type
    if not isinstance(value, ir.OpaqueAttr):
        typed = value.type if isinstance(value, ir.ElementsAttr | ir.IntegerAttr | ir.FloatAttr) else None
        is_same = result is (ir.I1 if isinstance(value, ir.BoolAttr) else typed)
        expect(op, is_same, "failed to verify that all of {value, result} have same type")
    expect(op, not result.text.startswith(("si", "ui")), "integer return type must be signless")


@verifier(*_names("addf subf mulf divf remf maximumf minimumf maxnumf minnumf"))
@once_per_case
def _on_floats(op: ir.Operation) -> None:
    _expect_arithmetic(op, _FLOATS, 2)


@verifier("arith.negf")
@once_per_case
def _negation(op: ir.Operation) -> None:
    _expect_arithmetic(op, _FLOATS, 1)


@verifier(*_names("addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi"))
@verifier(*_names("andi ori xori shli shrsi shrui maxsi maxui minsi minui"))
@once_per_case
def _on_integers(op: ir.Operation) -> None:
    _expect_arithmetic(op, _INTEGERS, 2)


@verifier("arith.addui_extended")
@once_per_case
def _extended_sum(op: ir.Operation) -> None:
    _expect_kinds(op, [_INTEGERS] * 2, [_INTEGERS, _BOOLEANS])
    _expect_one_type(op, [*op.operands, op.results[0]], "lhs, rhs, sum")


@verifier("arith.mulsi_extended arith.mului_extended")
@once_per_case
def _extended_product(op: ir.Operation) -> None:
    _expect_kinds(op, [_INTEGERS] * 2, [_INTEGERS] * 2)
    _expect_one_type(op, [*op.operands, *op.results], "lhs, rhs, low, high")


@verifier("arith.cmpf arith.cmpi")
@once_per_case
def _comparison(op: ir.Operation) -> None:
    expect_attribute(op, "predicate", ir.IntegerAttr)
    _expect_kinds(op, [_FLOATS if op.name == "arith.cmpf" else _INTEGERS] * 2, [_BOOLEANS])
    lhs, rhs = types_of(op.operands)
    if not _have_one_form(lhs, op.results[0].type):
        raise invalid(op, "failed to verify that result type has i1 element type and same shape as operands")
    expect(op, lhs is rhs, "requires all operands to have the same type")


@verifier("arith.select")
@once_per_case
def _select(op: ir.Operation) -> None:
    _expect_kinds(op, [_BOOLEANS, _ANY, _ANY], [_ANY])
    _expect_one_type(op, [*op.operands[1:], *op.results], "true_value, false_value, result")
    condition = op.operands[0].type
    if condition is not ir.I1 and not _have_one_form(condition, op.results[0].type):
        raise invalid(op, "failed to verify that condition is signless i1 or has matching shape")


@verifier(*_names(" ".join(_CONVERSIONS)))
@once_per_case
def _conversion(op: ir.Operation) -> None:
    taken, given, widths_fit = _CONVERSIONS[op.name.removeprefix("arith.")]
    _expect_kinds(op, [taken], [given])
    before, after = op.operands[0].type, op.results[0].type
    expect(op, _have_one_form(before, after), "failed to verify that input and output have the same tensor dimensions")
    if not widths_fit(bit_width(element_of(before)), bit_width(element_of(after))):
        raise invalid(op, f"operand type '{before}' and result type '{after}' are cast incompatible")
