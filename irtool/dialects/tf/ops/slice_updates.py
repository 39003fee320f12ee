"""Writing to a strided slice, and its gradient."""

from collections.abc import Callable
from typing import TypeVar

from irtool import ir
from irtool.dialects.tf.ops.checks import check_gradient, kernel_only, require_stretchable, unless_empty
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.slicing import Masks, sliced_runs, sliced_shape, verify_strided_slice
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import Shape, Tensor, content
from irtool.values import Array, np
from irtool.values.dense import DENSE
from irtool.values.state import variable_of
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import expect_rank, rank

Outcome = TypeVar("Outcome")


def _with_masks(write: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """Passes the attributes that describe a slice as one last argument."""

    def with_masks(
        *operands: object,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> Outcome:
        return write(*operands, Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask))

    return with_masks


@rule("ResourceStridedSliceAssign StridedSliceAssign TensorStridedSliceUpdate")
@_with_masks
def update(whole: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor, masks: Masks) -> Shape:
    _check_update(content(whole).shape, begin, end, strides, value, masks)
    return whole.shape


@kernel_only
def _check_update(shape: Shape, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor, masks: Masks) -> None:
    """The value is broadcast to the slice, and may have more leading axes of size 1."""
    part = sliced_shape(shape, begin, end, strides, masks)
    if part is not None and value.shape is not None:
        with unless_empty(part):
            require_stretchable(value.shape, (1,) * (len(value.shape) - len(part)) + part)


@values("TensorStridedSliceUpdate")
@_with_masks
def update_values(whole: Array, begin: Array, end: Array, strides: Array, value: Array, masks: Masks) -> Array:
    return _updated(whole, begin, end, strides, value, masks)


def _updated(whole: Array, begin: Array, end: Array, strides: Array, value: Array, masks: Masks) -> Array:
    runs, sizes = sliced_runs(whole.shape, masks, *map(DENSE.ints, (begin, end, strides)))
    updated = whole.copy()
    if (part := DENSE.slice(updated, runs)).size:
        part[...] = np.broadcast_to(value, (1,) * (value.ndim - len(sizes)) + tuple(sizes)).reshape(part.shape)
    return updated


@values("ResourceStridedSliceAssign StridedSliceAssign")
@_with_masks
def assign_slice(target: Array, begin: Array, end: Array, strides: Array, value: Array, masks: Masks) -> Array:
    variable = variable_of(target)
    variable.assign(_updated(variable.read(), begin, end, strides, value, masks))
    return variable if variable is target else None


@rule("StridedSliceGrad")
@_with_masks
def gradient(sizes: Tensor, begin: Tensor, end: Tensor, strides: Tensor, dy: Tensor, masks: Masks) -> Shape:
    sizes.dims(1)
    shape = spelled_sizes(sizes)
    check_gradient(dy, sliced_shape, shape, begin, end, strides, masks)
    return shape


@values("StridedSliceGrad")
@_with_masks
def gradient_values(sizes: Array, begin: Array, end: Array, strides: Array, dy: Array, masks: Masks) -> Array:
    return _updated(np.broadcast_to(np.zeros((), dy.dtype), sizes.tolist()), begin, end, strides, dy, masks)


@verifier("StridedSliceGrad")
@once_per_case
def verify_strided_slice_grad(op: ir.Operation) -> None:
    sizes = op.operands[0]
    expect_rank(op, sizes, 1, f"'shape' operand must be 1D tensor, but got {rank(sizes)}D tensor")
    verify_strided_slice(op)
