"""XLA's convolution, windowed reduction and padding."""

from irtool.dialects.tf.ops.messages import Message
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    at_most,
    brief,
    divide_evenly,
    divisible,
    equals,
    less_equal,
    maximum,
    require,
)

# The fields of ConvolutionDimensionNumbers.
_KERNEL_INPUT, _KERNEL_OUTPUT, _KERNEL_SPATIAL = 3, 4, 6
_INPUT_BATCH, _INPUT_FEATURE, _INPUT_SPATIAL = 7, 8, 11
_OUTPUT_BATCH, _OUTPUT_FEATURE, _OUTPUT_SPATIAL = 9, 10, 12


def per_axis(vector: Tensor, count: int, what: str, default: int | None = None) -> Dims:
    """The `count` elements of an operand. If there is a `default`, an empty operand stands for it."""
    values = vector.ints()
    if values is None:
        return (UNKNOWN,) * count
    if not values and default is not None:
        return (default,) * count
    require(len(values) == count, f"Expected {count} {what}, but got {len(values)}")
    return values


def _dilated(size: Dim, dilation: Dim) -> Dim:
    return size if dilation == 1 else maximum((size - 1) * dilation + 1, 0)


def _window_counts(
    sizes: Dims, window: Dims, strides: Tensor, padding: Tensor, base_dilations: Tensor, window_dilations: Tensor
) -> Dims:
    rank = len(sizes)
    pads = per_axis(padding, 2 * rank, "paddings")
    steps = per_axis(strides, rank, "strides", 1)
    require(not any(less_equal(step, 0) for step in steps), "Strides must be positive")
    bases = map(_dilated, sizes, per_axis(base_dilations, rank, "dilations", 1))
    spans = map(_dilated, window, per_axis(window_dilations, rank, "dilations", 1))
    return tuple(
        maximum((base + low + high - span) // step + 1, 0)
        for base, low, high, span, step in zip(bases, pads[::2], pads[1::2], spans, steps, strict=True)
    )


@rule("XlaReduceWindow")
def reduce_window(
    tensor: Tensor,
    initial: Tensor,
    window: Tensor,
    strides: Tensor,
    base_dilations: Tensor,
    window_dilations: Tensor,
    padding: Tensor,
) -> Shape:
    (rank,) = window.dims(1)
    shape = tensor.dims(rank) if isinstance(rank, int) else tensor.shape
    if shape is None:
        return None
    extents = per_axis(window, len(shape), "window sizes")
    return _window_counts(shape, extents, strides, padding, base_dilations, window_dilations)


@rule("XlaConv XlaConvV2")
def convolution(
    lhs: Tensor,
    rhs: Tensor,
    strides: Tensor,
    padding: Tensor,
    lhs_dilation: Tensor,
    rhs_dilation: Tensor,
    feature_groups: Tensor,
    *,
    dimension_numbers: str,
    batch_group_count: int = 1,
) -> Shape:
    numbers, groups = Message(dimension_numbers), feature_groups.scalar()
    require(at_most(1, groups), "feature_group_count must be a positive number, got {}", groups)
    for name, rank in (("input", lhs.rank), ("kernel", rhs.rank)):
        require(
            rank is None or rank > 2,
            f"{name} tensor argument is {rank} which is invalid, "
            f"since {name} tensor argument must has a rank greater than 2.",
        )
    require(
        lhs.rank == rhs.rank or None in (lhs.rank, rhs.rank),
        "both input tensor and kernel tensor must have same number of dimensions.",
    )
    rank = len(numbers[_INPUT_SPATIAL]) + 2
    image, kernel = lhs.dims(rank), rhs.dims(rank)
    features = kernel[numbers.single(_KERNEL_OUTPUT)]
    _check_groups(image[numbers.single(_INPUT_FEATURE)], kernel[numbers.single(_KERNEL_INPUT)], features, groups)
    sizes = tuple(image[axis] for axis in numbers[_INPUT_SPATIAL])
    window = tuple(kernel[axis] for axis in numbers[_KERNEL_SPATIAL])
    counts = _window_counts(sizes, window, strides, padding, lhs_dilation, rhs_dilation)
    result = dict(zip(numbers[_OUTPUT_SPATIAL], counts, strict=True))
    result[numbers.single(_OUTPUT_BATCH)] = divide_evenly(image[numbers.single(_INPUT_BATCH)], batch_group_count)
    result[numbers.single(_OUTPUT_FEATURE)] = features
    return tuple(result[axis] for axis in range(rank))


def _check_groups(given: Dim, taken: Dim, produced: Dim, groups: Dim) -> None:
    require(
        equals(taken * groups, given),
        f"Expected the size of kernel_input_features (value {brief(taken)}) in rhs times feature_group_count "
        f"(value {brief(groups)}) in lhs should equal the size of the z dimension (value {brief(given)}) in lhs.",
    )
    require(
        divisible(produced, groups),
        f"Expected output feature dimension (value {brief(produced)}) to be divisible by feature_group_count "
        f"(value {brief(groups)}).",
    )


@rule("XlaPad")
def pad(tensor: Tensor, value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Shape:
    value.dims(0)
    if tensor.shape is None:
        return None
    pads = [per_axis(vector, len(tensor.shape), "paddings") for vector in (low, high, interior)]
    return tuple(
        before + _dilated(size, between + 1) + after
        for size, before, after, between in zip(tensor.shape, *pads, strict=True)
    )
