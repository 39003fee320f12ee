"""Lookup tables, which have slots for the shapes of one key and one value, and TensorMaps."""

from irtool import ir
from irtool.dialects.tf.ops.checks import check_shape, kernel_only
from irtool.dialects.tf.ops.handles import NAME_PAIR, components, holding
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import scalar, slots_of
from irtool.opdefs.parts import rule, values
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Handle, Shape, Tensor, all_known, concat, data_decides, element_count, merge
from irtool.shapes.lattice import join
from irtool.values import Array, NoValues, OpFails, Runtime, boxed, fail_unless, np
from irtool.values.datasets import dataset_in, stacked
from irtool.values.dense import DENSE
from irtool.values.dtypes import dtype_named
from irtool.values.lists import TensorMap
from irtool.values.numerals import parsed_numbers
from irtool.values.state import handle_to, held
from irtool.values.tables import Table

_TABLE, _DENSE_TABLE, _MAP = "table", "dense table", "map"
_LINE_NUMBER, _WHOLE_LINE = -1, -2

rule("LookupTableSize LookupTableSizeV2 TensorMapHasKey TensorMapSize")(scalar)


def _table(kind: str, key: Shape, value: Shape, dtypes: tuple[str, str], result_dtypes: list[str]) -> Tensor:
    entry = (Tensor(key, dtypes[0]), Tensor(value, dtypes[1]))
    return Tensor(NAME_PAIR if result_dtypes[0] == "string" else (), handle=Handle(entry, kind, entry))


@rule("AnonymousHashTable HashTable HashTableV2")
def constant_table(*, result_dtypes: list[str]) -> Tensor:
    """TensorFlow gives these tables no subtypes."""
    return holding(_TABLE, [(), ()], shape=NAME_PAIR if result_dtypes[0] == "string" else ())


@rule("AnonymousMutableHashTable MutableHashTable MutableHashTableV2")
def table_of_scalars(*, key_dtype: str = "", value_dtype: str = "", result_dtypes: list[str]) -> Tensor:
    return _table(_TABLE, (), (), (key_dtype, value_dtype), result_dtypes)


@rule("AnonymousMutableHashTableOfTensors MutableHashTableOfTensors MutableHashTableOfTensorsV2")
def table_of_tensors(
    *, key_dtype: str = "", value_dtype: str = "", value_shape: Shape, result_dtypes: list[str]
) -> Tensor:
    return _table(_TABLE, (), value_shape, (key_dtype, value_dtype), result_dtypes)


@rule("AnonymousMutableDenseHashTable MutableDenseHashTable MutableDenseHashTableV2")
def dense_table(
    empty_key: Tensor, *others: Tensor, value_dtype: str = "", value_shape: Shape, result_dtypes: list[str]
) -> Tensor:
    return _table(_DENSE_TABLE, empty_key.shape, value_shape, (empty_key.dtype, value_dtype), result_dtypes)


@values("""
    AnonymousHashTable AnonymousMutableDenseHashTable AnonymousMutableHashTable AnonymousMutableHashTableOfTensors
    HashTable HashTableV2 MutableDenseHashTable MutableDenseHashTableV2 MutableHashTable MutableHashTableOfTensors
    MutableHashTableOfTensorsV2 MutableHashTableV2
""")
def make_table(
    *reserved: Array,
    container: str = "",
    shared_name: str = "",
    key_dtype: str = "",
    value_dtype: str,
    value_shape: Shape = (),
    results: list[Tensor],
    runtime: Runtime,
) -> Array:
    name, sizes = runtime.op.name, all_known(value_shape)
    fail_unless(sizes is not None and len(sizes) <= 1, "A value must be a scalar or a vector")
    fail_unless(all(key.ndim <= 1 and key.shape == reserved[0].shape for key in reserved), "The keys' shapes differ")
    table = Table((key_dtype, value_dtype), sizes or (), reserved, is_constant="Mutable" not in name)
    fail_unless(len(table.reserved) == len(reserved), "Empty and deleted keys cannot be equal")
    if "Anonymous" not in name:
        table = held(boxed(runtime.shared(container, shared_name, lambda name: table)), Table)
        table.require_dtypes(key_dtype, value_dtype)
    return handle_to(table, results[0].dtype, DENSE.sizes(results[0]))


def _table_for(handle: Array, key_dtype: str, value_dtype: str) -> Table:
    table = held(handle, Table)
    table.require_dtypes(key_dtype, value_dtype)
    return table


