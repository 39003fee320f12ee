"""Reading and writing tensors at indices."""

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.operands import known_axis, spelled_sizes
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    all_known,
    concat,
    merge,
    require,
    require_to_run,
    subshape,
    unknown_dims,
)

TENSOR_SCATTER_OPS = "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate"

rule("_ParallelConcatUpdate")(unchanged)


@rule("Gather")
def gather(params: Tensor, indices: Tensor) -> Shape:
    result = concat(indices.shape, subshape(params.at_least(1), 1))
    require_indices(indices, params.dim(0), result)
    return result


@rule("GatherV2")
def gather_along(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Shape:
    require_to_run(axis.rank in (0, None), "axis must be scalar")
    shape, picked = params.at_least(1), indices.at_least(abs(batch_dims))
    if shape is None or picked is None:
        return None
    batch_rank = batch_dims + len(picked) if batch_dims < 0 else batch_dims
    params.at_least(batch_rank + 1)
    merge(shape[:batch_rank], picked[:batch_rank])
    along = known_axis(axis, len(shape))
    if along is None:
        return unknown_dims(len(shape) + len(picked) - 1 - batch_rank)
    require(batch_rank <= along, f"batch_dims ({batch_rank}) must be less than or equal to axis ({along})")
    result = shape[:along] + picked[batch_rank:] + shape[along + 1 :]
    require_indices(indices, shape[along], result)
    return result


@rule("GatherNd")
def gather_nd(params: Tensor, indices: Tensor, *, bad_indices_policy: str = "") -> Shape:
    indices.at_least(1)
    depth = indices.dim(-1)
    if not isinstance(depth, int):
        return None
    result = concat(subshape(indices.shape, 0, -1), subshape(params.at_least(depth), depth))
    if bad_indices_policy != "IGNORE":
        for axis in range(depth):
            require_indices(_coordinates(indices, axis, depth), params.dim(axis), result)
    return result


def _coordinates(indices: Tensor, axis: int, depth: int) -> Tensor:
    """What the rows of `indices`, which have `depth` elements each, say of one axis."""
    return indices if depth == 1 else Tensor(None, indices.dtype, indices.value and indices.value[axis::depth])


@rule("ScatterNd")
def scatter_nd(indices: Tensor, updates: Tensor, shape: Tensor, *, bad_indices_policy: str = "") -> Shape:
    shape.dims(1)
    return scatter_into(Tensor(spelled_sizes(shape)), indices, updates, bad_indices_policy=bad_indices_policy)


@rule(TENSOR_SCATTER_OPS)
def scatter_into(tensor: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str = "") -> Shape:
    merge(gather_nd(tensor, indices, bad_indices_policy=bad_indices_policy), updates.shape)
    return tensor.shape


@rule("ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdNonAliasingAdd ScatterNdSub ScatterNdUpdate")
def scatter_elements(tensor: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str = "") -> Shape:
    """A vector of indices is a column here, where GatherNd takes it for a row. It is not checked."""
    if indices.shape is None or len(indices.shape) <= 1:
        return tensor.shape
    return scatter_into(tensor, indices, updates, bad_indices_policy=bad_indices_policy)


@rule("InplaceAdd InplaceSub InplaceUpdate")
def update_rows(x: Tensor, rows: Tensor, values: Tensor) -> Shape:
    merge(concat(rows.dims(1), subshape(x.shape, 1)), values.shape)
    return x.shape


def after_prefix(data: Tensor, prefix: Tensor) -> Shape:
    """The rest of the shape of `data`, which must start with that of `prefix`."""
    if prefix.shape is None:
        return None
    rank = len(prefix.shape)
    merge(subshape(data.at_least(rank), 0, rank), prefix.shape)
    return subshape(data.shape, rank)


@rule("DynamicPartition")
def dynamic_partition(data: Tensor, partitions: Tensor, *, num_partitions: int) -> list[Shape]:
    rest, chosen = after_prefix(data, partitions), all_known(partitions.ints())
    require(all(0 <= part < num_partitions for part in chosen or ()), f"Partitions must be in [0, {num_partitions})")
    return [concat((UNKNOWN if chosen is None else chosen.count(part),), rest) for part in range(num_partitions)]


@rule("DynamicStitch ParallelDynamicStitch")
def dynamic_stitch(indices: list[Tensor], data: list[Tensor]) -> Shape:
    rest = merge(*map(after_prefix, data, indices))
    return concat((rows_for(indices),), rest)


def rows_for(indices: list[Tensor]) -> Dim:
    """One more than the largest index."""
    largest = -1
    for tensor in indices:
        known = all_known(tensor.ints())
        if known is None:
            return UNKNOWN
        largest = max((largest, *known))
    return largest + 1
