"""Ops whose results follow from types, and ops that make a constant of any size."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.old_folders_constants import computed
from irtool.dialects.tf.ops.old_folders_idle import repeated
from irtool.dialects.tf.ops.old_patterns_common import element_of, rank_of, setting, shape_of, static_sizes
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import tensor_of
from irtool.rewrite import integers_of, producer, splat_of
from irtool.rewrite.constants import dense
from irtool.rewrite.evaluation import evaluated
from irtool.rewrite.inference import known_tensor
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import UNKNOWN


def _sizes_vector(op: ir.Operation, type: ir.Type) -> Folded:
    sizes = static_sizes(type)
    return None if sizes is None else _counts(op, sizes, [len(sizes)])


def _counts(op: ir.Operation, counts: Sequence[int], shape: Sequence[int]) -> Folded:
    """The kernel fails if a count is too large for the op's dtype."""
    element = element_of(op.results[0])
    return dense(counts, shape, element) if max(counts, default=0) < (2**31 if element is ir.I32 else 2**63) else None


@folder("Shape")
def shape(op: ir.Operation) -> Folded:
    return _sizes_vector(op, op.operands[0].type)


@folder("TensorListElementShape VariableShape")
def held_shape(op: ir.Operation) -> Folded:
    handle = element_of(op.operands[0])
    return _sizes_vector(op, handle.subtypes[0]) if isinstance(handle, ir.HandleType) and handle.subtypes else None


@folder("Rank")
def rank(op: ir.Operation) -> Folded:
    count, sizes = rank_of(op.operands[0]), static_sizes(op.results[0].type)
    return None if count is None or sizes is None else dense([count], sizes, ir.I32)


@folder("Size")
def size(op: ir.Operation) -> Folded:
    sizes = static_sizes(op.operands[0].type)
    return None if sizes is None or rank_of(op.results[0]) != 0 else _counts(op, [prod(sizes)], ())


@folder("StridedSlice")
def slice_of_shape(op: ir.Operation) -> Folded:
    vector, *bounds = op.operands
    source = producer(vector, "tf.Shape")
    sizes = shape_of(source.operands[0]) if source else None
    if sizes is None or setting(op, "new_axis_mask") or any(len(integers_of(bound) or ()) != 1 for bound in bounds):
        return None
    elements = tuple([UNKNOWN if size is None else size for size in sizes])
    known = tensor_of(vector.type)._replace(shape=(len(sizes),), value=elements)
    return evaluated(op, [known, *map(known_tensor, bounds)])


@folder("Pack")
def pack_of_shape(op: ir.Operation) -> Folded:
    """The batch size of a tensor, followed by its other sizes, is its shape."""
    batch = producer(op.operands[0], "tf.StridedSlice")
    source = producer(batch.operands[0], "tf.Shape") if batch else None
    if not batch or not source or len(op.operands) < 2 or setting(op, "axis") != 0:
        return None
    masks = [setting(batch, f"{name}_mask") for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]
    if masks != [0, 0, 0, 0, 1] or [integers_of(bound) for bound in batch.operands[1:]] != [[0], [1], [1]]:
        return None
    sizes = [
        splat_of(value) if producer(value, "tf.Const") and not rank_of(value) else None for value in op.operands[1:]
    ]
    is_its_shape = None not in sizes and shape_of(source.operands[0]) == (None, *sizes)
    return source.results[0] if is_its_shape and source.results[0].type is op.results[0].type else None


def _holds_real_numbers(value: ir.Value) -> bool:
    scalar = scalar_of(element_of(value))
    return scalar is not None and scalar.parts == 1


@folder("Fill")
def fill(op: ir.Operation) -> Folded:
    (dims, value), (result,) = op.operands, op.results
    if not _holds_real_numbers(result) or splat_of(value) is None:
        return None
    sizes = static_sizes(result.type)
    if sizes is None and (given := integers_of(dims)) is not None and min(given, default=0) >= 0:
        sizes = tuple(given)
    return None if sizes is None else repeated(value, ir.TensorType(sizes, element_of(result)))


@folder("Empty")
def empty(op: ir.Operation) -> Folded:
    sizes = static_sizes(op.results[0].type)
    if sizes is None or integers_of(op.operands[0]) != [*sizes] or not _holds_real_numbers(op.results[0]):
        return None
    return dense([0], sizes, element_of(op.results[0]))


# The policy on the sizes of constants does not hold for these.
folder("BroadcastGradientArgs ConcatOffset Range")(computed)
