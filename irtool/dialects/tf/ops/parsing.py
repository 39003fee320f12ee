"""Parsing examples, protocol buffers, CSV and raw bytes."""

from irtool import ir
from irtool.dialects.tf.ops.array_misc import byte_width
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import Operand, scalar, scalars, unchanged, unknown
from irtool.opdefs.parts import rule, verifier
from irtool.shapes import (
    UNKNOWN,
    Shape,
    Tensor,
    at_most,
    concat,
    divisible,
    element_count,
    merge,
    require,
    require_to_run,
    subshape,
)
from irtool.verifier.checks import InvalidOpError, once_per_case
from irtool.verifier.declared import grouped

Types = tuple[str, ...]
Shapes = tuple[Shape, ...]

rule("DecodeCompressed DecodeJSONExample")(unchanged)
rule("ParseTensor")(unknown)
rule("SerializeTensor")(scalar)


def _sparse(types: Types, batch: Shape, rank: int) -> list[Shape]:
    """Sparse features, each of which adds `rank` axes to the batch."""
    return sparse_tensors(len(types), UNKNOWN if batch is None else len(batch) + rank)


def _dense(shapes: Shapes, batch: Shape) -> list[Shape]:
    return [concat(batch, shape) for shape in shapes]


def _ragged(types: Types, batch: Shape, unbatched: Shape) -> list[Shape]:
    """The values of ragged features, then the splits that give a row to each example of a batch."""
    return [*_vectors(types), *[(batch[0] + 1,) if batch else unbatched] * len(types)]


def _vectors(types: Types) -> list[Shape]:
    return [(UNKNOWN,)] * len(types)


@rule("ParseExample")
def parse_batch(
    serialized: Tensor, names: Tensor, *others: Operand, sparse_types: Types, dense_shapes: Shapes
) -> list[Shape]:
    names.dims(1)
    batch = serialized.dims(1)
    return [*_sparse(sparse_types, batch, 1), *_dense(dense_shapes, batch)]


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


@rule("ParseSingleExample")
def parse_example(serialized: Tensor, *others: Operand, sparse_types: Types, dense_shapes: Shapes) -> list[Shape]:
    scalars(serialized)
    return [*_sparse(sparse_types, (), 1), *dense_shapes]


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


@rule("DecodeCSV")
def decode_csv(records: Tensor, defaults: list[Tensor]) -> Shape:
    for default in defaults:
        require(
            at_most(element_count(default.at_most(1)), 1),
            "Shape of a default must be a length-0 or length-1 vector, or a scalar",
        )
    return records.shape


@rule("DecodeRaw")
def decode_raw(bytes: Tensor) -> Shape:
    return concat(bytes.shape, (UNKNOWN,))


@rule("DecodePaddedRaw")
def decode_padded(input_bytes: Tensor, fixed_length: Tensor, *, out_type: str) -> Shape:
    scalars(fixed_length)
    length, width = checked_size(fixed_length.scalar(), "fixed_length"), byte_width(out_type)
    require_to_run(at_most(1, length), "fixed_length must be positive")
    require_to_run(divisible(length, width), "fixed_length ({}) must be a multiple of {} bytes", length, width)
    return concat(input_bytes.shape, (length // width,))


@rule("DecodeProtoV2")
def decode_proto(bytes: Tensor, *, output_types: Types) -> list[Shape]:
    return [concat(bytes.shape, (len(output_types),)), *[concat(bytes.shape, (UNKNOWN,))] * len(output_types)]


@rule("EncodeProto")
def encode_proto(sizes: Tensor, values: list[Tensor]) -> Shape:
    return merge(*[subshape(value.at_least(1), 0, -1) for value in values])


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
