"""Sparse tensors, which are indices `[count, rank]`, values `[count]` and a dense shape `[rank]`."""

from irtool.dialects.tf.rules.common import Operand, fixed, scalars
from irtool.dialects.tf.rules.matmul import matrix_product
from irtool.dialects.tf.rules.operands import checked_size, spelled_sizes
from irtool.dialects.tf.rules.reductions import without_axes
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    all_known,
    at_most,
    element_count,
    merge,
    minimum,
    normalize_axis,
    require,
    same,
    total,
    with_rank,
)

rule("SparseAdd")(fixed("* * [r] -> [?,r] [?] [r]"))
rule("SparseAddGrad")(fixed("* [a,?] [b,?] -> [a] [b]"))
rule("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul")(fixed("[n,?] -> [n]"))
rule("SparseSparseMaximum SparseSparseMinimum")(fixed("[?,r] [?] [?] [?,?] [?] [?] -> [?,r] [?]"))
rule("SparseSoftmax")(fixed("[?,?] [n] [?] -> [n]"))
rule("SparseReorder")(fixed("[n,r] [m] [?] -> [n,r] [m]"))
rule("SparseReshape")(fixed("[n,?] [?] [r] -> [n,r] [r]"))
rule("SparseSliceGrad")(fixed("* [n,?] -> [n]"))
rule("SparseFillEmptyRowsGrad")(fixed("[n] [?] -> [n] []"))
rule("SparseCross SparseCrossHashed SparseCrossV2")(fixed("-> [?,2] [?] [2]"))
rule("SparseReduceMaxSparse SparseReduceSumSparse")(fixed("-> [?,?] [?] [?]"))
rule("SerializeSparse")(fixed("[?,?] [?] [?] -> [3]"))
rule("AddSparseToTensorsMap")(fixed("[?,?] [?] [?] -> []"))
rule("DeserializeSparse")(fixed("[...,3] -> [?,?] [?] [?]"))
rule("DeserializeManySparse")(fixed("[?,3] -> [?,?] [?] [?]"))
rule("TakeManySparseFromTensorsMap")(fixed("[?] -> [?,?] [?] [?]"))


def sparse_tensors(count: int, rank: Dim) -> list[Shape]:
    """The indices of `count` sparse tensors, then their values, then their dense shapes."""
    parts: list[Shape] = [(UNKNOWN, rank), (UNKNOWN,), (rank,)]
    return [part for part in parts for _ in range(count)]


def _rows(dense_shape: Tensor) -> Dim:
    dense_shape.dims(1)
    sizes = dense_shape.ints()
    return checked_size(sizes[0], "The number of rows") if sizes else UNKNOWN


@rule("SerializeManySparse")
def serialize_rows(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dims:
    return (*store_rows(indices, values, dense_shape), 3)


@rule("AddManySparseToTensorsMap")
def store_rows(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dims:
    indices.dims(2)
    values.dims(1)
    return (_rows(dense_shape),)


@rule("SparseToDense")
def to_dense(indices: Tensor, output_shape: Tensor, values: Tensor, default: Tensor) -> Shape:
    output_shape.dims(1)
    return spelled_sizes(output_shape)


@rule("SparseTensorDenseAdd")
def add_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor) -> Shape:
    return dense.shape


@rule("SparseTensorDenseMatMul")
def multiply_dense(
    indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor, *, adjoint_a: bool, adjoint_b: bool
) -> Dims:
    indices.dims(2)
    values.dims(1)
    return matrix_product(with_rank(spelled_sizes(dense_shape), 2), dense.dims(2), adjoint_a, adjoint_b)


@rule("SparseReduceMax SparseReduceSum")
def reduce_to_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    dense_shape.dims(1)
    shape, listed = spelled_sizes(dense_shape), all_known(axes.ints())
    if shape is None or listed is None:
        return None
    return without_axes(shape, {normalize_axis(axis, len(shape)) for axis in listed}, keep_dims)


@rule("SparseConcat")
def concatenate(indices: list[Tensor], values: list[Tensor], shapes: list[Tensor]) -> list[Shape]:
    counts = [same(index.dims(2)[0], *value.dims(1)) for index, value in zip(indices, values, strict=True)]
    (rank,) = with_rank(merge(*[index.dims(2)[1:] for index in indices]), 1)
    return [(total(counts), rank), (total(counts),), merge(*[shape.dims(1) for shape in shapes])]


@rule("SparseSlice")
def sparse_slice(indices: Tensor, values: Tensor, dense_shape: Tensor, *bounds: Operand) -> list[Shape]:
    return _pieces(1, dense_shape)


@rule("SparseSplit")
def split(
    axis: Tensor, indices: Tensor, values: Tensor, dense_shape: Tensor, *, result_dtypes: list[str]
) -> list[Shape]:
    return _pieces(len(result_dtypes) // 3, dense_shape)


def _pieces(count: int, dense_shape: Tensor) -> list[Shape]:
    return [*sparse_tensors(count, element_count(dense_shape.shape))[:-count], *[dense_shape.shape] * count]


@rule("SparseFillEmptyRows")
def fill_empty_rows(indices: Tensor, values: Tensor, dense_shape: Tensor, default: Tensor) -> list[Shape]:
    count, rank = indices.dims(2)
    scalars(default)
    count, rank = same(count, *values.dims(1)), same(rank, *dense_shape.dims(1))
    return [(UNKNOWN, rank), (UNKNOWN,), (_rows(dense_shape),), (count,)]


@rule("SparseBincount")
def bincount(indices: Tensor, values: Tensor, dense_shape: Tensor, size: Tensor, weights: Tensor) -> Shape:
    scalars(size)
    sizes = spelled_sizes(dense_shape)
    return None if sizes is None else (*sizes[:-1][:1], checked_size(size.scalar(), "size"))


@rule("DenseCountSparseOutput")
def count_dense(values: Tensor, weights: Tensor) -> list[Shape]:
    return sparse_tensors(1, UNKNOWN if values.rank is None else values.rank)


@rule("SparseCountSparseOutput")
def count_sparse(indices: Tensor, *others: Operand) -> list[Shape]:
    return sparse_tensors(1, minimum(indices.dims(2)[1], 2))


@rule("RaggedCountSparseOutput")
def count_ragged(splits: Tensor, values: Tensor, weights: Tensor) -> list[Shape]:
    require(at_most(2, element_count(splits.shape)), "Splits must have at least 2 elements")
    if bounds := splits.ints():
        same(bounds[0], 0)
        same(bounds[-1], element_count(values.shape))
    return sparse_tensors(1, 2)
