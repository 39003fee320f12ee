"""The shapes of `chlo`'s ops. Unlike StableHLO's, they take unranked operands."""

from irtool import ir
from irtool.dialects.chlo import BINARY, BROADCASTING, UNARY
from irtool.dialects.stablehlo.attributes import Axes, fields_of
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.ops import reductions
from irtool.dialects.stablehlo.ops.constraints import counted, in_range, ranked, same_dims, same_size, without
from irtool.dialects.stablehlo.ops.products import contraction
from irtool.dialects.stablehlo.ops.shaping import constant
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, broadcast, broadcast_dims, merge

rule("chlo.constant")(constant)


@rule(prefixed("chlo", f"{UNARY} {BINARY} constant_like"))
def elementwise(*operands: Tensor) -> Shape:
    return merge(*[operand.shape for operand in operands])


@rule(prefixed("chlo", BROADCASTING))
def broadcasting(lhs: Tensor, rhs: Tensor, *, broadcast_dimensions: Axes | None = None) -> Shape:
    """`broadcast_dimensions` places the axes of the operand of lower rank. Without it, they are the last ones."""
    if lhs.shape is None or rhs.shape is None or broadcast_dimensions is None or lhs.rank == rhs.rank:
        return broadcast(lhs.shape, rhs.shape)
    lower, higher = sorted((lhs.shape, rhs.shape), key=len)
    counted("", "broadcast_dimensions", broadcast_dimensions, len(lower))
    in_range("", "broadcast_dimensions", broadcast_dimensions, len(higher))
    sizes = list(higher)
    for axis, size in zip(broadcast_dimensions, lower, strict=True):
        sizes[axis] = broadcast_dims(sizes[axis], size)
    return tuple(sizes)


@rule("chlo.broadcast_select")
def broadcast_select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Shape:
    return broadcast(pred.shape, broadcast(on_true.shape, on_false.shape))


@rule("chlo.top_k")
def top_k(operand: Tensor, *, k: int) -> Shape:
    return None if operand.shape is None else reductions.top_k(operand, k)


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
