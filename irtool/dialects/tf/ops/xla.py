"""The ops that stand for one XLA instruction."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.ops.einsum import contraction, einsum
from irtool.dialects.tf.ops.handles import each_unchanged
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.operands import rank_only, spelled_sizes
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.opdefs.common_rules import fixed, unchanged
from irtool.opdefs.conversion import shape_of, static_shape
from irtool.opdefs.parts import exact_dtypes, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import (
    Dims,
    Shape,
    Tensor,
    all_known,
    concat,
    minimum,
    normalize_axis,
    replace_dim,
    require,
    same,
    subshape,
)
from irtool.values import Array, Runtime, fail_unless, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.floats import reduce_precision
from irtool.values.generated_bits import generated_bits
from irtool.values.products import accumulable, paired_product
from irtool.values.slices import SliceAxes, gathered, scattered_slices
from irtool.verifier.checks import InvalidOpError, once_per_case
from irtool.verifier.types import (
    INFERENCE_FAILED,
    element,
    expect_inferred,
    integers,
    shape,
)

# The fields of DotDimensionNumbers, and those of GatherDimensionNumbers, which a scatter's numbers have too.
_LHS_CONTRACTING, _RHS_CONTRACTING, _LHS_BATCH, _RHS_BATCH = 1, 2, 3, 4
_OFFSET_DIMS, _COLLAPSED_DIMS, _INDEX_MAP, _INDEX_VECTOR_DIM, _BATCHING_DIMS, _INDICES_BATCHING_DIMS = 1, 2, 3, 4, 5, 6
_THREEFRY = 2

rule("XlaClusterOutput XlaDynamicUpdateSlice XlaReducePrecision XlaScatter")(unchanged)
rule("XlaOptimizationBarrier")(each_unchanged)
values("XlaClusterOutput XlaOptimizationBarrier")(lambda x: x)
values("XlaReducePrecision")(exact_dtypes(reduce_precision))
rule("XlaSelfAdjointEig")(fixed("[...,n,n] -> [...,n] [...,n,n]"))


@rule("XlaDequantize")
def dequantize(packed: Tensor, *, transpose_output: bool) -> Shape:
    """Each element packs four bytes."""
    shape = packed.shape and replace_dim(packed.shape, -1, packed.dim(-1) * 4)
    return (shape[::-1] if transpose_output else shape) if shape else None


@rule("XlaEinsum")
def xla_einsum(a: Tensor, b: Tensor, *, equation: str) -> Shape:
    return einsum([a, b], equation=equation)


@values("XlaEinsum")
def einsum_values(a: Array, b: Array, *, equation: str, results: list[Tensor]) -> Array:
    return contraction([a, b], equation=equation, results=results)


@rule("XlaSvd")
def svd(matrix: Tensor) -> list[Shape]:
    batch, rows, columns = subshape(matrix.at_least(2), 0, -2), matrix.dim(-2), matrix.dim(-1)
    return [concat(batch, sizes) for sizes in ((minimum(rows, columns),), (rows, rows), (columns, columns))]


@rule("XlaRngBitGenerator")
def random_bits(algorithm: Tensor, state: Tensor, shape: Tensor) -> list[Shape]:
    return [state.dims(1), spelled_sizes(shape)]


@values("XlaRngBitGenerator")
def random_bits_values(algorithm: Array, state: Array, shape: Array, *, result_dtypes: list[str]) -> list[Array]:
    """On a CPU, the choice that is left to XLA is Philox."""
    fail_unless(algorithm.item() in (1, 2, 3), f"Unsupported algorithm id: {algorithm}")
    width = 8 * numpy_dtype(result_dtypes[1]).itemsize
    return generated_bits(state, DENSE.ints(shape), width, is_threefry=algorithm.item() == _THREEFRY)


@rule("XlaDynamicSlice")
def dynamic_slice(tensor: Tensor, starts: Tensor, sizes: Tensor) -> Shape:
    shape = spelled_sizes(sizes)
    return rank_only(tensor.shape) if shape is None else shape


def _box(x: Array, starts: Array, sizes: Sequence[int]) -> tuple[slice, ...]:
    """A slice that lies partly outside is moved inside."""
    fail_unless(starts.shape == (x.ndim,) == (len(sizes),), "There must be a start and a size for each axis")
    room = [length - size for length, size in zip(x.shape, sizes, strict=True)]
    fail_unless(min(room, default=0) >= 0, "The slice is larger than the operand")
    firsts = [min(max(start, 0), most) for start, most in zip(starts.tolist(), room, strict=True)]
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True))


@values("XlaDynamicSlice")
def sliced(x: Array, starts: Array, sizes: Array) -> Array:
    return x[_box(x, starts, sizes.tolist())]


@values("XlaDynamicUpdateSlice")
def with_slice(x: Array, update: Array, starts: Array) -> Array:
    result = x.copy()
    result[_box(x, starts, update.shape)] = update
    return result


@rule("XlaBroadcastHelper")
def broadcast_helper(lhs: Tensor, rhs: Tensor, dimensions: Tensor) -> list[Shape]:
    """The operand of lower rank gets the rank of the other, with its own sizes at `dimensions`."""
    axes = all_known(dimensions.ints())
    if lhs.shape is None or rhs.shape is None or axes is None:
        return [None, None]
    rank = max(len(lhs.shape), len(rhs.shape))
    return _at_one_rank(lhs.shape, rhs.shape, [normalize_axis(axis, rank) for axis in axes])


def _at_one_rank(lhs: Dims, rhs: Dims, axes: Sequence[int]) -> list[Shape]:
    if not axes:
        return [lhs, rhs]
    swapped = len(lhs) < len(rhs)
    high, low = (rhs, lhs) if swapped else (lhs, rhs)
    placed = dict(zip(axes, low, strict=True))
    widened = tuple(placed.get(axis, 1) for axis in range(len(high)))
    return [widened, high] if swapped else [high, widened]


@values("XlaBroadcastHelper")
def with_equal_ranks(*operands: Array, results: list[Tensor]) -> list[Array]:
    return [x.reshape(result.shape) for x, result in zip(operands, results, strict=False)]


def without_distinct_axes(shape: Dims, axes: Sequence[int]) -> Dims:
    dropped = {normalize_axis(axis, len(shape)) for axis in axes}
    require(len(dropped) == len(axes), "Axes contains duplicate dimension")
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


@rule("XlaDot XlaDotV2")
def dot(lhs: Tensor, rhs: Tensor, *, dimension_numbers: str) -> Shape:
    if lhs.shape is None or rhs.shape is None:
        return None
    numbers = Message(dimension_numbers)
    left, right = numbers[_LHS_BATCH] + numbers[_LHS_CONTRACTING], numbers[_RHS_BATCH] + numbers[_RHS_CONTRACTING]
    shared = tuple(same(lhs.dim(a), rhs.dim(b)) for a, b in zip(left, right, strict=True))
    return (
        shared[: len(numbers[_LHS_BATCH])]
        + without_distinct_axes(lhs.shape, left)
        + without_distinct_axes(rhs.shape, right)
    )


@values("XlaDot XlaDotV2")
def dot_values(lhs: Array, rhs: Array, *, dimension_numbers: str, result_dtypes: list[str]) -> Array:
    numbers = Message(dimension_numbers)
    left, right = numbers[_LHS_BATCH] + numbers[_LHS_CONTRACTING], numbers[_RHS_BATCH] + numbers[_RHS_CONTRACTING]
    lhs, rhs = accumulable(result_dtypes[0], lhs, rhs)
    return paired_product(lhs, rhs, left, right, len(numbers[_LHS_BATCH]))


@rule("XlaGather")
def gather(operand: Tensor, indices: Tensor, slice_sizes: Tensor, *, dimension_numbers: str) -> Shape:
    numbers, sizes = Message(dimension_numbers), spelled_sizes(slice_sizes)
    if sizes is None or indices.shape is None:
        return None
    offsets = without_distinct_axes(sizes, numbers[_COLLAPSED_DIMS] + numbers[_BATCHING_DIMS])
    batch = [size for axis, size in enumerate(indices.shape) if axis != numbers.single(_INDEX_VECTOR_DIM)]
    for axis, size in zip(numbers[_OFFSET_DIMS], offsets, strict=True):
        batch.insert(normalize_axis(axis, len(batch) + 1), size)
    return tuple(batch)


def _slice_axes(dimension_numbers: str) -> SliceAxes:
    numbers = Message(dimension_numbers)
    fields = _OFFSET_DIMS, _COLLAPSED_DIMS, _BATCHING_DIMS, _INDICES_BATCHING_DIMS, _INDEX_MAP
    window, collapsed, operand_batch, indices_batch, index_map = (tuple(numbers[field]) for field in fields)
    return SliceAxes(window, collapsed, operand_batch, indices_batch, index_map, numbers.single(_INDEX_VECTOR_DIM))


@values("XlaGather")
def gather_values(x: Array, indices: Array, slice_sizes: Array, *, dimension_numbers: str) -> Array:
    fail_unless(slice_sizes.shape == (x.ndim,) and (slice_sizes <= x.shape).all(), "The slices do not fit the operand")
    return gathered(x, indices, _slice_axes(dimension_numbers), DENSE.ints(slice_sizes))


@values("XlaScatter")
@exact_dtypes
def scatter_values(
    x: Array, indices: Array, updates: Array, *, dimension_numbers: str, update_computation: str, runtime: Runtime
) -> list[Array]:
    return scattered_slices(
        runtime.function(update_computation), [x], indices, [updates], _slice_axes(dimension_numbers)
    )


@verifier("XlaBroadcastHelper")
@once_per_case
def verify_broadcast_helper(op: ir.Operation) -> None:
    lhs, rhs, axes = shape(op.operands[0]), shape(op.operands[1]), integers(op.operands[2])
    shapes: list[ir.StaticShape] = [None, None]
    if lhs is not None and rhs is not None and axes is not None:
        if fault := _fault_of_broadcast_dims(axes, *sorted([len(lhs), len(rhs)])):
            raise InvalidOpError(op, fault, sequel=INFERENCE_FAILED)
        shapes = [*map(static_shape, _at_one_rank(shape_of(lhs) or (), shape_of(rhs) or (), axes))]
    elements = [element(operand.type) for operand in op.operands]
    expect_inferred(op, list(map(ir.TensorType, shapes, elements)))


def _fault_of_broadcast_dims(axes: Sequence[int], low_rank: int, high_rank: int) -> str | None:
    if not axes:
        wanted = "both arguments must have equal rank or at least one argument must be a scalar"
        return None if low_rank in (0, high_rank) else f"if broadcast_dims is empty, {wanted}"
    if len(axes) != low_rank:
        return "broadcast_dims must have size equal to the smaller argument rank"
    for position, axis in enumerate(axes):
        if not 0 <= axis <= high_rank:
            return "out of range broadcast dim"
        if axis in axes[:position]:
            return "broadcast_dims has duplicates"
    return None


@canonicalization("XlaReduce XlaVariadicReduce")
def xla_reduce_to_variadic_reduce_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    inputs, initial_values = op.operands[: len(op.results)], op.operands[len(op.results) :]
    attributes = given(op, "dimensions_to_reduce reducer")
    return derived(rewriter, op, "tf.XlaVariadicReduceV2", [inputs, initial_values], **attributes)
