"""Configuring TPUs, feeding them, and replicating and partitioning tensors across them."""

from collections.abc import Callable, Sequence
from math import prod
from operator import mul

from irtool import ir
from irtool.dialects.tf.ops.handles import each_unchanged, is_resource, second, stated_shape
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand, fixed, merged, scalar, unchanged, unknown
from irtool.opdefs.parts import rule, verifier
from irtool.shapes import Dim, Handle, Shape, Tensor, content, divide_evenly, normalize_axis, require
from irtool.shapes.lattice import join_all
from irtool.verifier.checks import expect, invalid, once_per_case

_PROGRAM_KEY = (3,)

# The fields of TPUEmbeddingConfiguration, and of its descriptors of tables and features.
_TABLES, _BATCH_SIZE, _FEATURES = 1, 3, 10
_WIDTH, _FEATURE_COUNT = 3, 4
_TABLE_ID, _INPUT_SHAPE = 2, 3

rule("""
    CollateTPUEmbeddingMemory ComputeDedupDataSize ComputeDedupDataSizeV2 ConfigureDistributedTPU
    ConfigureTPUEmbeddingHost ConfigureTPUEmbeddingMemory ExecuteTPUEmbeddingPartitioner GetTpuTaskId GlobalIterId
    IsTPUEmbeddingInitialized MergeDedupData Prelinearize PrelinearizeTuple ShutdownTPUSystem TPUCompilationResult
    TPURoundRobin WorkerHeartbeat XlaRecvTPUEmbeddingDeduplicationData
    XlaRecvTPUEmbeddingDeduplicationDataV2 _ConfigureDistributedTPU _DisconnectHostFromDistributedTPUSystem
    _TPUDeviceOrdinalPlaceholder _WaitForDistributedTPU
""")(scalar)
rule("ConfigureAndInitializeGlobalTPU SplitDedupData TpuHandleToProtoKey _InitializeHostForDistributedTPU")(
    fixed("-> [?]")
)
rule("TPUOrdinalSelector")(scalar)  # TensorFlow declares a vector, but the kernel gives a scalar.
rule("ComputeDedupDataTupleMask ComputeDedupDataTupleMaskV2")(fixed("-> [?,?]"))
rule("_XlaCompileMlirPlaceholderProgramKey")(fixed("-> [3]"))
rule("InfeedDequeue OutfeedDequeue OutfeedDequeueV2 TPUDummyInput")(stated_shape)
rule("TPUAnnotateTensorsWithDynamicShape TPUCopyWithDynamicShape")(each_unchanged)
rule("TPUCopyWithLayout TPUReplicatedOutput")(unchanged)
rule("TPUEmbeddingActivations")(second)

# These depend on a compiled program, or on a configuration that is not in the graph.
rule("""
    FinalizeTPUEmbeddingV2 RetrieveAllTPUEmbeddingParameters TPUCompileMlirAndExecute TPUExecute
    TPUExecuteAndUpdateVariables TPUGetLayoutOp _TPUReplicate
""")(unknown)

_OPTIMIZERS = "ADAM Adadelta Adagrad FTRL Momentum ProximalAdagrad ProximalYogi RMSProp StochasticGradientDescent"
_NEWER_OPTIMIZERS = "AdagradMomentum CenteredRMSProp FrequencyEstimator MDLAdagradLight"
RETRIEVALS = [f"RetrieveTPUEmbedding{name}Parameters" for name in f"{_OPTIMIZERS} {_NEWER_OPTIMIZERS}".split()]
RETRIEVALS_FOR_DEBUGGING = [f"RetrieveTPUEmbedding{name}ParametersGradAccumDebug" for name in _OPTIMIZERS.split()]
rule(*RETRIEVALS, *RETRIEVALS_FOR_DEBUGGING)(fixed("-> [?,?]"))


@rule("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2")
def dequeue_tuple(*operands: Tensor, shapes: Sequence[Shape] = ()) -> list[Shape] | None:
    return list(shapes) or None


