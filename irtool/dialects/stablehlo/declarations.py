"""What `stablehlo` and `chlo` declare of each op. `ops.tsv` describes each constraint in MLIR's words."""

import json
import os
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from irtool import ir
from irtool.dialects.stablehlo import bounds
from irtool.dialects.stablehlo.attributes import parts_of
from irtool.opdefs.declaration import AttributeConstraint, Declaration, attribute_constraint
from irtool.opdefs.families import DIALECTS_FOLDER
from irtool.opdefs.op_table import OpTable
from irtool.values.quantized_types import quantized

TOKEN = ir.NamedType("!stablehlo.token")

_TENSOR = re.compile(
    r"(?P<sizes>ranked |statically shaped (?:or single bounded dimension )?)?(?:(?P<rank>\d)(?:D|-dimensional) )?"
    r"(?:integer )?tensor of (?P<elements>.*?) values"
)
_ELEMENTS = {
    "bool": r"i1",
    "index": r"index",
    "integer": r"[su]?i\d+",
    "2/4/8/16/32/64-bit integer": r"u?i(2|4|8|16|32|64)",
    "2/4/8/16/32/64-bit signless integer": r"i(2|4|8|16|32|64)",
    "32-bit signless integer": r"i32",
    "32-bit unsigned integer": r"ui32",
    "4/6/8/16/32/64-bit float": r"f[468]E\w+|b?f16|f32|f64",
    "32/64-bit float": r"f32|f64",
    "complex type with 32/64-bit float elements": r"complex<f(32|64)>",
    "per-tensor integer quantized": r"!quant\.uniform<[iu](2|4|8|16|32)(<.*?>)?:\w+,.*",
    "per-axis integer quantized": r"!quant\.uniform<[iu](2|4|8|16|32)(<.*?>)?:\w+:\d+,.*",
}


class _Tensors(NamedTuple):
    sizes: str
    rank: int | None
    elements: re.Pattern[str]

    def accepts(self, type: ir.TensorType) -> bool:
        if not self.elements.fullmatch(type.element.text):
            return False
        if type.shape is None:
            return not self.sizes and self.rank is None
        if self.rank not in (None, len(type.shape)) or not _has_scale_for_each_index(type.shape, type.element):
            return False
        if "static" not in self.sizes or type.is_static:
            return True
        limits = bounds.read(type.encoding or "") or ()
        return "bounded" in self.sizes and type.shape.count(None) == 1 == len(limits) - limits.count(None)


def _has_scale_for_each_index(shape: tuple[int | None, ...], element: ir.Type) -> bool:
    stored = quantized(element.text)
    if stored is None or stored.axis is None:
        return True
    return stored.axis < len(shape) and shape[stored.axis] in (None, len(stored.parameters))


@cache
def _tensors(description: str) -> list[_Tensors]:
    return [
        _Tensors(
            found["sizes"] or "",
            int(found["rank"]) if found["rank"] else None,
            re.compile("|".join(f"(?:{_ELEMENTS[kind]})" for kind in found["elements"].split(" or "))),
        )
        for found in _TENSOR.finditer(description)
    ]


class _Port(NamedTuple):
    description: str
    is_variadic: bool

    def accepts(self, type: ir.Type) -> bool:
        whole, _, members = self.description.partition("nested tuple")
        if not isinstance(type, ir.TupleType):
            return _accepts(self.description if "or nested" in self.description else whole, type)
        return bool(members) and all(_accepts(members, member) for member in flattened([type]))


@lru_cache(maxsize=4096)
def _accepts(description: str, type: ir.Type) -> bool:
    if isinstance(type, ir.TensorType):
        return any(tensors.accepts(type) for tensors in _tensors(description))
    if type.text.startswith("!stablehlo.future<"):  # It is newer than the table.
        return "token" in description
    return "token" in description if type is TOKEN else type.text.startswith("memref") and "memref" in description


def flattened(types: list[ir.Type]) -> list[ir.Type]:
    """With the members of each tuple in its place."""
    return [leaf for type in types for leaf in (flattened([*type.items]) if isinstance(type, ir.TupleType) else [type])]


