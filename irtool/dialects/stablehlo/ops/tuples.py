"""Ops that pass values on whole. A tuple is a handle, whose slots are its members."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import expect_fit
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, hlo_values, violation
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.opdefs.common_rules import slots_of
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.parts import partial_values
from irtool.shapes import Handle, Tensor
from irtool.values import Array, Form, boxed
from irtool.values.indexing import Elements
from irtool.values.state import Contents
from irtool.verifier.checks import types_of

_TUPLE = "tuple"


def members(value: Tensor) -> tuple[Tensor | None, ...]:
    return slots_of(value, _TUPLE)


@hlo_rule("tuple")
def tuple_(*values: Tensor) -> Tensor:
    return Tensor(handle=Handle(kind=_TUPLE, slots=values))


class Members(Contents):
    """A tuple while a model runs."""

    def __init__(self, members: Sequence[Array]) -> None:
        self.members = members

    def arrays(self) -> list[Array]:
        return [*self.members]


@hlo_values("tuple")
def tuple_values(*members: Array) -> Array:
    return boxed(Members(members))


@hlo_rule("get_tuple_element")
def get_tuple_element(operand: Tensor, *, index: int) -> Tensor:
    known = members(operand)
    return (known[index] if 0 <= index < len(known) else None) or Tensor()


@partial_values("stablehlo.get_tuple_element")
def member_elements(operand: Tensor, *, index: int) -> Elements | None:
    return get_tuple_element(operand, index=index).value


@hlo_values("get_tuple_element")
def get_tuple_element_values(operand: Array, *, index: int) -> Array:
    return operand.item().members[index]


@hlo_rule("optimization_barrier")
def optimization_barrier(*operands: Tensor) -> list[Tensor]:
    return list(operands)


@hlo_values("optimization_barrier")
def optimization_barrier_values(*operands: Array, xp: Form) -> list[Array]:
    return [*operands]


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
