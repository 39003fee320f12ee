"""Set operations. The last axis of a dense or sparse tensor holds a set."""

from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import Known, check_sparse, with_dense_shape
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, at_most, concat, merge, require, same, subshape
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.rows import distinct_rows, places_in_rows, require_canonical, require_inside


def _dense_rank(sets: Tensor) -> Dim:
    return UNKNOWN if sets.shape is None else len(sets.shape)


def _sparse_rank(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dim:
    count, rank = indices.dims(2)
    same(count, *values.dims(1))
    return same(rank, *dense_shape.dims(1))


def _combined(first_rank: Dim, second_rank: Dim) -> list[Shape]:
    rank = same(first_rank, second_rank)
    require(at_most(2, rank), "Sets must have rank 2 or more")
    return sparse_tensors(1, rank)


def _check_groups(first: Shape, second: Shape) -> None:
    check_shape(subshape(second, 0, -1), subshape(first, 0, -1), "The second batch of sets")


@rule("DenseToDenseSetOperation")
def dense_with_dense(first: Tensor, second: Tensor) -> list[Shape]:
    merge(subshape(first.shape, 0, -1), subshape(second.shape, 0, -1))
    return _combined(_dense_rank(first), _dense_rank(second))


@rule("DenseToSparseSetOperation")
def dense_with_sparse(first: Tensor, *second: Tensor) -> list[Shape]:
    _check_groups(first.shape, second[-1].ints())
    return _combined(_dense_rank(first), _sparse_rank(*second))


@rule("SparseToSparseSetOperation")
def sparse_with_sparse(*parts: Tensor) -> list[Shape]:
    _check_groups(parts[2].ints(), parts[5].ints())
    return _combined(_sparse_rank(*parts[:3]), _sparse_rank(*parts[3:]))


@partial_values("DenseToDenseSetOperation DenseToSparseSetOperation")
def known_dense_groups(first: Tensor, *second: Tensor) -> Known:
    return with_dense_shape(concat(subshape(first.shape, 0, -1), (UNKNOWN,)))


@partial_values("SparseToSparseSetOperation")
def known_sparse_groups(indices: Tensor, values: Tensor, dense_shape: Tensor, *second: Tensor) -> Known:
    return known_dense_groups(Tensor(spelled_sizes(dense_shape)))


def _members(parts: tuple[Array, ...], is_validated: bool) -> tuple[Array, Array, Array]:
    """The index of each element's set, the elements, and the shape of the batch, for a dense or a sparse tensor."""
    if len(parts) == 1:
        (dense,) = parts
        return (
            np.indices(dense.shape).reshape(dense.ndim, dense.size).T[:, :-1],
            dense.ravel(),
            np.array(dense.shape[:-1]),
        )
    indices, items, dense_shape = parts
    fail_unless(len(dense_shape) >= 2, "Sets must have rank 2 or more")
    (require_canonical if is_validated else require_inside)(indices, dense_shape)
    if (np.diff(distinct_rows(indices[:, :-1])[1]) < 0).any():
        raise NoValues("with sets that are out of order")
    return indices[:, :-1], items, dense_shape[:-1]


@values("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation")
def combined_values(*parts: Array, set_operation: str, validate_indices: bool) -> list[Array]:
    middle = 3 if len(parts) == 6 else 1
    (a_sets, a, batch), (b_sets, b, _) = [_members(side, validate_indices) for side in (parts[:middle], parts[middle:])]
    elements, codes = np.unique(np.concatenate([a, b]), return_inverse=True)
    members, places = distinct_rows(np.column_stack([np.vstack([a_sets, b_sets]), codes]))
    in_a, in_b = [np.isin(np.arange(len(members)), side) for side in np.split(places, [len(a)])]
    choices = {"a-b": in_a & ~in_b, "b-a": in_b & ~in_a, "intersection": in_a & in_b, "union": in_a | in_b}
    fail_unless(set_operation.lower() in choices, f"Invalid set_operation {set_operation!r}")
    members = members[choices[set_operation.lower()]]
    lengths = np.bincount(distinct_rows(members[:, :-1])[1])
    indices = np.column_stack([members[:, :-1], places_in_rows(lengths)])
    return [indices, elements[members[:, -1]], np.append(batch, lengths.max(initial=0))]


@rule("SetSize")
def set_size(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Shape:
    check_sparse(indices, values, dense_shape)
    return subshape(spelled_sizes(dense_shape), 0, -1) if dense_shape.rank == 1 else None


@values("SetSize")
def set_size_values(*parts: Array, validate_indices: bool) -> Array:
    sets, items, batch = _members(parts, validate_indices)
    members, _ = distinct_rows(np.column_stack([sets, np.unique(items, return_inverse=True)[1]]))
    sizes = np.zeros(batch, np.int32)
    np.add.at(sizes, tuple(members[:, :-1].T), 1)
    return sizes
