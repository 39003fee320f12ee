"""What `chlo`'s ops must satisfy beyond their declarations."""

from irtool import ir
from irtool.dialects.chlo import DIALECT
from irtool.dialects.stablehlo.ops.constraints import counted
from irtool.dialects.stablehlo.ops.old_verifiers_element_types import check_constant, gives
from irtool.dialects.stablehlo.ops.old_verifiers_general import check_rule, expect_shapes, inferred_shapes, register
from irtool.dialects.stablehlo.ops.old_verifiers_regions import signature
from irtool.dialects.stablehlo.ops.old_verifiers_types import dtype, expect_one_element
from irtool.shapes import ShapeError
from irtool.verifier.checks import Check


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


def _shape_check(name: str) -> Check:
    return _check_broadcast if name.startswith("broadcast_") else check_rule


_CHECKS: dict[str, Check] = {
    "broadcast_compare": lambda op: expect_one_element("", "Operands", *map(dtype, op.operands)),
    "broadcast_complex": gives("", lambda part: f"complex<{part}>"),
    "broadcast_select": lambda op: expect_one_element("", "on_true and on_false", *map(dtype, op.operands[1:])),
    "constant": check_constant,
    "constant_like": _constant_like,
    "scan": _scan,
    "top_k": gives("", lambda same: same),
}

register(list(DIALECT.ops), _shape_check, _CHECKS)
