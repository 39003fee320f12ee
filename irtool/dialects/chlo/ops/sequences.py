"""The ops that work along an axis: the greatest elements, products of ragged groups, and scans."""

from typing import Any

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, fields_of
from irtool.dialects.stablehlo.ops import sorting
from irtool.dialects.stablehlo.ops.constraints import counted, in_range, ranked, same_dims, same_size, without
from irtool.dialects.stablehlo.ops.products import contraction, dot_product
from irtool.dialects.stablehlo.ops.regions import converted, signature
from irtool.dialects.stablehlo.ops.verifying import gives, verify
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor
from irtool.values import Array, Code, np, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.moving import places_along
from irtool.values.products import accumulable


@rule("chlo.top_k")
def top_k(operand: Tensor, *, k: int) -> Shape:
    return None if operand.shape is None else sorting.top_k(operand, k)


values("chlo.top_k")(sorting.top_k_values)


@rule("chlo.ragged_dot")
def ragged_dot(lhs: Tensor, rhs: Tensor, group_sizes: Tensor, *, ragged_dot_dimension_numbers: ir.Attribute) -> Dims:
    """A ragged contracting axis gives a product for each group. A ragged free axis takes a matrix of rhs for each."""
    numbers = fields_of(ragged_dot_dimension_numbers, "ragged_dot")
    ragged, grouped = numbers["lhs_ragged_dimensions"], numbers["rhs_group_dimensions"]
    batch_axes, inner_axes = numbers["lhs_batching_dimensions"], numbers["lhs_contracting_dimensions"]
    counted("", "lhs_ragged_dimensions", ragged, 1)
    in_range("", "lhs_ragged_dimensions", ragged, len(ranked(lhs)))
    in_range("", "rhs_group_dimensions", grouped, len(ranked(rhs)))
    counted("", "rhs_group_dimensions", grouped, 0 if ragged[0] in batch_axes + inner_axes else 1)
    batch, rows, columns = contraction(ranked(lhs), ranked(rhs), numbers, grouped)
    *outer, groups = group_sizes.at_least(1) or (UNKNOWN,)
    if outer:
        free_axes = without(tuple(range(len(ranked(lhs)))), batch_axes + inner_axes)
        order = batch_axes + (inner_axes if ragged[0] in inner_axes else free_axes)
        before = tuple(lhs.dim(axis) for axis in order[: order.index(ragged[0])])
        same_dims("", "The first axes of group_sizes and those of lhs before the ragged one", tuple(outer), before)
    for axis in grouped:
        same_size("", "The numbers of groups in rhs and group_sizes", rhs.dim(axis), groups)
    return *([groups] if ragged[0] in inner_axes else []), *batch, *rows, *columns


@values("chlo.ragged_dot")
def ragged_dot_values(
    lhs: Array,
    rhs: Array,
    group_sizes: Array,
    *,
    ragged_dot_dimension_numbers: ir.Attribute,
    results: list[Tensor],
    result_dtypes: list[str],
) -> Array:
    """Each group's product is that of `lhs` with zeros outside the group."""
    numbers = fields_of(ragged_dot_dimension_numbers, "ragged_dot")
    (ragged,), grouped = numbers["lhs_ragged_dimensions"], numbers["rhs_group_dimensions"]
    batch_axes, inner_axes = numbers["lhs_batching_dimensions"], numbers["lhs_contracting_dimensions"]
    lhs, rhs = accumulable(result_dtypes[0], lhs, rhs)
    if ragged in batch_axes:
        return dot_product(lhs, rhs, numbers)
    free_axes = tuple(axis for axis in range(lhs.ndim) if axis not in batch_axes + inner_axes)
    outer_axes = (batch_axes + (inner_axes if ragged in inner_axes else free_axes))[: group_sizes.ndim - 1]
    sizes = group_sizes.reshape(*group_sizes.shape, *[1] * (lhs.ndim - len(outer_axes)))
    sizes = np.moveaxis(sizes, range(group_sizes.ndim), [*[axis + 1 for axis in outer_axes], 0])
    places, result = places_along(lhs.shape, ragged, DENSE), np.zeros(DENSE.sizes(results[0]), lhs.dtype)
    for group, (size, end) in enumerate(zip(sizes, sizes.cumsum(0), strict=True)):
        rows = np.where((places >= end - size) & (places < end), lhs, 0)
        if grouped:
            product = dot_product(rows, rhs.take([group], grouped[0]), numbers)
            result += product.reshape(result.shape)
        else:
            result[group] = dot_product(rows, rhs, numbers)
    return result


@rule("chlo.scan")
def scan(*operands: Tensor, dimension: int, operandSegmentSizes: Axes, declared: list[Tensor]) -> list[Shape]:
    """The outputs are as long as the inputs, and the carries are like their initial values."""
    inputs, initial = operands[: operandSegmentSizes[0]], operands[operandSegmentSizes[0] :]
    length: Dim = UNKNOWN
    for each in inputs:
        length = same_size("", "The lengths of the inputs", length, each.dim(dimension))
    outputs = [ranked(output) for output in declared[: len(declared) - len(initial)]]
    stacked: list[Shape] = [(*dims[:dimension], length, *dims[dimension + 1 :]) for dims in outputs]
    return stacked + [each.shape for each in initial]


@values("chlo.scan")
def scan_values(
    *operands: Array,
    dimension: int,
    operandSegmentSizes: Axes,
    is_reverse: bool = False,
    operand_dtypes: list[str],
    results: list[Tensor],
    regions: list[Code],
) -> list[Array]:
    operands = tuple(converted(operands, operand_dtypes))
    inputs, carries = operands[: operandSegmentSizes[0]], [*operands[operandSegmentSizes[0] :]]
    outputs = [np.empty(DENSE.sizes(each), numpy_dtype(each.dtype)) for each in results[: len(results) - len(carries)]]
    for step in range([*inputs, *outputs][0].shape[dimension])[:: -1 if is_reverse else 1]:
        index: Any = (*[slice(None)] * dimension, step, ...)
        given = regions[0](*[x[index] for x in inputs], *carries)
        for output, piece in zip(outputs, given, strict=False):
            output[index] = piece
        carries = given[len(outputs) :]
    return [*outputs, *carries]


def _check_scan(op: ir.Operation) -> None:
    taken, given = signature(op, 0)
    counted("", "What the body takes", taken, len(op.operands))
    counted("", "What the body gives", given, len(op.results))


verify("ragged_dot", dialect="chlo")
verify("scan", _check_scan, dialect="chlo")
verify("top_k", gives("", lambda same: same), dialect="chlo")
