"""The ops that tell XLA how a tensor is sharded or bounded."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.operands import rank_only
from irtool.opdefs.common_rules import merged, unchanged
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    ceil_div,
    content,
    divide_evenly,
    product,
    replace_dim,
    require,
)
from irtool.values import Array, np
from irtool.values.dense import DENSE
from irtool.values.state import variable_of
from irtool.verifier.checks import InvalidOpError, expect, once_per_case
from irtool.verifier.types import (
    INFERENCE_FAILED,
    element,
    expect_inferred,
    expect_rank,
    integers,
    rank,
    shape,
    shapes_agree,
)

# The fields of OpSharding.
_SHARDING_TYPE, _TILE_COUNTS = 1, 3
_TILED = 3

rule("SetStaticDimensionBounds XlaSetBound XlaSharding")(unchanged)
values("SetStaticDimensionBounds XlaSetBound XlaSharding")(lambda x, *bounds: x)


@rule("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize")
def change_dynamic_size(tensor: Tensor, dimension: Tensor, *size: Tensor) -> Shape:
    if not tensor.shape:
        return tensor.shape
    axis = dimension.scalar()
    return replace_dim(tensor.shape, axis, UNKNOWN) if isinstance(axis, int) else rank_only(tensor.shape)


@rule("XlaSpmdFullToShardShape")
def full_to_shard(tensor: Tensor, *, manual_sharding: str, dim: int) -> Shape:
    sharding = Message(manual_sharding)
    if tensor.shape is None or sharding.single(_SHARDING_TYPE) != _TILED:
        return tensor.shape
    tiles = sharding[_TILE_COUNTS]
    return tuple(ceil_div(size, tiles[axis]) if dim in (-1, axis) else size for axis, size in enumerate(tensor.shape))


@rule("XlaSpmdShardToFullShape")
def shard_to_full(tensor: Tensor, *, full_shape: Shape) -> Shape:
    return full_shape


def _grid(part: Tensor, counts: Sequence[int], paddings: Sequence[int], parts: int) -> Iterator[tuple[Dim, int, int]]:
    require(product(counts) == parts, f"Expected {product(counts)} slices, but got {parts}")
    return zip(part.dims(len(counts)), counts, paddings or [0] * len(counts), strict=True)


@rule("ReadVariableXlaSplitND XlaSplitND")
def split_grid(
    tensor: Tensor, *, result_dtypes: list[str], num_splits: Sequence[int], paddings: Sequence[int]
) -> Shape:
    grid = _grid(content(tensor), num_splits, paddings, len(result_dtypes))
    return tuple(divide_evenly(size + padding, count) for size, count, padding in grid)


@values("XlaSplitND")
def grid_parts(x: Array, *, num_splits: Sequence[int], paddings: Sequence[int]) -> list[Array]:
    parts = [DENSE.pad(x, 0, [0] * x.ndim, paddings or [0] * x.ndim)]
    for axis, count in enumerate(num_splits):
        parts = [piece for part in parts for piece in np.split(part, count, axis)]
    return parts


@values("ReadVariableXlaSplitND")
def grid_parts_of_variable(handle: Array, *, num_splits: Sequence[int], paddings: Sequence[int]) -> list[Array]:
    return grid_parts(variable_of(handle).read(), num_splits=num_splits, paddings=paddings)


@rule("XlaConcatND")
def concat_grid(parts: list[Tensor], *, num_concats: Sequence[int], paddings: Sequence[int]) -> Shape:
    grid = _grid(Tensor(merged(parts)), num_concats, paddings, len(parts))
    return tuple(size * count - padding for size, count, padding in grid)


@values("XlaConcatND")
def joined_grid(parts: list[Array], *, num_concats: Sequence[int], results: list[Tensor]) -> Array:
    for axis, count in reversed([*enumerate(num_concats)]):
        parts = [np.concatenate(parts[start : start + count], axis) for start in range(0, len(parts), count)]
    return DENSE.slice(parts[0], [*map(range, DENSE.sizes(results[0]))])


@verifier("XlaSetDynamicDimensionSize")
@once_per_case
def verify_set_dynamic_size(op: ir.Operation) -> None:
    sizes, axes = shape(op.operands[0]), integers(op.operands[1])
    if sizes is not None:
        if axes and not 0 <= axes[0] < len(sizes):
            raise InvalidOpError(
                op, f"dim_index ({axes[0]}) is out of range [0, {len(sizes)})", sequel=INFERENCE_FAILED
            )
        sizes = tuple(size if axes and axis != axes[0] else None for axis, size in enumerate(sizes))
    expect_inferred(op, [ir.TensorType(sizes, element(op.operands[0].type))])


@verifier("SetStaticDimensionBounds")
@once_per_case
def verify_set_static_bounds(op: ir.Operation) -> None:
    input, bounds = op.operands
    supported = "only tensors of rank 1,2 are supported"
    expect_rank(op, input, range(3), f"was used with an input tensor with rank > 2, {supported}")
    expect_rank(op, bounds, 1, "static shape must be of rank 1 (vector)")
    agree = shapes_agree(shape(bounds), (rank(input),))
    expect(op, agree, "static shape must have num_elements == rank of input tensor")
