"""Ops that exchange tensors between devices: collectives, NCCL, DTensor, and sending and receiving."""

from irtool.dialects.tf.ops.handles import stated_shape
from irtool.dialects.tf.ops.operands import known_axis, rank_only, spelled_sizes
from irtool.opdefs.common_rules import Operand, merged, scalar, unchanged, unknown
from irtool.opdefs.parts import rule
from irtool.shapes import Dim, Shape, Tensor, as_size, divide_evenly, replace_dim, same

rule("""
    CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastSendV2 CollectivePermute CollectiveReduce
    CollectiveReduceV2 CollectiveReduceV3 CopyToMesh CopyToMeshGrad CrossReplicaSum DTensorAllReduce NcclAllReduce
    NcclBroadcast Relayout RelayoutLike XlaAllReduce _NcclReduceRecv
""")(unchanged)
rule("NcclReduce")(merged)
rule("CollectiveAssignGroupV2 CollectiveInitializeCommunicator")(scalar)
rule("CollectiveBcastRecv CollectiveBcastSend")(stated_shape)
rule("DTensorAllGather DTensorAllScatter DTensorAllToAll Recv _HostRecv _Recv")(unknown)


@rule("CollectiveBcastRecvV2")
def receive_broadcast(group_size: Tensor, group_key: Tensor, instance_key: Tensor, shape: Tensor) -> Shape:
    return spelled_sizes(shape)


@rule("_NcclBroadcastRecv")
def receive_nccl_broadcast(shape: Tensor) -> Shape:
    return spelled_sizes(shape)


def _with_rows(tensor: Tensor, rows: Dim) -> Shape:
    shape = tensor.at_least(1)
    return shape and replace_dim(shape, 0, rows)


@rule("CollectiveGather")
def gather(tensor: Tensor, *, group_size: Dim) -> Shape:
    return _with_rows(tensor, tensor.dim(0) * group_size)


@rule("CollectiveGatherV2")
def gather_v2(tensor: Tensor, group_size: Tensor, *others: Operand) -> Shape:
    return gather(tensor, group_size=as_size(group_size.scalar()))


@rule("CollectiveReduceScatterV2")
def reduce_scatter_rows(tensor: Tensor, group_size: Tensor, *others: Operand) -> Shape:
    return _with_rows(tensor, tensor.dim(0) // group_size.scalar())


@rule("DTensorReduceScatter XlaReduceScatter")
def reduce_scatter(tensor: Tensor, groups: Tensor, dimension: Tensor) -> Shape:
    _, group_size = groups.dims(2)
    if tensor.shape is None:
        return None
    axis = known_axis(dimension, len(tensor.shape))
    if axis is None:
        return rank_only(tensor.shape)
    return replace_dim(tensor.shape, axis, divide_evenly(tensor.shape[axis], group_size))


@rule("AllToAll")
def all_to_all(
    tensor: Tensor, groups: Tensor, *, concat_dimension: int, split_dimension: int, split_count: int
) -> Shape:
    same(groups.dims(2)[1], split_count)
    if tensor.shape is None:
        return None
    shape = replace_dim(tensor.shape, concat_dimension, tensor.dim(concat_dimension) * split_count)
    return replace_dim(shape, split_dimension, divide_evenly(shape[split_dimension], split_count))
