"""Sparse tensors, which are indices `[count, rank]`, values `[count]` and a dense shape `[rank]`."""

from irtool.dialects.tf.ops.checks import check_shape, check_weights, checked, operand_shapes
from irtool.dialects.tf.ops.gathering import coordinates_in
from irtool.dialects.tf.ops.matmul import matrix_product
from irtool.dialects.tf.ops.operands import checked_size, spelled_sizes
from irtool.dialects.tf.ops.reductions import without_axes
from irtool.dialects.tf.ops.sparse_checks import (
    check_columns,
    check_concat,
    check_pair,
    check_reshape,
    check_scattered,
    check_sparse,
    check_with_dense,
)
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule, values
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
from irtool.values import Array, Form

rule("SparseAdd")(checked(fixed("* * [r] -> [?,r] [?] [r]"), check_pair))
rule("SparseAddGrad")(checked(fixed("* [a,?] [b,?] -> [a] [b]"), operand_shapes("[n] [?,r] [?,r] [n,r]")))
rule("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul")(checked(fixed("[n,?] -> [n]"), check_with_dense))
rule("SparseSparseMaximum SparseSparseMinimum")(checked(fixed("[?,r] [?] [?] [?,?] [?] [?] -> [?,r] [?]"), check_pair))
rule("SparseSoftmax")(checked(fixed("[?,?] [n] [?] -> [n]"), check_sparse))
rule("SparseReorder")(checked(fixed("[n,r] [m] [?] -> [n,r] [m]"), check_sparse))
rule("SparseReshape")(checked(fixed("[n,?] [?] [r] -> [n,r] [r]"), check_reshape))
rule("SparseSliceGrad")(checked(fixed("* [n,?] -> [n]"), operand_shapes("[n] [?,r] [r] [n,r]")))
rule("SparseCross SparseCrossHashed SparseCrossV2")(checked(fixed("-> [?,2] [?] [2]"), check_columns))
rule("SparseReduceMaxSparse SparseReduceSumSparse")(checked(fixed("-> [?,?] [?] [?]"), check_sparse))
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
    check_sparse(indices, values, dense_shape)
    return (_rows(dense_shape),)


@rule("SparseToDense")
def to_dense(indices: Tensor, output_shape: Tensor, values: Tensor, default: Tensor) -> Shape:
    output_shape.dims(1)
    check_scattered(indices, output_shape, values)
    return spelled_sizes(output_shape)


@rule("SparseTensorDenseAdd")
def add_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor) -> Shape:
    check_sparse(indices, values, dense_shape)
    check_shape(dense.shape, dense_shape.ints(), "The dense operand")
    return dense.shape


@rule("SparseTensorDenseMatMul")
def multiply_dense(
    indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor, *, adjoint_a: bool, adjoint_b: bool
) -> Dims:
    indices.dims(2)
    values.dims(1)
    check_sparse(indices, values, dense_shape)
    return matrix_product(with_rank(spelled_sizes(dense_shape), 2), dense.dims(2), adjoint_a, adjoint_b)


@rule("SparseReduceMax SparseReduceSum")
def reduce_to_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    dense_shape.dims(1)
    check_sparse(indices, values, dense_shape)
    shape, listed = spelled_sizes(dense_shape), all_known(axes.ints())
    if shape is None or listed is None:
        return None
    return without_axes(shape, {normalize_axis(axis, len(shape)) for axis in listed}, keep_dims)


@rule("SparseConcat")
def concatenate(
    indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], *, concat_dim: int = 0
) -> list[Shape]:
    check_concat(shapes, concat_dim)
    counts = [same(index.dims(2)[0], *value.dims(1)) for index, value in zip(indices, values, strict=True)]
    (rank,) = with_rank(merge(*[index.dims(2)[1:] for index in indices]), 1)
    return [(total(counts), rank), (total(counts),), merge(*[shape.dims(1) for shape in shapes])]


@rule("SparseSlice")
def sparse_slice(indices: Tensor, values: Tensor, dense_shape: Tensor, *bounds: Tensor) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
    for bound in bounds:
        check_shape(bound.shape, dense_shape.shape, "The start and the size")
    return _pieces(1, dense_shape)


@rule("SparseSplit")
def split(
    axis: Tensor, indices: Tensor, values: Tensor, dense_shape: Tensor, *, result_dtypes: list[str]
) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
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
    """A vector gives one row of counts. Anything else gives one for each index on its first axis."""
    scalars(size)
    check_sparse(indices, values, dense_shape)
    sizes = spelled_sizes(dense_shape)
    if sizes is None:
        return None
    bins = checked_size(size.scalar(), "size")
    return (sizes[0], bins) if len(sizes) > 1 else (bins,)


@rule("DenseCountSparseOutput")
def count_dense(values: Tensor, weights: Tensor) -> list[Shape]:
    check_weights(weights, values)
    return sparse_tensors(1, UNKNOWN if values.rank is None else values.rank)


@rule("SparseCountSparseOutput")
def count_sparse(indices: Tensor, values: Tensor, dense_shape: Tensor, weights: Tensor) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
    check_weights(weights, values)
    return sparse_tensors(1, minimum(indices.dims(2)[1], 2))


@rule("RaggedCountSparseOutput")
def count_ragged(splits: Tensor, values: Tensor, weights: Tensor) -> list[Shape]:
    require(at_most(2, element_count(splits.shape)), "Splits must have at least 2 elements")
    check_weights(weights, values)
    if bounds := splits.ints():
        same(bounds[0], 0)
        same(bounds[-1], element_count(values.shape))
    return sparse_tensors(1, 2)


@values("SparseToDense")
def sparse_to_dense(
    indices: Array, shape: Array, items: Array, default: Array, *, results: list[Tensor], xp: Form
) -> Array:
    count, depth = (*xp.sizes(indices), 1, 1)[:2]
    coordinates = coordinates_in(xp.reshape(indices, (count, depth)), xp)
    return xp.scatter(None, xp.broadcast_to(default, xp.sizes(results[0])), coordinates, items)
