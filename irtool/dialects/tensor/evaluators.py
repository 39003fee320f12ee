"""The values of the `tensor` dialect's ops."""

from irtool.dialects.tf.evaluators.indexing import Elements, array
from irtool.dialects.tf.evaluators.sources import rank, same_elements
from irtool.opdefs.parts import evaluator
from irtool.shapes import UNKNOWN, Tensor, as_size

evaluator("tensor.cast tensor.reshape")(same_elements)
evaluator("tensor.rank")(rank)


@evaluator("tensor.dim")
def dim(tensor: Tensor, axis: Tensor) -> Elements | None:
    index = axis.scalar()
    return (as_size(tensor.dim(index)),) if isinstance(index, int) and index >= 0 else None


@evaluator("tensor.from_elements")
def from_elements(*elements: Tensor) -> Elements:
    return tuple(element.value[0] if element.value else UNKNOWN for element in elements)


@evaluator("tensor.extract")
def extract(tensor: Tensor, *indices: Tensor) -> Elements:
    return array(tensor).take((axis, [index.scalar()]) for axis, index in enumerate(indices))
