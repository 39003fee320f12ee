"""The single elements of a shape vector, which TensorFlow traces through these five ops and no others."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.opdefs.conversion import shape_of
from irtool.shapes import UNKNOWN, Dim, Dims, Tensor
from irtool.shapes.shape import MAX_RANK

from ...combining import shape
from ...known import Known
from ...op_sets import CONSTANTS


def traced_elements(op: ir.Operation, operands: Sequence[Known], type: ir.Type, constant: Tensor | None) -> Dims | None:
    """The elements of the one result of `op`, which has this type and perhaps this value."""
    length = _length(type) if op.name in _TRACERS or op.name in CONSTANTS else None
    if length is None or length > MAX_RANK:
        return None
    elements = _sizes(constant) if op.name in CONSTANTS else _TRACERS[op.name](op, operands)
    elements = (*elements, *[UNKNOWN] * length)[:length]
    return elements if elements.count(UNKNOWN) < length else None


def _length(type: ir.Type) -> int | None:
    sizes = shape(type)
    return sizes[0] if sizes and len(sizes) == 1 else None


def _sizes(constant: Tensor | None) -> Sequence[Dim]:
    elements = constant.value or () if constant else ()
    return [element if type(element) is int and element >= 0 else UNKNOWN for element in elements]


def _shape(op: ir.Operation, operands: Sequence[Known]) -> Sequence[Dim]:
    return shape_of(shape(op.operands[0].type)) or ()


def _pack(op: ir.Operation, operands: Sequence[Known]) -> Sequence[Dim]:
    return [(_sizes(operand.constant) or [UNKNOWN])[0] for operand in operands]


def _concat(op: ir.Operation, operands: Sequence[Known]) -> Sequence[Dim]:
    elements: list[Dim] = []
    for value, operand in zip(op.operands[:-1], operands, strict=False):
        length = _length(value.type)
        if length is None or length > MAX_RANK:
            break
        elements += operand.elements or [UNKNOWN] * length
    return elements


def _gather(op: ir.Operation, operands: Sequence[Known]) -> Sequence[Dim]:
    if len(operands) != 3 or operands[1].producer not in CONSTANTS:
        return ()
    source = dict(enumerate(operands[0].elements or ()))
    return [source.get(index, UNKNOWN) if isinstance(index, int) else UNKNOWN for index in operands[1].elements or ()]


_TRACERS: dict[str, Callable[[ir.Operation, Sequence[Known]], Sequence[Dim]]] = {
    "tf.ConcatV2": _concat,
    "tf.GatherV2": _gather,
    "tf.Pack": _pack,
    "tf.Shape": _shape,
}
