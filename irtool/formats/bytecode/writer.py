"""IR to MLIR's bytecode.

It writes the first version of the format, in which an op's properties are among its attributes. Every release of MLIR
reads that, whereas the later versions store properties in layouts that change from one release to the next.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from irtool import ir
from irtool.formats.bytecode import operations
from irtool.formats.bytecode.container import MAGIC, SECTIONS
from irtool.formats.bytecode.encoders import encode_attribute, encode_location, encode_type
from irtool.formats.bytecode.output import Encoder, Output, Tables, number_in
from irtool.formats.bytecode.resources import BLOB, BOOL, STRING, Blob, resource_of
from irtool.formats.format import CannotWrite
from irtool.structure.tasks import Task, run_tasks
from irtool.syntax.location_builder import UNKNOWN, location_at
from irtool.syntax.reader import new_reader

_VERSION = 0


class Style(NamedTuple):
    """How a file's parts are encoded: an op's dictionary of attributes, a value's type, and locations."""

    producer: str = "irtool"
    of_attributes: Callable[[ir.Operation], Encoder] = lambda op: encode_attribute
    of_type: Callable[[ir.Value], Encoder] = lambda value: encode_type
    of_locations: Encoder = encode_location


def write(module: ir.Module, style: Style | None = None, top: ir.Operation | None = None) -> list[bytes | memoryview]:
    """The file, in pieces. `top` is written in place of the module's own op. Raises `CannotWrite`."""
    style, tables = style or Style(), Tables()
    groups = module.resources.get("dialect_resources", {})
    tables.resource_keys = {key: number for number, key in enumerate(groups.get("builtin", ()))}
    ops = Output(tables)
    ops.unsigned(1 << 1)  # A block of one op, without arguments.
    run_tasks(_OperationWriter(module, style, ops).operation(top or module.operation, 0))
    data, sizes = _attributes_and_types(tables)
    resources, resource_sizes, alignment = _resources(module, tables)
    dialects = _dialects(tables)

    file = Output(tables)
    file.raw(MAGIC)
    file.unsigned(_VERSION)
    file.raw(style.producer.encode() + b"\0")
    file.section(SECTIONS.index("dialects"), dialects)
    file.section(SECTIONS.index("attribute sizes"), sizes)
    file.section(SECTIONS.index("attributes"), data)
    file.section(SECTIONS.index("operations"), ops)
    file.section(SECTIONS.index("resource sizes"), resource_sizes)
    file.section(SECTIONS.index("resources"), resources, alignment)
    file.section(SECTIONS.index("strings"), _strings(tables))
    return file.pieces()


def cannot_write(module: ir.Module, op: ir.Operation, message: str) -> CannotWrite:
    return CannotWrite([ir.diagnose(module.source, op.position, "error", message)])


class _OperationWriter:
    def __init__(self, module: ir.Module, style: Style, out: Output) -> None:
        self._module = module
        self._style = style
        self._out = out
        self._locations = new_reader(module.source, module.aliases)
        self._values: dict[ir.Value, int] = {}
        self._blocks: dict[ir.Block, int] = {}

    def operation(self, op: ir.Operation, value_count: int) -> Task[None]:
        """`value_count` is how many values the regions around `op` have."""
        out, attributes = self._out, self._attributes(op)
        parts = {
            operations.ATTRIBUTES: attributes,
            operations.RESULTS: op.results,
            operations.OPERANDS: op.operands,
            operations.SUCCESSORS: op.successors,
            operations.REGIONS: op.regions,
        }
        out.unsigned(number_in(out.tables.op_names, op.name))
        out.byte(sum([bit for bit, part in parts.items() if part]))
        self._location(op.position, op.location)
        if attributes:
            out.attribute(self._style.of_attributes(op), attributes)
        if op.results:
            out.unsigned(len(op.results))
            for result in op.results:
                out.type(self._style.of_type(result), result.type)
        if op.operands:
            out.unsigned(len(op.operands), *[self._values[operand] for operand in op.operands])
        if op.successors:
            out.unsigned(len(op.successors), *[self._blocks[block] for block in op.successors])
        if op.regions:
            out.unsigned(len(op.regions) << 1)  # A region's values are numbered after those of the regions around it.
            for region in op.regions:
                yield self._region(region, value_count)

    def _attributes(self, op: ir.Operation) -> ir.DictAttr:
        if op.properties is None:
            return op.attributes
        if not isinstance(op.properties, ir.DictAttr) or any(name in op.attributes for name in op.properties):
            complaint = f"cannot write '{op.name}' as bytecode: its properties do not fit among its attributes"
            raise cannot_write(self._module, op, complaint)
        return op.attributes.updated(dict(op.properties.entries))

    def _location(self, position: int, text: str | None) -> None:
        self._out.attribute(self._style.of_locations, location_at(self._locations, position, text))

    def _region(self, region: ir.Region, outer_count: int) -> Task[None]:
        self._out.unsigned(len(region.blocks))
        if not region.blocks:
            return
        values: list[ir.Value] = []
        for number, block in enumerate(region.blocks):
            self._blocks[block] = number
            values += block.arguments
            values += [result for op in block for result in op.results]
        self._values.update({value: number for number, value in enumerate(values, outer_count)})
        self._out.unsigned(len(values))
        for block in region.blocks:
            ops = list(block)
            self._out.unsigned(len(ops) << 1 | bool(block.arguments))
            if block.arguments:
                self._arguments(block)
            for op in ops:
                yield self.operation(op, outer_count + len(values))

    def _arguments(self, block: ir.Block) -> None:
        self._out.unsigned(len(block.arguments))
        for argument in block.arguments:
            self._out.type(self._style.of_type(argument), argument.type)
            if argument.index < len(block.argument_locations):
                self._location(*block.argument_locations[argument.index])
            else:
                self._out.attribute(self._style.of_locations, UNKNOWN)


