"""Slices and padding. A `dynamic_` op takes as operands what its twin takes as attributes."""

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    counted,
    hlo_rule,
    hlo_values,
    of_rank,
    ranked,
    vector,
)
from irtool.dialects.stablehlo.ops.verifying import check_rule, like_result, one_type, verify
from irtool.shapes import Dim, Dims, Tensor, at_most, ceil_div, equal, maximum
from irtool.values import Array, Form
from irtool.values.dense import DENSE
from irtool.values.form import Sizes
from irtool.verifier.types import shape, static


@hlo_rule("slice")
def slice_(operand: Tensor, *, start_indices: Dims, limit_indices: Dims, strides: Dims) -> Dims:
    dims = ranked(operand)
    for name, indices in ("start_indices", start_indices), ("limit_indices", limit_indices), ("strides", strides):
        counted("C2", name, indices, len(dims))
    at_least("C3", "start_indices", start_indices, 0)
    for size, limit in zip(dims, limit_indices, strict=True):
        check("C3", at_most(limit, size), "The limit {} is past the size {}", limit, size)
    return _lengths(start_indices, limit_indices, strides)


@hlo_values("slice")
def slice_values(operand: Array, *, start_indices: Axes, limit_indices: Axes, strides: Axes, xp: Form) -> Array:
    return xp.slice(operand, [*map(range, start_indices, limit_indices, strides)])


@hlo_rule("real_dynamic_slice")
def real_dynamic_slice(operand: Tensor, start_indices: Tensor, limit_indices: Tensor, strides: Tensor) -> Dims:
    """With strides of 1 it may be lowered to `dynamic_slice`, which moves the start, so only the length must fit."""
    dims = ranked(operand)
    starts = vector("", "start_indices", start_indices, len(dims))
    limits = vector("", "limit_indices", limit_indices, len(dims))
    steps = vector("", "strides", strides, len(dims))
    if any(equal(step, 1) is False for step in steps):
        return slice_(operand, start_indices=starts, limit_indices=limits, strides=steps)
    lengths = _lengths(starts, limits, steps)
    _check_lengths("", "The slice", lengths, dims)
    return lengths


@hlo_values("real_dynamic_slice")
def real_dynamic_slice_values(
    operand: Array, start_indices: Array, limit_indices: Array, strides: Array, *, xp: Form
) -> Array:
    runs = [*map(range, xp.ints(start_indices), xp.ints(limit_indices), xp.ints(strides))]
    if all(run.start >= 0 and run.stop <= size for run, size in zip(runs, xp.sizes(operand), strict=True)):
        return xp.slice(operand, runs)
    return xp.unspecified(
        xp.slice(operand, moved_inside([run.start for run in runs], [*map(len, runs)], xp.sizes(operand)))
    )


def moved_inside(starts: Sizes, lengths: Sizes, sizes: Sizes) -> list[range]:
    moved = [min(max(start, 0), size - length) for start, length, size in zip(starts, lengths, sizes, strict=True)]
    return [range(start, start + length) for start, length in zip(moved, lengths, strict=True)]


def _lengths(starts: Dims, limits: Dims, strides: Dims) -> Dims:
    at_least("C4", "strides", strides, 1)
    for start, limit in zip(starts, limits, strict=True):
        check("C3", at_most(0, limit - start), "The start {} is past the limit {}", start, limit)
    return tuple([ceil_div(limit - start, step) for start, limit, step in zip(starts, limits, strides, strict=True)])


def _check_lengths(label: str, name: str, lengths: Dims, dims: Dims) -> None:
    for length, size in zip(lengths, dims, strict=True):
        check(label, at_most(length, size), f"{name} has size {{}} where the operand has only {{}}", length, size)


