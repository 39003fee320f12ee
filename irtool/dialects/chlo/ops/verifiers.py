"""What `chlo`'s ops must satisfy beyond their declarations."""

import re
from functools import partial

from irtool import ir
from irtool.dialects.chlo import BROADCASTING, UNARY
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import counted
from irtool.dialects.stablehlo.ops.regions import signature
from irtool.dialects.stablehlo.ops.shaping import check_constant
from irtool.dialects.stablehlo.ops.verifying import expect_shapes, gives, inferred_shapes, verify
from irtool.shapes import ShapeError


def _constant_like(op: ir.Operation) -> None:
    value = op.attributes["value"]
    if isinstance(value, ir.IntegerAttr | ir.FloatAttr):
        expect_one_element("", "The value and the result", value.type.text, dtype(op.results[0]))


def _scan(op: ir.Operation) -> None:
    taken, given = signature(op, 0)
    counted("", "What the body takes", taken, len(op.operands))
    counted("", "What the body gives", given, len(op.results))


def _check_broadcast(op: ir.Operation) -> None:
    """`chlo`'s own verifier accepts operands that cannot be broadcast. Only a run finds that fault."""
    try:
        shapes = inferred_shapes(op)
    except ShapeError:
        return
    expect_shapes(op, shapes)


_verify = partial(verify, dialect="chlo")
_verify_broadcast = partial(_verify, shapes=_check_broadcast)

_verify(f"{UNARY} next_after polygamma zeta ragged_dot")
_verify("constant", check_constant)
_verify("constant_like", _constant_like)
_verify("scan", _scan)
_verify("top_k", gives("", lambda same: same))
_verify_broadcast(re.sub("broadcast_(compare|complex)", "", BROADCASTING))
_verify_broadcast("broadcast_compare", lambda op: expect_one_element("", "Operands", *map(dtype, op.operands)))
_verify_broadcast("broadcast_complex", gives("", lambda part: f"complex<{part}>"))
_verify_broadcast(
    "broadcast_select", lambda op: expect_one_element("", "on_true and on_false", *map(dtype, op.operands[1:]))
)
