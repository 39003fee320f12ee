"""XLA's convolution, windowed reduction and padding."""

from math import prod

from irtool import ir
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.xla_reductions import named_function
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule, verifier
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


rule("XlaSelectAndScatter")(unchanged)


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
