"""The oneDNN ops mostly have the shape functions of the plain ops that they stand for."""

from collections.abc import Callable

from irtool.dialects.tf.ops.onednn import like_plain_op, rewritten_ops
from irtool.shapes import Shape, Tensor, with_rank

from . import quirk

_SIZE_OPERANDS = {
    "AvgPoolGrad": (0, 4),
    "AvgPool3DGrad": (0, 5),
    "Conv2DBackpropInput": (0, 4),
    "Conv3DBackpropInputV2": (0, 5),
    "Conv2DBackpropFilter": (1, 4),
    "Conv3DBackpropFilterV2": (1, 5),
}
"""For the gradients whose shape function reads only a vector of sizes: its position, and its length."""

_OWN_SHAPE_FUNCTIONS = ("Conv2D", "Conv3D", "Quantized")
"""How the names start of the ops that do not share the plain op's quirk."""


def _from_sizes(position: int, rank: int) -> Callable[..., list[Shape]]:
    def gradient(*operands: Tensor, result_dtypes: list[str]) -> list[Shape]:
        """TensorFlow looks at no operand but the sizes."""
        return [with_rank(operands[position].as_shape(), rank), *[None] * (len(result_dtypes) - 1)]

    return gradient


for _op, _name, _own in rewritten_ops():
    if _name in _SIZE_OPERANDS:
        quirk(_op)(_from_sizes(*_SIZE_OPERANDS[_name]))
    elif not _name.startswith(_OWN_SHAPE_FUNCTIONS) and (_quirk := like_plain_op(quirk, _name, _own)):
        quirk(_op)(_quirk)
