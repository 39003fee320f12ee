"""Reading a tensor at indices."""

from irtool import ir
from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.operands import known_axis
from irtool.dialects.tf.ops.replacing import derived
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Shape, Tensor, concat, merge, require, require_to_run, subshape, unknown_dims
from irtool.values import Array, Form
from irtool.values.elementwise import SELECT
from irtool.values.moving import are_inside, clamped, flat, places_along
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import expect_rank, integers, rank


@rule("Gather")
def gather(params: Tensor, indices: Tensor) -> Shape:
    result = concat(indices.shape, subshape(params.at_least(1), 1))
    require_indices(indices, params.dim(0), result)
    return result


@values("Gather")
def gather_values(params: Array, indices: Array, *, xp: Form) -> Array:
    return gathered_along(params, indices, 0, 0, xp)


@rule("GatherV2")
def gather_along(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Shape:
    require_to_run(axis.rank in (0, None), "axis must be scalar")
    shape, picked = params.at_least(1), indices.at_least(abs(batch_dims))
    if shape is None or picked is None:
        return None
    batch_rank = batch_dims + len(picked) if batch_dims < 0 else batch_dims
    params.at_least(batch_rank + 1)
    merge(shape[:batch_rank], picked[:batch_rank])
    along = known_axis(axis, len(shape))
    if along is None:
        return unknown_dims(len(shape) + len(picked) - 1 - batch_rank)
    require(batch_rank <= along, f"batch_dims ({batch_rank}) must be less than or equal to axis ({along})")
    result = shape[:along] + picked[batch_rank:] + shape[along + 1 :]
    require_indices(indices, shape[along], result)
    return result


@values("GatherV2")
def gather_along_values(params: Array, indices: Array, axis: Array, *, batch_dims: int, xp: Form) -> Array:
    batch_rank = batch_dims + len(xp.sizes(indices)) if batch_dims < 0 else batch_dims
    return gathered_along(params, indices, xp.ints(axis)[0] % len(xp.sizes(params)), batch_rank, xp)


def gathered_along(params: Array, indices: Array, axis: int, batch_rank: int, xp: Form) -> Array:
    sizes, picked = xp.sizes(params), xp.sizes(indices)
    outer = (*sizes[:axis], *picked[batch_rank:])
    if 0 in (*outer, *sizes[axis + 1 :]):  # The kernel does not look at the indices.
        return xp.reshape(xp.slice(flat(params, xp), [range(0)]), (*outer, *sizes[axis + 1 :]))
    indices = clamped(indices, sizes[axis], xp) if xp.is_compiled else indices
    if not batch_rank:
        return xp.take(params, indices, axis)
    aligned = xp.reshape(indices, (*picked[:batch_rank], *[1] * (axis - batch_rank), *picked[batch_rank:]))
    return xp.gather(params, [*[places_along(outer, each, xp) for each in range(axis)], aligned])


@verifier("GatherV2")
@once_per_case
def verify_gather(op: ir.Operation) -> None:
    params, indices, axes = op.operands
    batch = attribute(op, "batch_dims")
    if (count := rank(indices)) is not None:
        expect(op, -count <= batch <= count, f"batch_dims ({batch}) must be in range [{-count}, {count + 1})")
        batch += count if batch < 0 else 0
    expect_rank(op, axes, range(2), "requires axis to have rank at most 1")
    if not (stated := integers(axes)):
        return
    axis = stated[0]
    if (count := rank(params)) is not None:
        expect(op, -count <= axis < count, f"axis ({axis}) must be in range [{-count}, {count})")
        axis %= count
    expect(op, not 0 <= axis < batch, f"requires axis ({axis}) to be greater than or equal to batch_dims ({batch})")


@rule("GatherNd")
def gather_nd(params: Tensor, indices: Tensor, *, bad_indices_policy: str = "") -> Shape:
    indices.at_least(1)
    depth = indices.dim(-1)
    if not isinstance(depth, int):
        return None
    result = concat(subshape(indices.shape, 0, -1), subshape(params.at_least(depth), depth))
    if bad_indices_policy != "IGNORE":
        for axis in range(depth):
            require_indices(_coordinates(indices, axis, depth), params.dim(axis), result)
    return result


def _coordinates(indices: Tensor, axis: int, depth: int) -> Tensor:
    """What the rows of `indices`, which have `depth` elements each, say of one axis."""
    return indices if depth == 1 else Tensor(None, indices.dtype, indices.value and indices.value[axis::depth])


@values("GatherNd")
def gather_nd_values(
    params: Array, indices: Array, *, bad_indices_policy: str, operand_dtypes: list[str], xp: Form
) -> Array:
    if bad_indices_policy != "IGNORE" or not xp.sizes(indices)[-1]:
        return gathered_nd(params, indices, xp)
    coordinates, sizes = coordinates_in(indices, xp), xp.sizes(params)
    found = xp.gather(params, [clamped(each, size, xp) for each, size in zip(coordinates, sizes, strict=False)])
    flags_shape = (*xp.sizes(indices)[:-1], *[1] * (len(sizes) - len(coordinates)))
    return xp.map(
        SELECT, xp.reshape(are_inside(coordinates, sizes, xp), flags_shape), found, xp.zeros((), operand_dtypes[0])
    )


def gathered_nd(params: Array, indices: Array, xp: Form) -> Array:
    coordinates, sizes = coordinates_in(indices, xp), xp.sizes(params)
    if not coordinates:
        return xp.broadcast_to(params, (*xp.sizes(indices)[:-1], *sizes))
    if xp.is_compiled:
        coordinates = [clamped(each, size, xp) for each, size in zip(coordinates, sizes, strict=False)]
    return xp.gather(params, coordinates)


def coordinates_in(indices: Array, xp: Form) -> list[Array]:
    """An array of indices for each axis, from indices whose last axis counts the axes."""
    *outer, depth = xp.sizes(indices)
    return [xp.reshape(xp.part(indices, len(outer), range(axis, axis + 1)), outer) for axis in range(depth)]


@canonicalization("Gather")
def gather_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.GatherV2", [*op.operands, rewriter.constant(0)], batch_dims=0)
