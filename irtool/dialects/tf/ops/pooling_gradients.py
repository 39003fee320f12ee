"""Gradients of pools, of the first and the second order."""

from math import prod
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.checks import check_gradient, check_shape
from irtool.dialects.tf.ops.pooling import (
    four_values,
    max_pool,
    max_pool_by_operands,
    places_of_maxima,
    pool_3d,
    pool_window,
    populations,
)
from irtool.dialects.tf.ops.windows import Ints, channel_axis, sizes_of_rank, summed_at
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import Dims, Shape, Tensor, merge, replace_dim, unknown_dims
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.windows import chosen_places, summed_back, windows_of
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import (
    expect_rank,
)


@rule("AvgPoolGrad")
def image_from_sizes(sizes: Tensor, *others: Operand) -> Dims:
    """The kernels do not compare the gradient with what the pool gives."""
    return sizes_of_rank(sizes, 4)


@rule("AvgPool3DGrad")
def volume_from_sizes(sizes: Tensor, grad: Tensor, *, data_format: str = "NDHWC") -> Dims:
    """The kernel compares only the batch and the channels."""
    volume, channels = sizes_of_rank(sizes, 5), channel_axis(data_format)
    check_shape(grad.shape, replace_dim((volume[0], *unknown_dims(4)), channels, volume[channels]), "The gradient")
    return volume


@values("AvgPoolGrad AvgPool3DGrad")
def average_gradient(sizes: Array, gradient: Array, **attributes: Any) -> Array:
    image = tuple(sizes.tolist())
    window = pool_window(image, **attributes)
    fail_unless(gradient.ndim == len(image), f"The gradient must have rank {len(image)}")
    if gradient.shape != window.counts(image):
        raise NoValues("with a gradient that is not shaped like the pool's result")
    shares = gradient / populations(image, window, gradient.dtype)
    return summed_back(shares.reshape(*shares.shape, *[1] * len(image)), window, image)


@rule("MaxPoolGrad")
def max_pool_gradient(
    input: Tensor,
    output: Tensor,
    grad: Tensor,
    *,
    ksize: Dims = (),
    strides: Dims = (),
    padding: str = "",
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
) -> Dims:
    window = {"ksize": ksize, "strides": strides, "padding": padding, "explicit_paddings": explicit_paddings}
    for pooled in (output, grad):
        check_gradient(pooled, max_pool, input, **window, data_format=data_format)
    return input.dims(4)


@rule("MaxPoolGradV2")
def max_pool_gradient_by_operands(
    input: Tensor,
    output: Tensor,
    grad: Tensor,
    ksize: Tensor,
    strides: Tensor,
    *,
    padding: str = "",
    data_format: str = "NHWC",
) -> Dims:
    for pooled in (output, grad):
        check_gradient(pooled, max_pool_by_operands, input, ksize, strides, padding=padding, data_format=data_format)
    return input.dims(4)


@rule("MaxPoolGradWithArgmax")
def max_pool_gradient_by_argmax(
    input: Tensor, grad: Tensor, argmax: Tensor, *, ksize: Ints = (), strides: Ints = (), padding: str = ""
) -> Dims:
    return max_pool_gradient(input, argmax, grad, ksize=ksize, strides=strides, padding=padding)


@rule("MaxPool3DGrad")
def max_pool_3d_gradient(
    input: Tensor,
    output: Tensor,
    grad: Tensor,
    *,
    ksize: Ints = (),
    strides: Ints = (),
    padding: str = "",
    data_format: str = "NDHWC",
) -> Dims:
    for pooled in (output, grad):
        check_gradient(pooled, pool_3d, input, ksize=ksize, strides=strides, padding=padding, data_format=data_format)
    return input.dims(5)


@values("MaxPoolGrad")
def maximum_gradient(x: Array, output: Array, gradient: Array, **attributes: Any) -> Array:
    return summed_at(places_of_maxima(x, **attributes), gradient, x.shape)


