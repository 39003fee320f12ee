"""Datasets that group elements into batches or windows, or take batches apart."""

from collections.abc import Callable
from itertools import chain

from irtool.dialects.tf.ops.dataset_contents import cardinality_of, element_of
from irtool.dialects.tf.ops.datasets import Dtypes, Shapes, stating
from irtool.dialects.tf.ops.list_contents import row_of
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Tensor,
    as_size,
    ceil_div,
    concat,
    divisible,
    less_equal,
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
    return stating(list(map(row_of, element_of(source))), output_shapes, output_types)


@values("ExperimentalUnbatchDataset UnbatchDataset")
def unbatched_values(handle: Array, *, runtime: Runtime) -> Array:
    """Whether TensorFlow counts the rows depends on what it knows of their shapes."""
    source = dataset_in(handle)

    def rows() -> Elements:
        for row in chain.from_iterable(map(slices, source)):
            runtime.count_steps()
            yield row

    return boxed_dataset(rows, UNTOLD)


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
    return stating(found, output_shapes, output_types, batches)


def in_batches(source: Dataset, size: Array, drops_rest: Array, join: Callable[[list[Element]], Element]) -> Array:
    full, drops = number_in(size, 1), bool(number_in(drops_rest))
    cardinality = source.recounted(lambda count: count // full if drops else -(-count // full))
    return boxed_dataset(lambda: map(join, groups(source, [full], drops)), cardinality)


@values("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batched_values(handle: Array, size: Array, *others: Array) -> Array:
    return in_batches(dataset_in(handle), size, others[-1] if others else np.array(False), stacked)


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


@values("RebatchDatasetV2")
def rebatched_values(handle: Array, sizes: Array, drops_rest: Array) -> Array:
    source, drops = dataset_in(handle), bool(number_in(drops_rest))
    if not sizes.size or sizes.min() < 1:
        raise NoValues("with empty batches")

    def regrouped() -> Elements:
        return map(stacked, groups(chain.from_iterable(map(slices, source)), sizes.ravel().tolist(), drops))

    return boxed_dataset(regrouped, UNTOLD)


@values("WindowDataset")
def windowed_values(handle: Array, size: Array, shift: Array, stride: Array, drops_rest: Array) -> Array:
    source, drops = dataset_in(handle), bool(number_in(drops_rest))
    length, step, gap = [number_in(each, 1) for each in (size, shift, stride)]
    cardinality = source.recounted(lambda count: len(range(0, count - ((length - 1) * gap if drops else 0), step)))
    return boxed_dataset(lambda: map(as_datasets, windows(source, length, step, gap, drops)), cardinality)
