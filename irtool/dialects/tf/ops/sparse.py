"""Sparse tensors, which are indices `[count, rank]`, values `[count]` and a dense shape `[rank]`."""

from math import prod
from operator import lt
from typing import cast

from irtool.dialects.tf.ops.checks import check_shape, checked, kernel_only, operand_shapes
from irtool.dialects.tf.ops.gathering import coordinates_in
from irtool.dialects.tf.ops.joining import concatenate as concatenate_dense
from irtool.dialects.tf.ops.operands import checked_size, spelled_sizes
from irtool.dialects.tf.ops.ragged import with_empty_rows_filled
from irtool.dialects.tf.ops.reshape import reshape
from irtool.dialects.tf.ops.sparse_checks import (
    Known,
    as_dense,
    check_concat,
    check_reshape,
    check_scattered,
    check_sparse,
    with_dense_shape,
)
from irtool.opdefs.common_rules import Operand, fixed, scalars
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    as_size,
    at_most,
    element_count,
    maximum,
    merge,
    minimum,
    replace_dim,
    require_to_run,
    same,
    total,
    with_rank,
)
from irtool.values import Array, Form, NoValues, fail_unless, np
from irtool.values.rows import distinct_rows, require_inside, row_major_order

_MOST_SORTED_STABLY = 16

rule("SparseReorder")(checked(fixed("[n,r] [m] [?] -> [n,r] [m]"), check_sparse))
rule("SparseReshape")(checked(fixed("[n,?] [?] [r] -> [n,r] [r]"), check_reshape))
rule("SparseSliceGrad")(checked(fixed("* [n,?] -> [n]"), operand_shapes("[n] [?,r] [r] [n,r]")))


def sparse_tensors(count: int, rank: Dim) -> list[Shape]:
    """The indices of `count` sparse tensors, then their values, then their dense shapes."""
    parts: list[Shape] = [(UNKNOWN, rank), (UNKNOWN,), (rank,)]
    return [part for part in parts for _ in range(count)]


def row_count(dense_shape: Tensor) -> Dim:
    dense_shape.dims(1)
    sizes = dense_shape.ints()
    return checked_size(sizes[0], "The number of rows") if sizes else UNKNOWN


@values("SparseReorder")
def reorder(indices: Array, items: Array, dense_shape: Array) -> list[Array]:
    order = row_major_order(indices)
    indices, items = indices[order], items[order]
    is_repeated = (indices[1:] == indices[:-1]).all(1)
    if len(order) > _MOST_SORTED_STABLY and (items[1:] != items[:-1])[is_repeated].any():
        raise NoValues("with a repeated index, whose values the kernel leaves in no fixed order")
    return [indices, items]


@partial_values("SparseReshape")
def known_new_shape(indices: Tensor, dense_shape: Tensor, new_shape: Tensor) -> Known:
    return with_dense_shape(reshape(as_dense(dense_shape), new_shape))[1:]


@values("SparseReshape")
def reshape_values(indices: Array, dense_shape: Array, new_shape: Array) -> list[Array]:
    count, sizes = prod(dense_shape.tolist()), new_shape.tolist()
    fail_unless(min(sizes, default=0) >= -1 and sizes.count(-1) <= 1, "Only one size may be -1, and none less")
    if -1 in sizes:
        fail_unless(prod(sizes), "A size of -1 cannot be inferred beside one of 0")
        sizes[sizes.index(-1)] = count // -prod(sizes)
    fail_unless(prod(sizes) == count < 2**63, f"{count} dense values cannot take the shape {new_shape.tolist()}")
    if sizes == dense_shape.tolist():
        return [indices, dense_shape]
    fail_unless(count or not len(indices), "A tensor with no dense values has indices")
    offsets, columns = indices @ _strides(dense_shape.tolist()), []
    for stride in _strides(sizes):
        column, offsets = np.divmod(offsets, stride)
        columns.append(column)
    return [np.array(columns, np.int64).reshape(len(sizes), len(indices)).T, np.array(sizes, np.int64)]


