"""What the families' patterns and folders share: making what replaces an op, as TensorFlow does."""

from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.opdefs.registry import definition_of
from irtool.rewrite import Rewriter, constant_of
from irtool.rewrite.builder import Operand
from irtool.rewrite.constants import dense, layout_of
from irtool.rewrite.rewriter import without
from irtool.verifier.types import element, rank, shape, static


def placement(op: ir.Operation) -> dict[str, ir.Attribute]:
    """The device and the private attributes, which an op hands on to those that replace it."""
    return {name: value for name, value in op.attributes.items() if name == "device" or name.startswith("_")}


def derived(
    rewriter: Rewriter,
    op: ir.Operation,
    name: str,
    operands: Sequence[Operand | Sequence[Operand]],
    types: Sequence[ir.Type] | None = None,
    **attributes: Any,
) -> ir.Operation:
    """A new op with the placement of `op` and, unless `types` is given, with its result types."""
    types = ir.types_of(op.results) if types is None else types
    return rewriter.create(name, operands, {**attributes, **placement(op)}, types=types)


def given(op: ir.Operation, names: str) -> dict[str, Any]:
    """These attributes of `op`, with the defaults of those that it lacks."""
    signature = definition_of(op.name).signature
    defaults = signature.defaults if signature else {}
    return {name: op.attributes[name] if name in op.attributes else defaults.get(name) for name in names.split()}


def static_sizes(type: ir.Type) -> tuple[int, ...] | None:
    """The shape, if all of it is known."""
    return static(type.shape) if isinstance(type, ir.TensorType) else None


def element_of(value: ir.Value) -> ir.Type:
    return element(value.type)


def broadcast_shape(shapes: Sequence[ir.StaticShape]) -> ir.StaticShape:
    """What the shapes broadcast to, if they are sure to be compatible. None otherwise."""
    ranked = [each for each in shapes if each is not None]
    if len(ranked) < len(shapes):
        return None
    sizes = []
    for axis in range(-max(map(len, ranked)), 0):
        others = [each[axis] for each in ranked if -axis <= len(each) and each[axis] != 1]
        if len(set(others)) > 1 or others.count(None) > 1:
            return None
        sizes.append(others[0] if others else 1)
    return tuple(sizes)


def keeps_shape(value: ir.Value, other: ir.Value) -> bool:
    """Whether broadcasting `value` with `other` is sure to give the shape of `value`."""
    sizes = shape(value)
    return rank(other) == 0 or (sizes is not None and broadcast_shape([sizes, shape(other)]) == sizes)


def if_same_type(op: ir.Operation, value: ir.Value) -> ir.Value | None:
    return value if value.type is op.results[0].type else None


def repeated(constant: ir.Value, type: ir.Type) -> ir.DenseAttr | None:
    """The one element of a splat, throughout a type of static shape."""
    attribute, sizes = constant_of(constant), static_sizes(type)
    if not isinstance(attribute, ir.DenseAttr) or sizes is None:
        return None
    return dense(attribute.data, sizes, layout_of(attribute)[1])


def drop_yielded(region: ir.Region, positions: set[int], rewriter: Rewriter) -> None:
    if terminator := region.blocks[0].last:
        rewriter.set_operands(terminator, without(terminator.operands, positions))
