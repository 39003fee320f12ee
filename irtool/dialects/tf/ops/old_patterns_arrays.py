"""Ops that move elements, or read shapes and handles."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import (
    derived,
    element_of,
    given,
    rank_of,
    shape_of,
    static_sizes,
)
from irtool.rewrite import Rewriter, canonicalization, integers_of, producer
from irtool.rewrite.rewriter import Replacement

# The ops that TensorFlow moves across a `ConcatV2` or an `Unpack`.
_UNARY = ("tf.Log1p", "tf.Neg")
_BINARY = ("tf.AddV2", "tf.Mul", "tf.RealDiv", "tf.Sub")
# By the op and the position of its operand, the number that leaves the other operand as it is.
_NEUTRAL = {("tf.Mul", 0): 1, ("tf.Mul", 1): 1, ("tf.RealDiv", 1): 1, ("tf.Sub", 1): 0}


@canonicalization("Reshape")
def redundant_reshape(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    inner = producer(outer.operands[0], "tf.Reshape")
    return inner and derived(rewriter, outer, "tf.Reshape", [inner.operands[0], outer.operands[1]])


@canonicalization("Reshape")
def reshape_to_self_shape(reshape: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, shape = reshape.operands[0], producer(reshape.operands[1], "tf.Shape")
    return x if shape and shape.operands[0] is x and x.type is reshape.results[0].type else None


@canonicalization("Pack")
def convert_pack_to_reshape(pack: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    sizes = static_sizes(pack.results[0].type)
    if len(pack.operands) != 1 or sizes is None or static_sizes(pack.operands[0].type) is None:
        return None
    return derived(rewriter, pack, "tf.Reshape", [*pack.operands, rewriter.constant(sizes)])


@canonicalization("ShapeN")
def shape_n_to_shape(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return derived(rewriter, op, "tf.Shape", op.operands) if len(op.operands) == 1 else None


@canonicalization("ShapeN")
def shape_n_partial_static_input_shape(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if not rewriter.may_drop_operands(op):
        return None
    replacements: dict[ir.Value, ir.Value] = {}
    for operand, result in zip(op.operands, op.results, strict=True):
        if (sizes := static_sizes(operand.type)) is not None:
            replacements[result] = rewriter.constant(sizes, element_of(result))
    if not replacements:
        return None
    if rest := [result for result in op.results if result not in replacements]:
        smaller = derived(rewriter, op, op.name, [op.operands[result.index] for result in rest], ir.types_of(rest))
        replacements.update(zip(rest, smaller.results, strict=True))
    return [replacements[result] for result in op.results]


@canonicalization("ConcatV2")
def hoist_cwise_binary_out_of_concat(concat: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Columns that are each combined with a scalar become one tensor combined with a vector."""
    *values, axis_value = concat.operands
    first = producer(values[0], *_BINARY)
    axis, *others = (first and integers_of(axis_value)) or [-1]
    if not first or axis < 0 or others or shape_of(concat.results[0]) is None:
        return None
    makers = [producer(value, first.name) for value in values]
    plain = {value for value, maker in zip(values, makers, strict=True) if not maker}
    if 2 * len(plain) >= len(values):
        return None
    for scalar_side in (1, 0):
        columns = [maker.operands[1 - scalar_side] if maker else v for v, maker in zip(values, makers, strict=True)]
        are_scalars = all(rank_of(maker.operands[scalar_side]) == 0 for maker in makers if maker)
        if are_scalars and all((shape_of(column) or ())[axis:] == (1,) for column in columns):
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
    first = producer(values[0], *_UNARY)
    inputs = [maker.operands[0] for value in values if (maker := producer(value, first.name))] if first else []
    if not first or len(inputs) < len(values):
        return None
    return derived(rewriter, concat, first.name, [derived(rewriter, concat, concat.name, [*inputs, axis])])


@canonicalization("Unpack")
def hoist_cwise_unary_out_of_unpack(unpack: ir.Operation, rewriter: Rewriter) -> None:
    users = [user for result in unpack.results for user in result.users]
    if not users or users[0].name not in _UNARY or any(user.name != users[0].name for user in users):
        return
    mapped = derived(rewriter, unpack, users[0].name, unpack.operands, ir.types_of(unpack.operands))
    parts = derived(rewriter, unpack, unpack.name, [mapped], **given(unpack, "axis"))
    for user in users:
        rewriter.replace(user, parts.results[user.operands[0].index])
    rewriter.erase(unpack)


def _users_like(op: ir.Operation) -> list[ir.Operation]:
    """The users of an op's first operand, if all have its name. The first of them answers for all."""
    users = op.operands[0].users
    return [*users] if users[0] is op and all(user.name == op.name for user in users) else []


@canonicalization("ReadVariableOp")
def read_variable_of_cast(first: ir.Operation, rewriter: Rewriter) -> None:
    if cast := producer(first.operands[0], "tf.Cast"):
        for read in _users_like(first):
            rewriter.replace(read, derived(rewriter.before(read), read, read.name, cast.operands))


@canonicalization("TensorListGetItem")
def tensor_list_get_item_to_gather(first: ir.Operation, rewriter: Rewriter) -> None:
    if source := producer(first.operands[0], "tf.TensorListFromTensor"):
        for get in _users_like(first):
            rewriter.replace(
                get, derived(rewriter.before(get), get, "tf.Gather", [source.operands[0], get.operands[1]])
            )