@rule("RecvTPUEmbeddingActivations XlaRecvTPUEmbeddingActivations XlaRecvTPUEmbeddingActivationsV2")
def embedding_activations(*operands: Tensor, config: str, result_dtypes: list[str]) -> list[Shape] | None:
    """There is a result for each feature or, if the configuration lists none, for each table."""
    message = Message(config)
    tables, batch = message.messages(_TABLES), message.single(_BATCH_SIZE)
    shapes: list[Shape] = [
        (*feature[_INPUT_SHAPE], tables[feature.single(_TABLE_ID)].single(_WIDTH))
        for feature in message.messages(_FEATURES)
    ]
    shapes = shapes or [(batch * table.single(_FEATURE_COUNT), table.single(_WIDTH)) for table in tables]
    return shapes if len(shapes) == len(result_dtypes) else None


@rule("_TPUCompileMlir")
def compile_mlir(dynamic_shapes: list[Tensor], *, result_dtypes: list[str]) -> list[Shape]:
    return [(), *[_PROGRAM_KEY] * (len(result_dtypes) - 1)]


@rule("TPUCompile")
def compile_function(*operands: Operand, result_dtypes: list[str]) -> list[Shape]:
    count = len(result_dtypes) // 2
    return [(), *[_PROGRAM_KEY] * count, *[()] * count]


@rule("TPUReplicatedInput")
def replicated_input(replicas: list[Tensor]) -> Tensor:
    return Tensor(merged(replicas), replicas[0].dtype, handle=Handle(join_all(replicas).subtypes))


def _scaled(tensor: Tensor, factors: Sequence[int], scale: Callable[[Dim, Dim], Dim]) -> Tensor:
    """An empty list of factors means that the tensor is replicated. For a variable, the content is scaled."""
    shape = tensor.shape
    if tensor.dtype == "resource":
        return Tensor(shape, handle=Handle(tuple(_scaled(held, factors, scale) for held in tensor.subtypes)))
    if shape is None or not factors:
        return Tensor(shape, tensor.dtype)
    require(len(factors) >= len(shape), f"Expected {len(shape)} partition sizes, but got {len(factors)}")
    return Tensor(tuple(map(scale, shape, factors)), tensor.dtype)


def _along(shape: Shape, axis: int, count: int) -> list[int]:
    if shape is None or axis == -1:
        return []
    along = normalize_axis(axis, len(shape))
    return [count if each == along else 1 for each in range(len(shape))]


@rule("TPUPartitionedInput")
def partitioned_input(parts: list[Tensor], *, partition_dim: int) -> Tensor:
    part = content(replicated_input(parts))
    return partitioned_input_v2(parts, partition_dims=_along(part.shape, partition_dim, len(parts)))


@rule("TPUPartitionedInputV2")
def partitioned_input_v2(parts: list[Tensor], *, partition_dims: Sequence[int]) -> Tensor:
    return _scaled(replicated_input(parts), partition_dims, mul)


@rule("TPUPartitionedOutput")
def partitioned_output(whole: Tensor, *, num_splits: int, partition_dim: int) -> Tensor:
    return partitioned_output_v2(whole, partition_dims=_along(content(whole).shape, partition_dim, num_splits))


@rule("TPUPartitionedOutputV2")
def partitioned_output_v2(whole: Tensor, *, partition_dims: Sequence[int]) -> Tensor:
    return _scaled(whole, partition_dims, divide_evenly)


@verifier("TPUExecuteAndUpdateVariables")
@once_per_case
def verify_execute_and_update(op: ir.Operation) -> None:
    count = sum(map(is_resource, op.operands[:-1]))
    for name, least in (("device_var_reads_indices", 0), ("device_var_updates_indices", -1)):
        indices = attribute(op, name)
        if len(indices) != count:
            wanted = f"to be the same size as number of resource handles in 'args' ({count})"
            raise invalid(op, f"requires '{name}' {wanted}, but got {len(indices)}")
        for position, index in enumerate(indices):
            found = f"but got {index} at index {position}"
            expect(op, index >= least, f"requires '{name}' to contain values of at least {least}, {found}")


@verifier("TPUPartitionedInputV2")
@once_per_case
def verify_partitioned_input(op: ir.Operation) -> None:
    parts, is_packed = attribute(op, "partition_dims"), attribute(op, "is_packed")
    if parts or is_packed:
        wanted = 1 if is_packed else prod(parts)
        expect(op, len(op.operands) == wanted, f"expected {wanted} inputs, got {len(op.operands)}")
