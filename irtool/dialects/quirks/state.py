"""Variables, datasets, tables, queues and files, as TensorFlow's shape functions see them."""

from irtool.dialects.quirks.common import is_static
from irtool.dialects.registry import quirk
from irtool.dialects.rules.common import fixed, unchanged, unknown
from irtool.dialects.rules.gathering import gather_nd, scatter_into
from irtool.dialects.rules.variables import content
from irtool.shapes import Shape, Tensor, concat, subshape

# The dialect derives the shapes of these from their result types, whatever their attributes say.
quirk("""
    IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue UncompressElement
""")(unknown)
quirk("""
    BarrierTakeMany GetDeadline KmeansPlusPlusInitialization NearestNeighbors RecordInput ReduceDataset RpcCall
    RpcCheckStatus RpcClient RpcServer SparseAccumulatorTakeGradient
""")(unknown)
quirk("QueueSizeV2")(unchanged)
quirk("ResourceConditionalAccumulator StackV2")(fixed("-> [2]"))


@quirk("ResourceGather")
def gather(variable: Tensor, indices: Tensor, *, batch_dims: int) -> Shape:
    """The batch sizes are taken from the variable, and not compared with those of the indices."""
    shape = content(variable).at_least(batch_dims + 1)
    if batch_dims < 0:
        return None
    picked = subshape(indices.at_least(batch_dims), batch_dims)
    return concat(subshape(shape, 0, batch_dims), picked, subshape(shape, batch_dims + 1))


@quirk("ResourceGatherNd")
def gather_elements(variable: Tensor, indices: Tensor) -> Shape:
    """A handle that is not a scalar, which no kernel takes, stands in for its content."""
    return gather_nd(variable if variable.shape and not variable.subtypes else content(variable), indices)


@quirk("RefSelect")
def ref_select(index: Tensor, refs: list[Tensor]) -> Shape:
    return refs[0].shape if all(is_static(ref) and ref.shape == refs[0].shape for ref in refs) else None


@quirk("ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate")
def scatter_elements(ref: Tensor, indices: Tensor, updates: Tensor) -> Shape:
    """Indices that are deeper than the variable go unnoticed."""
    depth = indices.dim(-1)
    is_too_deep = isinstance(depth, int) and ref.rank is not None and depth > ref.rank
    return ref.shape if is_too_deep else scatter_into(ref, indices, updates)
