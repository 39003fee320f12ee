"""Parsing `tf.Example` and `tf.SequenceExample`. Whether they have the features that are asked for, data decides."""

from collections.abc import Iterable, Sequence
from itertools import chain, starmap
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.list_contents import partial_shape
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import Known, with_dense_shape
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand, scalars, unchanged
from irtool.opdefs.parts import partial_values, rule, values, verifier
from irtool.shapes import (
    UNKNOWN,
    Shape,
    Tensor,
    concat,
    data_decides,
)
from irtool.values import Array, fail_unless
from irtool.values.dtypes import dtype_named
from irtool.values.examples import Examples
from irtool.values.texts import encoded
from irtool.verifier.checks import InvalidOpError, once_per_case
from irtool.verifier.declared import grouped

Keys = tuple[str, ...]
Types = tuple[str, ...]
Shapes = tuple[Shape, ...]

rule("DecodeJSONExample")(unchanged)


def _sparse(types: Types, batch: Shape, rank: int) -> list[Shape]:
    """Sparse features, each of which adds `rank` axes to the batch."""
    data_decides()
    return sparse_tensors(len(types), UNKNOWN if batch is None else len(batch) + rank)


def _dense(shapes: Shapes, batch: Shape) -> list[Shape]:
    return [concat(batch, shape) for shape in shapes]


def _ragged(types: Types, batch: Shape, unbatched: Shape) -> list[Shape]:
    """The values of ragged features, then the splits that give a row to each example of a batch."""
    return [*_vectors(types), *[(batch[0] + 1,) if batch else unbatched] * len(types)]


def _vectors(types: Types) -> list[Shape]:
    return [(UNKNOWN,)] * len(types)


def _by_part(features: Iterable[list[Array]]) -> list[Array]:
    """The first tensor of each feature, then the second of each, and so on."""
    return [*chain.from_iterable(zip(*features, strict=True))]


