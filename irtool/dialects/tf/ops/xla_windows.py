"""XLA's convolution, windowed reduction and padding."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.windows import dilated
from irtool.dialects.tf.ops.xla_reductions import named_function
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import exact_dtypes, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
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
from irtool.values import Array, Runtime, fail_unless, np
from irtool.values.convolution import convolve
from irtool.values.dense import DENSE
from irtool.values.products import accumulable
from irtool.values.reducing import combiner
from irtool.values.slices import scattered
from irtool.values.windows import Window, chosen_places, reduce_windows
from irtool.verifier.checks import expect, invalid, once_per_case, signature_of
from irtool.verifier.types import (
    constant_shape,
    differ,
    element,
    listed,
    rank,
    static,
)

# The fields of ConvolutionDimensionNumbers.
_KERNEL_INPUT, _KERNEL_OUTPUT, _KERNEL_SPATIAL = 3, 4, 6
_INPUT_BATCH, _INPUT_FEATURE, _INPUT_SPATIAL = 7, 8, 11
_OUTPUT_BATCH, _OUTPUT_FEATURE, _OUTPUT_SPATIAL = 9, 10, 12


def operand_per_axis(vector: Tensor, count: int, what: str, default: int | None = None) -> Dims:
    """The `count` elements of an operand. If there is a `default`, an empty operand stands for it."""
    values = vector.ints()
    if values is None:
        return (UNKNOWN,) * count
    if not values and default is not None:
        return (default,) * count
    require(len(values) == count, f"Expected {count} {what}, but got {len(values)}")
    return values


def _window_counts(
    sizes: Dims, window: Dims, strides: Tensor, padding: Tensor, base_dilations: Tensor, window_dilations: Tensor
) -> Dims:
    rank = len(sizes)
    pads = operand_per_axis(padding, 2 * rank, "paddings")
    steps = operand_per_axis(strides, rank, "strides", 1)
    require(not any(less_equal(step, 0) for step in steps), "Strides must be positive")
    bases = map(dilated, sizes, operand_per_axis(base_dilations, rank, "dilations", 1))
    spans = map(dilated, window, operand_per_axis(window_dilations, rank, "dilations", 1))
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
    extents = operand_per_axis(window, len(shape), "window sizes")
    return _window_counts(shape, extents, strides, padding, base_dilations, window_dilations)


def _window(sizes: Sequence[int], padding: Array, **steps: Array) -> Window:
    edges, given = DENSE.ints(padding), {name: DENSE.ints(each) for name, each in steps.items()}
    fail_unless(all(min(each, default=1) > 0 for each in (sizes, *given.values())), "Sizes and steps must be positive")
    return Window.of(sizes, low=edges[::2], high=edges[1::2], **given)


@values("XlaReduceWindow")
@exact_dtypes
def reduce_window_values(x: Array, initial: Array, *geometry: Array, computation: str, runtime: Runtime) -> list[Array]:
    sizes, strides, base_dilations, dilations, padding = geometry
    window = _window(DENSE.ints(sizes), padding, strides=strides, base_dilations=base_dilations, dilations=dilations)
    return [*reduce_windows(combiner(runtime.function(computation)), [x], window, [initial])]


rule("XlaSelectAndScatter")(unchanged)


@values("XlaSelectAndScatter")
@exact_dtypes
def select_and_scatter_values(*operands: Array, select: str, scatter: str, runtime: Runtime) -> list[Array]:
    x, sizes, strides, padding, source, initial = operands
    window, keeps = _window(DENSE.ints(sizes), padding, strides=strides), runtime.function(select)
    fail_unless(source.shape == window.counts(x.shape), "The source must have an element for each window")
    places = chosen_places(lambda chosen, offered: keeps.mapped(chosen, offered)[0], x, window)
    start = np.broadcast_to(initial, x.shape)
    return scattered(runtime.function(scatter), [start], places[places >= 0], [source[places >= 0]])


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
    for name, found_rank in (("input", lhs.rank), ("kernel", rhs.rank)):
        require(
            found_rank is None or found_rank > 2,
            f"{name} tensor argument is {found_rank} which is invalid, "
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


@values("XlaConv XlaConvV2")
def convolution_values(
    lhs: Array,
    rhs: Array,
    *geometry: Array,
    dimension_numbers: str,
    batch_group_count: int = 1,
    result_dtypes: list[str],
) -> Array:
    strides, padding, lhs_dilation, rhs_dilation, groups = geometry
    numbers, (image, kernel) = Message(dimension_numbers), accumulable(result_dtypes[0], lhs, rhs)
    image = image.transpose(numbers.single(_INPUT_BATCH), *numbers[_INPUT_SPATIAL], numbers.single(_INPUT_FEATURE))
    kernel = kernel.transpose(*numbers[_KERNEL_SPATIAL], numbers.single(_KERNEL_INPUT), numbers.single(_KERNEL_OUTPUT))
    if batch_group_count > 1:  # Each group of the batch becomes a group of features.
        image = np.concatenate(np.split(image, batch_group_count), -1)
    window = _window(kernel.shape[:-2], padding, strides=strides, base_dilations=lhs_dilation, dilations=rhs_dilation)
    result = convolve(image, kernel, window, groups.item() * batch_group_count)
    axes = numbers.single(_OUTPUT_BATCH), *numbers[_OUTPUT_SPATIAL], numbers.single(_OUTPUT_FEATURE)
    return np.moveaxis(result, range(result.ndim), axes)


@rule("XlaPad")
def pad(tensor: Tensor, value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Shape:
    value.dims(0)
    if tensor.shape is None:
        return None
    pads = [operand_per_axis(vector, len(tensor.shape), "paddings") for vector in (low, high, interior)]
    return tuple(
        before + dilated(size, between + 1) + after
        for size, before, after, between in zip(tensor.shape, *pads, strict=True)
    )


@values("XlaPad")
def pad_values(x: Array, filler: Array, low: Array, high: Array, interior: Array) -> Array:
    fail_unless((interior >= 0).all(), "padding_interior must contain only non-negative values")
    return DENSE.pad(x, filler, DENSE.ints(low), DENSE.ints(high), DENSE.ints(interior + 1))


@verifier("XlaConvV2")
@once_per_case
def verify_convolution(op: ir.Operation) -> None:
    shapes = [sizes for sizes in map(constant_shape, op.operands[2:]) if sizes is not None]
    if len(shapes) == 5:
        strides, padding, lhs_dilation, rhs_dilation, group_count = shapes
        expect(op, len(strides) == 1, "expects window_stride to be a vector")
        expect(op, padding[1:] == (2,), "expects padding to be a matrix with minor dimension 2")
        # The misspelling is TensorFlow's.
        expect(op, len(lhs_dilation) == 1, "expects lhs_dilation to be a vecotr")
        expect(op, len(rhs_dilation) == 1, "expects rhs_dilation to be a vecotr")
        expect(op, not group_count, "expects feature_group_count to be a scalar")


def _binary_function(op: ir.Operation, name: str, role: str) -> ir.FunctionType:
    signature = signature_of(named_function(op, name, f"has no {role} function specified"))
    count = len(signature.inputs)
    expect(op, count == 2, f"expects {role} function to take 2 parameters, but has {count} parameter(s)")
    return signature


def _expect_one_per_axis(op: ir.Operation, vector: ir.Value, subject: str) -> None:
    sizes, count = static(constant_shape(vector)), rank(op.operands[0])
    if sizes is not None and differ(prod(sizes), count):
        raise invalid(op, f"expects the size of {subject}to be equal to the input rank ({prod(sizes)} vs. {count})")


def _expect_pairs(op: ir.Operation, padding: ir.Value) -> None:
    if (sizes := constant_shape(padding)) is not None and sizes[1:] != (2,):
        raise invalid(op, f"expects padding to be a matrix with minor dimension 2, got {listed(sizes)}")


@verifier("XlaReduceWindow")
def verify_reduce_window(op: ir.Operation) -> None:
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    for name, vector in zip(names, op.operands[2:6], strict=True):
        if (sizes := constant_shape(vector)) is not None:
            expect(op, len(sizes) == 1, f"expects the rank of {name}to be 1, got {len(sizes)}")
        _expect_one_per_axis(op, vector, f"{name} ")
    _expect_pairs(op, op.operands[6])
    _binary_function(op, "computation", "reduction")


@verifier("XlaSelectAndScatter")
def verify_select_and_scatter(op: ir.Operation) -> None:
    _expect_one_per_axis(op, op.operands[1], "window_dimensions")
    _expect_one_per_axis(op, op.operands[2], "window_strides")
    _expect_pairs(op, op.operands[3])
    results = _binary_function(op, "select", "select").results
    if list(map(element, results)) != [ir.I1]:
        found = f"'{results[0]}'" if results else "none"
        raise invalid(op, f"expects select function to return a single boolean result but got {found}")
    _binary_function(op, "scatter", "scatter")


@canonicalization("XlaConv")
def xla_conv_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    attributes = given(op, "dimension_numbers precision_config")
    return derived(rewriter, op, "tf.XlaConvV2", op.operands, batch_group_count=1, **attributes)
