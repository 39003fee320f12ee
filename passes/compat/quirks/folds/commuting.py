"""MLIR's folder moves the constant operands of a commutative op to the end, unless the op folds in its own way."""

from collections.abc import Sequence

from irtool import ir

from ...combining import is_static, shape
from ...known import Known
from ...op_sets import ops

_COMMUTATIVE = ops("""
    AddN AddV2 ApproximateEqual BitwiseAnd BitwiseOr BitwiseXor Equal LogicalAnd LogicalOr Mul NotEqual RiscAdd
    SquaredDifference
""")
_NEUTRAL_ELEMENTS = {"tf.AddN": 0, "tf.AddV2": 0, "tf.Mul": 1}


def new_order(op: ir.Operation, operands: Sequence[Known]) -> list[int] | None:
    """The positions of the operands after the move, if any moves."""
    if op.name not in _COMMUTATIVE:
        return None
    order = sorted(range(len(operands)), key=lambda position: operands[position].constant is not None)
    return None if order == sorted(order) or _folds_to_operand(op, operands) else order


def _folds_to_operand(op: ir.Operation, operands: Sequence[Known]) -> bool:
    """As `0 + x` does, when it has the type of `x`."""
    result = op.results[0].type
    if op.name == "tf.LogicalAnd":
        return is_static(result) and operands[0].splat is False
    if op.name not in _NEUTRAL_ELEMENTS:
        return False
    pairs = zip(op.operands, operands, strict=True)
    others = [value.type for value, known in pairs if known.splat != _NEUTRAL_ELEMENTS[op.name]]
    return others == [result] and (is_static(result) or (op.name != "tf.AddN" and shape(op.operands[0].type) == ()))
