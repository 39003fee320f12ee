"""Datasets. Their `output_shapes` are taken as true."""

from collections.abc import Callable, Sequence
from itertools import chain, islice, repeat

from irtool.dialects.tf.ops.handles import trusting
from irtool.dialects.tf.ops.list_contents import row_of
from irtool.opdefs.common_rules import Operand, scalar
from irtool.opdefs.datasets import Components, DatasetFacts, components_of, dataset_facts
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    ceil_div,
    equals,
    less_equal,
    maximum,
    minimum,
    require_to_run,
)
from irtool.shapes.lattice import join
from irtool.values import Array, NoValues, Runtime, boxed, fail_unless, np, numpy_dtype
from irtool.values.datasets import (
    INFINITE,
    UNTOLD,
    Element,
    Elements,
    boxed_dataset,
    dataset_in,
    number_in,
    slices,
)

Shapes = Sequence[Shape]
Dtypes = Sequence[str]

rule("""
    ComputeBatchSize DatasetCardinality DatasetFingerprint DatasetFromGraph DatasetToGraph DatasetToGraphV2
    ExperimentalDatasetCardinality GetOptions RegisterDataset RegisterDatasetV2
""")(scalar)


@rule("""
    AutoShardDataset CSVDataset CSVDatasetV2 ChooseFastestBranchDataset ChooseFastestDataset DataServiceDataset
    DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DenseToSparseBatchDataset
    ExperimentalAutoShardDataset ExperimentalCSVDataset ExperimentalChooseFastestDataset
    ExperimentalDenseToSparseBatchDataset ExperimentalGroupByReducerDataset ExperimentalGroupByWindowDataset
    ExperimentalLMDBDataset ExperimentalMapAndBatchDataset ExperimentalMapDataset ExperimentalParallelInterleaveDataset
    ExperimentalParseExampleDataset ExperimentalRebatchDataset ExperimentalScanDataset ExperimentalSlidingWindowDataset
    ExperimentalSqlDataset FilterByLastComponentDataset FlatMapDataset GeneratorDataset GroupByReducerDataset
    GroupByWindowDataset IndexFlatMapDataset InterleaveDataset LMDBDataset LegacyParallelInterleaveDatasetV2 ListDataset
    ListSnapshotChunksDataset LoadDataset MapAndBatchDataset OptimizeDataset OptimizeDatasetV2 ParallelInterleaveDataset
    ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParseExampleDataset
    ParseExampleDatasetV2 RebatchDataset RewriteDataset SaveDatasetV2 ScanDataset SlidingWindowDataset
    SnapshotChunkDataset SnapshotDataset SnapshotDatasetReader SnapshotDatasetV2 SnapshotNestedDatasetReader SqlDataset
    WeightedFlatMapDataset WindowOp
""")
def dataset(*operands: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return DatasetFacts(components_of(output_shapes, output_types)).dataset()


@values("DatasetCardinality ExperimentalDatasetCardinality")
def cardinality_values(handle: Array) -> int:
    if (cardinality := dataset_in(handle).cardinality) == UNTOLD:
        raise NoValues("with a dataset whose batches were taken apart")
    return cardinality


@values("ListDataset")
@exact_dtypes
def listed_values(tensors: list[Array], *, output_types: Dtypes) -> Array:
    width = len(output_types)
    elements = [tensors[start : start + width] for start in range(0, len(tensors), width)]
    return boxed_dataset(elements.copy, len(elements))


# A batch that meets an error is dropped, which shifts the later ones: the last may then be short after all.
rule("ExperimentalIgnoreErrorsDataset IgnoreErrorsDataset")(dataset)


def stating(found: DatasetFacts, shapes: Shapes, dtypes: Dtypes) -> Tensor:
    """A dataset of what was `found`, completed by the `shapes` that the op states."""
    if len(found.every) != len(shapes) and shapes:
        return found._replace(every=components_of(shapes, dtypes), first=(), last=()).dataset()

    def completed(element: Components) -> Components:
        met = map(trusting, [each.shape for each in element], shapes or repeat(None))
        return components_of(met, dtypes or [each.dtype for each in element])

    every, first, last = map(completed, (found.every, found.first, found.last))
    return found._replace(every=every, first=first, last=last).dataset()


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
    return stating(DatasetFacts(dataset_facts(source).every), output_shapes, output_types)


@values("CacheDataset CacheDatasetV2")
def cached_values(handle: Array, filename: Array, *cache: Array) -> Array:
    fail_unless(not filename.item(), "a run writes no file")
    source, whole_passes = dataset_in(handle), list[list[Element]]()

    def recorded() -> Elements:
        seen = []
        for element in source:
            seen.append(element)
            yield element
        whole_passes.append(seen)

    return boxed_dataset(lambda: whole_passes[0] if whole_passes else recorded(), source.cardinality)


@values("AssertCardinalityDataset")
def counted_values(handle: Array, count: Array) -> Array:
    source, expected = dataset_in(handle), number_in(count)

    def checked() -> Elements:
        seen = 0
        for seen, element in enumerate(source, 1):
            fail_unless(expected == INFINITE or seen <= expected, f"The dataset has more than {expected} elements")
            yield element
        fail_unless(seen == expected, f"The dataset has {seen} elements, not {expected}")

    return boxed_dataset(checked, expected)


@values("ShardDataset")
def shard_values(handle: Array, count: Array, index: Array, *, require_non_empty: bool) -> Array:
    source, step, start = dataset_in(handle), number_in(count, 1), number_in(index, 0)
    fail_unless(start < step, f"The index must be less than {step}")
    if require_non_empty:
        raise NoValues("with require_non_empty")
    cardinality = source.recounted(lambda count: len(range(start, count, step)))
    return boxed_dataset(lambda: islice(source, start, None, step), cardinality)


@values("ExperimentalUniqueDataset UniqueDataset")
def unique_values(handle: Array) -> Array:
    source = dataset_in(handle)

    def distinct() -> Elements:
        seen = set()
        for element in source:
            if (key := (element[0].shape, *element[0].flat)) not in seen:
                seen.add(key)
                yield element

    return boxed_dataset(distinct)


@rule("""
    AssertNextDataset AssertPrevDataset MaxIntraOpParallelismDataset ModelDataset OptionsDataset PrefetchDataset
    PrivateThreadPoolDataset
""")
def all_elements(source: Tensor, *others: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return stating(dataset_facts(source), output_shapes, output_types)


@values("""
    ExperimentalMaxIntraOpParallelismDataset ExperimentalPrivateThreadPoolDataset FinalizeDataset
    MaxIntraOpParallelismDataset ModelDataset OptimizeDataset OptimizeDatasetV2 OptionsDataset PrefetchDataset
    PrivateThreadPoolDataset RewriteDataset UnwrapDatasetVariant WrapDatasetVariant
""")
def same_dataset(handle: Array, *settings: Array) -> Array:
    """These change only how fast the elements come."""
    return boxed(dataset_in(handle))


def _counting(select_from: Callable[[DatasetFacts, Dim], DatasetFacts]) -> Callable[..., Tensor]:
    """The rule of an op with a count, which means "all" or "for ever" when it is negative."""

    def selected(source: Tensor, count: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
        facts = select_from(dataset_facts(source), count.scalar() if less_equal(0, count.scalar()) else UNKNOWN)
        return stating(facts, output_shapes, output_types)

    return selected


def _taken(facts: DatasetFacts, count: Dim) -> DatasetFacts:
    return facts._replace(length=minimum(facts.length, count), rows=UNKNOWN, last=())


def _skipped(facts: DatasetFacts, count: Dim) -> DatasetFacts:
    left = maximum(facts.length - count, 0)
    return facts.picking(left)._replace(first=facts.last if less_equal(left, 1) else (), last=facts.last)


def _repeated(facts: DatasetFacts, count: Dim) -> DatasetFacts:
    return facts._replace(length=facts.length * count, rows=facts.rows * count)


rule("TakeDataset")(_counting(_taken))
rule("SkipDataset")(_counting(_skipped))
rule("RepeatDataset")(_counting(_repeated))


@rule("ConcatenateDataset")
def concatenated(first: Tensor, second: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    a, b = dataset_facts(first), dataset_facts(second)
    both = DatasetFacts(
        (), a.length + b.length, True if a.works is b.works is True else None, a.row_count + b.row_count
    )
    if len(a.every) == len(b.every):
        both = both._replace(
            every=[*map(join, a.every, b.every)],
            first=a.first if less_equal(1, a.length) else [*map(join, a.first, b.first)],
            last=b.last if less_equal(1, b.length) else [*map(join, a.last, b.last)],
        )
    return stating(both, output_shapes, output_types)


@values("ConcatenateDataset")
def concatenated_values(*handles: Array) -> Array:
    sources = [*map(dataset_in, handles)]
    counts = [source.cardinality for source in sources]
    cardinality = INFINITE if INFINITE in counts else min(counts) if min(counts) < 0 else sum(counts)
    return boxed_dataset(lambda: chain(*sources), cardinality)


@values("TakeDataset")
def take_values(handle: Array, count: Array) -> Array:
    source, most = dataset_in(handle), number_in(count)
    if most < 0:
        return handle
    cardinality = most if source.cardinality == INFINITE else min(source.cardinality, most)
    return boxed_dataset(lambda: islice(source, most), cardinality)


@values("SkipDataset")
def skip_values(handle: Array, count: Array) -> Array:
    source, skipped = dataset_in(handle), number_in(count)
    cardinality = source.recounted(lambda count: max(count - skipped, 0) if skipped >= 0 else 0)
    return boxed_dataset(lambda: islice(source, skipped, None) if skipped >= 0 else (), cardinality)


@values("RepeatDataset")
def repeat_values(handle: Array, count: Array, *, runtime: Runtime) -> Array:
    source, times = dataset_in(handle), number_in(count)

    def repeated() -> Elements:
        for _ in repeat(None) if times < 0 else range(times):
            element = None
            for element in source:
                runtime.count_steps()
                yield element
            if element is None:
                return

    is_empty = 0 in (times, source.cardinality)
    return boxed_dataset(repeated, 0 if is_empty else INFINITE if times < 0 else source.recounted(times.__mul__))


@rule("""
    ExperimentalMatchingFilesDataset FixedLengthRecordDataset FixedLengthRecordDatasetV2 MatchingFilesDataset
    TFRecordDataset TFRecordDatasetV2 TextLineDataset
""")
def strings(*operands: Tensor) -> Tensor:
    return DatasetFacts([Tensor((), "string")]).dataset()


@rule("UnwrapDatasetVariant WrapDatasetVariant")
def rewrapped(source: Tensor) -> Tensor:
    return Tensor((), handle=source.handle if dataset_facts(source).every else None)


@rule("RangeDataset")
def numbers(start: Tensor, stop: Tensor, step: Tensor, *, output_types: Dtypes = ()) -> Tensor:
    span, stride = stop.scalar() - start.scalar(), step.scalar()
    count = maximum(ceil_div(span, stride), 0) if less_equal(1, stride) else UNKNOWN
    return DatasetFacts(components_of([()], output_types), count, True).dataset()


@values("RangeDataset")
def numbers_values(start: Array, stop: Array, step: Array, *, output_types: Dtypes, runtime: Runtime) -> Array:
    first, limit, stride = map(number_in, (start, stop, step))
    fail_unless(stride, "step must be a non-zero integer")

    def counted() -> Elements:
        for number in range(first, limit, stride):
            runtime.count_steps()
            yield [np.array(number).astype(numpy_dtype(output_types[0]))]

    is_endless = limit == (2**63 - 1 if stride > 0 else -(2**63))
    return boxed_dataset(counted, INFINITE if is_endless else max(-((first - limit) // stride), 0))


@rule("TensorDataset")
def from_tensors(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    return stating(DatasetFacts(tensors, 1, True), output_shapes, ())


@values("TensorDataset")
@exact_dtypes
def from_tensors_values(tensors: list[Array]) -> Array:
    return boxed_dataset([tensors].copy, 1)


@rule("TensorSliceDataset")
def from_slices(tensors: list[Tensor], *, output_shapes: Shapes = ()) -> Tensor:
    rows = list(map(row_of, tensors))
    count, *others = [tensor.dim(0) for tensor in tensors] or [UNKNOWN]
    for other in others:
        require_to_run(equals(count, other), "All components must have the same size in the 0th dimension")
    return stating(DatasetFacts(rows, count, True), output_shapes, ())


@values("TensorSliceDataset")
@exact_dtypes
def from_slices_values(tensors: list[Array]) -> Array:
    return boxed_dataset(lambda: slices(tensors), len(tensors[0]))


@rule("SparseTensorSliceDataset")
def from_sparse_slices(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Tensor:
    rank = dense_shape.dims(1)[0] - 1
    element = components_of([(UNKNOWN, rank), (UNKNOWN,), (rank,)], ["i64", values.dtype, "i64"])
    return DatasetFacts(element, (dense_shape.ints() or (UNKNOWN,))[0]).dataset()


@rule("ZipDataset")
def zipped(sources: list[Tensor], *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    parts = [*map(dataset_facts, sources)]
    facts = DatasetFacts((), minimum(*[part.length for part in parts]) if parts else UNKNOWN, True)
    for part in parts if all(part.every for part in parts) else ():
        facts = facts._replace(every=[*facts.every, *part.every], first=[*facts.first, *part.first]).requiring(
            part.works
        )
    return stating(facts if facts.every else facts._replace(works=None), output_shapes, output_types)


@values("ZipDataset")
def zipped_values(handles: list[Array]) -> Array:
    sources = [*map(dataset_in, handles)]
    cardinality = min({source.cardinality for source in sources} - {INFINITE}, default=INFINITE)
    return boxed_dataset(lambda: ([*chain(*parts)] for parts in zip(*sources, strict=False)), cardinality)
