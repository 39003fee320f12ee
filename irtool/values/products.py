"""Products of matrices and of tensors, in as few calls of BLAS as can be."""

from collections.abc import Hashable, Sequence
from math import prod

from irtool.values.dtypes import numpy_dtype, widened
from irtool.values.lazy import Array, np

Labels = Sequence[Hashable]
"""A name for each axis of a tensor."""


def adjoint(matrices: Array) -> Array:
    return (matrices.conj() if matrices.dtype.kind == "c" else matrices).swapaxes(-1, -2)


def matrix_product(a: Array, b: Array) -> Array:
    """The batches broadcast. One matrix on the right multiplies the rows of the whole batch at once."""
    if a.ndim > 2 and a.ndim >= b.ndim and prod(b.shape[:-2]) == 1:
        rows = a.reshape(prod(a.shape[:-1]), a.shape[-1])
        return matrix_product(rows, b.reshape(b.shape[-2:])).reshape(*a.shape[:-1], b.shape[-1])
    return _for_blas(a) @ _for_blas(b)


def _for_blas(matrices: Array) -> Array:
    """NumPy may fall back on plain loops unless the elements of each row, or of each column, are adjacent."""
    strides = matrices.strides[-2:]
    return matrices if min(strides) == matrices.itemsize else np.ascontiguousarray(matrices)


def contracted(a: Array, a_labels: Labels, b: Array, b_labels: Labels, labels: Labels) -> Array:
    """Einstein's sum of two tensors, with the axes `labels`. An axis of size 1 broadcasts."""
    a, a_labels = simplified(a, a_labels, [*b_labels, *labels])
    b, b_labels = simplified(b, b_labels, [*a_labels, *labels])
    batch = [label for label in a_labels if label in b_labels and label in labels]
    inner = [label for label in a_labels if label in b_labels and label not in labels]
    rows = [label for label in a_labels if label not in b_labels]
    columns = [label for label in b_labels if label not in a_labels]
    a, b = _stretched(a, a_labels, b, b_labels, inner), _stretched(b, b_labels, a, a_labels, inner)
    product = matrix_product(
        _as_matrices(a, a_labels, batch, rows, inner), _as_matrices(b, b_labels, batch, inner, columns)
    )
    sizes = [*product.shape[:-2], *_sizes(a, a_labels, rows), *_sizes(b, b_labels, columns)]
    return arranged(product.reshape(sizes), [*batch, *rows, *columns], labels)


def simplified(x: Array, labels: Labels, needed: Labels) -> tuple[Array, Labels]:
    """Takes the diagonal where a label is repeated, and sums over those that are not needed."""
    kept = [label for label in dict.fromkeys(labels) if label in needed]
    if len(kept) == len(labels):
        return x, labels
    return np.asarray(np.einsum(x, [*map(labels.index, labels)], [*map(labels.index, kept)])), kept


def arranged(x: Array, labels: Labels, wanted: Labels) -> Array:
    """`x` with its axes in the order wanted. It lies on the diagonal of axes that share a label."""
    if len(wanted) == len(labels):
        return x.transpose([*map(labels.index, wanted)])
    result = np.zeros(_sizes(x, labels, wanted), x.dtype)
    np.einsum(result, [*map(labels.index, wanted)], [*range(x.ndim)])[...] = x
    return result


def _stretched(x: Array, labels: Labels, other: Array, other_labels: Labels, shared: Labels) -> Array:
    wanted = dict(zip(shared, _sizes(other, other_labels, shared), strict=True))
    sizes = tuple([wanted.get(label, 1) if size == 1 else size for label, size in zip(labels, x.shape, strict=True)])
    return x if sizes == x.shape else np.broadcast_to(x, sizes)


def _sizes(x: Array, labels: Labels, wanted: Labels) -> list[int]:
    return [x.shape[labels.index(label)] for label in wanted]


def _as_matrices(x: Array, labels: Labels, batch: Labels, rows: Labels, columns: Labels) -> Array:
    sizes = [*_sizes(x, labels, batch), prod(_sizes(x, labels, rows)), prod(_sizes(x, labels, columns))]
    return arranged(x, labels, [*batch, *rows, *columns]).reshape(sizes)


def accumulable(dtype: str, *operands: Array) -> list[Array]:
    """The operands of a product, in the type in which it is summed to give this one."""
    wide = widened(np.zeros((), numpy_dtype(dtype))).dtype
    common = np.result_type(wide, *[x for x in operands if x.dtype.kind in "fc"])
    return [x.astype(common, copy=False) for x in operands]


def paired_product(lhs: Array, rhs: Array, left: Sequence[int], right: Sequence[int], batch_rank: int) -> Array:
    """`left` and `right` pair axes of the two: first those of the batch, then those to sum over."""
    paired = dict(zip(right, left, strict=True))
    own, others = [*range(lhs.ndim)], [paired.get(axis, lhs.ndim + axis) for axis in range(rhs.ndim)]
    return contracted(lhs, own, rhs, others, [*left[:batch_rank], *[each for each in own + others if each not in left]])