_MNEMONICS = {
    "Attribute that models the algorithm constraints to use for computing dot.": "dot_algorithm",
    "Attribute that models the dimension information for dot.": "dot",
    "Attribute that models the dimension information for gather": "gather",
    "Attribute that models the dimension information for ragged dot.": "ragged_dot",
    "Attribute that models the dimension information for scatter": "scatter",
    "Structure of dimension information for conv op": "conv",
    "The requested accuracy for transcendental unary ops.": "result_accuracy",
    "Transpose options": "transpose",
    "Which comparison operation to perform.": "comparison_direction",
    "Which comparison type to use.": "comparison_type",
    "XLA PRNG algorithm to be used.": "rng_algorithm",
    "XLA PRNG distribution to be used.": "rng_distribution",
    "XLA fast fourier transform type.": "fft_type",
    "two 64-bit integers 'handle' and 'type'": "channel_handle",
}
_ARRAYS = {
    "Aliasing attribute for outputs and operands of CustomCall": "output_operand_alias",
    "Precision Config attribute": "precision",
}


def _is_tensor_of(attribute: ir.Attribute, element: ir.Type) -> bool:
    type = attribute.type if isinstance(attribute, ir.DenseAttr) else None
    return isinstance(type, ir.TensorType) and type.element is element


def _is_layout(attribute: ir.Attribute) -> bool:
    type = attribute.type if isinstance(attribute, ir.DenseAttr) else None
    return isinstance(type, ir.TensorType) and type.element is ir.INDEX and len(type.shape or ()) == 1


_KINDS: dict[str, tuple[type[ir.Attribute], Callable[[Any], bool]]] = {
    "64-bit signless integer elements attribute": (ir.DenseAttr, lambda dense: _is_tensor_of(dense, ir.I64)),
    "Array of layout (1D tensor of index type) attributes": (ir.ArrayAttr, lambda a: all(map(_is_layout, a.items))),
    "Custom call API version": (ir.IntegerAttr, lambda n: getattr(n, "type", None) is ir.I32 and 0 <= n.value <= 4),
    "TypedAttr instance": (
        ir.Attribute,
        lambda value: hasattr(value, "type") or isinstance(value, ir.BoolAttr | ir.OpaqueAttr),
    ),
    "flat symbol ref array attribute": (
        ir.ArrayAttr,
        lambda array: all(isinstance(item, ir.SymbolRefAttr) and not item.nested for item in array.items),
    ),
    "i64 dense array attribute": (ir.DenseArrayAttr, lambda array: array.element is ir.I64),
    "string attribute or dictionary of named attribute values": (
        ir.Attribute,
        lambda value: isinstance(value, ir.StringAttr | ir.DictAttr),
    ),
}
_LEAST = {" whose value is non-negative": 0, " whose value is positive": 1}


def _attribute_constraint(dialect: str, name: str, description: str) -> AttributeConstraint:
    def is_own(attribute: ir.Attribute, mnemonic: str) -> bool:
        parts = parts_of(attribute.text) if isinstance(attribute, ir.OpaqueAttr) else None
        return parts is not None and (parts.dialect, parts.mnemonic) == (dialect, mnemonic)

    if name == "replica_groups":  # Versions newer than the table may name the axes of a mesh instead.
        holds = _KINDS[description][1]
        return AttributeConstraint(description, ir.Attribute, lambda it: isinstance(it, ir.OpaqueAttr) or holds(it))
    if description in _MNEMONICS:
        return AttributeConstraint(description, ir.OpaqueAttr, lambda it: is_own(it, _MNEMONICS[description]))
    if description in _ARRAYS:
        mnemonic = _ARRAYS[description]
        return AttributeConstraint(description, ir.ArrayAttr, lambda it: all(is_own(x, mnemonic) for x in it.items))
    if description in _KINDS:
        return AttributeConstraint(description, *_KINDS[description])
    known = description
    for phrase, least in _LEAST.items():
        known = known.replace(phrase, f" whose minimum value is {least}")
    return attribute_constraint(known)._replace(description=description)


@cache
def _table(dialect: str) -> OpTable:
    return OpTable(os.path.join(DIALECTS_FOLDER, dialect, "ops.tsv"))


_NEWER = OpTable(os.path.join(DIALECTS_FOLDER, "stablehlo", "newer_ops.tsv"))


def declare(op: str) -> Declaration | None:
    dialect = op.partition(".")[0]
    row = _NEWER.row(op) or _table(dialect).row(op)
    if row is None:
        return None

    def port(number: int) -> _Port:
        description = _table(dialect).row(f"type {number}") or ""
        return _Port(description, description.startswith("variadic"))

    operands, results, attributes, required, regions, traits = json.loads(row)
    return Declaration(
        list(map(port, operands)),
        list(map(port, results)),
        {name: _attribute_constraint(dialect, name, description) for name, description in attributes.items()},
        required,
        None if op == "stablehlo.composite" else regions,  # Versions newer than the table give it regions.
        [[trait] for trait in traits],
    )
