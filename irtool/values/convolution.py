"""Convolutions of any rank, as matrix products."""

from collections.abc import Iterator
from math import prod
from typing import Any

from irtool.values.lazy import Array, np
from irtool.values.windows import Window, windows_of

# The patches of one product should stay in the cache, but each product must repay reading the kernel.
_BLOCK_ELEMENTS = 2**18
_MIN_BLOCK_ROWS = 256


def convolve(x: Array, kernel: Array, window: Window, groups: int = 1) -> Array:
    """From (batch, *spatial, features) and (*window, features of a group, outputs) to (batch, *places, outputs).

    `window` has only the spatial axes. The kernel is not reversed.
    """
    *sizes, depth, outputs = kernel.shape
    places = (len(x), *window.counts(x.shape[1:-1]))
    dtype = np.result_type(x, kernel)
    if 0 in places or not kernel.size:
        return np.zeros((*places, outputs), dtype)
    if depth == 1 and groups > 1:
        return _depthwise(x, kernel, window)
    patches = _patches(x, window).reshape(*places, *sizes, groups, depth)
    patches = np.moveaxis(patches, -2, 0)
    weights = np.ascontiguousarray(kernel).reshape(-1, groups, outputs // groups).swapaxes(0, 1)
    length = weights.shape[1]
    result = np.empty((*places, outputs), dtype)
    for block in (
        [()] if patches.flags.c_contiguous else _blocks(places, max(_BLOCK_ELEMENTS // length, _MIN_BLOCK_ROWS))
    ):
        rows = np.ascontiguousarray(patches[(slice(None), *block)]).reshape(groups, -1, length)
        np.matmul(rows, weights, out=result[block].reshape(-1, groups, outputs // groups).swapaxes(0, 1))
    return result


def _patches(x: Array, window: Window) -> Array:
    """A view with the axes (batch, *places, *window, features)."""
    windows = windows_of(x, window.framed(1, 1))
    return np.moveaxis(windows.squeeze((x.ndim, -1)), x.ndim - 1, -1)


def _depthwise(x: Array, kernel: Array, window: Window) -> Array:
    """Products of matrices would have a single column each, so this multiplies along the features instead."""
    copies = kernel.shape[-1] // x.shape[-1]
    x = np.ascontiguousarray(x) if copies == 1 else x.repeat(copies, -1)
    axes = [*range(kernel.ndim - 1)]
    return np.einsum(_patches(x, window), [..., *axes], np.ascontiguousarray(kernel[..., 0, :]), axes, [..., axes[-1]])


def _blocks(places: tuple[int, ...], most: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cut a tensor of this shape into runs of at most so many adjacent elements."""
    axis = next(axis for axis in range(len(places)) if prod(places[axis + 1 :]) <= most)
    count = -(-places[axis] // (most // prod(places[axis + 1 :])))
    step = -(-places[axis] // count)
    for outer in np.ndindex(*places[:axis]):
        yield from ((*outer, slice(start, start + step)) for start in range(0, places[axis], step))