def _attributes_and_types(tables: Tables) -> tuple[Output, Output]:
    """The data of the attributes and types, and the size of each."""
    while tables.attributes.encode_pending(tables) | tables.types.encode_pending(tables):
        pass  # Each kind may name more of the other.
    data, sizes = Output(tables), Output(tables)
    sizes.unsigned(len(tables.attributes.entries), len(tables.types.entries))
    for entries in (tables.attributes.entries, tables.types.entries):
        sizes.by_dialect((dialect or "builtin", entry.size << 1 | bool(dialect)) for dialect, entry in entries)
        for _, entry in entries:
            data.extend(entry)
    return data, sizes


def _resources(module: ir.Module, tables: Tables) -> tuple[Output, Output, int]:
    """The resources' data, the size of each, and the alignment that the data needs."""
    data, sizes, alignments = Output(tables), Output(tables), [1]

    def write_group(texts: Mapping[str, str], keys: list[str]) -> None:
        sizes.unsigned(len(keys))
        for key in keys:
            start, value = data.size, resource_of(texts[key]) if key in texts else None
            if isinstance(value, Blob):
                alignments.append(value.alignment)
                data.unsigned(value.alignment, len(value.data))
                data.align(value.alignment)
                data.raw(value.data)
            elif isinstance(value, bool):
                data.byte(value)
            elif value is not None:
                data.string(value)
            sizes.string(key)
            sizes.unsigned(data.size - start)
            sizes.byte(BOOL if isinstance(value, bool) else STRING if isinstance(value, str) else BLOB)

    external = module.resources.get("external_resources", {})
    sizes.unsigned(len(external))
    for name, texts in external.items():
        sizes.string(name)
        write_group(texts, list(texts))
    # The builtin dialect's come first, since constants name them by their places among all dialects' resources.
    for name, texts in {"builtin": {}, **module.resources.get("dialect_resources", {})}.items():
        if keys := list(tables.resource_keys if name == "builtin" else texts):
            sizes.unsigned(number_in(tables.dialects, name))
            write_group(texts, keys)
    return data, sizes, max(alignments)


def _dialects(tables: Tables) -> Output:
    names, out = Output(tables), Output(tables)
    split = [name.partition(".") for name in tables.op_names]
    names.by_dialect((dialect, number_in(tables.strings, op)) for dialect, _, op in split)
    out.unsigned(len(tables.dialects))
    for dialect in tables.dialects:
        out.string(dialect)
    out.extend(names)
    return out


def _strings(tables: Tables) -> Output:
    strings = [string.encode("utf-8", "surrogateescape") for string in tables.strings]
    out = Output(tables)
    out.unsigned(len(strings), *[len(string) + 1 for string in reversed(strings)])
    for string in strings:
        out.raw(string)
        out.byte(0)
    return out