def _strides(sizes: list[int]) -> Array:
    return np.array([prod(sizes[axis + 1 :]) for axis in range(len(sizes))], np.int64)


@rule("SparseToDense")
def to_dense(indices: Tensor, output_shape: Tensor, values: Tensor, default: Tensor) -> Shape:
    output_shape.dims(1)
    check_scattered(indices, output_shape, values)
    return spelled_sizes(output_shape)


@values("SparseToDense")
def to_dense_values(
    indices: Array,
    shape: Array,
    items: Array,
    default: Array,
    *,
    validate_indices: bool,
    results: list[Tensor],
    xp: Form,
) -> Array:
    count, depth = (*xp.sizes(indices), 1, 1)[:2]
    coordinates = coordinates_in(xp.reshape(indices, (count, depth)), xp)
    fail_unless(not xp.sizes(default), "The default value must be a scalar")
    if validate_indices and not xp.is_compiled and count > 1:
        places = [*zip(*map(xp.ints, coordinates), strict=True)]
        fail_unless(all(map(lt, places, places[1:])), "The indices are out of order, or one is repeated")
    return xp.scatter(None, xp.broadcast_to(default, xp.sizes(results[0])), coordinates, items)


@rule("SparseConcat")
def concatenate(
    indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], *, concat_dim: int = 0
) -> list[Shape]:
    check_concat(shapes, concat_dim)
    counts = [same(index.dims(2)[0], *value.dims(1)) for index, value in zip(indices, values, strict=True)]
    (rank,) = with_rank(merge(*[index.dims(2)[1:] for index in indices]), 1)
    return [(total(counts), rank), (total(counts),), merge(*[shape.dims(1) for shape in shapes])]


@partial_values("SparseConcat")
def known_joined_shape(indices: Operand, values: Operand, shapes: list[Tensor], *, concat_dim: int) -> Known:
    return with_dense_shape(concatenate_dense([*map(as_dense, shapes)], Tensor((), "i64", (concat_dim,))))


@values("SparseConcat")
def concatenate_values(
    indices: list[Array], items: list[Array], shapes: list[Array], *, concat_dim: int
) -> list[Array]:
    fail_unless(indices[0].shape[1] == len(shapes[0]), "The indices must have a column for each axis")
    along = np.arange(len(shapes[0])) == concat_dim % len(shapes[0])
    offsets = np.cumsum([shape * along for shape in [0, *shapes]], 0)
    joined = np.vstack([places + offset for places, offset in zip(indices, offsets, strict=False)])
    return [*reorder(joined, np.concatenate(items), None), np.where(along, offsets[-1], shapes[0])]


@rule("SparseSlice")
def sparse_slice(indices: Tensor, values: Tensor, dense_shape: Tensor, *bounds: Tensor) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
    for bound in bounds:
        check_shape(bound.shape, dense_shape.shape, "The start and the size")
    return _pieces(1, dense_shape)


@partial_values("SparseSlice")
def known_slice_shape(indices: Tensor, values: Tensor, dense_shape: Tensor, start: Tensor, size: Tensor) -> Known:
    axes = zip(spelled_sizes(dense_shape) or (), start.ints() or (), size.ints() or (), strict=False)
    return with_dense_shape(tuple(maximum(minimum(count, whole - first), 0) for whole, first, count in axes))


@values("SparseSlice")
def slice_values(indices: Array, items: Array, dense_shape: Array, start: Array, size: Array) -> list[Array]:
    fail_unless((dense_shape >= 0).all() and (size >= 0).all(), "A size is negative")
    is_kept = ((indices >= start) & (indices - start < size)).all(1)
    return [indices[is_kept] - start, items[is_kept], np.maximum(np.minimum(size, dense_shape - start), 0)]


