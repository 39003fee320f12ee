"""Repeating a tensor along its axes."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.effects import ops_declaring
from irtool.dialects.tf.ops.operands import dims_for, spelled_sizes
from irtool.dialects.tf.ops.replacing import broadcast_shape, if_same_type
from irtool.opdefs.parts import extremes, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, integers_of, producer, splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import UNKNOWN, Shape, Tensor, divide_evenly
from irtool.values import Array, Form
from irtool.values.dense import DENSE
from irtool.values.extremes import every_element
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import differ, expect_rank, integers, rank, shape


@rule("Tile")
def tile(tensor: Tensor, multiples: Tensor) -> Shape:
    shape = dims_for(tensor, *multiples.dims(1))
    if shape is None:
        return None
    counts = spelled_sizes(multiples) or (UNKNOWN,) * len(shape)
    return tuple([size * count for size, count in zip(shape, counts, strict=True)])


@values("Tile")
def tile_values(x: Array, multiples: Array, *, results: list[Tensor], xp: Form) -> Array:
    tiled, sizes = xp.sizes(results[0]), xp.sizes(x)
    counts = [whole // size if size else 0 for whole, size in zip(tiled, sizes, strict=True)]
    spread = xp.reshape(x, _interleaved([1] * len(sizes), sizes))
    return xp.reshape(xp.broadcast_to(spread, _interleaved(counts, sizes)), tiled)


def _interleaved(counts: Sequence[int], sizes: Sequence[int]) -> list[int]:
    return [each for pair in zip(counts, sizes, strict=True) for each in pair]


extremes("Tile")(every_element)


@verifier("Tile")
@once_per_case
def verify_tile(op: ir.Operation) -> None:
    input, multiples = op.operands
    before, length, after = shape(input), shape(multiples), shape(op.results[0])
    expect_rank(op, multiples, 1, f"expected multiples to be rank 1, got rank = {rank(multiples)}")
    if before is not None and length and differ(length[0], len(before)):
        found = f"got multiples of size {length[0]}, and input of rank {len(before)}"
        raise invalid(op, f"expected size of multiples equal to rank of input, {found}")
    if before is None or after is None:
        return
    if len(before) != len(after):
        found = f"got input of rank {len(before)}, and output of rank {len(after)}"
        raise invalid(op, f"expected rank of input to equal to rank of output, {found}")
    for axis, (size, times, tiled) in enumerate(zip(before, integers(multiples) or (), after, strict=False)):
        expect(op, times >= 0, f"expected multiples to be non-negative, got multiples[{axis}] = {times}")
        if size is not None and differ(size * times, tiled):
            wanted = f"to be equal to output.shape[{axis}] ({tiled})"
            raise invalid(op, f"requires input.shape[{axis}] ({size}) * {times} {wanted}")


@folder("Tile")
def fold_tile(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0]) if splat_of(op.operands[1]) == 1 else None


@canonicalization(*ops_declaring("broadcasts"))
def fuse_with_broadcast_compatible_op(op: ir.Operation, rewriter: Rewriter) -> None:
    """A `Tile` of axes of size 1 is idle before an op that would broadcast them anyway."""
    operands = [*op.operands]
    for position, operand in enumerate(op.operands):
        if (tile := producer(operand, "tf.Tile")) and _only_broadcasts(tile):
            trial = [*operands[:position], tile.operands[0], *operands[position + 1 :]]
            sizes = broadcast_shape([*map(shape, trial)])
            if sizes is not None and sizes == shape(op.results[0]) and _repeats_only_known_sizes(tile, sizes):
                operands = trial
    if operands != op.operands:
        rewriter.set_operands(op, operands)


def _only_broadcasts(tile: ir.Operation) -> bool:
    sizes, multiples = shape(tile.operands[0]), integers_of(tile.operands[1])
    if sizes is None or multiples is None or len(sizes) != len(multiples):
        return False
    return all(1 in pair for pair in zip(sizes, multiples, strict=True))


def _repeats_only_known_sizes(tile: ir.Operation, result: tuple[int | None, ...]) -> bool:
    """An open size of the other operand may be 1, and then only the `Tile` makes the result longer."""
    multiples = integers_of(tile.operands[1]) or []
    return all(count in (1, size) for count, size in zip(multiples[::-1], result[::-1], strict=False))


@rule("TileGrad")
def tile_grad(tensor: Tensor, multiples: Tensor) -> Shape:
    shape = dims_for(tensor, *multiples.dims(1))
    if shape is None:
        return None
    counts = spelled_sizes(multiples) or (UNKNOWN,) * len(shape)
    return tuple(map(divide_evenly, shape, counts))


@values("TileGrad")
def tile_grad_values(x: Array, multiples: Array, *, results: list[Tensor]) -> Array:
    tiles = x.reshape(_interleaved(multiples.tolist(), DENSE.sizes(results[0])))
    return tiles.sum(tuple(range(0, tiles.ndim, 2)))
