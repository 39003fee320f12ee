"""Morphological dilation, and its gradients."""

from typing import Any

from irtool.dialects.tf.ops.checks import check_gradient
from irtool.dialects.tf.ops.windows import (
    Ints,
    Sliding,
    lowest,
    per_axis,
    slide,
    summed_at,
)
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    Dims,
    Shape,
    Tensor,
    same,
)
from irtool.values import Array, NoValues, np


@rule("Dilation2D")
def dilation(input: Tensor, filter: Tensor, *, strides: Ints, rates: Ints, padding: str) -> Dims:
    height, width, depth = filter.dims(3)
    sizes = slide(input.dims(4), (1, 2), (height, width), per_axis(strides, 4, "strides"), padding, rates)
    return (*sizes[:3], same(sizes[3], depth))


@values("Dilation2D")
def dilated(x: Array, filter: Array, **attributes: Any) -> Array:
    return best_sums(x, filter, Sliding(**attributes))[0]


def best_sums(x: Array, filter: Array, sliding: Sliding) -> tuple[Array, Array, Array]:
    """For each window, the first greatest sum of an element and its weight, and the flat indices of those two."""
    window = sliding.window(x.shape, filter.shape[:2]).framed(1, 1)
    counts, channels = window.counts(x.shape), np.arange(x.shape[-1])
    elements, places = window.padded(x, 0), window.padded(np.arange(x.size).reshape(x.shape), -1)
    best, chosen, weights = np.full(counts, lowest(x.dtype), x.dtype), np.full(counts, -1), np.full(counts, -1)
    for number, tap in enumerate(window.taps(counts)):
        sums = elements[tap] + filter[divmod(number, filter.shape[1])]
        is_better = (places[tap] >= 0) & (sums > best)
        for target, offered in (best, sums), (chosen, places[tap]), (weights, number * len(channels) + channels):
            np.copyto(target, offered, where=is_better)
    return best, chosen, weights


@rule("Dilation2DBackpropInput")
def dilation_gradient(
    input: Tensor, filter: Tensor, out_backprop: Tensor, *, strides: Ints = (), rates: Ints = (), padding: str = ""
) -> Shape:
    check_gradient(out_backprop, dilation, input, filter, strides=strides, rates=rates, padding=padding)
    return input.shape


@rule("Dilation2DBackpropFilter")
def dilation_filter_gradient(
    input: Tensor, filter: Tensor, out_backprop: Tensor, *, strides: Ints = (), rates: Ints = (), padding: str = ""
) -> Shape:
    dilation_gradient(input, filter, out_backprop, strides=strides, rates=rates, padding=padding)
    return filter.shape


@values("Dilation2DBackpropInput")
def dilation_gradient_values(x: Array, filter: Array, gradient: Array, **attributes: Any) -> Array:
    return summed_at(_chosen(x, filter, attributes)[0], gradient, x.shape)


@values("Dilation2DBackpropFilter")
def dilation_filter_gradient_values(x: Array, filter: Array, gradient: Array, **attributes: Any) -> Array:
    return summed_at(_chosen(x, filter, attributes)[1], gradient, filter.shape)


def _chosen(x: Array, filter: Array, attributes: dict[str, Any]) -> tuple[Array, Array]:
    _, places, weights = best_sums(x, filter, Sliding(**attributes))
    if (places < 0).any():
        raise NoValues("with a window that has no greatest element")
    return places, weights
