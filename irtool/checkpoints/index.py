"""What the index says: each tensor's type, and where its bytes lie."""

import os
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from irtool.checkpoints.errors import CheckpointError, CheckpointUnavailable
from irtool.checkpoints.slices import Box, lies_within, part_key, shape_of, whole
from irtool.checkpoints.table import read_table
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.values.dtypes import ITEM_SIZES

SCHEMA_PATH = os.path.join(os.path.dirname(__file__), "schema.binpb")
FORMAT_VERSION = 1
_MOST_AXES = 254
_MOST_ELEMENTS = 1 << 58


class Part(NamedTuple):
    """A run of bytes in one data file. A tensor has one, unless it is partitioned."""

    box: Box
    shard: int
    offset: int
    size: int
    crc: int


class Entry(NamedTuple):
    key: str
    dtype: str
    shape: tuple[int, ...]
    parts: tuple[Part, ...]


@cache
def message_class(name: str) -> Any:
    with open(SCHEMA_PATH, "rb") as schema:
        files = descriptor_pb2.FileDescriptorSet.FromString(schema.read()).file
    return message_factory.GetMessages(files)[f"tensorflow.{name}"]


def read_index(data: bytes) -> tuple[int, dict[str, Entry]]:
    """The number of data files, and the entries by key."""
    values = dict(read_table(data))
    if b"" not in values:
        raise CheckpointError("it has no header")
    try:
        header = message_class("BundleHeaderProto").FromString(values.pop(b""))
        records = {key: message_class("BundleEntryProto").FromString(value) for key, value in values.items()}
    except DecodeError:
        raise CheckpointError("an entry is malformed") from None
    if header.endianness or header.version.min_consumer > FORMAT_VERSION:
        raise CheckpointUnavailable("it is big-endian or of a later version, which irtool does not read")
    # The keys of the parts of partitioned tensors start with a zero byte.
    entries = [_entry(key, records) for key in records if key[0]]
    _check_places([part for entry in entries for part in entry.parts], header.num_shards)
    return header.num_shards, {entry.key: entry for entry in entries}


def _entry(key: bytes, records: dict[bytes, Any]) -> Entry:
    name, record = key.decode(errors="surrogateescape"), records[key]
    dtype, shape = DTYPES_BY_NUMBER.get(record.dtype), tuple([dim.size for dim in record.shape.dim])
    if len(shape) > _MOST_AXES or min(shape, default=0) < 0 or prod(filter(None, shape)) > _MOST_ELEMENTS or not dtype:
        raise CheckpointError(f"{name!r} has an impossible type")
    stored = [_stored_slice(key, shape, each, records) for each in record.slices] or [(whole(shape), record)]
    parts = []
    for box, place in stored:
        if place is None:
            raise CheckpointError(f"a slice of {name!r} is missing")
        if place.dtype != record.dtype or not _has_room(place.size, dtype, prod(shape_of(box))):
            raise CheckpointError(f"the {place.size} bytes of {name!r} do not fit its type")
        parts.append(Part(box, place.shard_id, place.offset, place.size, place.crc32c))
    return Entry(name, dtype, shape, tuple(parts))


def _stored_slice(key: bytes, shape: tuple[int, ...], spec: Any, records: dict[bytes, Any]) -> tuple[Box, Any]:
    """The part that a slice covers, and its own record or None."""
    extents = [(each.start, each.length if each.HasField("length") else -1) for each in spec.extent]
    box = tuple(
        range(size) if length == -1 else range(start, start + length)
        for (start, length), size in zip(extents, shape, strict=False)
    )
    is_sound = len(extents) == len(shape) and lies_within(box, shape)
    return box, records.get(part_key(key, extents)) if is_sound else None


def _has_room(size: int, dtype: str, count: int) -> bool:
    return size == count * ITEM_SIZES[dtype] if dtype in ITEM_SIZES else size >= count


def _check_places(parts: list[Part], shards: int) -> None:
    """Refuses overlapping parts, so that reading everything takes no more time or memory than the files' size."""
    if any(not 0 <= part.shard < shards or part.offset < 0 for part in parts):
        raise CheckpointError("a tensor lies outside the data files")
    places = sorted((part.shard, part.offset, part.size) for part in parts if part.size)
    if any(shard == after[0] and offset + size > after[1] for (shard, offset, size), after in pairwise(places)):
        raise CheckpointError("two tensors share their bytes")