@values("MaxPool3DGrad")
def maximum_3d_gradient(x: Array, output: Array, gradient: Array, *, is_compiled: bool, **attributes: Any) -> Array:
    """The CPU's kernel gives the gradient to every element that is close to the maximum."""
    if is_compiled:
        return maximum_gradient(x, output, gradient, **attributes)
    window, each_tap = pool_window(x.shape, **attributes), (..., *[None] * x.ndim)
    is_close = abs(windows_of(x, window) - output[each_tap]) < 1e-5
    return summed_back(np.where(is_close, gradient[each_tap], 0), window, x.shape)


@values("MaxPoolGradV2")
def maximum_gradient_by_operands(
    x: Array, output: Array, gradient: Array, ksize: Array, strides: Array, **attributes: Any
) -> Array:
    return maximum_gradient(x, output, gradient, ksize=ksize.tolist(), strides=strides.tolist(), **attributes)


@values("MaxPoolGradWithArgmax")
def maximum_gradient_by_places(x: Array, gradient: Array, places: Array, *, include_batch_in_index: bool) -> Array:
    if not include_batch_in_index:
        places = places + np.arange(len(x)).reshape(-1, 1, 1, 1) * prod(x.shape[1:])
    if ((places < 0) | (places >= x.size)).any():
        raise NoValues("with an index outside the images")
    return summed_at(places, gradient, x.shape)


@rule("MaxPoolGradGrad")
def max_pool_second_gradient(
    input: Tensor, output: Tensor, grad: Tensor, *, ksize: Dims, strides: Dims, padding: str, data_format: str = "NHWC"
) -> Shape:
    image = Tensor(merge(input.shape, grad.shape))
    return merge(max_pool(image, ksize=ksize, strides=strides, padding=padding, data_format=data_format), output.shape)


@rule("MaxPoolGradGradV2")
def max_pool_second_gradient_by_operands(
    input: Tensor,
    output: Tensor,
    grad: Tensor,
    ksize: Tensor,
    strides: Tensor,
    *,
    padding: str,
    data_format: str = "NHWC",
) -> Shape:
    return max_pool_second_gradient(
        input,
        output,
        grad,
        ksize=four_values(ksize),
        strides=four_values(strides),
        padding=padding,
        data_format=data_format,
    )


@rule("MaxPoolGradGradWithArgmax")
def max_pool_second_gradient_by_argmax(
    input: Tensor, grad: Tensor, argmax: Tensor, *, ksize: Ints, strides: Ints, padding: str
) -> Shape:
    return max_pool_second_gradient(input, argmax, grad, ksize=ksize, strides=strides, padding=padding)


@rule("MaxPool3DGradGrad")
def max_pool_3d_second_gradient(
    input: Tensor, output: Tensor, grad: Tensor, *, ksize: Ints, strides: Ints, padding: str, data_format: str = "NDHWC"
) -> Shape:
    volume = Tensor(merge(input.shape, grad.shape))
    return merge(pool_3d(volume, ksize=ksize, strides=strides, padding=padding, data_format=data_format), output.shape)


@values("MaxPoolGradGrad MaxPool3DGradGrad")
def second_gradient(x: Array, output: Array, gradient: Array, **attributes: Any) -> Array:
    """The gradient at the first element of each window that equals the output, or 0 if none does."""
    window = pool_window(x.shape, **attributes)
    places = chosen_places(lambda chosen, offered: chosen == output, x, window)
    return np.where(x.take(places) == output, gradient.take(places), 0)


@values("MaxPoolGradGradV2")
def second_gradient_by_operands(
    x: Array, output: Array, gradient: Array, ksize: Array, strides: Array, **attributes: Any
) -> Array:
    return second_gradient(x, output, gradient, ksize=ksize.tolist(), strides=strides.tolist(), **attributes)


@verifier("MaxPoolGrad")
@once_per_case
def verify_max_pool_gradient(op: ir.Operation) -> None:
    for name, operand in zip(("orig_input", "orig_output", "grad"), op.operands, strict=True):
        expect_rank(op, operand, 4, f"requires {name} to be rank 4")
