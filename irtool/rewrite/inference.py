"""What the builder works out for itself: attributes from plain values, and result types from shape rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import constant_of as tensor_constant
from irtool.opdefs.conversion import element_type, plain_attributes, tensor_of, type_of
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Signature, port_lengths
from irtool.rewrite.constants import constant_of, from_array
from irtool.shapes import ShapeError, Tensor


def attribute_of(value: Any, kind: str = "") -> ir.Attribute:
    """`kind` is the attribute's in the op's signature, if known: it tells a shape from a list, a name from a string."""
    if isinstance(value, str) and kind in ("func", "type"):
        return ir.SymbolRefAttr(value) if kind == "func" else ir.TypeAttr(element_type(value))
    if isinstance(value, list | tuple) and kind == "shape":
        return ir.ShapeAttr(tuple([None if size == -1 else size for size in value]))
    if isinstance(value, list | tuple) and kind.startswith("list("):
        return ir.ArrayAttr(tuple([attribute_of(item, kind.removeprefix("list(")[:-1]) for item in value]))
    if getattr(value, "ndim", 0):
        return from_array(value)
    return ir.attribute_of(float(value) if kind == "float" and isinstance(value, int) else value)


def known_tensor(value: ir.Value) -> Tensor:
    """What a rule may know of a value without any analysis: its type, and its elements if it is a small constant."""
    attribute = constant_of(value)
    return tensor_constant(attribute) if isinstance(attribute, ir.ElementsAttr) else tensor_of(value.type)


def result_types(name: str, operands: Sequence[ir.Value], attributes: ir.DictAttr) -> list[ir.Type]:
    """An op without a signature is taken to have one result, with the dtype of its first operand."""
    definition = definition_of(name)
    tensors, plain = [known_tensor(operand) for operand in operands], plain_attributes(attributes)
    if definition.signature:
        dtypes = _result_dtypes(definition.signature, tensors, plain)
    else:
        dtypes = [tensor.dtype for tensor in tensors[:1]]
    if dtypes == [] and definition.signature:
        return []
    if not dtypes or not all(dtypes) or definition.infer is None:
        raise ValueError(f"cannot tell the result types of '{name}': pass types=[...]")
    try:
        results = apply_rule(definition.infer, Node(name, tensors, plain, dtypes))
    except ShapeError as error:
        raise ValueError(f"cannot make '{name}': {error}") from None
    return [type_of(result, ir.TensorType(None, element_type(result.dtype))) for result in results]


def _result_dtypes(signature: Signature, operands: Sequence[Tensor], given: Mapping[str, Any]) -> list[str] | None:
    """None if the operands and attributes do not say."""
    attributes = {**signature.defaults, **given}
    lengths = given.get("operandSegmentSizes") or port_lengths(signature.operands, len(operands), given) or ()
    start = 0
    for port, length in zip(signature.operands, lengths, strict=False):
        dtypes = [operand.dtype for operand in operands[start : start + length]]
        start += length
        if port.length:
            attributes[port.length] = dtypes if port.length == port.type else length
        if dtypes and port.length != port.type:
            attributes[port.type] = dtypes[0]
    results: list[str] = []
    for port in signature.results:
        dtype = attributes.get(port.type) if port.type in signature.attributes else port.type
        count = attributes.get(port.length) if port.length else 1
        if dtype is None or count is None:
            return None
        results += dtype if port.length == port.type else [dtype] * count
    return results