@hlo_rule("dynamic_slice")
def dynamic_slice(operand: Tensor, *start_indices: Tensor, slice_sizes: Axes) -> Dims:
    dims = ranked(operand)
    counted("C2", "start_indices", start_indices, len(dims))
    counted("C2", "slice_sizes", slice_sizes, len(dims))
    at_least("C4", "slice_sizes", slice_sizes, 0)
    _check_lengths("C4", "The slice", slice_sizes, dims)
    return slice_sizes


@hlo_values("dynamic_slice")
def dynamic_slice_values(operand: Array, *start_indices: Array, slice_sizes: Axes, xp: Form) -> Array:
    starts = [xp.ints(index)[0] for index in start_indices]
    return xp.slice(operand, moved_inside(starts, slice_sizes, xp.sizes(operand)))


@hlo_rule("dynamic_update_slice")
def dynamic_update_slice(operand: Tensor, update: Tensor, *start_indices: Tensor) -> Dims:
    dims = ranked(operand)
    lengths = of_rank("C3", "The update", update, len(dims))
    counted("C4", "start_indices", start_indices, len(dims))
    _check_lengths("C6", "The update", lengths, dims)
    return dims


@hlo_values("dynamic_update_slice")
def dynamic_update_slice_values(operand: Array, update: Array, *start_indices: Array) -> Array:
    result = operand.copy()
    DENSE.slice(result, moved_inside([*map(int, start_indices)], update.shape, operand.shape))[...] = update
    return result


@hlo_rule("pad")
def pad(
    operand: Tensor, padding_value: Tensor, *, edge_padding_low: Dims, edge_padding_high: Dims, interior_padding: Dims
) -> Dims:
    dims = ranked(operand)
    of_rank("I2", "padding_value", padding_value, 0)
    counted("C2", "edge_padding_low", edge_padding_low, len(dims))
    counted("C2", "edge_padding_high", edge_padding_high, len(dims))
    counted("C2", "interior_padding", interior_padding, len(dims))
    at_least("C3", "interior_padding", interior_padding, 0)
    return tuple(map(padded, dims, edge_padding_low, edge_padding_high, interior_padding))


@hlo_values("pad")
def pad_values(
    operand: Array,
    padding_value: Array,
    *,
    edge_padding_low: Axes,
    edge_padding_high: Axes,
    interior_padding: Axes,
    xp: Form,
) -> Array:
    return xp.pad(operand, padding_value, edge_padding_low, edge_padding_high, [gap + 1 for gap in interior_padding])


@hlo_rule("dynamic_pad")
def dynamic_pad(operand: Tensor, padding_value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Dims:
    rank = len(ranked(operand))
    return pad(
        operand,
        padding_value,
        edge_padding_low=vector("C2", "edge_padding_low", low, rank),
        edge_padding_high=vector("C2", "edge_padding_high", high, rank),
        interior_padding=vector("C2", "interior_padding", interior, rank),
    )


@hlo_values("dynamic_pad")
def dynamic_pad_values(operand: Array, padding_value: Array, low: Array, high: Array, interior: Array) -> Array:
    return DENSE.pad(operand, padding_value, low.tolist(), high.tolist(), [gap + 1 for gap in interior.tolist()])


def padded(size: Dim, low: Dim, high: Dim, interior: Dim) -> Dim:
    return low + size + (0 if interior == 0 else maximum(size - 1, 0) * interior) + high


def _check_dynamic_pad(op: ir.Operation) -> None:
    check_rule(op, reads_constants=static(shape(op.results[0])) is not None)


verify("pad slice")
verify(
    "real_dynamic_slice",
    like_result("", slice(1)),
    one_type("", "start_indices, limit_indices and strides", slice(1, None)),
)
verify("dynamic_slice", like_result("", slice(1)), one_type("C3", "start_indices", slice(1, None)))
verify(
    "dynamic_update_slice", like_result("C2", slice(2), exactly=True), one_type("C5", "start_indices", slice(2, None))
)
verify(
    "dynamic_pad",
    like_result("C1", slice(2), exactly=True),
    one_type("", "The paddings", slice(2, None)),
    shapes=_check_dynamic_pad,
)
