"""What is known of a dataset or an iterator before a run. Rules and the solver share it."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from irtool.shapes import UNKNOWN, Claim, Dim, Handle, Shape, Tensor, all_of, is_true, plain, select

_DATASET = "dataset"
_NUMBER_SLOTS = 3

Components = Sequence[Tensor]


class DatasetFacts(NamedTuple):
    """`every` is true of each element. `first` and `last` may say more of those two, as of a short last batch.

    `rows` is the sum of the elements' first sizes. A dataset fails only when an element is taken from it, so its
    requirements are kept in `works`: if that holds no element fails, and otherwise the first one does.
    """

    every: Components
    length: Dim = UNKNOWN
    works: Claim = None
    rows: Dim = UNKNOWN
    first: Components = ()
    last: Components = ()

    def dataset(self) -> Tensor:
        """These facts as a handle.

        Without components it has no `Handle` at all, since `join` takes empty slots for "holds nothing yet".
        """
        if not self.every:
            return Tensor(())
        numbers = [_scalar(each) for each in (self.length, select(self.works, 1, 0), self.rows)]
        elements = [*self.every, *(self.first or self.every), *(self.last or self.every)]
        return Tensor((), handle=Handle((), _DATASET, (*numbers, *elements)))

    def requiring(self, claim: Claim) -> "DatasetFacts":
        return self._replace(works=None if None in (self.works, claim) else all_of(self.works, claim))

    def picking(self, count: Dim) -> "DatasetFacts":
        """The facts of a dataset that has `count` of these elements, in any order."""
        return DatasetFacts(self.every, count, True if self.works is True else None)

    @property
    def row_count(self) -> Dim:
        shape = self.every[0].shape if self.every else None
        return self.length * shape[0] if self.rows is UNKNOWN and shape else self.rows


def _scalar(number: Dim) -> Tensor:
    return Tensor((), "i64", None if number is UNKNOWN else (plain(number),))


def dataset_facts(dataset: Tensor) -> DatasetFacts:
    if not dataset.handle or dataset.handle.kind != _DATASET or not dataset.handle.slots:
        return DatasetFacts(())
    slots = [slot or Tensor() for slot in dataset.handle.slots]
    count, works, rows = [slot.scalar() for slot in slots[:_NUMBER_SLOTS]]
    elements, width = slots[_NUMBER_SLOTS:], (len(slots) - _NUMBER_SLOTS) // 3
    return DatasetFacts(elements[:width], count, is_true(works), rows, elements[width:-width], elements[-width:])


def components_of(shapes: Iterable[Shape], dtypes: Sequence[str] = ()) -> Components:
    return [*map(Tensor, shapes, chain(dtypes, repeat("")))]
