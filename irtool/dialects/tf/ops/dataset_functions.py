"""Datasets that call functions, and the other ops that run one over many elements."""

from collections.abc import Callable, Iterator
from itertools import chain, takewhile

from irtool.dialects.tf.ops.dataset_batches import in_batches
from irtool.dialects.tf.ops.datasets import Dtypes, Shapes
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.datasets import DatasetFacts, components_of, dataset_facts
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Shape,
    Tensor,
    concat,
    merge,
    subshape,
)
from irtool.values import Array, NoValues, Runtime, np
from irtool.values.datasets import (
    UNCOUNTED,
    Dataset,
    Element,
    Elements,
    boxed_dataset,
    dataset_in,
    interleaved,
    number_in,
    slices,
    stacked,
)
from irtool.values.dense import DENSE


@rule("MapDataset ParallelMapDataset ParallelMapDatasetV2")
def mapped(
    source: Tensor,
    *others: Operand,
    output_shapes: Shapes = (),
    output_types: Dtypes = (),
    preserve_cardinality: bool = False,
) -> Tensor:
    """Without `preserve_cardinality`, the function may end the dataset early. The solver adds what it gives."""
    facts = dataset_facts(source)
    count = facts.length if preserve_cardinality else UNKNOWN
    return DatasetFacts(components_of(output_shapes, output_types), count, facts.works).dataset()


def _bound(runtime: Runtime, name: str, captured: list[Array]) -> Callable[[Element], Element]:
    function = runtime.function(name)
    return lambda element: function(*element, *captured)


def _test(runtime: Runtime, name: str, captured: list[Array]) -> Callable[[Element], bool]:
    function = _bound(runtime, name, captured)
    return lambda element: bool(number_in(function(element)[0]))


def _inner_datasets(source: Dataset, function: Callable[[Element], Element]) -> Iterator[Dataset]:
    return (dataset_in(function(element)[0]) for element in source)


@values("ExperimentalMapDataset MapDataset ParallelMapDataset ParallelMapDatasetV2")
def mapped_values(
    handle: Array, captured: list[Array], *threads: Array, f: str, preserve_cardinality: bool, runtime: Runtime
) -> Array:
    source, function = dataset_in(handle), _bound(runtime, f, captured)
    return boxed_dataset(lambda: map(function, source), source.cardinality if preserve_cardinality else UNCOUNTED)


@values("ExperimentalMapAndBatchDataset MapAndBatchDataset")
def mapped_batches(
    handle: Array,
    captured: list[Array],
    size: Array,
    threads: Array,
    drops_rest: Array,
    *,
    f: str,
    preserve_cardinality: bool,
    runtime: Runtime,
) -> Array:
    results = mapped_values(handle, captured, f=f, preserve_cardinality=preserve_cardinality, runtime=runtime)
    return in_batches(dataset_in(results), size, drops_rest, stacked)


@values("FilterDataset ParallelFilterDataset")
def filtered(handle: Array, captured: list[Array], *threads: Array, predicate: str, runtime: Runtime) -> Array:
    source, is_kept = dataset_in(handle), _test(runtime, predicate, captured)
    return boxed_dataset(lambda: filter(is_kept, source))


@values("ExperimentalTakeWhileDataset TakeWhileDataset")
def taken_while(handle: Array, captured: list[Array], *, predicate: str, runtime: Runtime) -> Array:
    source, goes_on = dataset_in(handle), _test(runtime, predicate, captured)
    return boxed_dataset(lambda: takewhile(goes_on, source))


@values("FlatMapDataset")
def flat_mapped(handle: Array, captured: list[Array], *, f: str, runtime: Runtime) -> Array:
    source, function = dataset_in(handle), _bound(runtime, f, captured)
    return boxed_dataset(lambda: chain.from_iterable(_inner_datasets(source, function)))