@values("LookupTableSize LookupTableSizeV2")
def size_values(handle: Array) -> int:
    return len(held(handle, Table).entries)


@rule("LookupTableFind LookupTableFindV2")
def find(table: Tensor, keys: Tensor, default: Tensor) -> Shape:
    key, value = components(table, _DENSE_TABLE if slots_of(table, _DENSE_TABLE) else _TABLE, 2)
    if key.shape is None or keys.shape is None:
        return None
    keys.at_least(len(key.shape))
    batch_rank = len(keys.shape) - len(key.shape)
    merge(keys.shape[batch_rank:], key.shape)
    return concat(keys.shape[:batch_rank], value.shape)


@values("LookupTableFind LookupTableFindV2")
def find_values(handle: Array, keys: Array, default: Array, *, operand_dtypes: list[str]) -> Array:
    return _table_for(handle, *operand_dtypes[1:]).find(keys, default)


@rule("LookupTableInsert LookupTableInsertV2")
@kernel_only
def insert_entries(table: Tensor, keys: Tensor, values: Tensor) -> None:
    if (wanted := find(table, keys, values)) is None:
        data_decides()
    check_shape(values.shape, wanted, "The values")


@values("LookupTableInsert LookupTableInsertV2")
def insert_entries_values(handle: Array, keys: Array, values: Array, *, operand_dtypes: list[str]) -> None:
    _table_for(handle, *operand_dtypes[1:]).insert(keys, values)


@values("LookupTableRemoveV2")
def remove_entries(handle: Array, keys: Array, *, operand_dtypes: list[str]) -> None:
    _table_for(handle, operand_dtypes[1], held(handle, Table).value_dtype).remove(keys)


@values("LookupTableImport LookupTableImportV2")
def import_entries(handle: Array, keys: Array, values: Array, *, operand_dtypes: list[str]) -> None:
    _table_for(handle, *operand_dtypes[1:]).replace(keys, values)


@values("InitializeTable InitializeTableV2")
def initialize(handle: Array, keys: Array, values: Array, *, operand_dtypes: list[str]) -> None:
    table = _table_for(handle, *operand_dtypes[1:])
    fail_unless(table.is_constant and keys.ndim == 1, "A constant table is initialized from vectors")
    table.replace(keys, values)


@values("InitializeTableFromDataset")
def initialize_from_dataset(handle: Array, source: Array) -> None:
    table, entries = held(handle, Table), [*dataset_in(source)]
    fail_unless(table.is_constant, "Only a constant table is initialized")
    fail_unless(all([x.shape for x in entry] == [(), ()] for entry in entries), "An element must be two scalars")
    keys, items = stacked(entries) if entries else table.arrays()
    table.require_dtypes(dtype_named(keys.dtype) or "", dtype_named(items.dtype) or "")
    table.replace(keys, items)


@values("InitializeTableFromTextFile InitializeTableFromTextFileV2")
def initialize_from_file(
    handle: Array,
    path: Array,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
    offset: int,
    runtime: Runtime,
) -> None:
    table = held(handle, Table)
    fail_unless(table.is_constant and len(delimiter.encode()) == 1, "The table must be constant, the delimiter a byte")
    if table.is_ready:
        return
    with runtime.open(path.item()) as file:
        lines = file.read().replace(b"\r", b"").split(b"\n")
    lines = (lines if lines[-1] else lines[:-1])[: None if vocab_size < 0 else vocab_size]
    fail_unless(vocab_size <= len(lines), f"Invalid vocab_size: expected {vocab_size} lines but got {len(lines)}")
    if b"" in lines:
        raise OpFails(f"Line {lines.index(b'') + 1} of the vocabulary is empty")

    def column(index: int, dtype: str) -> Array:
        if index == _LINE_NUMBER:
            fail_unless(dtype == "i64", f"Line numbers are i64, not {dtype}")
            return np.arange(len(lines)) + offset
        rows = [[line] if index == _WHOLE_LINE else line.split(delimiter.encode())[index:] for line in lines]
        fail_unless(all(rows), f"A line of the vocabulary has no column {index}")
        texts = np.array([row[0] for row in rows], object)
        return texts if dtype == "string" else parsed_numbers(texts, dtype) + (offset if dtype[0] == "i" else 0)

    table.replace(column(key_index, table.key_dtype), column(value_index, table.value_dtype))


