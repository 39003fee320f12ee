"""The ops that run other code: what their regions and callees take and give."""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.dialects.stablehlo.ops.old_verifiers_types import (
    Types,
    dtype,
    expect_fit,
    expect_one_element,
    is_promotable,
    shapes_fit,
    spelled,
)
from irtool.verifier.checks import Check, expect_attribute, named_signature, single_block, types_of
from irtool.verifier.types import element

_PREDICATE = ir.TensorType((), ir.I1)
_NAMESPACED = re.compile(r"[A-Za-z_]\w*(\.[\w$]+)+")


def signature(op: ir.Operation, index: int) -> tuple[Types, Types]:
    """What a region takes and gives."""
    block, last = single_block(op, index, "mhlo.return" if op.name.startswith("mhlo.") else "stablehlo.return")
    return types_of(block.arguments), types_of(last.operands)


def _scalars(values: Sequence[ir.Value]) -> list[ir.Type]:
    return [ir.TensorType((), element(value.type)) for value in values]


def check_while(op: ir.Operation) -> None:
    carried = types_of(op.operands)
    (tested, verdict), (taken, given) = signature(op, 0), signature(op, 1)
    expect_fit("C1", "The operands and the arguments of cond", carried, tested)
    expect_fit("C1", "What cond returns and a predicate", verdict, [_PREDICATE])
    expect_fit("C2", "The operands and the arguments of the body", carried, taken)
    expect_fit("C2", "The operands and what the body returns", carried, given)
    expect_fit("C3", "Operands and results", carried, types_of(op.results))


def check_branches(op: ir.Operation) -> None:
    if not op.regions:
        raise violation("C1", "Expected at least one branch")
    if op.operands[0].type is not ir.TensorType((), element(op.operands[0].type)):
        raise violation("I1", f"The operand must be a scalar, but is {op.operands[0].type}")
    for index in range(len(op.regions)):
        taken, given = signature(op, index)
        if taken:
            raise violation("", f"Branch {index} must take no arguments, but takes {spelled(taken)}")
        expect_fit("", f"What branches 0 and {index} return", signature(op, 0)[1], given)
        expect_fit("", f"The results and what branch {index} returns", types_of(op.results), given)


def check_composite(op: ir.Operation) -> None:
    name = expect_attribute(op, "name", ir.StringAttr).value
    if not _NAMESPACED.fullmatch(name):
        raise violation("C1", f"name must be like 'my_namespace.my_op', but is '{name}'")
    callee = named_signature(op, "decomposition")
    for label, what, ours, theirs in (
        ("C3", "takes", types_of(op.operands), callee.inputs),
        ("C4", "gives", types_of(op.results), callee.results),
    ):
        if ours != theirs:
            raise violation(label, f"The op {what} {spelled(ours)}, but its decomposition {what} {spelled(theirs)}")


def _expect_reducer(label: str, op: ir.Operation, index: int, inputs: Sequence[ir.Value], initial: Types = ()) -> None:
    """It takes two values for each input and gives one. Their element type, which may be wider, is the result's.

    They are scalars, unless there are `initial` values of another shape.
    """
    initial = initial or _scalars(inputs)
    taken, given = signature(op, index)
    if len(given) != len(inputs):
        raise violation(label, f"The reducer must give {len(inputs)} values, but gives {len(given)}")
    expect_fit(label, "What the reducer takes and twice what it gives", taken, [*given, *given])
    for place, (value, accumulator) in enumerate(zip(inputs, given, strict=True)):
        if not isinstance(accumulator, ir.TensorType) or not shapes_fit(accumulator, initial[place]):
            raise violation(label, f"The reducer must give the shape of {initial[place]}, but gives {accumulator}")
        if not is_promotable(dtype(value), accumulator.element.text):
            raise violation(label, f"Elements of {dtype(value)} cannot be accumulated in {accumulator.element}")
        for result in op.results[place : place + 1]:
            expect_one_element(label, "A result and what the reducer gives", dtype(result), accumulator.element.text)


def _reduction(label: str) -> Check:
    """The operands are the inputs, then as many initial values or updates. A scatter's indices stand between."""

    def check(op: ir.Operation) -> None:
        count = len(op.results)
        inputs, others = op.operands[:count], op.operands[-count:]
        initial = () if op.name == "stablehlo.scatter" else types_of(others)
        for values in (inputs, others):
            _expect_reducer(label, op, 0, values, initial)

    return check


def _collective(op: ir.Operation) -> None:
    for operand in op.operands[: len(op.results)]:  # A further operand names the roots.
        _expect_reducer("", op, 0, [operand])


def _expect_comparator(label: str, op: ir.Operation, inputs: Sequence[ir.Value]) -> None:
    taken, given = signature(op, 0)
    pairs = [scalar for scalar in _scalars(inputs) for _side in ("lhs", "rhs")]
    expect_fit(label, "What the comparator takes and two elements of each input", taken, pairs)
    expect_fit(label, "What the comparator gives and a predicate", given, [_PREDICATE])


def _select_and_scatter(op: ir.Operation) -> None:
    _expect_comparator("C9", op, op.operands[:1])
    for value in op.operands[1:]:
        _expect_reducer("C10", op, 1, [value])


def _map(op: ir.Operation) -> None:
    taken, given = signature(op, 0)
    expect_fit("C4", "What the computation takes and an element of each input", taken, _scalars(op.operands))
    expect_fit("C4", "What the computation gives and an element of the result", given, _scalars(op.results))


CHECKS: dict[str, Check] = {
    "while": check_while,
    "case if": check_branches,
    "composite": check_composite,
    "reduce": _reduction("C6"),
    "reduce_window": _reduction("C13"),
    "scatter": _reduction("C23"),
    "all_reduce collective_reduce reduce_scatter": _collective,
    "sort": lambda op: _expect_comparator("C5", op, op.operands),
    "select_and_scatter": _select_and_scatter,
    "map": _map,
}
