"""What MLIR declares of an op: the types of its operands and results, its attributes and its traits.

It is narrower than a `Signature`, which is what the runtime takes. A dialect's declarations are the rows of its
`declarations.tsv`, which `tools/generate_declarations.py` writes, or come from `declare(op)` in its `declarations.py`.
"""

import json
import os
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from irtool import ir
from irtool.opdefs.families import DIALECTS_FOLDER, DIALECTS_PACKAGE, built_in_dialects
from irtool.opdefs.op_table import OpTable

QUANTIZED = "!quant."
"""Stands for all the element types that start with it."""


class PortConstraint(Protocol):
    """What an operand or a result, or each of a list of them, must be."""

    @property
    def description(self) -> str: ...

    @property
    def is_variadic(self) -> bool: ...

    def accepts(self, type: ir.Type) -> bool: ...


class TypeConstraint(NamedTuple):
    """A tensor of one of `elements`, and of one of `ranks`; None allows any. With no description, any type will do."""

    description: str
    is_variadic: bool = False
    elements: frozenset[str] | None = None
    ranks: frozenset[int] | None = None

    def accepts(self, type: ir.Type) -> bool:
        if not self.description:
            return True
        if not isinstance(type, ir.TensorType):
            return False
        if self.ranks is not None and (type.shape is None or len(type.shape) not in self.ranks):
            return False
        return self.elements is None or _element_name(type.element) in self.elements


ANY_TENSOR = TypeConstraint("tensor of any type values")


@lru_cache(maxsize=1024)
def _element_name(element: ir.Type) -> str:
    if isinstance(element, ir.HandleType):
        return f"!tf_type.{element.kind}"
    return QUANTIZED if element.text.startswith(QUANTIZED) else element.text


class AttributeConstraint(NamedTuple):
    """`storage` is the class of the attribute. A property of another class cannot even be read."""

    description: str
    storage: type[ir.Attribute]
    holds: Callable[[Any], bool]

    def accepts(self, attribute: ir.Attribute) -> bool:
        return self.can_store(attribute) and self.holds(attribute)

    def can_store(self, attribute: ir.Attribute) -> bool:
        is_bool_as_integer = self.storage is ir.IntegerAttr and isinstance(attribute, ir.BoolAttr)
        return is_bool_as_integer or isinstance(attribute, self.storage)


class Declaration(NamedTuple):
    """`regions` is None for any number. A trait is its name in MLIR, followed by its arguments."""

    operands: Sequence[PortConstraint]
    results: Sequence[PortConstraint]
    attributes: dict[str, AttributeConstraint]
    required: list[str]
    regions: int | None
    traits: list[list[Any]]


def _is_integer(attribute: ir.Attribute, type: ir.Type) -> bool:
    return isinstance(attribute, ir.IntegerAttr) and attribute.type is type


def _each(holds: Callable[[ir.Attribute], bool]) -> Callable[[ir.ArrayAttr], bool]:
    return lambda array: all(map(holds, array.items))


def _each_of(kind: type[ir.Attribute]) -> Callable[[ir.ArrayAttr], bool]:
    return _each(lambda item: isinstance(item, kind))


def _always(_: ir.Attribute) -> bool:
    return True


