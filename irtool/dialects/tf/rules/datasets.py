"""Datasets, which have a slot for each component of an element. Their `output_shapes` are taken as true."""

from collections.abc import Sequence

from irtool.dialects.tf.rules.common import Operand, scalar
from irtool.dialects.tf.rules.handles import components, holding, slots_of, trusting
from irtool.dialects.tf.rules.list_contents import row_of
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, as_size, concat

DATASET = "dataset"

Shapes = Sequence[Shape]
Dtypes = Sequence[str]

rule("""
    ComputeBatchSize DatasetCardinality DatasetFingerprint DatasetFromGraph DatasetToGraph DatasetToGraphV2
    ExperimentalDatasetCardinality GetOptions RegisterDataset RegisterDatasetV2
""")(scalar)


@rule("""
    AutoShardDataset CSVDataset CSVDatasetV2 ChooseFastestBranchDataset ChooseFastestDataset ConcatenateDataset
    DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DenseToSparseBatchDataset
    DirectedInterleaveDataset ExperimentalAutoShardDataset ExperimentalCSVDataset ExperimentalChooseFastestDataset
    ExperimentalDenseToSparseBatchDataset ExperimentalDirectedInterleaveDataset ExperimentalGroupByReducerDataset
    ExperimentalGroupByWindowDataset ExperimentalLMDBDataset ExperimentalMapAndBatchDataset ExperimentalMapDataset
    ExperimentalParallelInterleaveDataset ExperimentalParseExampleDataset ExperimentalRandomDataset
    ExperimentalRebatchDataset ExperimentalScanDataset ExperimentalSlidingWindowDataset ExperimentalSqlDataset
    FilterByLastComponentDataset FlatMapDataset GeneratorDataset GroupByReducerDataset GroupByWindowDataset
    IndexFlatMapDataset InterleaveDataset LMDBDataset LegacyParallelInterleaveDatasetV2 ListDataset
    ListSnapshotChunksDataset LoadDataset MapAndBatchDataset MapDataset OptimizeDataset OptimizeDatasetV2
    PaddedBatchDataset PaddedBatchDatasetV2 ParallelInterleaveDataset ParallelInterleaveDatasetV2
    ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset ParallelMapDatasetV2 ParseExampleDataset
    ParseExampleDatasetV2 RandomDataset RandomDatasetV2 RebatchDataset RebatchDatasetV2 RewriteDataset SaveDatasetV2
    ScanDataset SlidingWindowDataset SnapshotChunkDataset SnapshotDataset SnapshotDatasetReader SnapshotDatasetV2
    SnapshotNestedDatasetReader SqlDataset WeightedFlatMapDataset WindowDataset WindowOp
""")
def dataset(*operands: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return holding(DATASET, output_shapes, output_types)


def _stating(found: Sequence[Tensor], shapes: Shapes, dtypes: Dtypes) -> Tensor:
    """A dataset whose components have been worked out, and may be stated too."""
    if len(found) != len(shapes) and shapes:
        return holding(DATASET, shapes, dtypes)
    met = [trusting(tensor.shape, shape) for tensor, shape in zip(found, shapes or [None] * len(found), strict=True)]
    return holding(DATASET, met, dtypes or [tensor.dtype for tensor in found])


def _element(source: Tensor) -> list[Tensor]:
    return components(source, DATASET, len(slots_of(source, DATASET)))


@rule("""
    AssertCardinalityDataset AssertNextDataset AssertPrevDataset BytesProducedStatsDataset CacheDataset CacheDatasetV2
    ExperimentalAssertNextDataset ExperimentalBytesProducedStatsDataset ExperimentalIgnoreErrorsDataset
    ExperimentalLatencyStatsDataset ExperimentalMaxIntraOpParallelismDataset ExperimentalNonSerializableDataset
    ExperimentalPrivateThreadPoolDataset ExperimentalSetStatsAggregatorDataset ExperimentalSleepDataset
    ExperimentalTakeWhileDataset ExperimentalThreadPoolDataset ExperimentalUniqueDataset FilterDataset FinalizeDataset
    GlobalShuffleDataset IgnoreErrorsDataset LatencyStatsDataset MaxIntraOpParallelismDataset ModelDataset
    NonSerializableDataset OptionsDataset ParallelFilterDataset PrefetchDataset PrivateThreadPoolDataset RepeatDataset
    SamplingDataset SetStatsAggregatorDataset ShardDataset ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2
    ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset SleepDataset TakeDataset TakeWhileDataset
    ThreadPoolDataset UniqueDataset
""")
def same_elements(source: Tensor, *others: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return _stating(_element(source), output_shapes, output_types)


@rule("""
    ExperimentalMatchingFilesDataset FixedLengthRecordDataset FixedLengthRecordDatasetV2 MatchingFilesDataset
    TFRecordDataset TFRecordDatasetV2 TextLineDataset
""")
def strings(*operands: Tensor) -> Tensor:
    return holding(DATASET, [()], ["string"])


@rule("UnwrapDatasetVariant WrapDatasetVariant")
def rewrapped(source: Tensor) -> Tensor:
    return Tensor((), handle=source.handle if slots_of(source, DATASET) else None)


@rule("RangeDataset")
def numbers(*operands: Tensor, output_types: Dtypes = ()) -> Tensor:
    return holding(DATASET, [()], output_types)


@rule("TensorDataset")
def from_tensors(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    return _stating(tensors, output_shapes, [tensor.dtype for tensor in tensors])


@rule("TensorSliceDataset")
def from_slices(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    return from_tensors(list(map(row_of, tensors)), output_shapes=output_shapes)


@rule("SparseTensorSliceDataset")
def from_sparse_slices(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Tensor:
    rank = dense_shape.dims(1)[0] - 1
    return holding(DATASET, [(UNKNOWN, rank), (UNKNOWN,), (rank,)], ["i64", values.dtype, "i64"])


@rule("ZipDataset")
def zipped(sources: list[Tensor], *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    found = [component for source in sources for component in _element(source)]
    return _stating(found if all(map(_element, sources)) else (), output_shapes, output_types)


@rule("UnbatchDataset ExperimentalUnbatchDataset")
def unbatched(source: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return _stating(list(map(row_of, _element(source))), output_shapes, output_types)


@rule("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batched(
    source: Tensor, size: Tensor, *others: Tensor, output_shapes: Shapes = (), output_types: Dtypes = ()
) -> Tensor:
    """The last operand, if there is one, says whether to drop a short batch."""
    rows = as_size(size.scalar()) if others and others[-1].value == (True,) else UNKNOWN
    found = [Tensor(concat((rows,), component.shape), component.dtype) for component in _element(source)]
    return _stating(found, output_shapes, output_types)
