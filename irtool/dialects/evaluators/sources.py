"""Where values come from: constants, and the shapes of tensors."""

from irtool.dialects.registry import evaluator
from irtool.shapes import Dims, Element, Tensor, as_size


@evaluator("Const HostConst arith.constant")
def constant(*, value: Tensor) -> tuple[Element, ...] | None:
    return value.value


@evaluator("Shape")
def shape(tensor: Tensor) -> Dims | None:
    return None if tensor.shape is None else tuple(map(as_size, tensor.shape))
