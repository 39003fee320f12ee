"""Iterators and optionals, and the ops that take an element out of one or out of a dataset."""

from collections.abc import Sequence
from itertools import islice

from irtool.dialects.tf.ops.datasets import Dtypes, Shapes, dataset
from irtool.dialects.tf.ops.handles import as_subtype, components, holding, trusting
from irtool.opdefs.common_rules import Operand, fixed, scalar
from irtool.opdefs.datasets import Components, dataset_facts
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import (
    Handle,
    Tensor,
    at_most,
    data_decides,
    require_to_run,
)
from irtool.shapes.lattice import compatible
from irtool.values import Array, Runtime, boxed, fail_unless
from irtool.values.datasets import (
    DatasetIterator,
    dataset_in,
)
from irtool.values.indexing import Elements
from irtool.values.lists import Optional
from irtool.values.state import held

OPTIONAL = "optional"

rule("""
    AnonymousIterator AnonymousIteratorV3 AnonymousMultiDeviceIteratorV3 Iterator IteratorFromStringHandle
    IteratorFromStringHandleV2 IteratorV2 MultiDeviceIterator MultiDeviceIteratorFromStringHandle OneShotIterator
""")(dataset)
rule("""
    AnonymousMemoryCache AnonymousRandomSeedGenerator AnonymousSeedGenerator CompressElement DummyIterationCounter
    DummyMemoryCache DummySeedGenerator ExperimentalIteratorGetDevice ExperimentalStatsAggregatorHandle
    ExperimentalStatsAggregatorSummary ExperimentalThreadPoolHandle IteratorGetDevice IteratorGetModelProto
    IteratorToStringHandle MultiDeviceIteratorInit MultiDeviceIteratorToStringHandle OptionalHasValue
    StatsAggregatorHandle StatsAggregatorHandleV2 StatsAggregatorSummary ThreadPoolHandle
""")(scalar)
rule("SerializeIterator")(fixed("-> [?]"))


@rule("AnonymousIteratorV2 AnonymousMultiDeviceIterator")
def iterator_and_deleter(*, output_shapes: Shapes = (), output_types: Dtypes = ()) -> list[Tensor]:
    return [dataset(output_shapes=output_shapes, output_types=output_types), Tensor(())]


@values("AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3")
def make_iterator(*, results: list[Tensor]) -> list[Array]:
    return [boxed(DatasetIterator()), boxed(None)][: len(results)]


@values("Iterator IteratorV2")
def shared_iterator(*, container: str, shared_name: str, runtime: Runtime) -> Array:
    return boxed(runtime.shared(container, shared_name, lambda name: DatasetIterator()))


@values("OneShotIterator")
def one_shot_iterator(*, dataset_factory: str, container: str, shared_name: str, runtime: Runtime) -> Array:
    def make(name: str) -> DatasetIterator:
        return DatasetIterator(iter(dataset_in(runtime.function(dataset_factory)()[0])))

    return boxed(runtime.shared(container, shared_name, make))


@values("MakeIterator")
def start_iterator(source: Array, iterator: Array) -> None:
    held(iterator, DatasetIterator).elements = iter(dataset_in(source))


@values("DeleteIterator")
def delete_iterator(iterator: Array, deleter: Array) -> None:
    held(iterator, DatasetIterator).elements = None


@values("DummyMemoryCache DummySeedGenerator")
def unused_handle() -> Array:
    return boxed(None)


def _taken(held: Components, shapes: Shapes, dtypes: Dtypes) -> list[Tensor]:
    """For most of these ops the IR drops `output_shapes`, which the result types then imply."""
    held = held if len(held) == len(dtypes) else [Tensor()] * len(dtypes)
    stated = shapes if len(shapes) == len(held) else [None] * len(held)
    return [tensor._replace(shape=trusting(tensor.shape, shape)) for tensor, shape in zip(held, stated, strict=True)]


@rule("GetElementAtIndex MultiDeviceIteratorGetNextFromShard")
def any_element(source: Tensor, *others: Tensor, output_shapes: Shapes = (), result_dtypes: Dtypes) -> list[Tensor]:
    data_decides()
    return _taken(dataset_facts(source).every, output_shapes, result_dtypes)