_KINDS: dict[str, tuple[type[ir.Attribute], Callable[[Any], bool]]] = {
    "'NHWC' or 'NCHW' convnet data format": (ir.StringAttr, lambda string: string.value in ("NHWC", "NCHW")),
    "32-bit float array attribute": (
        ir.ArrayAttr,
        _each(lambda item: isinstance(item, ir.FloatAttr) and item.type is ir.F32),
    ),
    "32-bit float attribute": (ir.FloatAttr, lambda number: number.type is ir.F32),
    "32-bit integer array attribute": (ir.ArrayAttr, _each(lambda item: _is_integer(item, ir.I32))),
    "32-bit signless integer attribute": (ir.IntegerAttr, lambda number: _is_integer(number, ir.I32)),
    "64-bit integer array attribute": (ir.ArrayAttr, _each(lambda item: _is_integer(item, ir.I64))),
    "64-bit signless integer attribute": (ir.IntegerAttr, lambda number: _is_integer(number, ir.I64)),
    "Array of dictionary attributes": (ir.ArrayAttr, _each_of(ir.DictAttr)),
    "TensorFlow shape attribute": (ir.Attribute, lambda attribute: isinstance(attribute, ir.ShapeAttr)),
    "any type attribute": (ir.TypeAttr, _always),
    "array attribute": (ir.ArrayAttr, _always),
    "bool attribute": (ir.BoolAttr, _always),
    "constant vector/tensor attribute": (ir.ElementsAttr, _always),
    "dictionary of named attribute values": (ir.DictAttr, _always),
    "flat symbol reference attribute": (ir.SymbolRefAttr, lambda reference: not reference.nested),
    "i1 dense array attribute": (ir.DenseArrayAttr, lambda array: array.element is ir.I1),
    "string array attribute": (ir.ArrayAttr, _each_of(ir.StringAttr)),
    "string attribute": (ir.StringAttr, _always),
    "symbol ref array attribute": (ir.ArrayAttr, _each_of(ir.SymbolRefAttr)),
    "symbol reference attribute": (ir.SymbolRefAttr, _always),
    "tensorflow shape attribute array": (ir.ArrayAttr, _each_of(ir.ShapeAttr)),
    "tensorflow symbol ref array attribute": (ir.ArrayAttr, _each_of(ir.SymbolRefAttr)),
    "type array attribute": (ir.ArrayAttr, _each_of(ir.TypeAttr)),
    "unit attribute": (ir.UnitAttr, _always),
}


@cache
def attribute_constraint(description: str) -> AttributeConstraint:
    """The constraint that MLIR describes in these words: a kind, and perhaps a minimum or a choice of values."""
    kind, _, choices = description.partition(" whose value is ")
    kind, _, minimum = kind.partition(" whose minimum value is ")
    kind, _, fewest = kind.removesuffix(" elements").partition(" with at least ")
    storage, is_of_kind = _KINDS[kind]

    def holds(attribute: Any) -> bool:
        return (
            is_of_kind(attribute)
            and (not choices or attribute.value in choices.split(", or "))
            and (not minimum or attribute.value >= int(minimum))
            and (not fewest or len(attribute.items) >= int(fewest))
        )

    return AttributeConstraint(description, storage, holds)


@cache
def _type_constraint(table: OpTable, number: int) -> TypeConstraint:
    description, is_variadic, elements, ranks = json.loads(table.row(f"type {number}") or "")
    return TypeConstraint(
        description, is_variadic, elements and frozenset(elements.split()), ranks and frozenset(ranks)
    )


@lru_cache(maxsize=4096)
def declaration_of(op: str) -> Declaration | None:
    dialect = op.partition(".")[0]
    declare = _declarer(dialect) if dialect in built_in_dialects() else None
    return declare(op) if declare else None


@cache
def _declarer(dialect: str) -> Callable[[str], Declaration | None] | None:
    path = os.path.join(DIALECTS_FOLDER, dialect, "declarations")
    if os.path.exists(f"{path}.tsv"):
        return partial(_from_table, OpTable(f"{path}.tsv"))
    return import_module(f"{DIALECTS_PACKAGE}.{dialect}.declarations").declare if os.path.exists(f"{path}.py") else None


def _from_table(table: OpTable, op: str) -> Declaration | None:
    row = table.row(op)
    if row is None:
        return None
    operands, results, attributes, required, regions, traits = json.loads(row)
    return Declaration(
        [_type_constraint(table, number) for number in operands],
        [_type_constraint(table, number) for number in results],
        {name: attribute_constraint(description) for name, description in attributes.items()},
        required,
        regions,
        traits,
    )


def unreadable_property(op: str, properties: ir.DictAttr) -> str | None:
    """The name of the first property whose value is not even of the right class."""
    declaration = declaration_of(op)
    for name, attribute in properties.entries:
        constraint = declaration.attributes.get(name) if declaration else None
        if constraint and not constraint.can_store(attribute):
            return name
    return None
