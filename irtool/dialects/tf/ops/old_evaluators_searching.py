"""Ops that find elements or sort them."""

from collections.abc import Callable
from typing import cast

from irtool.opdefs.parts import partial_values
from irtool.shapes import Tensor
from irtool.values.indexing import (
    Array,
    Elements,
    NotTrackedError,
    axes_of,
    constant_elements,
    sizes_of,
)


def _constants(tensor: Tensor) -> Elements:
    elements = constant_elements(tensor)
    if elements is None:
        raise NotTrackedError
    return elements


def _ordering(lane: Elements, descending: bool) -> list[int]:
    """The places of the elements in sorted order. Equal ones keep theirs."""
    return sorted(range(len(lane)), key=cast(tuple[float, ...], lane).__getitem__, reverse=descending)


def _arg_extreme(descending: bool) -> Callable[..., Elements]:
    def evaluate(tensor: Tensor, dimension: Tensor) -> Elements:
        source = Array(sizes_of(tensor), _constants(tensor))
        return tuple(_ordering(lane, descending)[0] for lane in source.lanes(axes_of(dimension, len(source.sizes))))

    return evaluate


partial_values("ArgMax")(_arg_extreme(descending=True))
partial_values("ArgMin")(_arg_extreme(descending=False))
