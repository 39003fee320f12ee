"""Ops that pass values on whole. A tuple is a handle, whose slots are its members."""

from irtool.dialects.stablehlo.ops.constraints import hlo_rule
from irtool.shapes import Handle, Tensor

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
