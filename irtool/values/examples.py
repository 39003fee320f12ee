"""Reading `tf.Example` and `tf.SequenceExample` messages into tensors."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from math import prod
from typing import Any

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, OpFails, fail_unless
from irtool.values.rows import places_in_rows, row_ids, sparse_layout, splits_of
from irtool.values.state import zeros

Features = dict[bytes, Any]
"""Messages by key."""

# An `Example` is a `SequenceExample` with only a context. A map is a list of entries, whose keys may be any bytes.
_MESSAGES = {
    "BytesList": ["repeated bytes value"],
    "FloatList": ["repeated float value"],
    "Int64List": ["repeated int64 value"],
    "Feature": ["oneof BytesList bytes_list", "oneof FloatList float_list", "oneof Int64List int64_list"],
    "FeatureEntry": ["optional bytes key", "optional Feature value"],
    "Features": ["repeated FeatureEntry entries"],
    "FeatureList": ["repeated Feature steps"],
    "FeatureListEntry": ["optional bytes key", "optional FeatureList value"],
    "FeatureLists": ["repeated FeatureListEntry entries"],
    "Example": ["optional Features context"],
    "SequenceExample": ["optional Features context", "optional FeatureLists feature_lists"],
}
_KINDS = {"string": "bytes_list", "i64": "int64_list"}


@cache
def _message_class(name: str) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema: Any = descriptor_pb2.FileDescriptorProto(name="example.proto")
    for message_name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for number, (label, type, field_name) in enumerate(map(str.split, fields), 1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if label == "repeated" else field.LABEL_OPTIONAL
            if type in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type}"
            else:
                field.type = getattr(field, f"TYPE_{type.upper()}")
            if label == "oneof":
                field.oneof_index = 0
        if fields[0].startswith("oneof"):
            message.oneof_decl.add(name="kind")
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def _parsed(serialized: Array, name: str) -> list[Any]:
    from google.protobuf.message import DecodeError

    try:
        return [*map(_message_class(name).FromString, serialized.flat)]
    except DecodeError:
        raise OpFails(f"An input is not a serialized tf.{name}") from None


def _by_key(entries: Sequence[Any]) -> Features:
    return {entry.key: entry.value for entry in entries}


def _listed(feature: Any, key: bytes, dtype: str) -> Sequence[Any] | None:
    """None if the feature is missing, or has no kind."""
    kind = None if feature is None else feature.WhichOneof("kind")
    fail_unless(kind in (None, _KINDS.get(dtype, "float_list")), f"The feature {key!r} is a {kind}, not of {dtype}")
    return getattr(feature, kind).value if kind else None


def _flat(rows: Sequence[Sequence[Any]], dtype: str) -> tuple[Array, Array]:
    """The length of each row, and all their elements."""
    return np.array([*map(len, rows)], np.int64), np.fromiter(chain.from_iterable(rows), numpy_dtype(dtype))


def _padded(lengths: Array, items: Array, filler: Array) -> Array:
    dense = np.full((len(lengths), lengths.max(initial=0), *items.shape[1:]), filler, items.dtype)
    dense[row_ids(lengths), places_in_rows(lengths)] = items
    return dense


class Examples:
    """One example or a vector of them. Each method gives the tensors of one feature."""

    def __init__(self, serialized: Array, *, are_sequences: bool = False) -> None:
        messages = _parsed(serialized, "SequenceExample" if are_sequences else "Example")
        self._batch = serialized.shape
        self._asked: set[tuple[bytes, bool]] = set()
        self._contexts = [_by_key(message.context.entries) for message in messages]
        self._lists = [_by_key(message.feature_lists.entries) for message in messages] if are_sequences else []

    def _find(self, key: bytes, *, is_list: bool = False) -> list[Any]:
        """In each example, the message or None."""
        if (key, is_list) in self._asked:
            raise NoValues(f"with the key {key!r} twice")
        self._asked.add((key, is_list))
        return [features.get(key) for features in (self._lists if is_list else self._contexts)]

    def _rows(self, key: bytes, dtype: str) -> tuple[Array, Array]:
        return _flat([_listed(feature, key, dtype) or () for feature in self._find(key)], dtype)

    def _as_sparse(self, indices: Array, items: Array, dense_shape: Array) -> list[Array]:
        first = 1 - len(self._batch)
        return [indices[:, first:], items, dense_shape[first:]]

    def sparse(self, key: bytes, dtype: str) -> list[Array]:
        lengths, items = self._rows(key, dtype)
        indices, dense_shape = sparse_layout(lengths)
        return self._as_sparse(indices, items, dense_shape)

    def ragged(self, key: bytes, dtype: str) -> list[Array]:
        lengths, items = self._rows(key, dtype)
        return [items, self._splits(lengths)]

    def _splits(self, lengths: Array) -> Array:
        """One example has no rows to split, and the kernels leave this result empty or unset."""
        return splits_of(lengths) if self._batch else np.zeros(() if self._lists else (0,), np.int64)

    def dense(self, key: bytes, dtype: str, shape: tuple[int, ...], default: Array) -> Array:
        """If the first size is -1, `default` pads each example to the longest."""
        if shape[:1] == (-1,):
            fail_unless(default.size == 1, f"The padding of {key!r} must be one element")
            (lengths, items), stride = self._rows(key, dtype), max(prod(shape[1:]), 1)
            fail_unless(not (lengths % stride).any(), f"The length of {key!r} is not a multiple of {stride}")
            dense = _padded(lengths // stride, items.reshape(len(items) // stride, *shape[1:]), default.reshape(()))
            return dense.reshape(*self._batch, *dense.shape[1:])
        fail_unless(default.size == 0 or default.shape == shape, f"The default of {key!r} is not {list(shape)}")
        rows = [_listed(feature, key, dtype) for feature in self._find(key)]
        fail_unless(default.size or None not in rows, f"The feature {key!r} is required but could not be found")
        lengths, items = _flat([default.ravel().tolist() if row is None else row for row in rows], dtype)
        fail_unless((lengths == prod(shape)).all(), f"The feature {key!r} must have {prod(shape)} values")
        return items.reshape(self._batch + shape)

    def _steps(self, key: bytes, dtype: str) -> tuple[Array, Array, Array]:
        """The number of steps in each example, the length of each step, and all the elements."""
        lists = [() if found is None else found.steps for found in self._find(key, is_list=True)]
        lengths, items = _flat([_listed(step, key, dtype) or () for steps in lists for step in steps], dtype)
        return np.array([*map(len, lists)], np.int64), lengths, items

    def sparse_steps(self, key: bytes, dtype: str) -> list[Array]:
        counts, lengths, items = self._steps(key, dtype)
        steps, outer_shape = sparse_layout(counts)
        indices = np.column_stack([steps[row_ids(lengths)], places_in_rows(lengths)])
        return self._as_sparse(indices, items, np.append(outer_shape, lengths.max(initial=0)))

    def ragged_steps(self, key: bytes, dtype: str) -> list[Array]:
        counts, lengths, items = self._steps(key, dtype)
        return [items, self._splits(counts), splits_of(lengths)]

    def dense_steps(self, key: bytes, dtype: str, shape: tuple[int, ...], may_be_missing: bool) -> list[Array]:
        """The steps, padded with zeros, and how many each example has."""
        is_found = may_be_missing or all(key in features for features in self._lists)
        fail_unless(is_found, f"The feature list {key!r} is required but could not be found")
        counts, lengths, items = self._steps(key, dtype)
        fail_unless((lengths == prod(shape)).all(), f"Each step of {key!r} must have {prod(shape)} values")
        dense = _padded(counts, items.reshape(len(lengths), *shape), zeros((), items.dtype))
        return [dense.reshape(*self._batch, *dense.shape[1:]), counts.reshape(self._batch)]


def serialized_example(features: dict[bytes, Array]) -> bytes:
    example = _message_class("Example")()
    for key, array in features.items():
        kind = {"O": "bytes_list", "i": "int64_list"}.get(array.dtype.kind, "float_list")
        getattr(example.context.entries.add(key=key).value, kind).value.extend(array.tolist())
    # An .npz file could not hold a string that ends in a zero byte, as one does whose last number is 0.
    example.context.entries.add(key=b"-").value.int64_list.value.append(1)
    serialized: bytes = example.SerializeToString()
    return serialized
