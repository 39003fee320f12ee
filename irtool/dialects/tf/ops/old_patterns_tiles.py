"""A `Tile` that only does what its user would do by broadcasting."""

from irtool import ir
from irtool.dialects.tf.effects import ops_declaring
from irtool.dialects.tf.ops.old_patterns_common import (
    broadcast_shape,
    shape_of,
)
from irtool.rewrite import Rewriter, canonicalization, integers_of, producer


@canonicalization(*ops_declaring("broadcasts"))
def fuse_with_broadcast_compatible_op(op: ir.Operation, rewriter: Rewriter) -> None:
    """A `Tile` of axes of size 1 is idle before an op that would broadcast them anyway."""
    operands = [*op.operands]
    for position, operand in enumerate(op.operands):
        if (tile := producer(operand, "tf.Tile")) and _only_broadcasts(tile):
            trial = [*operands[:position], tile.operands[0], *operands[position + 1 :]]
            shape = broadcast_shape([*map(shape_of, trial)])
            if shape is not None and shape == shape_of(op.results[0]) and _repeats_only_known_sizes(tile, shape):
                operands = trial
    if operands != op.operands:
        rewriter.set_operands(op, operands)


def _only_broadcasts(tile: ir.Operation) -> bool:
    shape, multiples = shape_of(tile.operands[0]), integers_of(tile.operands[1])
    if shape is None or multiples is None or len(shape) != len(multiples):
        return False
    return all(1 in pair for pair in zip(shape, multiples, strict=True))


def _repeats_only_known_sizes(tile: ir.Operation, result: tuple[int | None, ...]) -> bool:
    """An open size of the other operand may be 1, and then only the `Tile` makes the result longer."""
    multiples = integers_of(tile.operands[1]) or []
    return all(count in (1, size) for count, size in zip(multiples[::-1], result[::-1], strict=False))
