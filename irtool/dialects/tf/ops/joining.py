"""Joining tensors along an axis."""

from collections.abc import Sequence
from itertools import accumulate

from irtool import ir
from irtool.dialects.tf.ops.operands import insert_dim, known_axis
from irtool.dialects.tf.ops.replacing import derived, element_of, static_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import merged
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, integers_of, producer, splat_of
from irtool.rewrite.evaluation import computed
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import (
    Dims,
    Shape,
    Tensor,
    all_known,
    merge,
    normalize_axis,
    replace_dim,
    require_to_run,
    total,
    unknown_dims,
)
from irtool.shapes.lattice import join_all
from irtool.values import Array, Form, fail_unless, np
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.declared import grouped
from irtool.verifier.types import differ, expect_rank, rank, shape, shapes_agree

# The ops that TensorFlow moves across a `ConcatV2`. It moves the unary ones across an `Unpack` too.
HOISTED_UNARY = ("tf.Log1p", "tf.Neg")
_BINARY = ("tf.AddV2", "tf.Mul", "tf.RealDiv", "tf.Sub")
# By the op and the position of its operand, the number that leaves the other operand as it is.
_NEUTRAL = {("tf.Mul", 0): 1, ("tf.Mul", 1): 1, ("tf.RealDiv", 1): 1, ("tf.Sub", 1): 0}


@rule("Pack")
def pack(values: list[Tensor], *, axis: int) -> Tensor:
    shape = merged(values)
    return Tensor(None if shape is None else insert_dim(shape, axis, len(values)), handle=join_all(values).handle)


@values("Pack")
def pack_values(parts: list[Array], *, axis: int, results: list[Tensor], xp: Form) -> Array:
    sizes = [*xp.sizes(results[0])]
    sizes[axis] = 1
    layers = [xp.reshape(part, sizes) for part in parts]
    return layers[0] if len(layers) == 1 else xp.concatenate(layers, axis % len(sizes))


@verifier("Pack")
@once_per_case
def verify_pack(op: ir.Operation) -> None:
    _expect_joinable(op, op.operands, but_for_one_axis=False)
    axis = attribute(op, "axis")
    count = next((count for count in map(rank, op.operands) if count is not None), None)
    if count is not None and not -count - 1 <= axis <= count:
        wanted = f"should be within range [{-count - 1}, {count + 1})"
        raise InvalidOpError(op, f"attribute 'axis' {wanted}; actual value: {axis}")


def _expect_joinable(op: ir.Operation, values: Sequence[ir.Value], *, but_for_one_axis: bool) -> None:
    common: list[int | None] | None = None
    free_axis = None
    for value in values:
        if (sizes := shape(value)) is None:
            continue
        common = list(sizes) if common is None else common
        problem = f"operand type '{value.type}' is not compatible with preceding operands; expected"
        if len(sizes) != len(common):
            raise InvalidOpError(op, f"{problem} rank: {len(common)}")
        for axis, size in enumerate(sizes):
            if common[axis] is None:
                common[axis] = size
            elif differ(common[axis], size) and axis != free_axis:
                if free_axis is not None or not but_for_one_axis:
                    raise InvalidOpError(op, f"{problem} dimension at index {axis}: {common[axis]}")
                free_axis = axis


@folder("Pack")
def fold_pack_of_shape(op: ir.Operation) -> Folded:
    """The batch size of a tensor, followed by its other sizes, is its shape."""
    batch = producer(op.operands[0], "tf.StridedSlice")
    source = producer(batch.operands[0], "tf.Shape") if batch else None
    if not batch or not source or len(op.operands) < 2 or attribute(op, "axis") != 0:
        return None
    masks = [attribute(batch, f"{name}_mask") for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]
    if masks != [0, 0, 0, 0, 1] or [integers_of(bound) for bound in batch.operands[1:]] != [[0], [1], [1]]:
        return None
    sizes = [splat_of(value) if producer(value, "tf.Const") and not rank(value) else None for value in op.operands[1:]]
    is_its_shape = None not in sizes and shape(source.operands[0]) == (None, *sizes)
    return source.results[0] if is_its_shape and source.results[0].type is op.results[0].type else None


