"""What is known of a dataset or an iterator: how many elements it has, and the components of each."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

from irtool.dialects.tf.ops.handles import slots_of
from irtool.shapes import UNKNOWN, Dim, Handle, Shape, Tensor, plain

_DATASET = "dataset"


def dataset_of(shapes: Iterable[Shape], dtypes: Sequence[str] = (), cardinality: Dim = UNKNOWN) -> Tensor:
    """With no shapes, nothing is known of the dataset, not even its cardinality. See `holding`."""
    element = tuple(map(Tensor, shapes, chain(dtypes, repeat(""))))
    count = Tensor((), "i64", None if cardinality is UNKNOWN else (plain(cardinality),))
    return Tensor((), handle=Handle((), _DATASET, (count, *element)) if element else None)


def element_of(dataset: Tensor) -> list[Tensor]:
    """The components, or none if they are not known."""
    return [component or Tensor() for component in slots_of(dataset, _DATASET)[1:]]


def cardinality_of(dataset: Tensor) -> Dim:
    count, *_ = slots_of(dataset, _DATASET) or (None,)
    return count.scalar() if count else UNKNOWN