@values("SparseSliceGrad")
def slice_gradient(gradient: Array, indices: Array, start: Array, kept: Array) -> Array:
    if len(distinct_rows(indices)[0]) < len(indices):
        raise NoValues("with a repeated index")
    return values_at(indices, kept + start, gradient)


def values_at(wanted: Array, indices: Array, items: Array) -> Array:
    """The elements of a sparse tensor at the `wanted` indices, which are 0 where it has none."""
    distinct, places = distinct_rows(np.vstack([indices, wanted]))
    found = np.zeros(len(distinct), items.dtype)
    found[places[: len(indices)]] = items
    return found[places[len(indices) :]]


@rule("SparseSplit")
def split(
    axis: Tensor, indices: Tensor, values: Tensor, dense_shape: Tensor, *, result_dtypes: list[str]
) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
    count = len(result_dtypes) // 3
    _check_split(axis, dense_shape, count)
    return _pieces(count, dense_shape)


@kernel_only
def _check_split(axis: Tensor, dense_shape: Tensor, count: int) -> None:
    along = axis.ints() or ()
    size = Tensor(dense_shape.ints()).dim(along[0]) if along and isinstance(along[0], int) else UNKNOWN
    require_to_run(at_most(count, size), "An axis of {} cannot be split into {}", size, count)


def _piece_size(whole: Dim, count: int, position: int) -> Dim:
    """The first pieces take one more each of what is left over."""
    return (whole + count - 1 - position) // count


@partial_values("SparseSplit")
def known_piece_shapes(
    axis: Tensor, indices: Tensor, values: Tensor, dense_shape: Tensor, *, results: list[Tensor]
) -> Known:
    count, sizes, along = len(results) // 3, spelled_sizes(dense_shape), axis.scalar()
    if sizes is None or not isinstance(along, int):
        return [None] * len(results)
    whole = as_size(Tensor(sizes).dim(along))
    shapes = [replace_dim(sizes, along, _piece_size(whole, count, position)) for position in range(count)]
    return [*[None] * 2 * count, *[with_dense_shape(shape)[-1] for shape in shapes]]


@values("SparseSplit")
def split_values(
    axis: Array, indices: Array, items: Array, dense_shape: Array, *, results: list[Tensor]
) -> list[Array]:
    count, rank = len(results) // 3, len(dense_shape)
    fail_unless(axis.ndim == 0 and -rank <= axis < rank, f"The axis must be a scalar in [{-rank}, {rank})")
    fail_unless(count <= dense_shape[axis], f"An axis of {dense_shape[axis]} cannot be split into {count}")
    require_inside(indices[:, [axis]], dense_shape[[axis]])
    along, start, pieces = np.arange(rank) == axis % rank, 0, []
    for position in range(count):
        size = cast(int, _piece_size(dense_shape[axis].item(), count, position))
        is_kept = (indices[:, axis] >= start) & (indices[:, axis] - start < size)
        pieces.append([indices[is_kept] - start * along, items[is_kept], np.where(along, size, dense_shape)])
        start += size
    return [piece[part] for part in range(3) for piece in pieces]


def _pieces(count: int, dense_shape: Tensor) -> list[Shape]:
    return [*sparse_tensors(count, element_count(dense_shape.shape))[:-count], *[dense_shape.shape] * count]


@rule("SparseFillEmptyRows")
def fill_empty_rows(indices: Tensor, values: Tensor, dense_shape: Tensor, default: Tensor) -> list[Shape]:
    count, rank = indices.dims(2)
    scalars(default)
    count, rank = same(count, *values.dims(1)), same(rank, *dense_shape.dims(1))
    return [(UNKNOWN, rank), (UNKNOWN,), (row_count(dense_shape),), (count,)]


@values("SparseFillEmptyRows")
def fill_empty_rows_values(indices: Array, items: Array, dense_shape: Array, default: Array) -> list[Array]:
    fail_unless(len(dense_shape), "Dense shape cannot be empty")
    return with_empty_rows_filled(indices, items, dense_shape[0], default)
