"""Datasets that shuffle, draw or choose their elements."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from irtool.dialects.tf.ops.datasets import Dtypes, Shapes, dataset, stating
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.datasets import dataset_facts
from irtool.opdefs.parts import rule, values
from irtool.shapes import Tensor
from irtool.values import Array, Runtime, fail_unless, np
from irtool.values.datasets import INFINITE, UNCOUNTED, Elements, boxed_dataset, dataset_in, number_in
from irtool.values.philox import from_seed_pair

_DRAWING = "ExperimentalRandomDataset RandomDataset RandomDatasetV2"
_CHOOSING = "DirectedInterleaveDataset ExperimentalDirectedInterleaveDataset"

rule(_DRAWING, _CHOOSING)(dataset)


@rule("ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3")
def shuffled(source: Tensor, *others: Operand, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    facts = dataset_facts(source)
    return stating(facts._replace(first=(), last=()), output_shapes, output_types)


def _words_for_passes(seed: Array, seed2: Array, varies: bool, runtime: Runtime) -> Callable[[], Iterator[int]]:
    """Each call gives the random words for one pass over a dataset."""
    first, second = number_in(seed), number_in(seed2)
    generator = from_seed_pair(first if first or second else runtime.entropy(), second)
    seeds = generator.stream()
    return (lambda: from_seed_pair(next(seeds), next(seeds)).stream()) if varies else generator.stream


@values("ShuffleDataset ShuffleDatasetV3")
def shuffled_values(
    handle: Array,
    size: Array,
    seed: Array,
    seed2: Array,
    *state: Array,
    reshuffle_each_iteration: bool,
    runtime: Runtime,
) -> Array:
    source, capacity = dataset_in(handle), None if number_in(size) == UNCOUNTED else number_in(size, 1)
    next_words = _words_for_passes(seed, seed2, reshuffle_each_iteration, runtime)

    def one_pass(words: Iterator[int], rest: Elements) -> Elements:
        waiting = deque(islice(rest, capacity))
        while waiting:
            place = next(words) % len(waiting)
            waiting[0], waiting[place] = waiting[place], waiting[0]
            yield waiting.popleft()
            waiting.extend(islice(rest, 1))

    return boxed_dataset(lambda: one_pass(next_words(), iter(source)), source.cardinality)


@values(_DRAWING)
def drawn_values(
    seed: Array, seed2: Array, *state: Array, rerandomize_each_iteration: bool = False, runtime: Runtime
) -> Array:
    next_words = _words_for_passes(seed, seed2, rerandomize_each_iteration, runtime)

    def one_pass(words: Iterator[int]) -> Elements:
        for word in words:
            runtime.count_steps()
            yield [np.array(word, np.int64)]

    return boxed_dataset(lambda: one_pass(next_words()), INFINITE)


@values(_CHOOSING)
def chosen_values(selector: Array, handles: list[Array], *, stop_on_empty_dataset: bool = False) -> Array:
    choices, sources = dataset_in(selector), [*map(dataset_in, handles)]

    def one_pass() -> Elements:
        unfinished = dict(enumerate(map(iter, sources)))
        for (choice,) in choices:
            index = number_in(choice)
            fail_unless(0 <= index < len(sources), f"Selector index {index} is not in [0, {len(sources)})")
            if index not in unfinished:
                continue
            if (element := next(unfinished[index], None)) is not None:
                yield element
                continue
            del unfinished[index]
            if stop_on_empty_dataset or not unfinished:
                return

    return boxed_dataset(one_pass, INFINITE if any(each.cardinality == INFINITE for each in sources) else UNCOUNTED)