@rule("IteratorGetNext IteratorGetNextSync")
def next_element(source: Tensor, *, output_shapes: Shapes = (), result_dtypes: Dtypes) -> list[Tensor]:
    """An iterator's facts are those of the elements that it has yet to give."""
    facts = dataset_facts(source)
    require_to_run(at_most(1, facts.length), "The dataset is empty")
    require_to_run(facts.works, "The dataset's elements do not fit their batches")
    return _taken(facts.first, output_shapes, result_dtypes)


@rule("DatasetToSingleElement")
def single_element(source: Tensor, *, output_shapes: Shapes = (), result_dtypes: Dtypes) -> list[Tensor]:
    count = dataset_facts(source).length
    require_to_run(at_most(count, 1), "The dataset has {} elements, and must have one", count)
    return next_element(source, output_shapes=output_shapes, result_dtypes=result_dtypes)


@values("IteratorGetNext IteratorGetNextSync")
def next_element_values(iterator: Array, *, results: list[Tensor]) -> list[Array]:
    element = held(iterator, DatasetIterator).next()
    fail_unless(element is not None, "End of sequence")
    return _as_stated(element or (), results)


@values("DatasetToSingleElement")
def single_element_values(source: Array, *, results: list[Tensor]) -> list[Array]:
    elements = [*islice(dataset_in(source), 2)]
    fail_unless(len(elements) == 1, "Dataset had more than one element" if elements else "Dataset was empty")
    return _as_stated(elements[0], results)


@rule("ReduceDataset UncompressElement")
def stated_results(*operands: Operand, output_shapes: Shapes = (), result_dtypes: Dtypes) -> list[Tensor]:
    data_decides()
    return _taken([], output_shapes, result_dtypes)


@rule("IteratorGetNextAsOptional")
def next_as_optional(iterator: Tensor, *, output_shapes: Shapes = (), output_types: Dtypes = ()) -> Tensor:
    element = any_element(iterator, output_shapes=output_shapes, result_dtypes=output_types)
    return holding(OPTIONAL, [component.shape for component in element], output_types)


@values("IteratorGetNextAsOptional")
def next_as_optional_values(iterator: Array) -> Array:
    return boxed(Optional(held(iterator, DatasetIterator).next()))


@rule("OptionalNone")
def no_value() -> Tensor:
    """An empty optional has no slots, so a join with the optional of another branch keeps what that one holds."""
    return Tensor((), handle=Handle((), OPTIONAL))


@values("OptionalNone")
def no_value_values() -> Array:
    return boxed(Optional(None))


@rule("OptionalFromValue")
def from_value(tensors: list[Tensor]) -> Tensor:
    return Tensor((), handle=Handle(tuple(map(as_subtype, tensors)), OPTIONAL, tuple(tensors)))


@values("OptionalFromValue")
def from_value_values(tensors: list[Array]) -> Array:
    return boxed(Optional(tensors))


@values("OptionalHasValue")
def has_value(optional: Array) -> bool:
    return held(optional, Optional).components is not None


@rule("OptionalGetValue")
def get_value(optional: Tensor, *, output_shapes: Shapes = (), result_dtypes: Dtypes) -> list[Tensor]:
    return _taken(components(optional, OPTIONAL, len(result_dtypes)), output_shapes, result_dtypes)


@values("OptionalGetValue")
def get_value_values(optional: Array, *, results: list[Tensor]) -> list[Array]:
    components = held(optional, Optional).components
    fail_unless(components is not None, "The given optional does not have a value")
    return _as_stated(components or (), results)


def _as_stated(element: Sequence[Array], results: list[Tensor]) -> list[Array]:
    fail_unless(len(element) == len(results), f"The element has {len(element)} components, not {len(results)}")
    for component, result in zip(element, results, strict=True):
        fail_unless(compatible(component.shape, result.shape), f"A component has the shape {list(component.shape)}")
    return [*element]


@partial_values("OptionalGetValue")
def known_components(optional: Tensor, *, results: list[Tensor]) -> list[Elements | None]:
    return [component.value for component in components(optional, OPTIONAL, len(results))]
