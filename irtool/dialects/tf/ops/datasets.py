"""Datasets. Their `output_shapes` are taken as true."""

from collections.abc import Callable, Sequence

from irtool.dialects.tf.ops.dataset_contents import cardinality_of, dataset_of, element_of
from irtool.dialects.tf.ops.handles import trusting
from irtool.dialects.tf.ops.list_contents import row_of
from irtool.opdefs.common_rules import Operand, scalar
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    as_size,
    ceil_div,
    concat,
    divisible,
    equals,
    less_equal,
    maximum,
    minimum,
    require_to_run,
)

Shapes = Sequence[Shape]
Dtypes = Sequence[str]

rule("""
    ComputeBatchSize DatasetCardinality DatasetFingerprint DatasetFromGraph DatasetToGraph DatasetToGraphV2
    ExperimentalDatasetCardinality GetOptions RegisterDataset RegisterDatasetV2
""")(scalar)


@rule("""
    AutoShardDataset CSVDataset CSVDatasetV2 ChooseFastestBranchDataset ChooseFastestDataset DataServiceDataset
    DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DenseToSparseBatchDataset DirectedInterleaveDataset
    ExperimentalAutoShardDataset ExperimentalCSVDataset ExperimentalChooseFastestDataset
    ExperimentalDenseToSparseBatchDataset ExperimentalDirectedInterleaveDataset ExperimentalGroupByReducerDataset
    ExperimentalGroupByWindowDataset ExperimentalLMDBDataset ExperimentalMapAndBatchDataset ExperimentalMapDataset
    ExperimentalParallelInterleaveDataset ExperimentalParseExampleDataset ExperimentalRandomDataset
    ExperimentalRebatchDataset ExperimentalScanDataset ExperimentalSlidingWindowDataset ExperimentalSqlDataset
    FilterByLastComponentDataset FlatMapDataset GeneratorDataset GroupByReducerDataset GroupByWindowDataset
    IndexFlatMapDataset InterleaveDataset LMDBDataset LegacyParallelInterleaveDatasetV2 ListDataset
    ListSnapshotChunksDataset LoadDataset MapAndBatchDataset OptimizeDataset OptimizeDatasetV2 PaddedBatchDataset
    PaddedBatchDatasetV2 ParallelInterleaveDataset ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3
    ParallelInterleaveDatasetV4 ParseExampleDataset ParseExampleDatasetV2 RandomDataset RandomDatasetV2 RebatchDataset
    RebatchDatasetV2 RewriteDataset SaveDatasetV2 ScanDataset SlidingWindowDataset SnapshotChunkDataset SnapshotDataset
    SnapshotDatasetReader SnapshotDatasetV2 SnapshotNestedDatasetReader SqlDataset WeightedFlatMapDataset WindowDataset
    WindowOp
""")
def dataset(*operands: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return dataset_of(output_shapes, output_types)


# A batch that meets an error is dropped, which shifts the later ones: the last may then be short after all.
rule("ExperimentalIgnoreErrorsDataset IgnoreErrorsDataset")(dataset)


def _stating(found: Sequence[Tensor], shapes: Shapes, dtypes: Dtypes, cardinality: Dim = UNKNOWN) -> Tensor:
    """A dataset with the components that were `found`, completed by the `shapes` that the op states."""
    if len(found) != len(shapes) and shapes:
        return dataset_of(shapes, dtypes, cardinality)
    met = [trusting(tensor.shape, shape) for tensor, shape in zip(found, shapes or [None] * len(found), strict=True)]
    return dataset_of(met, dtypes or [tensor.dtype for tensor in found], cardinality)


@rule("""
    AssertCardinalityDataset BytesProducedStatsDataset CacheDataset CacheDatasetV2 ExperimentalAssertNextDataset
    ExperimentalBytesProducedStatsDataset ExperimentalLatencyStatsDataset
    ExperimentalMaxIntraOpParallelismDataset ExperimentalNonSerializableDataset ExperimentalPrivateThreadPoolDataset
    ExperimentalSetStatsAggregatorDataset ExperimentalSleepDataset ExperimentalTakeWhileDataset
    ExperimentalThreadPoolDataset ExperimentalUniqueDataset FilterDataset FinalizeDataset GlobalShuffleDataset
    LatencyStatsDataset NonSerializableDataset ParallelFilterDataset SamplingDataset
    SetStatsAggregatorDataset ShardDataset ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2 SleepDataset
    TakeWhileDataset ThreadPoolDataset UniqueDataset
""")
def same_elements(source: Tensor, *others: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return _stating(element_of(source), output_shapes, output_types)


@rule("""
    AssertNextDataset AssertPrevDataset MaxIntraOpParallelismDataset ModelDataset OptionsDataset PrefetchDataset
    PrivateThreadPoolDataset ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3
""")
def all_elements(source: Tensor, *others: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return _stating(element_of(source), output_shapes, output_types, cardinality_of(source))


@rule("MapDataset ParallelMapDataset ParallelMapDatasetV2")
def mapped(
    source: Tensor,
    *others: Operand,
    output_shapes: Shapes = (),
    output_types: Dtypes = (),
    preserve_cardinality: bool = False,
) -> Tensor:
    """Without `preserve_cardinality`, the function may end the dataset early."""
    return dataset_of(output_shapes, output_types, cardinality_of(source) if preserve_cardinality else UNKNOWN)


def _counting(left: Callable[[Dim, Dim], Dim]) -> Callable[..., Tensor]:
    """The rule of an op with a count, which means "all" or "for ever" when it is negative."""

    def selected(source: Tensor, count: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
        cardinality = left(cardinality_of(source), count.scalar()) if less_equal(0, count.scalar()) else UNKNOWN
        return _stating(element_of(source), output_shapes, output_types, cardinality)

    return selected


rule("TakeDataset")(_counting(minimum))
rule("SkipDataset")(_counting(lambda cardinality, count: maximum(cardinality - count, 0)))
rule("RepeatDataset")(_counting(lambda cardinality, count: cardinality * count))


@rule("ConcatenateDataset")
def concatenated(first: Tensor, second: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return dataset_of(output_shapes, output_types, cardinality_of(first) + cardinality_of(second))


@rule("""
    ExperimentalMatchingFilesDataset FixedLengthRecordDataset FixedLengthRecordDatasetV2 MatchingFilesDataset
    TFRecordDataset TFRecordDatasetV2 TextLineDataset
""")
def strings(*operands: Tensor) -> Tensor:
    return dataset_of([()], ["string"])


@rule("UnwrapDatasetVariant WrapDatasetVariant")
def rewrapped(source: Tensor) -> Tensor:
    return Tensor((), handle=source.handle if element_of(source) else None)


@rule("RangeDataset")
def numbers(start: Tensor, stop: Tensor, step: Tensor, *, output_types: Dtypes = ()) -> Tensor:
    span, stride = stop.scalar() - start.scalar(), step.scalar()
    return dataset_of([()], output_types, maximum(ceil_div(span, stride), 0) if less_equal(1, stride) else UNKNOWN)


@rule("TensorDataset")
def from_tensors(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    return _stating(tensors, output_shapes, [tensor.dtype for tensor in tensors], 1)


@rule("TensorSliceDataset")
def from_slices(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    rows = list(map(row_of, tensors))
    count, *others = [tensor.dim(0) for tensor in tensors] or [UNKNOWN]
    for other in others:
        require_to_run(equals(count, other), "All components must have the same size in the 0th dimension")
    return _stating(rows, output_shapes, [tensor.dtype for tensor in tensors], count)


@rule("SparseTensorSliceDataset")
def from_sparse_slices(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Tensor:
    rank = dense_shape.dims(1)[0] - 1
    return dataset_of([(UNKNOWN, rank), (UNKNOWN,), (rank,)], ["i64", values.dtype, "i64"])


@rule("ZipDataset")
def zipped(sources: list[Tensor], *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    found = [component for source in sources for component in element_of(source)]
    shortest = minimum(*map(cardinality_of, sources)) if sources else UNKNOWN
    return _stating(found if all(map(element_of, sources)) else (), output_shapes, output_types, shortest)


@rule("UnbatchDataset ExperimentalUnbatchDataset")
def unbatched(source: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return _stating(list(map(row_of, element_of(source))), output_shapes, output_types)


@rule("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batched(
    source: Tensor, size: Tensor, *others: Tensor, output_shapes: Shapes = (), output_types: Dtypes = ()
) -> Tensor:
    """The last operand, if there is one, says whether to drop a short batch."""
    full, count = as_size(size.scalar()), cardinality_of(source)
    drops_rest = (others[-1].value or (UNKNOWN,))[0] if others else False
    rows: Dim = UNKNOWN
    batches: Dim = UNKNOWN
    if less_equal(1, full) and (drops_rest is True or divisible(count, full) is True):
        rows, batches = full, count // full
    elif drops_rest is True:
        rows = full
    elif drops_rest is False and less_equal(1, full):
        rows, batches = count if less_equal(count, full) else UNKNOWN, ceil_div(count, full)
    found = [Tensor(concat((rows,), component.shape), component.dtype) for component in element_of(source)]
    return _stating(found, output_shapes, output_types, batches)
