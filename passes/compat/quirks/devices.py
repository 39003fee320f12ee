"""Collective, TPU and XLA ops, as TensorFlow's shape functions see them."""

from collections.abc import Sequence
from math import prod

from irtool.dialects.tf.ops import (
    collective,
    sparse_core,
    tpu,
    xla,
    xla_reductions,
    xla_sharding,
    xla_windows,
)
from irtool.dialects.tf.ops.handles import stated_shape
from irtool.dialects.tf.ops.operands import any_rows, rank_only
from irtool.opdefs.common_rules import fixed, unknown
from irtool.shapes import UNKNOWN, Shape, Tensor, all_known

from . import quirk
from .common import changing_results, is_constant, is_static, needing_constants, needing_ranks, only_if, ranks_only

# TensorFlow infers nothing for these.
quirk("""
    ConfigureDistributedTPU DTensorReduceScatter InfeedDequeueTuple ReadVariableXlaSplitND SetStaticDimensionBounds
    TPUCopyWithLayout XlaConcatND XlaDequantize XlaHostCompute XlaRemoveDynamicDimensionSize XlaSelfAdjointEig
    XlaSetBound XlaSplitND XlaSvd _DisconnectHostFromDistributedTPUSystem _TPUDeviceOrdinalPlaceholder _XlaCompile
""")(unknown)
quirk(*tpu.RETRIEVALS_FOR_DEBUGGING)(unknown)
# TensorFlow declares a vector. The kernel gives a scalar.
quirk("TPUOrdinalSelector")(fixed("-> [?]"))
# TensorFlow needs a static input and a constant window.
quirk("XlaReduceWindow")(only_if(needing_constants(xla_windows.reduce_window, 2, 3, 4, 5, 6), is_static, 0))
# TensorFlow gives only the rank.
quirk("XlaReduce XlaVariadicReduce")(ranks_only(xla_reductions.reduce))
# TensorFlow gives up unless the table is ranked.
quirk("XlaSparseDenseMatmulWithCsrInput XlaSparseDenseMatmulWithStaticBufferSize")(
    needing_ranks(sparse_core.activations, 4)
)
# TensorFlow takes the stated shape only if it is static.
quirk("TPUDummyInput XlaCustomCall XlaRecv")(changing_results(stated_shape, all_known))
quirk("XlaSpmdShardToFullShape")(changing_results(xla_sharding.shard_to_full, all_known))


quirk("CollectiveGatherV2 CollectiveReduceScatterV2")(any_rows)  # The size of the group is ignored, even if constant.


@quirk("XlaReduceScatter")
def reduce_scatter(tensor: Tensor, groups: Tensor, dimension: Tensor) -> Shape:
    """It needs the size of a group and a constant axis, even for the rank."""
    is_known = isinstance(groups.dim(-1), int) and is_constant(dimension)
    return collective.reduce_scatter(tensor, groups, dimension) if is_known else None


@quirk("ConfigureTPUEmbeddingHost ExecuteTPUEmbeddingPartitioner")
def configured(*operands: Tensor, config: str) -> Shape:
    """An empty `config` is refused."""
    return () if config else None


@quirk(*tpu.RETRIEVALS)
def retrieval(*, table_id: int, table_name: str) -> Shape:
    """The table must be named in exactly one way."""
    return (UNKNOWN, UNKNOWN) if (table_id >= 0) != bool(table_name) else None


@quirk("XlaSparseDenseMatmul")
def activations_and_csr(*operands: Tensor, input_size: int) -> list[Shape]:
    """The activations have no rank unless the table has one."""
    first, *others = sparse_core.activations_and_csr(*operands, input_size=input_size)
    return [None if operands[4].shape is None else first, *others]


@quirk("NcclReduce")
def first_of_list(tensors: list[Tensor]) -> Shape:
    """The first operand decides, and the others are not looked at."""
    return tensors[0].shape


@quirk("XlaConv")
def convolution(lhs: Tensor, *others: Tensor) -> Shape:
    """Only the rank of the input is kept."""
    return rank_only(lhs.shape)


@quirk("XlaConvV2")
def static_convolution(
    lhs: Tensor, rhs: Tensor, *others: Tensor, dimension_numbers: str, batch_group_count: int = 1
) -> Shape:
    """Nothing is inferred unless both operands are static and the window is constant."""
    if not is_static(lhs) or not is_static(rhs) or not all(map(is_constant, others)):
        return None
    return xla_windows.convolution(
        lhs, rhs, *others, dimension_numbers=dimension_numbers, batch_group_count=batch_group_count
    )


@quirk("XlaGather")
def static_gather(operand: Tensor, indices: Tensor, sizes: Tensor, *, dimension_numbers: str) -> Shape:
    """Nothing is inferred unless the operand is static and the slice sizes are constant."""
    if not is_static(operand) or not is_constant(sizes):
        return None
    return xla.gather(operand, indices, sizes, dimension_numbers=dimension_numbers)


@quirk("XlaPad")
def pad(tensor: Tensor, value: Tensor, *paddings: Tensor) -> Shape:
    """Unless all three paddings are constant, only the rank is kept."""
    value.dims(0)
    return xla_windows.pad(tensor, value, *paddings) if all(map(is_constant, paddings)) else rank_only(tensor.shape)


@quirk("TPUPartitionedInputV2")
def partitioned_input(parts: list[Tensor], *, partition_dims: Sequence[int], is_packed: bool) -> Tensor:
    """TensorFlow gives up when `is_packed` is omitted."""
    return tpu.partitioned_input_v2(parts, partition_dims=partition_dims)


@quirk("TPUPartitionedOutputV2")
def partitioned_output(whole: Tensor, *, partition_dims: Sequence[int], num_splits: int) -> Shape:
    """It takes a count for each axis, and they must multiply to the number of results. It leaves a variable alone."""
    if whole.dtype == "resource" or whole.rank != len(partition_dims) or prod(partition_dims) != num_splits:
        return None
    return tpu.partitioned_output_v2(whole, partition_dims=partition_dims).shape


@quirk("TPUPartitionedOutput")
def partitioned_along(whole: Tensor, *, num_splits: int, partition_dim: int) -> Tensor | None:
    """A variable is left as it is."""
    is_variable = whole.dtype == "resource"
    return None if is_variable else tpu.partitioned_output(whole, num_splits=num_splits, partition_dim=partition_dim)


@quirk("TPUReplicatedOutput")
def replicated_output(tensor: Tensor) -> Shape:
    """A handle loses its subtype."""
    return tensor.shape
