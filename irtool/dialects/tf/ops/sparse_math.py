"""Arithmetic on sparse tensors."""

from collections.abc import Callable

from irtool.dialects.tf.ops.checks import check_shape, checked, operand_shapes
from irtool.dialects.tf.ops.matmul import matrix_product
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.reductions import without_axes
from irtool.dialects.tf.ops.sparse import values_at
from irtool.dialects.tf.ops.sparse_checks import Known, check_pair, check_sparse, check_with_dense, with_dense_shape
from irtool.opdefs.common_rules import Operand, fixed
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import Dims, Shape, Tensor, all_known, normalize_axis, with_rank
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD, checked_quotient
from irtool.values.rows import distinct_rows, is_strictly_ordered, require_inside, row_major_order

rule("SparseAdd")(checked(fixed("* * [r] -> [?,r] [?] [r]"), check_pair))
rule("SparseAddGrad")(checked(fixed("* [a,?] [b,?] -> [a] [b]"), operand_shapes("[n] [?,r] [?,r] [n,r]")))
rule("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul")(checked(fixed("[n,?] -> [n]"), check_with_dense))
rule("SparseSparseMaximum SparseSparseMinimum")(checked(fixed("[?,r] [?] [?] [?,?] [?] [?] -> [?,r] [?]"), check_pair))
rule("SparseSoftmax")(checked(fixed("[?,?] [n] [?] -> [n]"), check_sparse))
rule("SparseReduceMaxSparse SparseReduceSumSparse")(checked(fixed("-> [?,?] [?] [?]"), check_sparse))


def _aligned(a_indices: Array, a: Array, a_shape: Array, b_indices: Array, b: Array, b_shape: Array) -> list[Array]:
    """The indices that either tensor has, the elements of each there, and whether both have one."""
    fail_unless(len(a_shape), "The shapes must not be empty")
    if not (is_strictly_ordered(a_indices) and is_strictly_ordered(b_indices)):
        raise NoValues("with indices that are out of order")
    indices, places = distinct_rows(np.vstack([a_indices, b_indices]))
    return [indices, values_at(indices, a_indices, a), values_at(indices, b_indices, b), np.bincount(places) == 2]


@partial_values("SparseAdd")
def known_sum_shape(indices: Tensor, values: Tensor, dense_shape: Tensor, *others: Operand) -> Known:
    return [None, None, dense_shape.value]


@values("SparseAdd")
def add(*operands: Array) -> list[Array]:
    """Only the sum of two elements is held to the threshold."""
    *tensors, threshold = operands
    fail_unless(threshold.ndim == 0, "The threshold must be a scalar")
    indices, a, b, is_sum = _aligned(*tensors)
    is_kept = ~is_sum | (threshold <= abs(a + b))
    return [indices[is_kept], (a + b)[is_kept], tensors[2]]


@values("SparseAddGrad")
def add_gradient(gradient: Array, a_indices: Array, b_indices: Array, sum_indices: Array) -> list[Array]:
    if not all(map(is_strictly_ordered, (a_indices, b_indices, sum_indices))):
        raise NoValues("with indices that are out of order")
    return [values_at(indices, sum_indices, gradient) for indices in (a_indices, b_indices)]


def _between_sparse(name: str) -> Callable[..., list[Array]]:
    def compute(*operands: Array) -> list[Array]:
        indices, a, b, _ = _aligned(*operands)
        return [indices, getattr(np, name)(a, b)]

    return compute


values("SparseSparseMaximum")(_between_sparse("maximum"))
values("SparseSparseMinimum")(_between_sparse("minimum"))


