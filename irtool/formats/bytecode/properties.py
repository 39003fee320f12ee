"""An op's name, attributes and properties, as the text reader would give them.

An op's definition encodes its properties as bare values, so reading them takes a table of every op's layout. The
layouts change between releases of MLIR: an op may have several, of which the first that fits the bytes is taken.
"""

import os
import struct
from functools import lru_cache
from typing import Final, NamedTuple

from irtool import ir
from irtool.formats.bytecode.container import NATIVE_SEGMENT_SIZES, PROPERTIES, OpName
from irtool.formats.bytecode.cursor import Cursor
from irtool.formats.bytecode.entries import Tables
from irtool.opdefs.families import DIALECTS_FOLDER
from irtool.opdefs.op_table import OpTable
from irtool.syntax.old_attributes import modernized
from irtool.syntax.op_forms import is_registered

ABSENT: Final = -1
_LAYOUTS: Final = OpTable(os.path.join(DIALECTS_FOLDER, "bytecode_properties.tsv"))


class Description(NamedTuple):
    name: str
    attributes: ir.DictAttr
    properties: ir.Attribute | None


class Field(NamedTuple):
    """The table writes `name?` for an optional attribute, and `name:3` for the sizes of three segments."""

    name: str
    is_optional: bool
    segments: int


@lru_cache(maxsize=2048)
def _layouts_of(op: str) -> list[list[Field]]:
    row = _LAYOUTS.row(op)
    return [[_field(word) for word in layout.split()] for layout in row.split("\t")] if row else []


def is_tabled(op: str) -> bool:
    """The table lists the ops that have properties, and every op of a dialect whose ops are converted."""
    return _LAYOUTS.row(op) is not None


def property_names(op: str) -> list[str]:
    return [field.name for layout in _layouts_of(op) for field in layout]


def _field(word: str) -> Field:
    name, _, segments = word.removesuffix("?").partition(":")
    return Field(name, word.endswith("?"), int(segments or 0))


def describe(tables: Tables, name_index: int, attributes_index: int, properties_index: int, at: Cursor) -> Description:
    """The indices are those that `at` has just read, or ABSENT."""
    container = tables.container
    op = container.op_names[at.checked_index(name_index, len(container.op_names), "op name")]
    encoding = tables.encodings[op.dialect]
    if encoding and encoding.check_op:
        encoding.check_op(op.name, container.producer)
    dictionary = ir.NO_ATTRIBUTES if attributes_index == ABSENT else tables.attribute(attributes_index, at)
    if not isinstance(dictionary, ir.DictAttr):
        raise at.damaged(f"the attributes of '{op.name}' are not a dictionary")
    tables.spend(len(dictionary))
    if container.version < PROPERTIES and _layouts_of(op.name):
        dictionary = modernized(op.name, dictionary)
    attributes = dict(dictionary.entries)

    if properties_index != ABSENT:
        stored = container.properties[at.checked_index(properties_index, len(container.properties), "property set")]
        if not op.was_registered:
            stored.position = 0
            return _with_properties(op.name, attributes, tables.attribute(stored.unsigned(), stored))
        attributes.update(_native_properties(tables, op, stored))

    name = op.name
    if encoding and encoding.convert_op:
        tables.spend(sum([len(value.items) for value in attributes.values() if isinstance(value, ir.ArrayAttr)]))
        name = encoding.convert_op(name, attributes)
    if is_registered(name):
        return Description(name, ir.DictAttr.of(attributes), None)
    properties = {key: attributes.pop(key) for key in property_names(name) if key in attributes}
    return Description(name, ir.DictAttr.of(attributes), ir.DictAttr.of(properties) if properties else None)


def _with_properties(name: str, attributes: dict[str, ir.Attribute], properties: ir.Attribute) -> Description:
    """For an op that the writer did not know, and whose properties it therefore kept as one attribute."""
    if is_registered(name) and isinstance(properties, ir.DictAttr):
        return Description(name, properties.updated(attributes), None)
    return Description(name, ir.DictAttr.of(attributes), properties)


def _native_properties(tables: Tables, op: OpName, stored: Cursor) -> dict[str, ir.Attribute]:
    fault: ValueError | None = None
    for layout in _layouts_of(op.name):
        try:
            indices, properties = _read_layout(layout, stored, tables.container.version)
        except ValueError as error:
            fault = fault or error
            continue
        for name, index in indices.items():
            properties[name] = tables.attribute(index, stored)
        return properties
    if fault is None:
        dialect = tables.container.dialects[op.dialect]
        raise ValueError(
            f"'{op.name}' has properties in the encoding of dialect '{dialect}', which irtool lacks for this op; "
            "write the file as text, or with -emit-bytecode-version=4"
        )
    raise ValueError(
        f"the properties of '{op.name}' fit no layout that irtool knows, so its writer "
        f"'{tables.container.producer[:80]}' defines the op differently, or this is {fault}"
    )


def _read_layout(layout: list[Field], stored: Cursor, version: int) -> tuple[dict[str, int], dict[str, ir.Attribute]]:
    """The indices of the properties that are stored as attributes, and the values of the others."""
    stored.position = 0
    native = [field for field in layout if field.segments and version >= NATIVE_SEGMENT_SIZES]
    indices = {}
    for field in layout:
        if field not in native:
            index, is_present = stored.flagged() if field.is_optional else (stored.unsigned(), True)
            if is_present:
                indices[field.name] = index
    values = {field.name: _segment_sizes(stored, field.segments) for field in native}
    stored.expect_end()
    return indices, values


def _segment_sizes(stored: Cursor, segments: int) -> ir.Attribute:
    """The sizes are stored in a row, or else only those that are not 0, each with its place in its lowest bits."""
    sizes = [0] * segments
    count, is_sparse = stored.flagged()
    place_bits = stored.checked_index(stored.unsigned(), 9, "width") if is_sparse and count else 0
    for position in range(stored.checked_count(count)):
        number = stored.unsigned()
        size, place = divmod(number, 1 << place_bits) if is_sparse else (number, position)
        sizes[stored.checked_index(place, segments, "segment")] = size & 0xFFFFFFFF
    return ir.DenseArrayAttr(ir.I32, struct.pack(f"<{segments}I", *sizes))
