"""What the kernels of sparse ops check of their operands, and the dense shapes that programs compute sizes from."""

from irtool.dialects.tf.ops.checks import check_shape, kernel_only, require_stretchable, unless_empty
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.reshape import reshape
from irtool.opdefs.common_rules import Operand, fixed
from irtool.shapes import Shape, Tensor, as_size, merge, replace_dim, same
from irtool.values.indexing import Elements

Known = list[Elements | None]

_one_tensor = fixed("[n,r] [n] [r] ->")


@kernel_only
def check_sparse(indices: Tensor, values: Tensor, dense_shape: Tensor, *others: Operand) -> None:
    """Require that the first three operands make one sparse tensor."""
    _one_tensor(indices, values, dense_shape)


@kernel_only
def check_pair(*operands: Tensor) -> None:
    """Require that the first six operands make two sparse tensors of one dense shape."""
    check_sparse(*operands[:3])
    check_sparse(*operands[3:6])
    merge(operands[2].shape, operands[5].shape)
    check_shape(operands[5].ints(), operands[2].ints(), "The second sparse tensor")


@kernel_only
def check_with_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, dense: Tensor) -> None:
    """The dense operand is broadcast to the sparse one."""
    check_sparse(indices, values, dense_shape)
    require_stretchable(dense.shape, dense_shape.ints())


@kernel_only
def check_reshape(indices: Tensor, dense_shape: Tensor, new_shape: Tensor) -> None:
    same(indices.dim(1), dense_shape.dim(0))
    sizes = spelled_sizes(dense_shape)
    with unless_empty(sizes):
        reshape(Tensor(sizes), new_shape)


@kernel_only
def check_concat(shapes: list[Tensor], axis: int) -> None:
    sizes = [shape.ints() for shape in shapes]
    merge(*[replace_dim(each, axis) for each in sizes if each is not None])


@kernel_only
def check_scattered(indices: Tensor, output_shape: Tensor, values: Tensor) -> None:
    """A vector of indices is a column, and a scalar is one index. A scalar value stands for all."""
    if (shape := indices.at_most(2)) is None:
        return
    count, rank = (*shape, 1, 1)[:2]
    same(rank, output_shape.dim(0))
    if values.shape:
        check_shape(values.shape, (count,), "The values")


def with_dense_shape(shape: Shape) -> Known:
    """What is known of the indices, the values and the dense shape of a sparse tensor of this shape."""
    return [None, None, shape and tuple(map(as_size, shape))]


def as_dense(dense_shape: Tensor) -> Tensor:
    return Tensor(spelled_sizes(dense_shape))
