"""Lookup tables, which have slots for the shapes of one key and one value, and TensorMaps."""

from irtool.dialects.tf.ops.handles import NAME_PAIR, components, holding, slots_of
from irtool.opdefs.common_rules import scalar
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Handle, Shape, Tensor, concat, element_count, merge
from irtool.shapes.lattice import join

_TABLE, _DENSE_TABLE, _MAP = "table", "dense table", "map"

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


@rule("LookupTableFind LookupTableFindV2")
def find(table: Tensor, keys: Tensor, default: Tensor) -> Shape:
    key, value = components(table, _DENSE_TABLE if slots_of(table, _DENSE_TABLE) else _TABLE, 2)
    if key.shape is None or keys.shape is None:
        return None
    keys.at_least(len(key.shape))
    batch_rank = len(keys.shape) - len(key.shape)
    merge(keys.shape[batch_rank:], key.shape)
    return concat(keys.shape[:batch_rank], value.shape)


@rule("LookupTableExport LookupTableExportV2")
def export(table: Tensor) -> list[Shape]:
    """A dense table gives its buckets, a row each."""
    if slots_of(table, _DENSE_TABLE):
        return [(UNKNOWN, element_count(part.shape)) for part in components(table, _DENSE_TABLE, 2)]
    if slots_of(table, _TABLE):
        return [concat((UNKNOWN,), part.shape) for part in components(table, _TABLE, 2)]
    return [None, None]


@rule("EmptyTensorMap")
def empty_map() -> Tensor:
    """A map's slots are what is true of all its keys, and of all its values."""
    return Tensor((), handle=Handle((), _MAP, (None, None)))


@rule("TensorMapInsert")
def insert(handle: Tensor, key: Tensor, value: Tensor) -> Tensor:
    entry = (Tensor(key.shape, key.dtype), Tensor(value.shape, value.dtype))
    slots = tuple(join(old, new) if old else new for old, new in zip(slots_of(handle, _MAP), entry, strict=False))
    return Tensor((), handle=Handle((), _MAP, slots) if slots else None)


@rule("TensorMapErase")
def erase(handle: Tensor, key: Tensor) -> Tensor:
    return Tensor((), handle=handle.handle if slots_of(handle, _MAP) else None)


@rule("TensorMapLookup")
def look_up(handle: Tensor, key: Tensor) -> Shape:
    return components(handle, _MAP, 2)[1].shape


@rule("TensorMapStackKeys")
def stack_keys(handle: Tensor) -> Shape:
    return concat((UNKNOWN,), components(handle, _MAP, 2)[0].shape)
