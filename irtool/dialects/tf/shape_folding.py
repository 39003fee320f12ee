"""What proofs about shapes make needless among TensorFlow's ops."""

from collections.abc import Callable
from functools import partial

from irtool import ir
from irtool.analysis import Analysis
from irtool.dialects.tf.ops.control_flow import call_branch, inline_branch
from irtool.dialects.tf.ops.replacing import element_of
from irtool.opdefs.interfaces import Branch
from irtool.rewrite import Rewriter, constant_of
from irtool.shapes import equal, product
from irtool.structure.queries import interface_of

Edit = Callable[[Rewriter], None]

# Each gives its first operand back if it keeps that operand's shape.
_IDLE_IF_SAME_SHAPE = frozenset(
    f"tf.{name}" for name in ("BroadcastTo", "EnsureShape", "Pad", "PadV2", "Reshape", "Squeeze", "Sum", "Tile")
)


def plan_edit(op: ir.Operation, analysis: Analysis) -> Edit | None:
    """An edit to make after all ops are planned. It must wait, since the analysis does not know new values."""
    if op.name in _IDLE_IF_SAME_SHAPE and _keeps_shape(op, analysis):
        return lambda rewriter: rewriter.replace(op, op.operands[0])
    if op.name == "tf.Reshape" and (target := _constant_target(op, analysis)) is not None:
        return partial(_set_target, op, target)
    if op.name.startswith("tf.") and isinstance(interface_of(op), Branch):
        selector = analysis[op.operands[0]]
        if selector.shape == () and selector.value and isinstance(selector.value[0], int):
            return partial(_take_branch, op, selector.value[0])
    return None


def _keeps_shape(op: ir.Operation, analysis: Analysis) -> bool:
    before, after = analysis[op.operands[0]].shape, analysis[op.results[0]].shape
    if before is None or after is None or element_of(op.operands[0]) is not element_of(op.results[0]):
        return False
    return len(before) == len(after) and all(map(equal, before, after))


def _constant_target(reshape: ir.Operation, analysis: Analysis) -> list[int] | None:
    """A size may become -1 if the others are positive, and if it is proved to be the size that fits."""
    before, after = analysis[reshape.operands[0]].shape, analysis[reshape.results[0]].shape
    if before is None or after is None or constant_of(reshape.operands[1]) is not None:
        return None
    target = [size if isinstance(size, int) else -1 for size in after]
    if target.count(-1) > 1 or (0 in target and -1 in target) or max(target, default=0) >= 2**31:
        return None
    return target if equal(product(before), product(after)) else None


def _set_target(reshape: ir.Operation, target: list[int], rewriter: Rewriter) -> None:
    x, shape = reshape.operands
    rewriter.set_operands(reshape, [x, rewriter.before(reshape).constant(target, element_of(shape))])


def _take_branch(op: ir.Operation, selector: int, rewriter: Rewriter) -> None:
    take = inline_branch if op.regions else call_branch
    rewriter.replace(op, take(op, selector, rewriter.before(op)))
