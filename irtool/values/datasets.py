"""Datasets and iterators while a model runs, and the ways in which elements are regrouped."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from math import prod
from operator import le

from irtool.values.dtypes import boxed
from irtool.values.lazy import Array, np
from irtool.values.outcomes import fail_unless
from irtool.values.state import Contents, held

Element = Sequence[Array]
Elements = Iterator[Element]

INFINITE, UNCOUNTED = -1, -2
"""TensorFlow's words for a cardinality that is no number."""
UNTOLD = -3
"""The cardinality of a dataset for which we cannot tell what TensorFlow would report."""


class Dataset(Contents):
    """`start` begins a pass over the elements. `cardinality` is what TensorFlow says without making one."""

    def __init__(self, start: Callable[[], Iterable[Element]], cardinality: int = UNCOUNTED) -> None:
        self._start = start
        self.cardinality = cardinality

    def __iter__(self) -> Elements:
        return iter(self._start())

    def recounted(self, change: Callable[[int], int]) -> int:
        """The cardinality after a change of length. One that is infinite or unknown stays as it is."""
        return change(self.cardinality) if self.cardinality >= 0 else self.cardinality


class DatasetIterator(Contents):
    def __init__(self, elements: Elements | None = None) -> None:
        self.elements = elements

    def next(self) -> Element | None:
        fail_unless(self.elements is not None, "The iterator has not been initialized")
        return next(self.elements or iter(()), None)


def boxed_dataset(start: Callable[[], Iterable[Element]], cardinality: int = UNCOUNTED) -> Array:
    return boxed(Dataset(start, cardinality))


def dataset_in(handle: Array) -> Dataset:
    fail_unless(handle.ndim == 0, "A dataset must be a scalar")
    return held(handle, Dataset)


def number_in(operand: Array, least: int = -(2**63)) -> int:
    """A count or a flag that steers a dataset."""
    fail_unless(operand.ndim == 0 and operand.item() >= least, f"Expected a scalar of at least {least}")
    return int(operand)


def slices(element: Element) -> Elements:
    """Along the first axis of each component."""
    counts = {len(component) if component.ndim else None for component in element}
    fail_unless(len(counts) == 1 and None not in counts, "All components must have the same size in the 0th dimension")
    return ([component[index, ...] for component in element] for index in range(len(element[0])))


def groups(elements: Iterable[Element], sizes: Sequence[int], drops_rest: bool) -> Iterator[list[Element]]:
    """The sizes are used in turn."""
    rest = iter(elements)
    for size in cycle(sizes):
        group = [*islice(rest, size)]
        if not group or (drops_rest and len(group) < size):
            return
        yield group


def stacked(group: Sequence[Element]) -> Element:
    columns = [*zip(*group, strict=True)]
    fail_unless(all(len({x.shape for x in column}) == 1 for column in columns), "Cannot batch different shapes")
    return [*map(np.stack, columns)]


def padded(column: Sequence[Array], shape: Sequence[int], filler: Array, reserve: Callable[[int], None]) -> Array:
    """A size of -1 is that of the largest."""
    fail_unless(all(x.ndim == len(shape) for x in column), "All elements must have the rank of the padded shape")
    largest = [*map(max, zip(*[x.shape for x in column], strict=True))]
    sizes = [needed if size == -1 else size for size, needed in zip(shape, largest, strict=True)]
    fail_unless(all(map(le, largest, sizes)), "Attempted to pad to a smaller size than the input element")
    reserve(len(column) * prod(sizes) * filler.itemsize)
    batch: Array = np.full((len(column), *sizes), filler, column[0].dtype)
    for index, x in enumerate(column):
        batch[(index, *map(slice, x.shape), ...)] = x
    return batch


def windows(
    elements: Iterable[Element], size: int, shift: int, stride: int, drops_rest: bool
) -> Iterator[list[Element]]:
    rest, span = iter(elements), (size - 1) * stride + 1
    buffer = [*islice(rest, span)]
    while len(buffer) >= (span if drops_rest else 1):
        yield buffer[::stride]
        skipped = max(shift - len(buffer), 0)
        buffer = buffer[shift:]
        buffer += islice(rest, skipped, skipped + span - len(buffer))


def as_datasets(group: Sequence[Element]) -> Element:
    """A dataset for each component."""
    return [boxed_dataset([[x] for x in column].copy, len(group)) for column in zip(*group, strict=True)]


def interleaved(datasets: Iterator[Dataset], width: int, block: int) -> Elements:
    """Up to `block` elements from each of `width` datasets in turn. A new one takes the turn of one that has ended."""
    turns: deque[Elements | None] = deque()
    unopened = width
    while turns or unopened:
        current = None if unopened else turns.popleft()
        unopened = max(unopened - 1, 0)
        if current is None:
            if (opened := next(datasets, None)) is None:
                unopened = 0
                continue
            current = iter(opened)
        count = 0
        for element in islice(current, block):
            count += 1
            yield element
        turns.append(current if count == block else None)
