"""Convolutions, and reductions over windows."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, ConvolutionAxes, body_of, read_convolution
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    counted,
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    ranked,
    same_dims,
    same_size,
    violation,
)
from irtool.dialects.stablehlo.ops.products import check_precisions
from irtool.dialects.stablehlo.ops.quantization import check_quantized_product, insist
from irtool.dialects.stablehlo.ops.reductions import reduced_inputs
from irtool.dialects.stablehlo.ops.regions import (
    converted,
    expect_comparator,
    expect_reducer,
    reducer_of,
    reducer_of_results,
)
from irtool.dialects.stablehlo.ops.slicing import padded
from irtool.dialects.stablehlo.ops.verifying import check_rule, inferred_shapes, verify
from irtool.rewrite.inference import known_tensor
from irtool.shapes import Dim, Dims, Tensor, all_known, at_most, divisible, empty_unless, maximum, unknown_dims
from irtool.values import Array, Code, np
from irtool.values.convolution import convolve
from irtool.values.dense import DENSE
from irtool.values.form import Sizes
from irtool.values.products import accumulable
from irtool.values.reducing import combiner
from irtool.values.slices import scattered
from irtool.values.windows import Window, chosen_places, reduce_windows


class _Geometry(NamedTuple):
    """Each field has an entry per axis, and `padding` has two."""

    sizes: Dims
    strides: Dims
    padding: Dims
    base_dilations: Dims
    dilations: Dims

    def counts(self, dims: Dims) -> Dims:
        """The number of places that the window takes along each axis."""
        lows, highs = self.padding[::2], self.padding[1::2]
        return tuple(map(_count, dims, self.sizes, self.strides, lows, highs, self.base_dilations, self.dilations))


def _count(size: Dim, window: Dim, stride: Dim, low: Dim, high: Dim, base_dilation: Dim, dilation: Dim) -> Dim:
    extent = padded(size, low, high, base_dilation - 1)
    span = (window - 1) * dilation + 1
    empty_unless(at_most(span, extent))
    return maximum((extent - span) // stride + 1, 0)


def _per_axis(labels: str, name: str, numbers: Dims | None, rank: int) -> Dims:
    """Numbers that default to 1. The labels are of the constraints on their length and on their sign."""
    if not numbers:
        return (1,) * rank
    on_length, on_sign = labels.split()
    counted(on_length, name, numbers, rank)
    at_least(on_sign, name, numbers, 1)
    return numbers


def _padding(label: str, padding: Tensor | None, rank: int) -> Dims:
    if padding is None or (padding.shape == (0, 2) and rank):
        return (0,) * (2 * rank)
    same_dims(label, "The padding and a pair for each axis", ranked(padding), (rank, 2))
    return padding.ints() or unknown_dims(rank) * 2


def _window(sizes: Sizes, padding: Sequence[Dim], **steps: Sizes | None) -> Window:
    edges = all_known(padding) or ()
    return Window.of(sizes, low=edges[::2], high=edges[1::2], **steps)


@hlo_rule("reduce_window")
def reduce_window(
    *operands: Tensor,
    window_dimensions: Dims,
    window_strides: Dims | None = None,
    base_dilations: Dims | None = None,
    window_dilations: Dims | None = None,
    padding: Tensor | None = None,
    result_dtypes: list[str],
) -> Dims:
    dims = reduced_inputs("C1", "C2", operands, len(result_dtypes))
    rank = len(dims)
    counted("C4", "window_dimensions", window_dimensions, rank)
    window = _Geometry(
        _per_axis("C4 C5", "window_dimensions", window_dimensions, rank),
        _per_axis("C6 C7", "window_strides", window_strides, rank),
        _padding("C12", padding, rank),
        _per_axis("C8 C9", "base_dilations", base_dilations, rank),
        _per_axis("C10 C11", "window_dilations", window_dilations, rank),
    )
    return window.counts(dims)


@hlo_values("reduce_window")
def reduce_window_values(
    *operands: Array,
    window_dimensions: Axes,
    window_strides: Axes = (),
    base_dilations: Axes = (),
    window_dilations: Axes = (),
    padding: Tensor | None = None,
    result_dtypes: list[str],
    regions: list[Code],
) -> list[Array]:
    count, edges = len(result_dtypes), _padding("", padding, len(window_dimensions))
    inputs, initials = converted(operands[:count], result_dtypes), converted(operands[count:], result_dtypes)
    window = _window(
        window_dimensions, edges, strides=window_strides, base_dilations=base_dilations, dilations=window_dilations
    )
    return [*reduce_windows(combiner(reducer_of(regions[0])), inputs, window, initials)]


@hlo_rule("select_and_scatter")
def select_and_scatter(
    operand: Tensor,
    source: Tensor,
    init_value: Tensor,
    *,
    window_dimensions: Dims = (),
    window_strides: Dims | None = None,
    padding: Tensor | None = None,
) -> Dims:
    dims = ranked(operand)
    rank = len(dims)
    of_rank("I3", "init_value", init_value, 0)
    counted("C4", "window_dimensions", window_dimensions, rank)
    sizes = _per_axis("C4 C5", "window_dimensions", window_dimensions, rank)
    strides = _per_axis("C6 C7", "window_strides", window_strides, rank)
    window = _Geometry(sizes, strides, _padding("C8", padding, rank), (1,) * rank, (1,) * rank)
    same_dims("C2", "The source and the windows", ranked(source), window.counts(dims))
    return dims


@hlo_values("select_and_scatter")
def select_and_scatter_values(
    operand: Array,
    source: Array,
    init_value: Array,
    *,
    window_dimensions: Axes = (),
    window_strides: Axes = (),
    padding: Tensor | None = None,
    operand_dtypes: list[str],
    result_dtypes: list[str],
    regions: list[Code],
) -> list[Array]:
    select, scatter = regions
    operand, source, init_value = converted([operand, source, init_value], [operand_dtypes[0], *result_dtypes * 2])
    window = _window(window_dimensions, _padding("", padding, operand.ndim), strides=window_strides)
    places = chosen_places(lambda chosen, offered: select.mapped(chosen, offered)[0], operand, window)
    return scattered(
        reducer_of(scatter), [np.broadcast_to(init_value, operand.shape)], places[places >= 0], [source[places >= 0]]
    )


@hlo_rule("convolution dynamic_conv")
def convolution(
    lhs: Tensor,
    rhs: Tensor,
    dynamic_padding: Tensor | None = None,
    *,
    dimension_numbers: ir.Attribute,
    feature_group_count: int,
    batch_group_count: int,
    window_strides: Dims | None = None,
    padding: Tensor | None = None,
    lhs_dilation: Dims | None = None,
    rhs_dilation: Dims | None = None,
    window_reversal: Axes = (),
) -> Dims:
    image = ranked(lhs)
    kernel = of_rank("C1", "The kernel", rhs, len(image))
    axes = _checked_axes(read_convolution(body_of(dimension_numbers, "conv")), len(image))
    count = len(axes.input.spatial)
    if window_reversal:
        counted("C9", "window_reversal", window_reversal, count)
    window = _Geometry(
        tuple([kernel[axis] for axis in axes.kernel.spatial]),
        _per_axis("C2 C3", "window_strides", window_strides, count),
        _padding("C4", dynamic_padding or padding, count),
        _per_axis("C5 C6", "lhs_dilation", lhs_dilation, count),
        _per_axis("C7 C8", "rhs_dilation", rhs_dilation, count),
    )
    at_least("", "The kernel's spatial sizes", window.sizes, 1)
    batch, features = image[axes.input.batch], kernel[axes.kernel.feature]
    _check_groups(batch, features, feature_group_count, batch_group_count)
    taken = kernel[axes.kernel.batch] * feature_group_count
    same_size("C14", "The input's features and those that the kernel takes", image[axes.input.feature], taken)
    counts = window.counts(tuple([image[axis] for axis in axes.input.spatial]))
    sizes = dict(zip(axes.output.axes, (batch // batch_group_count, features, *counts), strict=True))
    return tuple([sizes[axis] for axis in range(len(image))])


@hlo_values("convolution dynamic_conv")
def convolution_values(
    lhs: Array,
    rhs: Array,
    dynamic_padding: Array | None = None,
    *,
    dimension_numbers: ir.Attribute,
    feature_group_count: int,
    batch_group_count: int,
    window_strides: Axes = (),
    padding: Tensor | None = None,
    lhs_dilation: Axes = (),
    rhs_dilation: Axes = (),
    window_reversal: Axes = (),
    result_dtypes: list[str],
) -> Array:
    of_input, of_kernel, of_output = read_convolution(body_of(dimension_numbers, "conv"))
    image, kernel = accumulable(result_dtypes[0], lhs, rhs)
    image = image.transpose(of_input.batch, *of_input.spatial, of_input.feature)
    kernel = kernel.transpose(*of_kernel.spatial, of_kernel.batch, of_kernel.feature)
    kernel = np.flip(kernel, tuple(axis for axis, is_reversed in enumerate(window_reversal) if is_reversed))
    if batch_group_count > 1:  # Each group of the batch becomes a group of features.
        image = np.concatenate(np.split(image, batch_group_count), -1)
    edges = _padding("", padding, image.ndim - 2) if dynamic_padding is None else DENSE.ints(dynamic_padding)
    window = _window(
        kernel.shape[:-2], edges, strides=window_strides, base_dilations=lhs_dilation, dilations=rhs_dilation
    )
    result = convolve(image, kernel, window, feature_group_count * batch_group_count)
    return np.moveaxis(result, range(result.ndim), (of_output.batch, *of_output.spatial, of_output.feature))


def _checked_axes(axes: ConvolutionAxes, rank: int) -> ConvolutionAxes:
    for name, layout, label in zip(axes._fields, axes, ("C13", "C18", "C20"), strict=True):
        counted(label, f"The {name}'s layout", layout.axes, rank)
        in_range(label, f"The {name}'s layout", layout.axes, rank)
    return axes


def _check_groups(batch: Dim, features: Dim, feature_groups: int, batch_groups: int) -> None:
    at_least("C21", "feature_group_count", (feature_groups,), 1)
    at_least("C22", "batch_group_count", (batch_groups,), 1)
    if feature_groups > 1 and batch_groups > 1:
        raise violation("C23", "feature_group_count and batch_group_count cannot both be more than 1")
    for label, name, size, groups in (
        ("C10", "A batch of", batch, batch_groups),
        ("C15", "An output depth of", features, batch_groups),
        ("C16", "An output depth of", features, feature_groups),
    ):
        if groups > 1:
            check(label, divisible(size, groups), f"{name} {{}} cannot be split into {{}} groups", size, groups)


def _check_select_and_scatter(op: ir.Operation) -> None:
    expect_comparator("C9", op, op.operands[:1])
    for value in op.operands[1:]:
        expect_reducer("C10", op, 1, [value])


def _check_convolution(op: ir.Operation) -> None:
    if found := check_quantized_product(op, "C28"):
        kernel, result = found
        axes = read_convolution(body_of(op.attributes["dimension_numbers"], "conv"))
        insist("C29", kernel.axis in (None, axes.kernel.feature), "rhs must be quantized along its output features")
        is_along_features = result is None or result.axis in (None, axes.output.feature)
        insist("C30", is_along_features, "The result must be quantized along its features")
    else:
        expect_one_element("C27", "lhs and rhs", *map(dtype, op.operands[:2]))


def _check_dynamic_convolution(op: ir.Operation) -> None:
    """Until the padding is known, neither the rest of the window nor the result is checked."""
    if known_tensor(op.operands[-1]).value is not None:
        check_rule(op, reads_constants=True)
    else:
        inferred_shapes(op, ignored=("lhs_dilation", "rhs_dilation", "window_reversal", "window_strides"))


verify("reduce_window", reducer_of_results("C13"))
verify("select_and_scatter", _check_select_and_scatter)
verify("convolution", check_precisions, _check_convolution)
verify("dynamic_conv", check_precisions, _check_convolution, shapes=_check_dynamic_convolution)
