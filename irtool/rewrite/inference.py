"""What the builder works out for itself: attributes from plain values, and result types from shape rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import element_type, plain_attributes, tensor_of, tensor_of_constant, type_of
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.opdefs.signature import Signature, port_lengths
from irtool.rewrite.constants import from_array, tensor_attribute
from irtool.shapes import ShapeError, Tensor
from irtool.structure.queries import constant_of


def attribute_for(op: str, name: str, value: Any) -> ir.Attribute:
    """The attribute that a plain value stands for, as the op's signature or declaration says."""
    if isinstance(value, ir.Attribute):
        return value
    definition, declaration = definition_of(op), declaration_of(op)
    kind = definition.signature.attributes.get(name, "") if definition.signature else ""
    if kind == "tensor" or (name == "value" and Trait.CONSTANT in definition.traits):
        return tensor_attribute(value)
    constraint = declaration.attributes.get(name) if declaration and not kind else None
    if constraint is None:
        return attribute_of_kind(value, kind)
    for attribute in _readings(op, value):
        if constraint.accepts(attribute):
            return attribute
    raise ValueError(f"attribute '{name}' of '{op}' cannot be {value!r:.80}: it must be: {constraint.description}")


_READINGS: list[Callable[[Any], ir.Attribute]] = [
    ir.attribute_of,
    lambda value: ir.IntegerAttr(value, ir.I32),
    lambda value: ir.FloatAttr(value, ir.F32),
    lambda value: ir.DenseArrayAttr(ir.I64, value),
    lambda value: ir.DenseArrayAttr(ir.I1, value),
    lambda value: tensor_attribute(value, ir.I64),
    lambda value: tensor_attribute(value),
    lambda value: ir.SymbolRefAttr(value),
    lambda value: ir.ArrayAttr(tuple(map(ir.SymbolRefAttr, value))),
]


def _readings(op: str, value: Any) -> Iterator[ir.Attribute]:
    """The attributes that a plain value might mean."""
    dialect = dialect_of(op)
    if dialect and dialect.attribute_readings:
        yield from dialect.attribute_readings(value)
    for reading in _READINGS:
        try:
            attribute = reading(value)
        except (TypeError, ValueError):
            continue
        yield attribute


def attribute_of_kind(value: Any, kind: str = "") -> ir.Attribute:
    """`kind` is the attribute's in the op's signature, if known: it tells a shape from a list, a name from a string."""
    if isinstance(value, str) and kind in ("func", "type"):
        return ir.SymbolRefAttr(value) if kind == "func" else ir.TypeAttr(element_type(value))
    if isinstance(value, list | tuple) and kind == "shape":
        return ir.ShapeAttr(tuple([None if size == -1 else size for size in value]))
    if isinstance(value, list | tuple) and kind.startswith("list("):
        return ir.ArrayAttr(tuple([attribute_of_kind(item, kind.removeprefix("list(")[:-1]) for item in value]))
    if getattr(value, "ndim", 0):
        return from_array(value)
    return ir.attribute_of(float(value) if kind == "float" and isinstance(value, int) else value)


def known_tensor(value: ir.Value) -> Tensor:
    """What a rule may know of a value without any analysis: its type, and its elements if it is a small constant."""
    attribute = constant_of(value)
    return tensor_of_constant(attribute) if isinstance(attribute, ir.ElementsAttr) else tensor_of(value.type)


def result_types(name: str, operands: Sequence[ir.Value], attributes: ir.DictAttr) -> list[ir.Type]:
    """Unless its signature or its dialect says otherwise, an op has one result, of its first operand's dtype."""
    definition, value = definition_of(name), attributes.get("value")
    if Trait.CONSTANT in definition.traits and isinstance(value, ir.ElementsAttr | ir.IntegerAttr | ir.FloatAttr):
        return [value.type]
    if Trait.TERMINATOR in definition.traits:
        return []
    tensors, plain = [known_tensor(operand) for operand in operands], plain_attributes(attributes)
    if definition.signature:
        dtypes = _result_dtypes(definition.signature, tensors, plain)
    elif (dialect := dialect_of(name)) and dialect.result_dtypes:
        dtypes = list(dialect.result_dtypes(name, [tensor.dtype for tensor in tensors]))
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
    declaration = declaration_of(name)
    if declaration and not definition.signature and any(result.shape is None for result in results):
        raise ValueError(f"cannot tell the result shapes of '{name}': pass types=[...]")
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
