"""Moving blocks between the spatial axes and the batch or the channels."""

from math import prod

from irtool import ir
from irtool.dialects.tf.ops.operands import pairs, rank_only
from irtool.dialects.tf.ops.replacing import derived
from irtool.dialects.tf.ops.verifying import attribute, constant_text
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Dim, Shape, Tensor, at_most, divide_evenly, product, require, same, total, unknown_dims
from irtool.values import Array, NoValues, np
from irtool.values.dense import DENSE
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import at_least, differ, expect_rank, integers, listed, rank, shape, shapes_agree, static

# The axes of the height, the width and the channels.
_LAYOUTS = {"NHWC": (1, 2, 3), "NCHW": (2, 3, 1), "NCHW_VECT_C": (2, 3, 1)}
_VECTOR_WIDTH = 4
_CROPS = {1: ("height", "crop_top", "crop_bottom"), 2: ("width", "crop_left", "crop_right")}


@rule("SpaceToBatchND")
def space_to_batch_nd(tensor: Tensor, block_shape: Tensor, paddings: Tensor) -> Shape:
    return _moved(tensor, block_shape, paddings, to_batch=True)


@rule("BatchToSpaceND")
def batch_to_space_nd(tensor: Tensor, block_shape: Tensor, crops: Tensor) -> Shape:
    return _moved(tensor, block_shape, crops, to_batch=False)


def _moved(tensor: Tensor, block_shape: Tensor, margins: Tensor, to_batch: bool) -> Shape:
    blocks = _blocks(block_shape, margins)
    if blocks is None:
        return rank_only(tensor.shape)
    widths = map(total, pairs(margins, len(blocks), "Paddings" if to_batch else "Crops"))
    shape = tensor.at_least(len(blocks) + 1)
    if shape is None:
        return None
    batch = shape[0] * product(blocks) if to_batch else divide_evenly(shape[0], product(blocks))
    spatial = [
        divide_evenly(size + width, block) if to_batch else size * block - width
        for size, block, width in zip(shape[1:], blocks, widths, strict=False)
    ]
    return (batch, *spatial, *shape[len(blocks) + 1 :])


def _blocks(block_shape: Tensor, margins: Tensor) -> Shape:
    count = same(block_shape.dims(1)[0], margins.dims(2)[0])
    if not isinstance(count, int):
        return None
    blocks = block_shape.ints() or unknown_dims(count)
    for block in blocks:
        require(at_most(1, block), "block_shape must be positive")
    return blocks


@values("SpaceToBatchND")
def space_to_batch_values(x: Array, block_shape: Array, paddings: Array, *, results: list[Tensor]) -> Array:
    sizes, blocks = DENSE.sizes(results[0]), block_shape.tolist()
    count, rest = len(blocks), sizes[len(blocks) + 1 :]
    low, high = ([0, *side, *[0] * len(rest)] for side in paddings.T.tolist())
    padded = DENSE.pad(x, np.zeros((), x.dtype), low, high)
    split = padded.reshape(
        len(x), *[each for pair in zip(sizes[1:], blocks, strict=False) for each in pair], prod(rest)
    )
    return np.moveaxis(split, range(2, 2 * count + 1, 2), range(count)).reshape(sizes)


