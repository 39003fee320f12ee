"""What TensorFlow knows of a value beyond its type. Our evaluators know more, so rules are shown only this."""

from irtool import ir
from irtool.dialects.conversion import shape_of, tensor_of
from irtool.interning import Interned
from irtool.shapes import Dims, Element, Tensor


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


NOTHING = Known()


def constant_only(known: Known | None) -> Known | None:
    """What survives an Identity, an island or a call: a whole constant, but no single elements."""
    if known is None or known.constant is None:
        return None
    return Known(known.constant, known.splat) if known.producer else known


def shown_to_rule(type: ir.Type, known: Known, partial: bool) -> Tensor:
    """An operand as a shape function sees it. `partial` shows it the traced elements too."""
    if known.constant:
        return known.constant
    tensor = tensor_of(type)
    if any(subtype.shape is None for subtype in tensor.subtypes):
        tensor = tensor._replace(handle=None)
    if tensor.shape is None:
        return tensor._replace(shape=shape_of(known.output_shape))
    return tensor._replace(value=known.elements) if partial else tensor