@values("InterleaveDataset ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4")
def interleaved_values(
    handle: Array, captured: list[Array], cycle: Array, block: Array, *tuning: Array, f: str, runtime: Runtime
) -> Array:
    if number_in(cycle) == -1:
        raise NoValues("with a cycle as long as the machine has cores")
    source, function = dataset_in(handle), _bound(runtime, f, captured)
    width, run = number_in(cycle, 1), number_in(block, 1)
    return boxed_dataset(lambda: interleaved(_inner_datasets(source, function), width, run))


@values("ExperimentalScanDataset ScanDataset")
def scanned(
    handle: Array, initial: list[Array], captured: list[Array], *, f: str, preserve_cardinality: bool, runtime: Runtime
) -> Array:
    source, function = dataset_in(handle), _bound(runtime, f, captured)

    def outputs() -> Elements:
        state: Element = initial
        for element in source:
            results = function([*state, *element])
            state = results[: len(initial)]
            yield results[len(initial) :]

    return boxed_dataset(outputs, source.cardinality if preserve_cardinality else UNCOUNTED)


@values("ExperimentalGroupByWindowDataset GroupByWindowDataset")
def grouped_by_key(
    handle: Array, *captured: list[Array], key_func: str, reduce_func: str, window_size_func: str, runtime: Runtime
) -> Array:
    """The windows that are not full at the end follow in the order of their keys."""
    source, names = dataset_in(handle), (key_func, reduce_func, window_size_func)
    key_of, reduced, size_of = [_bound(runtime, name, each) for name, each in zip(names, captured, strict=True)]

    def full_windows() -> Iterator[tuple[int, list[Element]]]:
        waiting: dict[int, list[Element]] = {}
        for element in source:
            (key,) = key_of(element)
            waiting.setdefault(number_in(key), []).append(element)
            if len(waiting[int(key)]) == number_in(size_of([key])[0], 1):
                yield int(key), waiting.pop(int(key))
        yield from sorted(waiting.items())

    def outputs() -> Elements:
        for key, window in full_windows():
            yield from dataset_in(reduced([np.array(key), boxed_dataset(window.copy, len(window))])[0])

    return boxed_dataset(outputs)


@values("ExperimentalGroupByReducerDataset GroupByReducerDataset")
def reduced_by_key(
    handle: Array,
    *captured: list[Array],
    key_func: str,
    init_func: str,
    reduce_func: str,
    finalize_func: str,
    runtime: Runtime,
) -> Array:
    source, names = dataset_in(handle), (key_func, init_func, reduce_func, finalize_func)
    key_of, start, add, finish = [_bound(runtime, name, each) for name, each in zip(names, captured, strict=True)]

    def outputs() -> Elements:
        states: dict[int, Element] = {}
        for element in source:
            key = key_of(element)
            number = number_in(key[0])
            states[number] = add([*(states[number] if number in states else start(key)), *element])
        yield from (finish(states[number]) for number in sorted(states))

    return boxed_dataset(outputs)


@values("ReduceDataset")
def reduced_values(
    handle: Array, state: list[Array], captured: list[Array], *, f: str, runtime: Runtime
) -> list[Array]:
    function = runtime.function(f)
    for element in dataset_in(handle):
        state = function(*state, *element, *captured)
    return state


@rule("MapDefun")
def map_rows(arguments: list[Tensor], captured: list[Tensor], *, output_shapes: Shapes) -> list[Shape]:
    rows = merge((UNKNOWN,), *[subshape(argument.at_least(1), 0, 1) for argument in arguments])
    return [concat(rows, shape) for shape in output_shapes]


@values("MapDefun")
def map_rows_values(
    arguments: list[Array], captured: list[Array], *, f: str, results: list[Tensor], runtime: Runtime
) -> list[Array]:
    rows = [*map(_bound(runtime, f, captured), slices(arguments))]
    return [*stacked(rows)] if rows else [np.empty(DENSE.sizes(result)) for result in results]
