"""JAX's assertions on the shapes of a polymorphic export."""

from irtool import ir
from irtool.dialects.stablehlo.ops.custom_calls import custom_call
from irtool.dialects.stablehlo.rewrites.matching import attribute
from irtool.dialects.stablehlo.targets import kind_of
from irtool.opdefs.inference import apply_rule
from irtool.rewrite import splat_of
from irtool.rewrite.evaluation import node_of
from irtool.rewrite.inference import known_tensor


def is_shape_assertion(op: ir.Operation) -> bool:
    is_call = op.name == "stablehlo.custom_call" and bool(op.operands) and not op.results
    return is_call and kind_of(attribute(op, "call_target_name")) == "assertion"


def holds(assertion: ir.Operation) -> bool:
    """False if its condition is no constant. Raises `ShapeError`, with the assertion's message, if it fails."""
    apply_rule(custom_call, node_of(assertion, [*map(known_tensor, assertion.operands)]))
    return bool(splat_of(assertion.operands[0]))
