"""Comparisons, reductions and linear algebra."""

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute, constant_text
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.declared import expect_broadcast
from irtool.verifier.types import (
    Sizes,
    at_least,
    broadcast_sizes,
    differ,
    element,
    expect_rank,
    fits,
    integers,
    known_shape,
    merged,
    rank,
    shape,
)


@verifier("Equal NotEqual")
@once_per_case
def _equal(op: ir.Operation) -> None:
    if attribute(op, "incompatible_shape_error"):
        expect_broadcast(op)


@verifier("Select")
@once_per_case
def _select(op: ir.Operation) -> None:
    condition, then, otherwise = op.operands
    expect(op, fits(then.type, otherwise.type), "requires t and e have compatible shapes")
    mask, data = shape(condition), merged(shape(then), shape(otherwise))
    if not mask or data is None or len(mask) == len(data):
        return
    expect(op, len(mask) == 1, "requires that pred is a scalar OR has the same rank as t and e OR is a vector")
    expect(op, data, "requires that t and e are nonscalar when pred is a vector")
    if differ(mask[0], data[0]):
        raise invalid(op, "requires that, when pred is a vector, the shape matches the first dimension of t and e")


@verifier("All Any")
@once_per_case
def _reduction(op: ir.Operation) -> None:
    count, axes = rank(op.operands[0]), op.operands[1]
    if (rank(axes) or 0) > 1:
        raise InvalidOpError(op, "dimensions can only be 0D or 1D tensor")
    if count is not None and shape(axes) is not None:
        for position, axis in enumerate(integers(axes) or ()):
            if not -count <= axis < count:
                raise InvalidOpError(op, f"{position}-th dimension should be in the range of [-{count}, {count})")


@verifier("Cumprod Cumsum CumulativeLogsumexp")
@once_per_case
def _cumulative(op: ir.Operation) -> None:
    expect_rank(op, op.operands[1], 0, "requires scalar axis operand")
    count, axes = rank(op.operands[0]), integers(op.operands[1])
    if count is not None and axes and not -count <= axes[0] < count:
        raise InvalidOpError(op, f"axis operand should be within range [{-count}, {count}); actual value: {axes[0]}")


@verifier("BatchMatMul BatchMatMulV2")
@once_per_case
def _batch_mat_mul(op: ir.Operation) -> None:
    """TensorFlow does not compare the sizes that are summed over."""
    for name, operand in zip(("lhs", "rhs"), op.operands, strict=True):
        expect_rank(op, operand, at_least(2), f"requires {name} operand to have rank at least two")
    x, y, output = known_shape(op.operands[0]), known_shape(op.operands[1]), shape(op.results[0])
    if x is None or y is None or min(len(x), len(y)) < 2:
        return
    batch = _batch_of(op, x, y)
    if output is None:
        return
    wanted = max(len(x), len(y))
    expect(op, len(output) == wanted, f"found invalid output rank, expected {wanted} but got {len(output)}")
    for ours, theirs in zip(batch, output, strict=False):
        if differ(ours, theirs):
            raise invalid(op, f"has mismatching input batch dimension {ours} and output batch dimension {theirs}")
    rows, columns = x[-1 if attribute(op, "adj_x") else -2], y[-2 if attribute(op, "adj_y") else -1]
    for name, ours, theirs in (("row", rows, output[-2]), ("col", columns, output[-1])):
        if differ(ours, theirs):
            raise invalid(op, f"found invalid output dimension on {name}, expected {ours} but got {theirs}")


def _batch_of(op: ir.Operation, x: Sizes, y: Sizes) -> Sizes:
    """The sizes that the result's batch must have. For the first version of the op, TensorFlow asks for none."""
    batch: Sizes | None
    if op.name == "tf.BatchMatMul":
        batch, problem = None if any(map(differ, x[:-2], y[:-2])) else (), "mismatching"
    else:
        batch, problem = broadcast_sizes(x[:-2], y[:-2]), "incompatible broadcast"
    if batch is None:
        lhs, rhs = (ir.TensorType(known_shape(operand), element(operand.type)) for operand in op.operands)
        raise invalid(op, f"found {problem} batch dimensions for lhs shape '{lhs}' and rhs shape '{rhs}'")
    return batch


@verifier("Einsum")
@once_per_case
def _einsum(op: ir.Operation) -> None:
    expect(op, len(op.operands) in (1, 2), "must have 1 or 2 operands")


@verifier("MatrixBandPart")
@once_per_case
def _matrix_band_part(op: ir.Operation) -> None:
    input, lower, upper = op.operands
    expect_rank(op, input, at_least(2), f"requires `input` to have rank of at least 2, but found '{input.type}'")
    for name, count in (("num_lower", lower), ("num_upper", upper)):
        expect_rank(op, count, 0, f"requires `{name}` to have 0 dimensions, but found '{count.type}'")


@verifier("Qr")
@once_per_case
def _qr(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(2), "requires ranked input tensor to be of rank 2 or more")


@verifier("BroadcastGradientArgs")
@once_per_case
def _broadcast_gradient_args(op: ir.Operation) -> None:
    s0, s1 = map(integers, op.operands)
    if s0 is None or s1 is None:
        return
    if broadcast_sizes(s0, s1) is None:
        found = " and ".join(map(constant_text, op.operands))
        raise invalid(op, f"requires broadcast compatible shape tensors for 's0' and 's1', but got {found}")
    from irtool.dialects.tf.ops.gradient_axes import summed_axes  # Late, since only gradients need it.

    for result, own, other in zip(op.results, (s0, s1), (s1, s0), strict=True):
        count, length = summed_axes(own, other).count(1), shape(result)
        if length and differ(length[0], count):
            raise invalid(op, f"requires dimension 0 size of 'r{result.index}' to be {count} but got {length[0]}")