def _keyed(keys: Iterable[Array | bytes], *settings: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Each key with its settings. It may be a scalar operand, or an element of one."""
    names = [key if isinstance(key, bytes) else key.item() for key in keys]
    fail_unless(all(len(each) == len(names) for each in settings), "There must be one key for each feature")
    return [*zip(names, *settings, strict=True)]


def _sizes(shapes: Shapes) -> list[tuple[int, ...]]:
    return [partial_shape(shape) or () for shape in shapes]


def _context(
    examples: Examples,
    sparse_keys: Iterable[Array],
    sparse_types: Types,
    dense_keys: Iterable[Array],
    dense_shapes: Shapes,
    defaults: list[Array],
) -> list[Array]:
    """The sparse features, and then the dense ones."""
    dtypes = [dtype_named(default.dtype) for default in defaults]
    return [
        *_by_part(starmap(examples.sparse, _keyed(sparse_keys, sparse_types))),
        *starmap(examples.dense, _keyed(dense_keys, dtypes, _sizes(dense_shapes), defaults)),
    ]


def _feature_lists(
    examples: Examples,
    sparse_keys: Iterable[Array],
    sparse_types: Types,
    dense_keys: Iterable[Array],
    dense_types: Types,
    dense_shapes: Shapes,
    may_be_missing: Sequence[bool],
) -> list[Array]:
    """The sparse feature lists, the dense ones, and then the lengths of those."""
    return [
        *_by_part(starmap(examples.sparse_steps, _keyed(sparse_keys, sparse_types))),
        *_by_part(starmap(examples.dense_steps, _keyed(dense_keys, dense_types, _sizes(dense_shapes), may_be_missing))),
    ]


def _known_sparse(types: Types, batch: Shape, rank: int) -> Known:
    dense_shape = with_dense_shape(concat(batch, (UNKNOWN,) * rank))[-1]
    return [*[None] * 2 * len(types), *[dense_shape] * len(types)]


@partial_values("ParseExample ParseExampleV2")
def known_rows(serialized: Tensor, *others: Operand, sparse_types: Types, results: list[Tensor]) -> Known:
    return [*_known_sparse(sparse_types, serialized.shape, 1), *[None] * len(results)][: len(results)]


@partial_values("ParseSequenceExample ParseSequenceExampleV2")
def known_sequence_rows(
    serialized: Tensor,
    *others: Operand,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    context_ragged_value_types: Types = (),
    results: list[Tensor],
) -> Known:
    return [
        *_known_sparse(context_sparse_types, serialized.shape, 1),
        *[None] * (len(context_dense_shapes) + 2 * len(context_ragged_value_types)),
        *_known_sparse(feature_list_sparse_types, serialized.shape, 2),
        *[None] * len(results),
    ][: len(results)]


@rule("ParseExample")
def parse_batch(
    serialized: Tensor, names: Tensor, *others: Operand, sparse_types: Types, dense_shapes: Shapes
) -> list[Shape]:
    names.dims(1)
    batch = serialized.dims(1)
    return [*_sparse(sparse_types, batch, 1), *_dense(dense_shapes, batch)]


@values("ParseExample")
def parse_batch_values(
    serialized: Array,
    names: Array,
    sparse_keys: list[Array],
    dense_keys: list[Array],
    defaults: list[Array],
    *,
    sparse_types: Types,
    dense_shapes: Shapes,
) -> list[Array]:
    fail_unless(names.size in (0, serialized.size), "There must be no names, or one for each example")
    return _context(Examples(serialized), sparse_keys, sparse_types, dense_keys, dense_shapes, defaults)


@rule("ParseExampleV2")
def parse_examples(
    serialized: Tensor,
    names: Tensor,
    *others: Operand,
    sparse_types: Types,
    dense_shapes: Shapes,
    ragged_value_types: Types,
) -> list[Shape]:
    names.at_most(1)
    batch = serialized.at_most(1)
    ragged = _ragged(ragged_value_types, batch, (UNKNOWN,))
    return [*_sparse(sparse_types, batch, 1), *_dense(dense_shapes, batch), *ragged]


@values("ParseExampleV2")
def parse_examples_values(
    serialized: Array,
    names: Array,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    defaults: list[Array],
    *,
    sparse_types: Types,
    dense_shapes: Shapes,
    ragged_value_types: Types,
) -> list[Array]:
    fail_unless(names.size == 0 or names.shape == serialized.shape, "There must be no names, or one for each example")
    counts = [len(each) for each in (sparse_types, dense_shapes, ragged_value_types)]
    fail_unless([sparse_keys.size, dense_keys.size, ragged_keys.size] == counts, "There must be a key for each feature")
    examples = Examples(serialized)
    return [
        *_context(examples, sparse_keys.flat, sparse_types, dense_keys.flat, dense_shapes, defaults),
        *_by_part(starmap(examples.ragged, _keyed(ragged_keys.flat, ragged_value_types))),
    ]


@rule("ParseSingleExample")
def parse_example(serialized: Tensor, *others: Operand, sparse_types: Types, dense_shapes: Shapes) -> list[Shape]:
    scalars(serialized)
    return [*_sparse(sparse_types, (), 1), *dense_shapes]


@values("ParseSingleExample")
def parse_example_values(
    serialized: Array,
    defaults: list[Array],
    *,
    sparse_keys: Keys,
    dense_keys: Keys,
    sparse_types: Types,
    dense_shapes: Shapes,
) -> list[Array]:
    sparse, dense = map(encoded, sparse_keys), map(encoded, dense_keys)
    return _context(Examples(serialized), sparse, sparse_types, dense, dense_shapes, defaults)


@rule("ParseSingleSequenceExample")
def parse_sequence(
    serialized: Tensor,
    *others: Operand,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    feature_list_dense_shapes: Shapes,
) -> list[Shape]:
    scalars(serialized)
    return [
        *_sparse(context_sparse_types, (), 1),
        *context_dense_shapes,
        *_sparse(feature_list_sparse_types, (), 2),
        *_dense(feature_list_dense_shapes, (UNKNOWN,)),
    ]


@values("ParseSingleSequenceExample")
def parse_sequence_values(
    serialized: Array,
    optional_keys: Array,
    sparse_keys: list[Array],
    dense_keys: list[Array],
    sparse_list_keys: list[Array],
    dense_list_keys: list[Array],
    defaults: list[Array],
    name: Array,
    *,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    feature_list_dense_types: Types,
    feature_list_dense_shapes: Shapes,
    results: list[Tensor],
) -> list[Array]:
    """It gives no lengths."""
    examples = Examples(serialized, are_sequences=True)
    may_be_missing = [key.item() in optional_keys.tolist() for key in dense_list_keys]
    dense_lists = dense_list_keys, feature_list_dense_types, feature_list_dense_shapes, may_be_missing
    return [
        *_context(examples, sparse_keys, context_sparse_types, dense_keys, context_dense_shapes, defaults),
        *_feature_lists(examples, sparse_list_keys, feature_list_sparse_types, *dense_lists),
    ][: len(results)]


@rule("ParseSequenceExample ParseSequenceExampleV2")
def parse_sequences(
    serialized: Tensor,
    *others: Operand,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    feature_list_dense_shapes: Shapes,
    context_ragged_value_types: Types = (),
    feature_list_ragged_value_types: Types = (),
) -> list[Shape]:
    batch = serialized.at_most(1)
    return [
        *_sparse(context_sparse_types, batch, 1),
        *_dense(context_dense_shapes, batch),
        *_ragged(context_ragged_value_types, batch, None),
        *_sparse(feature_list_sparse_types, batch, 2),
        *_dense(feature_list_dense_shapes, concat(batch, (UNKNOWN,))),
        *[batch] * len(feature_list_dense_shapes),
        *_ragged(feature_list_ragged_value_types, batch, None),
        *_vectors(feature_list_ragged_value_types),
    ]


@values("ParseSequenceExampleV2")
def parse_sequences_values(
    serialized: Array,
    names: Array,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    sparse_list_keys: Array,
    dense_list_keys: Array,
    ragged_list_keys: Array,
    may_be_missing: Array,
    defaults: list[Array],
    *,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    context_ragged_value_types: Types,
    feature_list_sparse_types: Types,
    feature_list_dense_types: Types,
    feature_list_dense_shapes: Shapes,
    feature_list_ragged_value_types: Types,
) -> list[Array]:
    examples = Examples(serialized, are_sequences=True)
    dense_lists = dense_list_keys.flat, feature_list_dense_types, feature_list_dense_shapes, may_be_missing.ravel()
    return [
        *_context(examples, sparse_keys.flat, context_sparse_types, dense_keys.flat, context_dense_shapes, defaults),
        *_by_part(starmap(examples.ragged, _keyed(ragged_keys.flat, context_ragged_value_types))),
        *_feature_lists(examples, sparse_list_keys.flat, feature_list_sparse_types, *dense_lists),
        *_by_part(starmap(examples.ragged_steps, _keyed(ragged_list_keys.flat, feature_list_ragged_value_types))),
    ]


@values("ParseSequenceExample")
def parse_sequences_by_attributes(
    serialized: Array,
    names: Array,
    defaults: list[Array],
    *,
    context_sparse_keys: Keys,
    context_dense_keys: Keys,
    feature_list_sparse_keys: Keys,
    feature_list_dense_keys: Keys,
    feature_list_dense_missing_assumed_empty: Keys,
    context_sparse_types: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    feature_list_dense_types: Types,
    feature_list_dense_shapes: Shapes,
) -> list[Array]:
    fail_unless(names.size in (0, serialized.size), "There must be no names, or one for each example")
    examples = Examples(serialized, are_sequences=True)
    sparse, dense = map(encoded, context_sparse_keys), map(encoded, context_dense_keys)
    may_be_missing = [key in feature_list_dense_missing_assumed_empty for key in feature_list_dense_keys]
    sparse_lists = map(encoded, feature_list_sparse_keys)
    dense_lists = map(encoded, feature_list_dense_keys), feature_list_dense_types, feature_list_dense_shapes
    return [
        *_context(examples, sparse, context_sparse_types, dense, context_dense_shapes, defaults),
        *_feature_lists(examples, sparse_lists, feature_list_sparse_types, *dense_lists, may_be_missing),
    ]


@verifier("ParseExampleV2")
@once_per_case
def verify_parse_examples(op: ir.Operation) -> None:
    indices, values, shapes, dense, ragged_values, ragged_splits = map(len, grouped(op, "result"))
    lengths = {
        "output 'dense_values' should have same length as attribute 'Tdense'": (dense, len(grouped(op)[-1])),
        "attribute 'num_sparse' should be the same as the length of attribute 'sparse_types'": (
            attribute(op, "num_sparse"),
            values,
        ),
        "output 'sparse_indices' should have same length as attribute 'sparse_types'": (indices, values),
        "output 'sparse_shapes' should have same length as attribute 'sparse_types'": (shapes, values),
        "attribute 'ragged_value_types' should have same length as attribute 'ragged_split_types'": (
            ragged_values,
            ragged_splits,
        ),
    }
    for message, (ours, theirs) in lengths.items():
        if ours != theirs:
            raise InvalidOpError(op, message)