@rule("LookupTableExport LookupTableExportV2")
def export(table: Tensor) -> list[Shape]:
    """A dense table gives its buckets, a row each."""
    if slots_of(table, _DENSE_TABLE):
        return [(UNKNOWN, element_count(part.shape)) for part in components(table, _DENSE_TABLE, 2)]
    if slots_of(table, _TABLE):
        return [concat((UNKNOWN,), part.shape) for part in components(table, _TABLE, 2)]
    return [None, None]


@values("LookupTableExport LookupTableExportV2")
def export_values(handle: Array, *, result_dtypes: list[str]) -> list[Array]:
    """TensorFlow promises no order."""
    table = _table_for(handle, *result_dtypes)
    fail_unless(table.is_ready, "Table not initialized")
    if table.reserved:
        raise NoValues("with the buckets of a dense table")
    return table.arrays()


@rule("EmptyTensorMap")
def empty_map() -> Tensor:
    """A map's slots are what is true of all its keys, and of all its values."""
    return Tensor((), handle=Handle((), _MAP, (None, None)))


@values("EmptyTensorMap")
def empty_map_values() -> Array:
    return boxed(TensorMap({}))


@values("TensorMapSize")
def map_size(handle: Array) -> int:
    return len(held(handle, TensorMap).entries)


@values("TensorMapHasKey")
def has_key(handle: Array, key: Array) -> bool:
    return TensorMap.identity(key) in held(handle, TensorMap).entries


@rule("TensorMapInsert")
def insert(handle: Tensor, key: Tensor, value: Tensor) -> Tensor:
    entry = (Tensor(key.shape, key.dtype), Tensor(value.shape, value.dtype))
    slots = tuple(join(old, new) if old else new for old, new in zip(slots_of(handle, _MAP), entry, strict=False))
    return Tensor((), handle=Handle((), _MAP, slots) if slots else None)


@values("TensorMapInsert")
def insert_values(handle: Array, key: Array, value: Array) -> Array:
    return boxed(TensorMap({**held(handle, TensorMap).entries, TensorMap.identity(key): (key, value)}))


@rule("TensorMapErase")
def erase(handle: Tensor, key: Tensor) -> Tensor:
    return Tensor((), handle=handle.handle if slots_of(handle, _MAP) else None)


@values("TensorMapErase")
def erase_values(handle: Array, key: Array) -> Array:
    entries = held(handle, TensorMap).entries.copy()
    fail_unless(entries.pop(TensorMap.identity(key), None), "Trying to erase non-existent item")
    return boxed(TensorMap(entries))


@rule("TensorMapLookup")
def look_up(handle: Tensor, key: Tensor) -> Shape:
    return components(handle, _MAP, 2)[1].shape


@values("TensorMapLookup")
def look_up_values(handle: Array, key: Array) -> Array:
    fail_unless(has_key(handle, key), "Trying to lookup non-existent key")
    return held(handle, TensorMap).entries[TensorMap.identity(key)][1]


@rule("TensorMapStackKeys")
def stack_keys(handle: Tensor) -> Shape:
    return concat((UNKNOWN,), components(handle, _MAP, 2)[0].shape)


@values("TensorMapStackKeys")
def stack_keys_values(handle: Array) -> Array:
    """TensorFlow promises no order."""
    keys = held(handle, TensorMap).arrays()[::2]
    fail_unless(len({key.shape for key in keys}) == 1, "The map must have keys, all of one shape")
    return np.stack(keys)


_TABLE_ATTRIBUTES = "container shared_name use_node_name_sharing key_dtype value_dtype"


@canonicalization("InitializeTableFromTextFile LookupTableFind LookupTableSize")
def hash_table_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Each user gets a handle of its own, so the table needs a name by which they all find it."""
    table = producer(op.operands[0], "tf.HashTable")
    if not table or not (attribute(table, "shared_name") or len(table.results[0].users) == 1):
        return None
    handle_type = ir.TensorType((), ir.HandleType("resource"))
    handle = derived(rewriter, op, "tf.HashTableV2", [], [handle_type], **given(table, _TABLE_ATTRIBUTES))
    attributes = {} if op.results else given(op, "key_index value_index vocab_size delimiter offset")
    return derived(rewriter, op, f"{op.name}V2", [handle, *op.operands[1:]], **attributes)
