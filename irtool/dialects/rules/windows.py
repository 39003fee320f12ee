"""The arithmetic of a window that slides over an image, and the layouts of images."""

from collections.abc import Sequence

from irtool.shapes import Dim, Dims, as_size, brief, ceil_div, less, less_equal, maximum, require

VECTORIZED = "NCHW_VECT_C"
"""The one layout with a fifth axis, which holds the channels in groups."""

_CHANNEL_AXES = {
    **dict.fromkeys(("NHWC", "NDHWC", "CHANNELS_LAST"), -1),
    **dict.fromkeys(("NCHW", "NCDHW", "CHANNELS_FIRST", VECTORIZED), 1),
}


def channel_axis(data_format: str) -> int:
    require(data_format in _CHANNEL_AXES, f"Invalid data format string: {data_format}")
    return _CHANNEL_AXES[data_format]


def spatial_axes(data_format: str, count: int) -> range:
    first = 2 if channel_axis(data_format) == 1 else 1
    return range(first, first + count)


def window_count(size: Dim, window: Dim, stride: Dim, padding: str, dilation: int = 1) -> Dim:
    """How many places a window takes along one axis. `size` includes any explicit padding."""
    require(padding in ("SAME", "VALID", "EXPLICIT"), f"Invalid padding: {padding}")
    require(less(0, stride), f"Stride must be > 0, but got {brief(stride)}")
    require(dilation > 0, f"Dilation rate must be >= 1, but got {dilation}")
    if padding == "SAME":
        return ceil_div(size, stride)
    span = (window - 1) * dilation + 1
    count = (size - span) // stride + 1
    if stride == 1:
        require(less_equal(0, count), _overhang(size, span))
        return as_size(count)
    # Kernels round toward zero, so a window that overhangs by less than two strides gives an empty result.
    require(less(span - size, 2 * stride), _overhang(size, span))
    return maximum(count, 0)


def _overhang(size: Dim, span: Dim) -> str:
    return f"Negative dimension size caused by subtracting {brief(span)} from {brief(size)}"


def slide(
    image: Dims,
    axes: Sequence[int],
    window: Dims,
    strides: Dims,
    padding: str,
    dilations: Sequence[int] = (),
    explicit_paddings: Sequence[int] = (),
) -> Dims:
    """`image` with the count of windows on each of `axes`. `window` follows `axes`; the other lists follow `image`."""
    rank = len(strides)
    require(len(dilations) in (0, rank), f"Expected {rank} dilations, but got {len(dilations)}")
    pads = explicit_paddings if padding == "EXPLICIT" else (0, 0) * rank
    require(len(pads) == 2 * rank and min(pads) >= 0, f"Expected {2 * rank} paddings, none of them negative")
    sizes = list(image)
    for axis, extent in zip(axes, window, strict=True):
        padded = image[axis] + (pads[2 * axis] + pads[2 * axis + 1])
        sizes[axis] = window_count(padded, extent, strides[axis], padding, dilations[axis] if dilations else 1)
    return tuple(sizes)


def per_axis(values: Dims, rank: int, what: str) -> Dims:
    """An attribute that has one value for each axis."""
    require(len(values) == rank, f"The {what} attribute must contain {rank} values, but has {len(values)}")
    return values
