"""The ops that stand for one XLA instruction, and those that shard a tensor for XLA."""

from collections.abc import Iterator, Sequence

from irtool.dialects.tf.ops.einsum import einsum
from irtool.dialects.tf.ops.handles import each_unchanged, stated_shape
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.operands import rank_only, spelled_sizes
from irtool.dialects.tf.ops.variables import content
from irtool.opdefs.common_rules import Operand, fixed, merged, scalar, unchanged, unknown
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    all_known,
    ceil_div,
    concat,
    divide_evenly,
    minimum,
    normalize_axis,
    product,
    replace_dim,
    require,
    same,
    subshape,
)

# The fields of DotDimensionNumbers, GatherDimensionNumbers and OpSharding.
_LHS_CONTRACTING, _RHS_CONTRACTING, _LHS_BATCH, _RHS_BATCH = 1, 2, 3, 4
_OFFSET_DIMS, _COLLAPSED_DIMS, _INDEX_VECTOR_DIM, _BATCHING_DIMS = 1, 2, 4, 5
_SHARDING_TYPE, _TILE_COUNTS = 1, 3
_TILED = 3

rule("""
    SetStaticDimensionBounds XlaClusterOutput XlaDynamicUpdateSlice XlaReducePrecision XlaScatter XlaSelectAndScatter
    XlaSetBound XlaSharding XlaSort
""")(unchanged)
rule("XlaOptimizationBarrier XlaVariadicSort")(each_unchanged)
rule("XlaCustomCall XlaRecv XlaRecvFromHost")(stated_shape)
rule("XlaReplicaId _XlaCompile")(scalar)
rule("XlaSelfAdjointEig")(fixed("[...,n,n] -> [...,n] [...,n,n]"))
rule("""
    XlaIf XlaLaunch XlaLaunchV2 XlaWhile _XlaHostComputeMlir _XlaMerge _XlaRecvAtHost _XlaRecvAtHostV2 _XlaRun
""")(unknown)


@rule("XlaCustomCallV2")
def custom_call(operands: list[Tensor], *, result_shapes: Sequence[Shape]) -> list[Shape]:
    return list(result_shapes)


@rule("XlaCallModule")
def call_module(arguments: list[Tensor], *, Sout: Sequence[Shape], result_dtypes: list[str]) -> list[Shape] | None:
    """What the op declares. The passes refine this from its StableHLO module."""
    return list(Sout) if len(Sout) == len(result_dtypes) else None


@rule("XlaDequantize")
def dequantize(packed: Tensor, *, transpose_output: bool) -> Shape:
    """Each element packs four bytes."""
    shape = packed.shape and replace_dim(packed.shape, -1, packed.dim(-1) * 4)
    return (shape[::-1] if transpose_output else shape) if shape else None


@rule("XlaHostCompute")
def host_compute(inputs: list[Tensor], *, shapes: Sequence[Shape] = ()) -> list[Shape] | None:
    return list(shapes) or None


@rule("XlaKeyValueSort")
def key_value_sort(keys: Tensor, values: Tensor) -> list[Shape]:
    return [keys.shape, values.shape]


@rule("XlaEinsum")
def xla_einsum(a: Tensor, b: Tensor, *, equation: str) -> Shape:
    return einsum([a, b], equation=equation)


@rule("XlaSvd")
def svd(matrix: Tensor) -> list[Shape]:
    batch, rows, columns = subshape(matrix.at_least(2), 0, -2), matrix.dim(-2), matrix.dim(-1)
    return [concat(batch, sizes) for sizes in ((minimum(rows, columns),), (rows, rows), (columns, columns))]


@rule("XlaRngBitGenerator")
def random_bits(algorithm: Tensor, state: Tensor, shape: Tensor) -> list[Shape]:
    return [state.dims(1), spelled_sizes(shape)]


@rule("XlaDynamicSlice")
def dynamic_slice(tensor: Tensor, starts: Tensor, sizes: Tensor) -> Shape:
    shape = spelled_sizes(sizes)
    return rank_only(tensor.shape) if shape is None else shape


@rule("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize")
def change_dynamic_size(tensor: Tensor, dimension: Tensor, *size: Tensor) -> Shape:
    if not tensor.shape:
        return tensor.shape
    axis = dimension.scalar()
    return replace_dim(tensor.shape, axis, UNKNOWN) if isinstance(axis, int) else rank_only(tensor.shape)


@rule("XlaBroadcastHelper")
def broadcast_helper(lhs: Tensor, rhs: Tensor, dimensions: Tensor) -> list[Shape]:
    """The operand of lower rank gets the rank of the other, with its own sizes at `dimensions`."""
    axes = all_known(dimensions.ints())
    if lhs.shape is None or rhs.shape is None or axes is None:
        return [None, None]
    if not axes:
        return [lhs.shape, rhs.shape]
    swapped = len(lhs.shape) < len(rhs.shape)
    high, low = (rhs.shape, lhs.shape) if swapped else (lhs.shape, rhs.shape)
    placed = {normalize_axis(axis, len(high)): size for axis, size in zip(axes, low, strict=True)}
    widened = tuple(placed.get(axis, 1) for axis in range(len(high)))
    return [widened, high] if swapped else [high, widened]


def _without(shape: Dims, axes: Sequence[int]) -> Dims:
    dropped = {normalize_axis(axis, len(shape)) for axis in axes}
    require(len(dropped) == len(axes), "Axes contains duplicate dimension")
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


@rule("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
def reduce(inputs: Operand, initial: Operand, *, dimensions_to_reduce: Sequence[int]) -> Shape:
    shape = merged(inputs)
    return None if shape is None else _without(shape, dimensions_to_reduce)


@rule("XlaDot XlaDotV2")
def dot(lhs: Tensor, rhs: Tensor, *, dimension_numbers: str) -> Shape:
    if lhs.shape is None or rhs.shape is None:
        return None
    numbers = Message(dimension_numbers)
    left, right = numbers[_LHS_BATCH] + numbers[_LHS_CONTRACTING], numbers[_RHS_BATCH] + numbers[_RHS_CONTRACTING]
    shared = tuple(same(lhs.dim(a), rhs.dim(b)) for a, b in zip(left, right, strict=True))
    return shared[: len(numbers[_LHS_BATCH])] + _without(lhs.shape, left) + _without(rhs.shape, right)


@rule("XlaGather")
def gather(operand: Tensor, indices: Tensor, slice_sizes: Tensor, *, dimension_numbers: str) -> Shape:
    numbers, sizes = Message(dimension_numbers), spelled_sizes(slice_sizes)
    if sizes is None or indices.shape is None:
        return None
    offsets = _without(sizes, numbers[_COLLAPSED_DIMS] + numbers[_BATCHING_DIMS])
    batch = [size for axis, size in enumerate(indices.shape) if axis != numbers.single(_INDEX_VECTOR_DIM)]
    for axis, size in zip(numbers[_OFFSET_DIMS], offsets, strict=True):
        batch.insert(normalize_axis(axis, len(batch) + 1), size)
    return tuple(batch)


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


@rule("XlaConcatND")
def concat_grid(parts: list[Tensor], *, num_concats: Sequence[int], paddings: Sequence[int]) -> Shape:
    grid = _grid(Tensor(merged(parts)), num_concats, paddings, len(parts))
    return tuple(size * count - padding for size, count, padding in grid)
