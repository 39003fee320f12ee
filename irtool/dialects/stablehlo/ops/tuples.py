"""Ops that pass values on whole. A tuple is a handle, whose slots are its members."""

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import expect_fit
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, violation
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.opdefs.conversion import plain_value
from irtool.shapes import Handle, Tensor
from irtool.verifier.checks import types_of

_TUPLE = "tuple"


def members(value: Tensor) -> tuple[Tensor | None, ...]:
    return value.handle.slots if value.handle and value.handle.kind == _TUPLE else ()


@hlo_rule("tuple")
def tuple_(*values: Tensor) -> Tensor:
    return Tensor(handle=Handle(kind=_TUPLE, slots=values))


@hlo_rule("get_tuple_element")
def get_tuple_element(operand: Tensor, *, index: int) -> Tensor:
    known = members(operand)
    return (known[index] if 0 <= index < len(known) else None) or Tensor()


@hlo_rule("optimization_barrier")
def optimization_barrier(*operands: Tensor) -> list[Tensor]:
    return list(operands)


def _check_tuple(op: ir.Operation) -> None:
    if op.results[0].type is not (expected := ir.TupleType(types_of(op.operands))):
        raise violation("C1", f"The result must be {expected}, but is {op.results[0].type}")


def _check_get_tuple_element(op: ir.Operation) -> None:
    whole, index = op.operands[0].type, plain_value(op.attributes["index"])
    assert isinstance(whole, ir.TupleType)
    if index >= len(whole.items):
        raise violation("C1", f"index {index} is out of range for a tuple of {len(whole.items)}")
    expect_fit("C2", "The result and the member", types_of(op.results), [whole.items[index]])


verify("tuple", _check_tuple)
verify("get_tuple_element", _check_get_tuple_element)
verify("optimization_barrier")
