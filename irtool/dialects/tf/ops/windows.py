"""The arithmetic of a window that slides over an image, and the layouts of images."""

from collections.abc import Iterator, Sequence, Sized
from math import prod
from typing import Any, TypeVar

from irtool import ir
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.shapes import (
    Dim,
    Dims,
    ShapeError,
    Tensor,
    as_size,
    at_most,
    below,
    brief,
    ceil_div,
    empty_unless,
    less_equal,
    maximum,
    require,
    with_rank,
)
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.windows import Window

Ints = tuple[int, ...]
Values = TypeVar("Values", bound=Sized)

VECTORIZED = "NCHW_VECT_C"
"""The one layout with a fifth axis, which holds the channels in groups."""

# Padding takes memory and time that the result's size does not show. Real models stay far below this.
_PADDED_PER_PIXEL, _PADDED_ALLOWANCE = 32, 2**19

_CHANNEL_AXES = {
    **dict.fromkeys(("NHWC", "NDHWC", "CHANNELS_LAST"), -1),
    **dict.fromkeys(("NCHW", "NCDHW", "CHANNELS_FIRST", VECTORIZED), 1),
}


def channel_axis(data_format: str) -> int:
    if data_format not in _CHANNEL_AXES:
        raise ShapeError(f"Invalid data format string: {data_format}")
    return _CHANNEL_AXES[data_format]


def spatial_axes(data_format: str, count: int) -> range:
    first = 2 if channel_axis(data_format) == 1 else 1
    return range(first, first + count)


def window_count(size: Dim, window: Dim, stride: Dim, padding: str, dilation: int = 1) -> Dim:
    """How many places a window takes along one axis. `size` includes any explicit padding."""
    if less_equal(stride, 0) or dilation <= 0:
        raise ShapeError(f"Stride and dilation must be > 0, but are {brief(stride)} and {dilation}")
    if padding == "SAME":
        return ceil_div(size, stride)
    if padding not in ("VALID", "EXPLICIT"):
        raise ShapeError(f"Invalid padding: {padding}")
    span = (window - 1) * dilation + 1
    count = (size - span) // stride + 1
    if size != 0 and span != 1:
        empty_unless(at_most(span, size))
    if less_equal(0, count):
        return count
    # Kernels round toward zero, so a window that overhangs by less than two strides gives an empty result.
    require(below(span, size + 2 * stride), "Negative dimension size caused by subtracting {} from {}", span, size)
    return as_size(count) if stride == 1 else maximum(count, 0)


def slide(
    image: Dims,
    axes: Sequence[int],
    window: Dims,
    strides: Sequence[Dim],
    padding: str,
    dilations: Sequence[int] = (),
    explicit_paddings: Sequence[int] = (),
) -> Dims:
    """`image` with the count of windows on each of `axes`. `window` follows `axes`; the other lists follow `image`."""
    sizes = list(image)
    if dilations:
        per_axis(dilations, len(strides), "dilations")
    if padding == "EXPLICIT":
        require(min(per_axis(explicit_paddings, 2 * len(strides), "paddings")) >= 0, "Paddings must be non-negative")
        for axis in axes:
            sizes[axis] += sum(explicit_paddings[2 * axis : 2 * axis + 2])
    for axis, extent in zip(axes, window, strict=True):
        sizes[axis] = window_count(sizes[axis], extent, strides[axis], padding, dilations[axis] if dilations else 1)
    return tuple(sizes)


def per_axis(values: Values, count: int, what: str) -> Values:
    """An attribute that must have this many values."""
    if len(values) != count:
        raise ShapeError(f"The {what} attribute must contain {count} values, but has {len(values)}")
    return values


def sizes_of_rank(sizes: Tensor, rank: int) -> Dims:
    return with_rank(spelled_sizes(sizes), rank)


def window_faults(op: ir.Operation, names: tuple[str, ...], fixed_axes: dict[str, int]) -> Iterator[str]:
    """The window may not move or widen along `fixed_axes`. The rules check how many values each list has."""
    for name in names:
        values = attribute(op, name) or ()
        if min(values, default=1) < 1:
            yield f"attribute '{name}' is {list(values)}, but its values must be positive"
        for axis_name, axis in fixed_axes.items():
            if len(values) >= 4 and values[axis] != 1:
                yield f"attribute '{name}' is {list(values)}, but must be 1 along the {axis_name} axis"


class Sliding:
    """An op's attributes that place its window. Values are computed with the channels last, whatever the layout."""

    def __init__(
        self,
        *,
        strides: Sequence[int],
        padding: str,
        data_format: str = "NHWC",
        dilations: Sequence[int] = (),
        rates: Sequence[int] = (),
        explicit_paddings: Sequence[int] = (),
        padding_list: Sequence[int] = (),
        **others: Any,
    ) -> None:
        if data_format == VECTORIZED:
            raise NoValues(f"in the layout {VECTORIZED}")
        axes = spatial_axes(data_format, len(strides) - 2)
        self.channels = channel_axis(data_format)
        self.spatial = slice(axes.start, axes.stop)
        self.strides = self.within_images(strides, "strides")
        self.dilations = self.within_images(dilations or rates or [1] * len(strides), "dilations")
        self._is_same = padding == "SAME" and not padding_list
        self._margins = padding_list or (explicit_paddings if padding == "EXPLICIT" else [0, 0] * len(strides))

    def within_images(self, steps: Sequence[int], what: str) -> Sequence[int]:
        """The entries for the spatial axes. The others must be 1."""
        fail_unless(steps[0] == steps[self.channels] == 1, f"The {what} must be 1 for the batch and the channels")
        fail_unless(min(steps) > 0, f"The {what} must be positive")
        return steps[self.spatial]

    def window(self, image: Sequence[int], extents: Sequence[int]) -> Window:
        """`image` is a shape in the op's layout. The window has only the spatial axes."""
        low, high = self._margins[::2][self.spatial], self._margins[1::2][self.spatial]
        if self._is_same:
            axes = zip(image[self.spatial], extents, self.strides, self.dilations, strict=True)
            totals = [max((extent - 1) * gap - (size - 1) % stride, 0) for size, extent, stride, gap in axes]
            low, high = [total // 2 for total in totals], [total - total // 2 for total in totals]
        sizes = image[self.spatial]
        if prod(map(sum, zip(sizes, low, high, strict=True))) > _PADDED_PER_PIXEL * prod(sizes) + _PADDED_ALLOWANCE:
            raise NoValues("with so much more padding than image")
        return Window(extents, self.strides, low, high, self.dilations, [1] * len(extents))

    def channels_last(self, x: Array) -> Array:
        return x if self.channels == -1 else np.moveaxis(x, 1, -1)

    def in_layout(self, x: Array) -> Array:
        return x if self.channels == -1 else np.moveaxis(x, -1, 1)


def lowest(dtype: Any) -> Any:
    """What the CPU's kernels start a maximum from. For floats it is finite."""
    return np.finfo(dtype).min if dtype.kind == "f" else np.iinfo(dtype).min


def summed_at(places: Array, gradient: Array, shape: Sequence[int]) -> Array:
    """A tensor of this shape, with each element of the gradient added at its flat index."""
    total = np.zeros(shape, gradient.dtype)
    np.add.at(total.reshape(-1), places.ravel(), gradient.ravel())
    return total


def dilated(size: Dim, dilation: Dim) -> Dim:
    return size if dilation == 1 else maximum((size - 1) * dilation + 1, 0)
