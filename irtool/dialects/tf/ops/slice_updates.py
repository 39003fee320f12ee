"""Writing to a strided slice, and its gradient."""

from collections.abc import Callable

from irtool.dialects.tf.ops.checks import check_gradient, kernel_only, require_stretchable, unless_empty
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.slicing import Masks, sliced_shape
from irtool.dialects.tf.ops.variables import content
from irtool.opdefs.parts import rule
from irtool.shapes import Shape, Tensor


def _writing(write: Callable[..., Shape]) -> Callable[..., Shape]:
    """The rule of an op that takes a whole, the three operands that name a slice of it, and a value for that slice."""

    def with_masks(
        *operands: Tensor,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> Shape:
        return write(*operands, Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask))

    return with_masks


@rule("ResourceStridedSliceAssign StridedSliceAssign TensorStridedSliceUpdate")
@_writing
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


@rule("StridedSliceGrad")
@_writing
def gradient(sizes: Tensor, begin: Tensor, end: Tensor, strides: Tensor, dy: Tensor, masks: Masks) -> Shape:
    sizes.dims(1)
    shape = spelled_sizes(sizes)
    check_gradient(dy, sliced_shape, shape, begin, end, strides, masks)
    return shape
