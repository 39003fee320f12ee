"""The single elements of a shape vector, which TensorFlow traces through constants and four ops, and no others."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inference import evaluate
from irtool.shapes import UNKNOWN, Dims, Tensor
from irtool.shapes.shape import MAX_RANK

from ...combining import shape
from ...known import Known
from ...op_sets import CONSTANTS

_FIRST_AXIS = Tensor((), "i64", (0,))


def traced_elements(op: ir.Operation, operands: Sequence[Known], type: ir.Type, constant: Tensor | None) -> Dims | None:
    """The elements of the one result of `op`, which has this type and perhaps this value."""
    length = _length(type) if op.name in _SHOWN or op.name in CONSTANTS else None
    if length is None:
        return None
    if op.name in CONSTANTS:
        elements = (*_sizes(constant), *[UNKNOWN] * length)[:length]
    else:
        node = Node(op.name, _SHOWN[op.name](op, operands, length), {}, ["i64"])
        elements = evaluate(node, [Tensor((length,), "i64")])[0].ints() or ()
    return elements if elements.count(UNKNOWN) < length else None


def _length(type: ir.Type) -> int | None:
    sizes = shape(type)
    return sizes[0] if sizes and len(sizes) == 1 and (sizes[0] or 0) <= MAX_RANK else None


def _sizes(constant: Tensor | None) -> Dims:
    elements = constant.value or () if constant else ()
    return tuple([element if type(element) is int and element >= 0 else UNKNOWN for element in elements])


def _vector(value: ir.Value, known: Known) -> Tensor:
    length = _length(value.type)
    return Tensor(None if length is None else (length,), "i64", known.elements)


def _concat_operands(op: ir.Operation, operands: Sequence[Known], length: int) -> list[Tensor]:
    """Nothing is traced from the first part of unknown length onward."""
    parts = []
    for part in map(_vector, op.operands[:-1], operands):
        count = part.dim(0)
        if not isinstance(count, int) or count > length:
            break
        parts.append(part)
        length -= count
    return [*parts, Tensor((length,), "i64"), _FIRST_AXIS]


def _gather_operands(op: ir.Operation, operands: Sequence[Known], length: int) -> list[Tensor]:
    has_constant_indices = len(operands) == 3 and operands[1].producer in CONSTANTS
    return [*map(_vector, op.operands[:2], operands), _FIRST_AXIS] if has_constant_indices else []


_SHOWN: dict[str, Callable[[ir.Operation, Sequence[Known], int], list[Tensor]]] = {
    "tf.ConcatV2": _concat_operands,
    "tf.GatherV2": _gather_operands,
    "tf.Pack": lambda op, operands, length: [Tensor((), "i64", _sizes(each.constant)[:1] or None) for each in operands],
    "tf.Shape": lambda op, operands, length: [tensor_of(op.operands[0].type)],
}
"""The operands as the op's values may see them."""
