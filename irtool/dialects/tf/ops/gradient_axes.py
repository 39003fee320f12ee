"""Broadcasting as a computation on shape vectors, and the axes over which a gradient undoes it."""

from irtool import ir
from irtool.dialects.tf.ops.verifying import constant_text
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite.evaluation import computed
from irtool.rewrite.patterns import folder
from irtool.shapes import UNKNOWN, Dim, Dims, Handle, Shape, Tensor, as_size, broadcast, equal, maximum, plain, total
from irtool.values import Array, Form
from irtool.verifier.checks import invalid, once_per_case
from irtool.verifier.types import broadcast_sizes, differ, integers, shape

# Which axes a gradient sums over depends on which sizes are 1, so the vector of axes is often unknown. Its `handle`
# then holds the shapes before and after the sum: the broadcast shape, and the operand's at that rank.
GRADIENT_AXES = "gradient axes"


@rule("BroadcastArgs")
def broadcast_args(s0: Tensor, s1: Tensor) -> Shape:
    broadcast(shape_value(s0), shape_value(s1))
    return (maximum(*s0.dims(1), *s1.dims(1)),)


@values("BroadcastArgs")
def broadcast_args_values(s0: Array, s1: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    sizes = broadcast(_sizes(s0, xp), _sizes(s1, xp)) or ()
    return xp.constant(sizes, (len(sizes),), result_dtypes[0])


def _sizes(vector: Array, xp: Form) -> Dims:
    return tuple(map(as_size, xp.dims(vector)))


@rule("BroadcastGradientArgs")
def broadcast_gradient_args(s0: Tensor, s1: Tensor) -> list[Tensor]:
    x, y = shape_value(s0), shape_value(s1)
    if x is None or y is None:
        return [Tensor((UNKNOWN,))] * 2
    whole = Tensor(tuple(map(plain, broadcast(x, y) or ())))
    return [
        Tensor(
            (total(summed_axes(own, other)),), handle=Handle((), GRADIENT_AXES, (whole, Tensor(_padded(own, other))))
        )
        for own, other in ((x, y), (y, x))
    ]


@values("BroadcastGradientArgs")
def gradient_axes_values(s0: Array, s1: Array, *, result_dtypes: list[str], xp: Form) -> list[Array]:
    x, y = _sizes(s0, xp), _sizes(s1, xp)
    return [_listed(flags, result_dtypes[0], xp) for flags in (summed_axes(x, y), summed_axes(y, x))]


def _listed(flags: Dims, dtype: str, xp: Form) -> Array:
    axes = [axis for axis, flag in enumerate(flags) if flag == 1]
    return None if UNKNOWN in flags else xp.constant(axes, (len(axes),), dtype)


folder("BroadcastGradientArgs")(computed)  # TensorFlow folds it whatever the size of the results.


def shape_value(vector: Tensor) -> Shape:
    vector.dims(1)
    sizes = vector.ints()
    return None if sizes is None else tuple(map(as_size, sizes))


def summed_axes(own: Dims, other: Dims) -> Dims:
    """For each axis, 1 if the gradient of `own` sums over it: every axis of size 1, unless the shapes are equal."""
    matches = {equal(a, b) for a, b in zip(own, other, strict=True)} if len(own) == len(other) else {False}
    differ = 1 if False in matches else UNKNOWN if None in matches else 0
    return tuple(differ * _is_one(size) for size in map(as_size, _padded(own, other)))


def reduced_for_gradient(shape: Dims, axes: Tensor) -> Shape:
    """`shape` summed over axes from BroadcastGradientArgs and kept at its rank, if that is where they are from."""
    if axes.value is not None or axes.handle is None or axes.handle.kind != GRADIENT_AXES:
        return None
    whole, own = [slot.shape if slot else None for slot in axes.handle.slots]
    if whole is None or own is None or len(shape) != len(own):
        return None
    return tuple(
        size if size == 1 or equal(target, 1) is False else target if equal(size, full) else UNKNOWN
        for size, full, target in zip(shape, whole, own, strict=True)
    )


def _padded(own: Dims, other: Dims) -> Dims:
    return (1,) * (len(other) - len(own)) + tuple(map(plain, own))


def _is_one(size: Dim) -> Dim:
    """1, 0 or unknown, never an expression: where a symbolic size is 1, the kernel lists its axis, but the constant
    that Grappler puts in the op's place does not.
    """
    answer = equal(size, 1)
    return UNKNOWN if answer is None else int(answer)


@verifier("BroadcastGradientArgs")
@once_per_case
def verify_gradient_args(op: ir.Operation) -> None:
    s0, s1 = map(integers, op.operands)
    if s0 is None or s1 is None:
        return
    if broadcast_sizes(s0, s1) is None:
        found = " and ".join(map(constant_text, op.operands))
        raise invalid(op, f"requires broadcast compatible shape tensors for 's0' and 's1', but got {found}")
    for result, own, other in zip(op.results, (s0, s1), (s1, s0), strict=True):
        count, length = summed_axes(own, other).count(1), shape(result)
        if length and differ(length[0], count):
            raise invalid(op, f"requires dimension 0 size of 'r{result.index}' to be {count} but got {length[0]}")
