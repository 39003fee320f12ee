"""What the kernels of sparse ops check of their operands."""

from irtool.dialects.tf.ops.checks import check_shape, kernel_only, require_stretchable, unless_empty
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.reshape import reshape
from irtool.opdefs.common_rules import Operand, fixed
from irtool.shapes import Dim, Tensor, merge, replace_dim, same, with_rank

_one_tensor = fixed("[n,r] [n] [r] ->")


@kernel_only
def check_sparse(indices: Tensor, values: Tensor, dense_shape: Tensor, *others: Operand) -> None:
    """That the first three operands make one sparse tensor."""
    _one_tensor(indices, values, dense_shape)


@kernel_only
def check_pair(*operands: Tensor) -> None:
    """That the first six operands make two sparse tensors of one dense shape."""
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
def check_columns(
    indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], dense: list[Tensor], *others: Tensor
) -> None:
    """The columns of a cross are matrices with a row for each example."""
    rows: list[Dim] = [matrix.dims(2)[0] for matrix in dense]
    for column_indices, column_values, dense_shape in zip(indices, values, shapes, strict=True):
        check_sparse(column_indices, column_values, dense_shape)
        rows.append(with_rank(dense_shape.ints(), 2)[0])
    merge(*[(count,) for count in rows])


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
