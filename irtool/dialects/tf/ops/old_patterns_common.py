"""Making the op that replaces another, as TensorFlow's patterns do."""

from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.registry import definition_of
from irtool.rewrite import Rewriter
from irtool.rewrite.builder import Operand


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


def setting(op: ir.Operation, name: str) -> Any:
    """An attribute, or its default, as a plain value."""
    value = given(op, name)[name]
    return plain_value(value) if isinstance(value, ir.Attribute) else value


def shape_of(value: ir.Value) -> ir.StaticShape:
    return value.type.shape if isinstance(value.type, ir.TensorType) else None


def rank_of(value: ir.Value) -> int | None:
    shape = shape_of(value)
    return None if shape is None else len(shape)


def static_sizes(type: ir.Type) -> tuple[int, ...] | None:
    """The shape, if all of it is known."""
    if not isinstance(type, ir.TensorType) or type.shape is None or None in type.shape:
        return None
    return tuple([size or 0 for size in type.shape])


def element_of(value: ir.Value) -> ir.Type:
    return value.type.element if isinstance(value.type, ir.TensorType) else value.type


def broadcast_shape(shapes: Sequence[ir.StaticShape]) -> ir.StaticShape:
    """What the shapes broadcast to, if they are sure to be compatible. None otherwise."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes):
        return None
    sizes = []
    for axis in range(-max(map(len, ranked)), 0):
        others = [shape[axis] for shape in ranked if -axis <= len(shape) and shape[axis] != 1]
        if len(set(others)) > 1 or others.count(None) > 1:
            return None
        sizes.append(others[0] if others else 1)
    return tuple(sizes)


def keeps_shape(value: ir.Value, other: ir.Value) -> bool:
    """Whether broadcasting `value` with `other` is sure to give the shape of `value`."""
    shape = shape_of(value)
    return rank_of(other) == 0 or (shape is not None and broadcast_shape([shape, shape_of(other)]) == shape)
