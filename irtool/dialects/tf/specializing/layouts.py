"""Merging chains of reshapes and transposes, and moving them past the elementwise ops that stand between them."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of, static_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Rewriter, constant_of, integers_of, pattern, producer
from irtool.rewrite.rewriter import Replacement
from irtool.verifier.types import rank, shape

_RESHAPES = ("tf.ExpandDims", "tf.Reshape", "tf.Squeeze")
# Each keeps its operand's elements in their order if it keeps their number.
_KEEPING_ORDER = "tf.BroadcastTo tf.Pack tf.Slice tf.StridedSlice tf.Tile tf.Unpack"
_UNARY = "Abs Elu Erf Exp LeakyRelu Log Neg Relu Relu6 Rsqrt Selu Sigmoid Softplus Sqrt Square Tanh"
_WITH_CONSTANT = "AddV2 BiasAdd Maximum Minimum Mul RealDiv Sub"
_SWAPPING_FLAGS = {"tf.MatMul": ("transpose_a", "transpose_b"), "tf.BatchMatMulV2": ("adj_x", "adj_y")}
_HIGHEST_PORTABLE_RANK = 4  # TFLite's elementwise ops broadcast no more axes.
_LARGEST_I32 = 2**31 - 1


def _reshaped_operand(op: ir.Operation | None) -> ir.Value | None:
    """The operand of an op that gives the same elements in the same order."""
    if op is None or op.name in _RESHAPES:
        return op.operands[0] if op else None
    if op.name == "tf.Transpose":
        sizes, order = shape(op.operands[0]), _permutation(op)
        if sizes is None or order is None:
            return None
        moved = [axis for axis in order if sizes[axis] != 1]
        return op.operands[0] if moved == sorted(moved) else None
    if len(op.results) > 1 or (op.name == "tf.Pack" and len(op.operands) > 1):
        return None
    if op.name == "tf.StridedSlice" and min(integers_of(op.operands[3]) or [0]) < 1:
        return None
    if op.name in ("tf.Slice", "tf.StridedSlice") and None in map(constant_of, op.operands[1:]):
        return None
    before, after = static_sizes(op.operands[0].type), static_sizes(op.results[0].type)
    return op.operands[0] if before is not None and after is not None and prod(before) == prod(after) else None


def _permutation(transpose: ir.Operation | None) -> list[int] | None:
    order = integers_of(transpose.operands[1]) if transpose else None
    if transpose is None or order is None or rank(transpose.operands[0]) not in (None, len(order)):
        return None
    return order if sorted(order) == [*range(len(order))] else None


@pattern(*_RESHAPES, "tf.Transpose", _KEEPING_ORDER)
def merge_reshapes(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x = _reshaped_operand(outer)
    if x is None:
        return None
    sizes = static_sizes(outer.results[0].type)
    if sizes is not None and sizes == static_sizes(x.type):
        return x
    source = _reshaped_operand(producer(x, *_RESHAPES, "tf.Transpose", *_KEEPING_ORDER.split()))
    if source is None:
        return None
    if outer.name == "tf.Reshape":
        return derived(rewriter, outer, "tf.Reshape", [source, outer.operands[1]])
    if sizes is None or max(sizes, default=0) > _LARGEST_I32:
        return None
    return derived(rewriter, outer, "tf.Reshape", [source, rewriter.constant(sizes)])


@pattern("Transpose")
def merge_transposes(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    inner = producer(outer.operands[0], "tf.Transpose")
    first, second = _permutation(inner), _permutation(outer)
    if inner is None or first is None or second is None or len(first) != len(second):
        return None
    return derived(rewriter, outer, "tf.Transpose", [inner.operands[0], rewriter.constant([first[i] for i in second])])


@pattern(*_SWAPPING_FLAGS)
def transposed_factor(product: ir.Operation, rewriter: Rewriter) -> None:
    """The flags of a batched product conjugate too, so complex numbers stay."""
    for position, flag in enumerate(_SWAPPING_FLAGS[product.name]):
        transpose = producer(product.operands[position], "tf.Transpose")
        order = _permutation(transpose) or []
        swap = [*range(len(order) - 2), len(order) - 1, len(order) - 2]
        if transpose and order == swap and not dtype_of(element_of(product.results[0])).startswith(("c", "q")):
            operands = [*product.operands]
            operands[position] = transpose.operands[0]
            rewriter.set_operands(product, operands)
            rewriter.set_attribute(product, flag, not attribute(product, flag))


@pattern(_UNARY, _WITH_CONSTANT)
def elementwise_before_layout(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A bias then meets its product, and the reshape meets the next one."""
    x, *others = op.operands
    move = producer(x, *_RESHAPES, "tf.Transpose") if len(x.users) == 1 else None
    if move is None or attribute(op, "data_format") == "NCHW" or x.type is not op.results[0].type:
        return None
    source = move.operands[0]
    before, after = shape(source), shape(x)
    if before is None or after is None or len(before) > max(len(after), _HIGHEST_PORTABLE_RANK):
        return None
    if others and not _applies_alike(others[0], move, before, after, least_rank=2 if op.name == "tf.BiasAdd" else 1):
        return None
    early = rewriter.create(op.name, [source, *others], op.attributes, types=[source.type])
    return rewriter.create(move.name, [early, *move.operands[1:]], move.attributes, types=[x.type])


def _applies_alike(
    other: ir.Value, move: ir.Operation, before: Sequence[int | None], after: Sequence[int | None], least_rank: int
) -> bool:
    """Whether it is a constant number, or a constant vector along a last axis that `move` leaves as it is."""
    if constant_of(other) is None or rank(other) not in (0, 1):
        return False
    if rank(other) == 0:
        return True
    keeps_axis = move.name != "tf.Transpose" or (_permutation(move) or [])[-1:] == [len(before) - 1]
    return keeps_axis and len(before) >= least_rank and before[-1:] == after[-1:] == shape(other)


PATTERNS = (merge_reshapes, merge_transposes, transposed_factor, elementwise_before_layout)
