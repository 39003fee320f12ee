"""Configuring TPUs, feeding them, and replicating and partitioning tensors across them."""

from collections.abc import Callable, Sequence
from operator import mul

from irtool.dialects.registry import rule
from irtool.dialects.rules.common import Operand, fixed, merged, scalar, unchanged, unknown
from irtool.dialects.rules.handles import any_of, each_unchanged, second, stated_shape
from irtool.dialects.rules.variables import content
from irtool.shapes import Dim, Handle, Shape, Tensor, divide_evenly, normalize_axis, require

_PROGRAM_KEY = (3,)

rule("""
    CollateTPUEmbeddingMemory ComputeDedupDataSize ComputeDedupDataSizeV2 ConfigureDistributedTPU
    ConfigureTPUEmbeddingHost ConfigureTPUEmbeddingMemory ExecuteTPUEmbeddingPartitioner GetTpuTaskId GlobalIterId
    IsTPUEmbeddingInitialized MergeDedupData Prelinearize PrelinearizeTuple ShutdownTPUSystem TPUCompilationResult
    TPURoundRobin WorkerHeartbeat XlaRecvTPUEmbeddingDeduplicationData XlaRecvTPUEmbeddingDeduplicationDataV2
    _ConfigureDistributedTPU _DisconnectHostFromDistributedTPUSystem _TPUDeviceOrdinalPlaceholder
    _WaitForDistributedTPU
""")(scalar)
rule("""
    ConfigureAndInitializeGlobalTPU SplitDedupData TPUOrdinalSelector TpuHandleToProtoKey
    _InitializeHostForDistributedTPU
""")(fixed("-> [?]"))
rule("ComputeDedupDataTupleMask ComputeDedupDataTupleMaskV2")(fixed("-> [?,?]"))
rule("_XlaCompileMlirPlaceholderProgramKey")(fixed("-> [3]"))
rule("InfeedDequeue OutfeedDequeue OutfeedDequeueV2 TPUDummyInput")(stated_shape)
rule("TPUAnnotateTensorsWithDynamicShape TPUCopyWithDynamicShape")(each_unchanged)
rule("TPUCopyWithLayout TPUReplicatedOutput")(unchanged)
rule("TPUEmbeddingActivations")(second)

# These depend on a compiled program, or on a configuration that is not in the graph.
rule("""
    FinalizeTPUEmbeddingV2 RecvTPUEmbeddingActivations TPUCompileMlirAndExecute TPUExecute TPUExecuteAndUpdateVariables
    TPUGetLayoutOp XlaRecvTPUEmbeddingActivations XlaRecvTPUEmbeddingActivationsV2 RetrieveAllTPUEmbeddingParameters
    _TPUReplicate
""")(unknown)

_OPTIMIZERS = "ADAM Adadelta Adagrad FTRL Momentum ProximalAdagrad ProximalYogi RMSProp StochasticGradientDescent"
rule(
    *[
        f"RetrieveTPUEmbedding{name}Parameters{debug}"
        for name in _OPTIMIZERS.split()
        for debug in ("", "GradAccumDebug")
    ],
    *[
        f"RetrieveTPUEmbedding{name}Parameters"
        for name in ("AdagradMomentum", "CenteredRMSProp", "FrequencyEstimator", "MDLAdagradLight")
    ],
)(fixed("-> [?,?]"))


@rule("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2")
def dequeue_tuple(*operands: Tensor, shapes: Sequence[Shape] = ()) -> list[Shape] | None:
    return list(shapes) or None


@rule("_TPUCompileMlir")
def compile_mlir(dynamic_shapes: list[Tensor], *, result_dtypes: list[str]) -> list[Shape]:
    return [(), *[_PROGRAM_KEY] * (len(result_dtypes) - 1)]


@rule("TPUCompile")
def compile_function(*operands: Operand, result_dtypes: list[str]) -> list[Shape]:
    count = len(result_dtypes) // 2
    return [(), *[_PROGRAM_KEY] * count, *[()] * count]


@rule("TPUReplicatedInput")
def replicated_input(replicas: list[Tensor]) -> Tensor:
    return Tensor(merged(replicas), handle=Handle(any_of(replicas).subtypes))


def _scaled(shape: Shape, factors: Sequence[int], scale: Callable[[Dim, Dim], Dim]) -> Shape:
    """No factors at all stand for replication."""
    if shape is None or not factors:
        return shape
    require(len(factors) >= len(shape), f"Expected {len(shape)} partition sizes, but got {len(factors)}")
    return tuple(map(scale, shape, factors))


def _along(shape: Shape, axis: int, count: int) -> list[int]:
    if shape is None or axis == -1:
        return []
    return [count if each == normalize_axis(axis, len(shape)) else 1 for each in range(len(shape))]


@rule("TPUPartitionedInput")
def partitioned_input(parts: list[Tensor], *, partition_dim: int) -> Tensor:
    part = content(replicated_input(parts)._replace(dtype=parts[0].dtype))
    return partitioned_input_v2(parts, partition_dims=_along(part.shape, partition_dim, len(parts)))


@rule("TPUPartitionedInputV2")
def partitioned_input_v2(parts: list[Tensor], *, partition_dims: Sequence[int]) -> Tensor:
    """Of a variable, it is the content that is partitioned."""
    part = replicated_input(parts)
    if parts[0].dtype != "resource":
        return Tensor(_scaled(part.shape, partition_dims, mul))
    whole = [Tensor(_scaled(held.shape, partition_dims, mul), held.dtype) for held in part.subtypes]
    return Tensor(part.shape, handle=Handle(tuple(whole)))


@rule("TPUPartitionedOutput")
def partitioned_output(whole: Tensor, *, num_splits: int, partition_dim: int) -> Shape:
    return partitioned_output_v2(whole, partition_dims=_along(whole.shape, partition_dim, num_splits))


@rule("TPUPartitionedOutputV2")
def partitioned_output_v2(whole: Tensor, *, partition_dims: Sequence[int]) -> Shape:
    return _scaled(whole.shape, partition_dims, divide_evenly)
