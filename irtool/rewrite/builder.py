"""Making ops at an insertion point."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from irtool import ir
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.registry import dialect_of, find_dialect
from irtool.rewrite.constants import tensor_attribute
from irtool.rewrite.inference import attribute_for, result_types
from irtool.rewrite.spelling import check_attribute_names, check_op_name
from irtool.syntax.forms import i32_array
from irtool.syntax.op_forms import op_form

Operand = ir.Value | ir.Operation
"""An op with one result stands for that result."""

_SEGMENT_SIZES = "operandSegmentSizes"
_DEFAULT_DIALECT = "tf"


class Builder:
    """New ops go where `before`, `after` or `at_end` last said, in the order in which they are made.

    They take the location of `origin`, which `before` and `after` set. Casts and constants are of its dialect.
    """

    def __init__(self) -> None:
        self.origin: ir.Operation | None = None
        self._block: ir.Block | None = None
        self._following: ir.Operation | None = None

    def before(self, op: ir.Operation) -> Self:
        self.origin, self._block, self._following = op, op.block, op
        return self

    def after(self, op: ir.Operation) -> Self:
        self.origin, self._block, self._following = op, op.block, op.next
        return self

    def at_end(self, block: ir.Block) -> Self:
        self.origin, self._block, self._following = self.origin or block.parent, block, None
        return self

    def insert(self, op: ir.Operation) -> ir.Operation:
        """Put an op at the insertion point. One that has a location keeps it."""
        if self._following:
            op.insert_before(self._following)
        elif self._block:
            self._block.append(op)
        else:
            raise ValueError("the builder has no insertion point: call before(op), after(op) or at_end(block)")
        if self.origin and op.position < 0 and op.location is None:
            op.position, op.location = self.origin.position, self.origin.location
        return op

    def create(
        self,
        name: str,
        operands: Sequence[Operand | Sequence[Operand]] = (),
        attributes: Mapping[str, Any] | ir.DictAttr = ir.NO_ATTRIBUTES,
        *,
        types: Sequence[ir.Type] | None = None,
        regions: Sequence[ir.Region | ir.Block] = (),
        successors: Sequence[ir.Block] = (),
    ) -> ir.Operation:
        """A list among the operands is a variadic one. Attributes may be plain values; those that are None are left
        out. Without `types`, the op's shape rule gives the result types. A block stands for a region of one.
        """
        check_op_name(name)
        groups = [[*map(value_of, each)] if isinstance(each, list | tuple) else [value_of(each)] for each in operands]
        values = [value for group in groups for value in group]
        given = {key: value for key, value in attributes.items() if value is not None}
        check_attribute_names(name, given, self.origin)
        attributes = ir.DictAttr.of({key: attribute_for(name, key, value) for key, value in given.items()})
        if _SEGMENT_SIZES in op_form(name).properties and _SEGMENT_SIZES not in attributes:
            attributes = attributes.updated({_SEGMENT_SIZES: i32_array([len(group) for group in groups])})
        if types is None:
            types = result_types(name, values, attributes)
        bodies = [ir.Region([each]) if isinstance(each, ir.Block) else each for each in regions]
        return self.insert(ir.Operation(name, values, types, attributes, bodies, successors))

    def constant(self, value: Any, element: ir.Type | None = None) -> ir.Value:
        """From an attribute, an array, or Python's values and lists, whose numbers default to `i32` and `f32`."""
        attribute = value if isinstance(value, ir.Attribute) else tensor_attribute(value, element)
        if not isinstance(attribute, ir.ElementsAttr | ir.IntegerAttr | ir.FloatAttr):
            raise TypeError(f"a constant cannot hold {attribute!r:.60}")
        for dialect in (self.origin and dialect_of(self.origin.name), find_dialect(_DEFAULT_DIALECT)):
            if op := dialect and dialect.constant and dialect.constant(attribute, attribute.type):
                return self.insert(op).results[0]
        raise TypeError(f"no dialect here has a constant of the type {attribute.type}")

    def cast(self, operand: Operand, type: ir.Type) -> ir.Value:
        """The same tensor under a type with another shape. Nothing is made if it has that type."""
        value = value_of(operand)
        if value.type is type:
            return value
        if changes_dtype(value.type, type):
            raise TypeError(f"cannot cast {value.type} to {type}: only the shape may differ, never the dtype")
        for dialect in (self.origin and dialect_of(self.origin.name), find_dialect("tensor")):
            if op := dialect and dialect.cast and dialect.cast(value, type):
                return self.insert(op).results[0]
        raise TypeError(f"cannot cast {value.type} to {type}")


def changes_dtype(old: ir.Type, new: ir.Type) -> bool:
    """A reference has the dtype that it refers to, and what a handle holds is not part of its dtype."""
    if not isinstance(old, ir.TensorType) or not isinstance(new, ir.TensorType):
        return False
    return old.element is not new.element and dtype_of(old.element) != dtype_of(new.element)


def value_of(operand: object) -> ir.Value:
    if isinstance(operand, ir.Value):
        return operand
    if isinstance(operand, ir.Operation) and len(operand.results) == 1:
        return operand.results[0]
    raise TypeError(f"expected a value or an op with one result, not {operand!r:.60}; `constant` makes one of a number")
