"""The dense shapes of sparse results, which programs go on to compute sizes from."""

from irtool.dialects.tf.ops.joining import concatenate
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.reshape import reshape
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, as_size
from irtool.values.indexing import Elements

Values = list[Elements | None]


def _dense_shape(shape: Shape) -> Values:
    """The values of the indices, the values and the dense shape of a sparse tensor."""
    return [None, None, shape and tuple(map(as_size, shape))]


def _dense(dense_shape: Tensor) -> Tensor:
    return Tensor(spelled_sizes(dense_shape))


@partial_values("StringSplit StringSplitV2")
def split_strings(input: Tensor, separator: Tensor) -> Values:
    return _dense_shape((input.dim(0), UNKNOWN))


@partial_values("CTCGreedyDecoder")
def greedy_decoder(inputs: Tensor, sequence_length: Tensor) -> Values:
    return [*_dense_shape((inputs.dim(1), UNKNOWN)), None]


@partial_values("RaggedTensorToSparse")
def ragged_to_sparse(splits: list[Tensor], values: Tensor) -> Values:
    ragged: list[Dim] = [UNKNOWN] * len(splits)
    return _dense_shape(values.shape and (splits[0].dim(0) - 1, *ragged, *values.shape[1:]))


@partial_values("SparseAdd")
def add(indices: Tensor, values: Tensor, dense_shape: Tensor, *others: Operand) -> Values:
    return [None, None, dense_shape.value]


@partial_values("SparseConcat")
def concatenate_sparse(indices: Operand, values: Operand, shapes: list[Tensor], *, concat_dim: int) -> Values:
    return _dense_shape(concatenate(list(map(_dense, shapes)), Tensor((), "i64", (concat_dim,))))


@partial_values("SparseReshape")
def reshape_sparse(indices: Tensor, dense_shape: Tensor, new_shape: Tensor) -> Values:
    return _dense_shape(reshape(_dense(dense_shape), new_shape))[1:]


@partial_values("ParseExample ParseExampleV2")
def parse_examples(
    serialized: Tensor, *others: Operand, sparse_types: tuple[str, ...], results: list[Tensor]
) -> Values:
    count = len(sparse_types)
    dense_shape = _dense_shape(serialized.shape and (*serialized.shape, UNKNOWN))[-1]
    return [dense_shape if 2 * count <= position < 3 * count else None for position in range(len(results))]
