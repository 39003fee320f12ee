"""Where values come from: constants, the shapes of tensors, and ops that pass a value on."""

from irtool.opdefs.common_rules import Operand
from irtool.shapes import Dims, Tensor, as_size
from irtool.values.indexing import Elements


def same_elements(tensor: Tensor, *others: Operand) -> Elements | None:
    return tensor.value


def shape(tensor: Tensor) -> Dims | None:
    return None if tensor.shape is None else tuple(map(as_size, tensor.shape))


def rank(tensor: Tensor) -> Elements | None:
    return None if tensor.shape is None else (len(tensor.shape),)