def _with_dense(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def compute(indices: Array, items: Array, dense_shape: Array, dense: Array) -> Array:
        fail_unless(1 <= len(dense_shape) <= 5, "Only ranks from 1 to 5 are supported")
        require_inside(indices, dense_shape)
        return function(items, np.broadcast_to(dense, dense_shape)[tuple(indices.T)])

    return compute


values("SparseDenseCwiseAdd")(_with_dense(lambda x, y: x + y))
values("SparseDenseCwiseMul")(_with_dense(lambda x, y: x * y))
values("SparseDenseCwiseDiv")(_with_dense(checked_quotient))


@values("SparseSoftmax")
def softmax(indices: Array, items: Array, dense_shape: Array) -> Array:
    """The result is in the order of the sorted indices."""
    fail_unless(len(dense_shape) >= 2, "Input should have rank >= 2")
    order = row_major_order(indices)
    groups, places = distinct_rows(indices[order, :-1])
    powers = np.exp(items[order] - _reduced("maximum", items[order], places, len(groups))[places])
    return powers / _reduced("add", powers, places, len(groups))[places]


def _reduced(name: str, items: Array, places: Array, count: int) -> Array:
    """Reduce `items` within each of `count` groups, which `places` assigns. No group may be empty."""
    order = np.argsort(places, kind="stable")
    return getattr(np, name).reduceat(items[order], np.searchsorted(places[order], np.arange(count)), dtype=items.dtype)


@rule("SparseTensorDenseAdd")
def add_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor) -> Shape:
    check_sparse(indices, values, dense_shape)
    check_shape(dense.shape, dense_shape.ints(), "The dense operand")
    return dense.shape


@values("SparseTensorDenseAdd")
def add_dense_values(indices: Array, items: Array, dense_shape: Array, dense: Array) -> Array:
    fail_unless(1 <= dense.ndim <= 5, "Only ranks from 1 to 5 are supported")
    return DENSE.scatter(ADD, dense, [*indices.T], items)


@rule("SparseTensorDenseMatMul")
def multiply_dense(
    indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor, *, adjoint_a: bool, adjoint_b: bool
) -> Dims:
    indices.dims(2)
    values.dims(1)
    check_sparse(indices, values, dense_shape)
    return matrix_product(with_rank(spelled_sizes(dense_shape), 2), dense.dims(2), adjoint_a, adjoint_b)


@values("SparseTensorDenseMatMul")
def multiply_dense_values(
    indices: Array, items: Array, shape: Array, dense: Array, *, adjoint_a: bool, adjoint_b: bool, results: list[Tensor]
) -> Array:
    product = np.zeros(DENSE.sizes(results[0]), dense.dtype)
    if product.size and dense.size:
        require_inside(indices, shape)
        rows, columns = indices.T[::-1] if adjoint_a else indices.T
        terms = (items.conj() if adjoint_a else items)[:, None] * (dense.T.conj() if adjoint_b else dense)[columns]
        distinct, places = np.unique(rows, return_inverse=True)
        product[distinct] = _reduced("add", terms, places, len(distinct))
    return product


@rule("SparseReduceMax SparseReduceSum")
def reduce_to_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    dense_shape.dims(1)
    check_sparse(indices, values, dense_shape)
    shape, listed = spelled_sizes(dense_shape), all_known(axes.ints())
    if shape is None or listed is None:
        return None
    return without_axes(shape, {normalize_axis(axis, len(shape)) for axis in listed}, keep_dims)


@partial_values("SparseReduceMaxSparse SparseReduceSumSparse")
def known_reduced_shape(*operands: Tensor, keep_dims: bool) -> Known:
    return with_dense_shape(reduce_to_dense(*operands, keep_dims=keep_dims))


def _register_reduction(op: str, name: str) -> None:
    @values(f"{op}Sparse")
    def to_sparse(indices: Array, items: Array, dense_shape: Array, axes: Array, *, keep_dims: bool) -> list[Array]:
        rank = len(dense_shape)
        fail_unless(axes.ndim <= 1 and ((-rank <= axes) & (axes < rank)).all(), "An axis is out of range")
        if name == "maximum" and (items != items).any():
            raise NoValues("with NaN, which the kernel keeps or drops as its vectors fall")
        is_kept = ~np.isin(np.arange(rank), axes % max(rank, 1))
        groups, places = distinct_rows(indices * is_kept if keep_dims else indices[:, is_kept])
        shape = np.where(is_kept, dense_shape, 1) if keep_dims else dense_shape[is_kept]
        return [groups, _reduced(name, items, places, len(groups)), shape]

    @values(op)
    def to_dense(*operands: Array, keep_dims: bool) -> Array:
        indices, items, shape = to_sparse(*operands, keep_dims=keep_dims)
        require_inside(indices, shape)
        dense = np.zeros((1, *shape), items.dtype)
        dense[(np.zeros(len(indices), int), *indices.T)] = items
        return dense[0, ...]


_register_reduction("SparseReduceMax", "maximum")
_register_reduction("SparseReduceSum", "add")
