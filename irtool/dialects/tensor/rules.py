"""The shapes of the `tensor` dialect's results.

Ops such as `empty` and `extract_slice` have none: they take an operand for each `?` in the result's type, which a
sharper type would contradict.
"""

from irtool.dialects.tf.rules.common import scalar, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import Shape, Tensor, element_count, same

rule("tensor.cast")(unchanged)
rule("tensor.dim tensor.extract tensor.rank")(scalar)


@rule("tensor.from_elements")
def from_elements(*elements: Tensor, declared: list[Tensor]) -> Shape:
    return declared[0].shape


@rule("tensor.reshape")
def reshape(source: Tensor, shape: Tensor) -> Shape:
    sizes = shape.ints()
    same(element_count(source.shape), element_count(sizes))
    return sizes
