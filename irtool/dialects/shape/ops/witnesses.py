"""Constraints on shapes, whose rules fail where they do not hold, and the code that assumes them."""

from irtool import ir
from irtool.dialects.shape.ops.extents import broadcast_extents, extents
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import UNKNOWN, Tensor, is_true, merge, require
from irtool.values import Array, boxed, fail_unless
from irtool.verifier.checks import expect_operands, expect_regions, invalid, single_block, types_of


@rule("shape.cstr_broadcastable")
def require_broadcastable(*shapes: Tensor) -> None:
    broadcast_extents(*shapes)


@rule("shape.cstr_eq")
def require_equal(*shapes: Tensor) -> None:
    merge(*map(extents, shapes))


@rule("shape.cstr_require")
def require_true(pred: Tensor, *, msg: str) -> None:
    require(is_true(pred.value[0] if pred.value else UNKNOWN), msg)


@rule("shape.assuming_all shape.const_witness")
def witness(*witnesses: Tensor) -> None:
    pass


@values("shape.assuming_all shape.const_witness shape.cstr_broadcastable shape.cstr_eq shape.cstr_require")
def witness_values(*operands: Array, passing: bool = True) -> Array:
    fail_unless(passing, "The witness does not pass")
    return boxed(None)


@verifier("shape.assuming")
def verify_assuming(op: ir.Operation) -> None:
    expect_operands(op, 1)
    expect_regions(op, 1)
    _, last = single_block(op, 0, "shape.assuming_yield")
    if types_of(last.operands) != types_of(op.results):
        raise invalid(op, "must have the types that its region yields")