@canonicalization("Pack")
def convert_pack_to_reshape(pack: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    sizes = static_sizes(pack.results[0].type)
    if len(pack.operands) != 1 or sizes is None or static_sizes(pack.operands[0].type) is None:
        return None
    return derived(rewriter, pack, "tf.Reshape", [*pack.operands, rewriter.constant(sizes)])


@rule("ConcatV2")
def concatenate(values: list[Tensor], axis: Tensor) -> Shape:
    rank = next((value.rank for value in values if value.shape is not None), None)
    if rank is None:
        return None
    shapes = [value.dims(rank) for value in values]
    along = known_axis(axis, rank)
    if along is None:
        require_to_run(_fit_some_axis(shapes), "The operands differ in more than one axis, so they fit along none")
        return unknown_dims(rank)
    rest = merge(*[replace_dim(shape, along) for shape in shapes]) or ()
    return insert_dim(rest, along, total([shape[along] for shape in shapes]))


def _fit_some_axis(shapes: list[Dims]) -> bool | None:
    """Whether the shapes could be joined along some axis. They cannot if their known sizes differ on two axes."""
    numbers = [{size for size in sizes if isinstance(size, int)} for sizes in zip(*shapes, strict=True)]
    differing = [each for each in numbers if len(each) > 1]
    return False if len(differing) > 1 else None


@values("ConcatV2")
def concatenate_values(parts: list[Array], axis: Array, *, xp: Form) -> Array:
    count = len(xp.sizes(parts[0]))
    return xp.concatenate(parts, 0 if count == 1 else xp.ints(axis)[0] % count)


@rule("Concat")
def concatenate_axis_first(axis: Tensor, values: list[Tensor]) -> Shape:
    return concatenate(values, axis)


@values("Concat")
def concatenate_axis_first_values(axis: Array, parts: list[Array], *, xp: Form) -> Array:
    return concatenate_values(parts, axis, xp=xp)


@verifier("Concat ConcatV2")
@once_per_case
def verify_concat(op: ir.Operation) -> None:
    (axis,), values = grouped(op) if op.name == "tf.Concat" else reversed(grouped(op))
    expect_rank(op, axis, range(2), "requires axis to be of scalar type (or vector type for older versions)")
    _expect_joinable(op, values, but_for_one_axis=True)


@canonicalization("ConcatV2")
def hoist_cwise_binary_out_of_concat(concat: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Columns that are each combined with a scalar become one tensor combined with a vector."""
    *values, axis_value = concat.operands
    first = producer(values[0], *_BINARY)
    axis, *others = (first and integers_of(axis_value)) or [-1]
    if not first or axis < 0 or others or shape(concat.results[0]) is None:
        return None
    makers = [producer(value, first.name) for value in values]
    plain = {value for value, maker in zip(values, makers, strict=True) if not maker}
    if 2 * len(plain) >= len(values):
        return None
    for scalar_side in (1, 0):
        columns = [maker.operands[1 - scalar_side] if maker else v for v, maker in zip(values, makers, strict=True)]
        are_scalars = all(rank(maker.operands[scalar_side]) == 0 for maker in makers if maker)
        if are_scalars and all((shape(column) or ())[axis:] == (1,) for column in columns):
            break
    else:
        return None
    element, neutral = element_of(concat.results[0]), _NEUTRAL.get((first.name, scalar_side))
    if plain and (neutral is None or element is not ir.F32):
        return None
    filler = rewriter.constant(neutral, element) if plain else first.operands[scalar_side]
    scalars = [maker.operands[scalar_side] if maker else filler for maker in makers]
    sides = [
        derived(rewriter, concat, "tf.Pack", scalars, [ir.TensorType((len(values),), element)], axis=0)
        if side == scalar_side
        else derived(rewriter, concat, concat.name, [*columns, rewriter.constant(axis, element_of(axis_value))])
        for side in (0, 1)
    ]
    return derived(rewriter, concat, first.name, sides)


@canonicalization("ConcatV2")
def hoist_cwise_unary_out_of_concat(concat: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    *values, axis = concat.operands
    first = producer(values[0], *HOISTED_UNARY)
    inputs = [maker.operands[0] for value in values if (maker := producer(value, first.name))] if first else []
    if not first or len(inputs) < len(values):
        return None
    return derived(rewriter, concat, first.name, [derived(rewriter, concat, concat.name, [*inputs, axis])])


@rule("ConcatOffset")
def concat_offset(axis: Tensor, shapes: list[Tensor]) -> Shape:
    return merge(*[shape.dims(1) for shape in shapes])


@values("ConcatOffset")
def concat_offset_values(axis: Array, shapes: list[Array], *, results: list[Tensor], xp: Form) -> list[Array]:
    (count,) = xp.sizes(results[0])
    along = normalize_axis(xp.ints(axis)[0], count)
    vectors = [xp.dims(xp.reshape(each, (count,))) for each in shapes]
    others = {all_known(replace_dim(vector, along)) for vector in vectors} - {None}
    fail_unless(len(others) <= 1, "The shapes differ along another axis")
    starts = accumulate([vector[along] for vector in vectors[:-1]], initial=0)
    return [xp.constant(replace_dim((0,) * count, along, start), (count,), results[0].dtype) for start in starts]


@verifier("ConcatOffset")
@once_per_case
def verify_concat_offset(op: ir.Operation) -> None:
    axis, *vectors = op.operands
    expect(op, len(vectors) >= 2, f"requires N to be at least 2, got {len(vectors)}")
    if len(vectors) != len(op.results):
        found = f"got sizes {len(vectors)} and {len(op.results)}"
        raise invalid(op, f"requires sizes of shapes and offsets to be the same, {found}")
    expect_rank(op, axis, 0, f"requires concat_dim to be a scalar, got tensor of rank {rank(axis)}")
    common = None
    for index, (vector, offset) in enumerate(zip(vectors, op.results, strict=True)):
        sizes = shape(vector)
        expect(op, shapes_agree(sizes, shape(offset)), f"requires operand and result {index} to have compatible shapes")
        found = f"got tensor of rank {rank(vector)}"
        expect_rank(op, vector, 1, f"requires shape tensor operand {index} to be of rank 1, {found}")
        length = sizes[0] if sizes else None
        if differ(length, common):
            found = f"got tensor (rank 1) of length {length}"
            raise invalid(op, f"requires shape tensor (rank 1) operand {index} to be of length {common}, {found}")
        common = length if common is None else common


folder("ConcatOffset")(computed)  # TensorFlow folds it whatever the size of the results.


@rule("ParallelConcat")
def parallel_concat(values: list[Tensor], *, shape: Shape) -> Shape:
    if shape:
        merge((1, *shape[1:]), merged(values))
    return shape


@values("ParallelConcat")
def parallel_concat_values(parts: list[Array], *, shape: Dims) -> Array:
    fail_unless(shape[:1] == (len(parts),), "The shape must have a row for each operand")
    return np.concatenate(parts)


@canonicalization("Concat")
def convert_to_concat_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    axis, *values = op.operands
    return derived(rewriter, op, "tf.ConcatV2", [*values, axis])
