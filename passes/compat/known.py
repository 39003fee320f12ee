"""What TensorFlow knows of a value beyond its type. Our evaluators know more, so rules are shown only this."""

from functools import lru_cache

from irtool import ir
from irtool.interning import Interned, computed
from irtool.opdefs.conversion import shape_of, tensor_of
from irtool.shapes import Dims, Element, Tensor, element_count

from .combining import is_static


class Known(Interned):
    """`constant` is set for a folded value, even one too large for its elements to be tracked.

    `splat` is the value of all its elements, if they have one.
    `elements` are those of a vector that can be traced one by one, and `producer` is the op that they come from.
    `output_shape` is an argument's `tf._output_shapes`.
    """

    constant: Tensor | None = None
    splat: Element | None = None
    elements: Dims | None = None
    producer: str = ""
    output_shape: ir.StaticShape = None

    @computed
    def passed_on(self) -> "Known | None":
        """What survives an Identity, an island or a call: a whole constant, but no single elements."""
        return Known(self.constant, self.splat) if self.constant else None


NOTHING = Known()


@lru_cache(maxsize=4096)
def shown_to_rule(type: ir.Type, known: Known, partial: bool) -> Tensor:
    """An operand as a shape function sees it. `partial` shows it the traced elements too."""
    tensor = tensor_of(type)
    if known.constant:  # A Const's static type stands even if its value has another shape.
        fits = element_count(known.constant.shape) == element_count(tensor.shape)
        return tensor._replace(value=known.constant.value if fits else None) if is_static(type) else known.constant
    if any(subtype.shape is None for subtype in tensor.subtypes):
        tensor = tensor._replace(handle=None)
    if tensor.shape is None:
        return tensor._replace(shape=shape_of(known.output_shape))
    return tensor._replace(value=known.elements) if partial else tensor