@values("BatchToSpaceND")
def batch_to_space_values(x: Array, block_shape: Array, crops: Array, *, results: list[Tensor]) -> Array:
    sizes, blocks = DENSE.sizes(results[0]), block_shape.tolist()
    count = len(blocks)
    split = np.moveaxis(x.reshape(*blocks, sizes[0], *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
    whole = split.reshape(sizes[0], *x.shape[1 : count + 1] * block_shape, *sizes[count + 1 :])
    runs = [range(start, start + size) for start, size in zip([0, *crops[:, 0].tolist()], sizes, strict=False)]
    return DENSE.slice(whole, runs)


@verifier("SpaceToBatchND")
@once_per_case
def verify_space_to_batch_nd(op: ir.Operation) -> None:
    input, block, paddings = op.operands
    expect_rank(op, block, 1, f"requires rank of block_shape = 1; got {rank(block)}")
    expect_rank(op, paddings, 2, f"requires rank of paddings = 2; got {rank(paddings)}")
    length, pairs = static(shape(block)), static(shape(paddings))
    if pairs:
        expect(op, pairs[1] == 2, f"requires paddings.shape[1] to be 2; got {pairs[1]}")
        expect(op, not length or length[0] == pairs[0], "requires block_shape.shape[0] must equal paddings.shape[0]")
    if not (known := length or pairs):
        return
    expect_rank(op, input, at_least(1 + known[0]), "requires rank of input >= 1 + rank of block")
    extents, added = integers(block) or (), integers(paddings) or ()
    for axis, extent in enumerate(extents):
        expect(op, extent >= 1, f"requires all values of block_shape to be >= 1; failed for dimension {axis}")
    for position, amount in enumerate(added):
        expect(op, amount >= 0, f"requires all values of paddings to be >= 0; failed for dimension {position // 2}")
    sizes = static(shape(input)) or ()
    for axis, (size, extent, front, back) in enumerate(zip(sizes[1:], extents, added[::2], added[1::2], strict=False)):
        if (size + front + back) % extent:
            padded = "input_shape[i + 1] + paddings[i, 0] + paddings[i, 1]"
            raise invalid(op, f"requires block_shape[i] divides {padded}; failed for i={axis}")


@verifier("BatchToSpaceND")
@once_per_case
def verify_batch_to_space_nd(op: ir.Operation) -> None:
    block, crops = static(shape(op.operands[1])), static(shape(op.operands[2]))
    if block and crops is not None:
        expect(op, crops == (block[0], 2), f"crops should have shape [{block[0]}, 2] instead of {listed(crops)}")


@rule("SpaceToBatch")
def space_to_batch(tensor: Tensor, paddings: Tensor, *, block_size: int) -> Shape:
    return space_to_batch_nd(Tensor(tensor.dims(4)), _square(block_size), paddings)


@rule("BatchToSpace")
def batch_to_space(tensor: Tensor, crops: Tensor, *, block_size: int) -> Shape:
    return batch_to_space_nd(Tensor(tensor.dims(4)), _square(block_size), crops)


def _square(block_size: int) -> Tensor:
    return Tensor((2,), "i64", (block_size, block_size))


@values("SpaceToBatch")
def square_to_batch(x: Array, paddings: Array, *, block_size: int, results: list[Tensor]) -> Array:
    return space_to_batch_values(x, np.full(2, block_size), paddings, results=results)


@values("BatchToSpace")
def batch_to_square(x: Array, crops: Array, *, block_size: int, results: list[Tensor]) -> Array:
    return batch_to_space_values(x, np.full(2, block_size), crops, results=results)


@verifier("BatchToSpace")
@once_per_case
def verify_batch_to_space(op: ir.Operation) -> None:
    (input, crops), output, block = op.operands, op.results[0], attribute(op, "block_size")
    expect_rank(op, input, 4, f"requires input to be a 4D tensor, but got '{input.type}'")
    before = shape(input) or (None,) * 4
    if before[0] is not None and before[0] % block**2:
        wanted = "to be evenly divisible by (block_size * block_size)"
        found = f"but got input batch {before[0]} and block_size {block}"
        raise invalid(op, f"requires input batch (dimension 0) {wanted}, {found}")
    expect_rank(op, crops, 2, f"requires crops to be a 2D tensor, but got '{crops.type}'")
    expect(op, shapes_agree(shape(crops), (2, 2)), f"requires crops to be a tensor<2x2>, but got '{crops.type}'")
    cropped = integers(crops) or ()
    if min(cropped, default=0) < 0:
        raise invalid(op, f"requires all crop values to be nonnegative, but got {constant_text(crops)}")
    expect_rank(op, output, 4, f"requires output to be a 4D tensor, but got '{output.type}'")
    after = shape(output) or (None,) * 4
    if after[0] is not None and differ(after[0] * block**2, before[0]):
        wanted = "to be equal to input batch (dimension 0) / (block_size * block_size)"
        found = f"but got output batch {after[0]}, input batch {before[0]}, and block_size {block}"
        raise invalid(op, f"requires output batch (dimension 0) {wanted}, {found}")
    for axis in _CROPS:
        old, new = before[axis], after[axis]
        if old is not None and new is not None:
            _check_cropped_axis(op, axis, old, new, cropped[2 * axis - 2 : 2 * axis])
    if differ(before[3], after[3]):
        found = f"but got output depth {after[3]} and input depth {before[3]}"
        raise invalid(op, f"requires output depth (dimension 3) to be equal to input depth (dimension 3), {found}")


def _check_cropped_axis(op: ir.Operation, axis: int, old: int, new: int, crops: tuple[int, ...]) -> None:
    (name, front, back), block = _CROPS[axis], attribute(op, "block_size")
    ours, uncropped = f"output {name} (dimension {axis})", f"input {name} (dimension {axis}) * block_size"
    found = f"but got output {name} {new}, input {name} {old}"
    if len(crops) < 2 and new > old * block:
        raise invalid(op, f"requires {ours} to be less than or equal to {uncropped}, {found}, and block_size {block}")
    if len(crops) == 2 and new != old * block - sum(crops):
        found += f", {front} {crops[0]}, {back} {crops[1]}, and block_size {block}"
        raise invalid(op, f"requires {ours} to be equal to {uncropped} - {front} - {back}, {found}")


@rule("SpaceToDepth")
def space_to_depth(tensor: Tensor, *, block_size: int, data_format: str) -> Shape:
    sizes, (height, width, channels) = _laid_out(tensor, data_format)
    for axis in (height, width):
        sizes[axis] = divide_evenly(sizes[axis], block_size)
    sizes[channels] *= block_size * block_size
    return tuple(sizes)


@rule("DepthToSpace")
def depth_to_space(tensor: Tensor, *, block_size: int, data_format: str) -> Shape:
    sizes, (height, width, channels) = _laid_out(tensor, data_format)
    for axis in (height, width):
        sizes[axis] *= block_size
    sizes[channels] = divide_evenly(sizes[channels], block_size * block_size)
    return tuple(sizes)


def _laid_out(tensor: Tensor, data_format: str) -> tuple[list[Dim], tuple[int, int, int]]:
    if data_format != "NCHW_VECT_C":
        return list(tensor.dims(4)), _LAYOUTS[data_format]
    return [*tensor.dims(5)[:-1], _VECTOR_WIDTH], _LAYOUTS[data_format]


@values("SpaceToDepth")
def space_to_depth_values(x: Array, *, block_size: int, data_format: str) -> Array:
    images = _channels_last(x, data_format)
    batch, height, width, channels = images.shape
    height, width = height // block_size, width // block_size
    blocks = images.reshape(batch, height, block_size, width, block_size, channels).swapaxes(2, 3)
    return np.moveaxis(blocks.reshape(batch, height, width, channels * block_size**2), 3, data_format.index("C"))


@values("DepthToSpace")
def depth_to_space_values(x: Array, *, block_size: int, data_format: str) -> Array:
    images = _channels_last(x, data_format)
    batch, height, width, depth = images.shape
    channels = depth // block_size**2
    blocks = images.reshape(batch, height, width, block_size, block_size, channels).swapaxes(2, 3)
    spread = blocks.reshape(batch, height * block_size, width * block_size, channels)
    return np.moveaxis(spread, 3, data_format.index("C"))


def _channels_last(x: Array, data_format: str) -> Array:
    if x.ndim != 4:
        raise NoValues(f"with {data_format}")
    return np.moveaxis(x, data_format.index("C"), 3)


@canonicalization("BatchToSpace")
def batch_to_space_to_batch_to_space_nd(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, crops = op.operands
    if rank(x) != 4 or rank(crops) != 2:
        return None
    block = rewriter.constant([attribute(op, "block_size")] * 2, ir.I64)
    return derived(rewriter, op, "tf.BatchToSpaceND", [x, block, crops])
