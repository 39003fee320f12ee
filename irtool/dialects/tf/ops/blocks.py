"""Moving blocks between the spatial axes and the batch or the channels."""

from irtool.dialects.tf.ops.operands import pairs, rank_only
from irtool.opdefs.parts import rule
from irtool.shapes import Dim, Shape, Tensor, at_most, divide_evenly, product, require, same, total, unknown_dims

# The axes of the height, the width and the channels.
_LAYOUTS = {"NHWC": (1, 2, 3), "NCHW": (2, 3, 1), "NCHW_VECT_C": (2, 3, 1)}
_VECTOR_WIDTH = 4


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


@rule("SpaceToBatch")
def space_to_batch(tensor: Tensor, paddings: Tensor, *, block_size: int) -> Shape:
    return space_to_batch_nd(Tensor(tensor.dims(4)), _square(block_size), paddings)


@rule("BatchToSpace")
def batch_to_space(tensor: Tensor, crops: Tensor, *, block_size: int) -> Shape:
    return batch_to_space_nd(Tensor(tensor.dims(4)), _square(block_size), crops)


def _square(block_size: int) -> Tensor:
    return Tensor((2,), "i64", (block_size, block_size))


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
