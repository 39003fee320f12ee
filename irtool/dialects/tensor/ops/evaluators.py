"""The values of the `tensor` dialect's ops."""

from irtool.dialects.tf.ops.old_evaluators_sources import rank, same_elements
from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Tensor, as_size
from irtool.values.indexing import Elements, array

partial_values("tensor.cast tensor.reshape")(same_elements)
partial_values("tensor.rank")(rank)


@partial_values("tensor.dim")
def dim(tensor: Tensor, axis: Tensor) -> Elements | None:
    index = axis.scalar()
    return (as_size(tensor.dim(index)),) if isinstance(index, int) and index >= 0 else None


@partial_values("tensor.from_elements")
def from_elements(*elements: Tensor) -> Elements:
    return tuple(element.value[0] if element.value else UNKNOWN for element in elements)


@partial_values("tensor.extract")
def extract(tensor: Tensor, *indices: Tensor) -> Elements:
    return array(tensor).take((axis, [index.scalar()]) for axis, index in enumerate(indices))
