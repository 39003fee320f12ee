"""Datasets that group elements into batches or windows, or take batches apart."""

from collections.abc import Callable
from itertools import chain, pairwise
from typing import cast

from irtool.dialects.tf.ops.datasets import Dtypes, Shapes, stating
from irtool.dialects.tf.ops.list_contents import row_of
from irtool.opdefs.datasets import DatasetFacts, components_of, dataset_facts
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Tensor,
    as_size,
    at_most,
    ceil_div,
    concat,
    divisible,
    equals,
    is_true,
    less_equal,
    maximum,
    minimum,
    require_to_run,
)
from irtool.values import Array, NoValues, Runtime, fail_unless, np
from irtool.values.datasets import (
    UNTOLD,
    Dataset,
    Element,
    Elements,
    as_datasets,
    boxed_dataset,
    dataset_in,
    groups,
    number_in,
    padded,
    slices,
    stacked,
    windows,
)


@rule("UnbatchDataset ExperimentalUnbatchDataset")
def unbatched(source: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    return stating(_rows_of(dataset_facts(source)), output_shapes, output_types)


def _rows_of(facts: DatasetFacts) -> DatasetFacts:
    rows = DatasetFacts([*map(row_of, facts.every)], facts.row_count, facts.works)
    for one, other in pairwise(facts.every):
        rows = rows.requiring(equals(one.dim(0), other.dim(0)))
    return rows


@values("ExperimentalUnbatchDataset UnbatchDataset")
def unbatched_values(handle: Array, *, runtime: Runtime) -> Array:
    """Whether TensorFlow can tell this dataset's length depends on what it knows of shapes, so we give none."""
    source = dataset_in(handle)

    def rows() -> Elements:
        for row in chain.from_iterable(map(slices, source)):
            runtime.count_steps()
            yield row

    return boxed_dataset(rows, UNTOLD)


def batches_of(facts: DatasetFacts, size: Dim, drops_rest: Tensor | None) -> DatasetFacts:
    """The elements of one batch must have one shape."""
    full, count = as_size(size), facts.length
    drops = False if drops_rest is None else is_true((drops_rest.value or (UNKNOWN,))[0])
    usual = first = last = batches = rows = cast(Dim, UNKNOWN)
    if less_equal(1, full) and (drops is True or divisible(count, full) is True):
        usual, first, last, batches = full, full, full, count // full
    elif drops is True:
        usual = first = last = full
    elif drops is False and less_equal(1, full):
        first, last, batches, rows = minimum(count, full), (count - 1) % full + 1, ceil_div(count, full), count
        usual = count if less_equal(count, full) else UNKNOWN
    every, head, tail = [
        [Tensor(concat((length,), each.shape), each.dtype) for each in facts.every] for length in (usual, first, last)
    ]
    is_uniform = all(each.shape is not None and UNKNOWN not in each.shape for each in facts.every)
    return DatasetFacts(every, batches, facts.works, rows, head, tail).requiring(is_uniform or None)


@rule("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batched(
    source: Tensor, size: Tensor, *others: Tensor, output_shapes: Shapes = (), output_types: Dtypes = ()
) -> Tensor:
    """The last operand, if there is one, says whether to drop a short batch."""
    facts = batches_of(dataset_facts(source), _batch_size(size), others[-1] if others else None)
    return stating(facts, output_shapes, output_types)


def _batch_size(size: Tensor) -> Dim:
    require_to_run(at_most(1, size.scalar()), "Batch size must be greater than zero")
    return size.scalar()


def in_batches(source: Dataset, size: Array, drops_rest: Array, join: Callable[[list[Element]], Element]) -> Array:
    full, drops = number_in(size, 1), bool(number_in(drops_rest))
    cardinality = source.recounted(lambda count: count // full if drops else -(-count // full))
    return boxed_dataset(lambda: map(join, groups(source, [full], drops)), cardinality)


@values("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batched_values(handle: Array, size: Array, *others: Array) -> Array:
    return in_batches(dataset_in(handle), size, others[-1] if others else np.array(False), stacked)


@rule("PaddedBatchDataset PaddedBatchDatasetV2")
def padded_batches(
    source: Tensor,
    size: Tensor,
    shapes: list[Tensor],
    fillers: list[Tensor],
    *drops_rest: Tensor,
    output_shapes: Shapes = (),
) -> Tensor:
    """A size of -1 is that of the largest element, which is known where all are alike."""
    facts, dtypes = dataset_facts(source), [filler.dtype for filler in fillers]
    elements = facts.every if len(facts.every) == len(shapes) else [Tensor()] * len(shapes)
    padded_shapes = []
    for element, shape in zip(elements, shapes, strict=True):
        asked = shape.ints()
        pairs = [*zip(element.dims(len(asked)), asked, strict=True)] if asked is not None else []
        sizes = [own if wanted == -1 else wanted if less_equal(0, wanted) else UNKNOWN for own, wanted in pairs]
        padded_shapes.append(None if asked is None else tuple(sizes))
        for own, wanted in pairs:
            facts = facts.requiring(wanted == -1 or at_most(own, wanted))
    facts = facts._replace(every=components_of(padded_shapes, dtypes))
    return stating(batches_of(facts, _batch_size(size), next(iter(drops_rest), None)), output_shapes, dtypes)


@values("PaddedBatchDataset PaddedBatchDatasetV2")
def padded_values(
    handle: Array, size: Array, shapes: list[Array], fillers: list[Array], *drops_rest: Array, runtime: Runtime
) -> Array:
    fail_unless(all(shape.ndim == 1 for shape in shapes), "All padded shapes must be vectors")
    fail_unless(all(filler.ndim == 0 for filler in fillers), "All padding values must be scalars")

    def join(group: list[Element]) -> Element:
        columns = zip(zip(*group, strict=True), shapes, fillers, strict=True)
        return [padded(column, shape.tolist(), filler, runtime.reserve) for column, shape, filler in columns]

    return in_batches(dataset_in(handle), size, drops_rest[0] if drops_rest else np.array(False), join)


@rule("RebatchDatasetV2")
def rebatched(
    source: Tensor, sizes: Tensor, drops_rest: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()
) -> Tensor:
    distinct = {*(sizes.ints() or ())}
    size = distinct.pop() if len(distinct) == 1 else UNKNOWN
    return stating(batches_of(_rows_of(dataset_facts(source)), size, drops_rest), output_shapes, output_types)


@values("RebatchDatasetV2")
def rebatched_values(handle: Array, sizes: Array, drops_rest: Array) -> Array:
    source, drops = dataset_in(handle), bool(number_in(drops_rest))
    if not sizes.size or sizes.min() < 1:
        raise NoValues("with empty batches")

    def regrouped() -> Elements:
        return map(stacked, groups(chain.from_iterable(map(slices, source)), sizes.ravel().tolist(), drops))

    return boxed_dataset(regrouped, UNTOLD)


@rule("WindowDataset")
def windowed(source: Tensor, *settings: Tensor, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    facts, (size, shift, stride) = dataset_facts(source), [each.scalar() for each in settings[:3]]
    drops, count = is_true((settings[3].value or (UNKNOWN,))[0]), cast(Dim, UNKNOWN)
    if isinstance(drops, bool) and less_equal(1, shift):
        count = ceil_div(maximum(facts.length - ((size - 1) * stride if drops else 0), 0), shift)
    return stating(DatasetFacts((), count, facts.works), output_shapes, output_types)


@values("WindowDataset")
def windowed_values(handle: Array, size: Array, shift: Array, stride: Array, drops_rest: Array) -> Array:
    source, drops = dataset_in(handle), bool(number_in(drops_rest))
    length, step, gap = [number_in(each, 1) for each in (size, shift, stride)]
    cardinality = source.recounted(lambda count: len(range(0, count - ((length - 1) * gap if drops else 0), step)))
    return boxed_dataset(lambda: map(as_datasets, windows(source, length, step, gap, drops)), cardinality)
