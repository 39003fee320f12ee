"""Queues, barriers, accumulators, stacks and staging areas. A handle knows the shapes that it was made for."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import check_shape, kernel_only
from irtool.dialects.tf.ops.handles import NAME_PAIR, components, holding, second
from irtool.dialects.tf.ops.list_contents import row_of
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import fixed, scalar, unknown
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, concat, merge, unknown_dims
from irtool.values import Array, fail_unless
from irtool.values.state import handle_to, held
from irtool.values.tensor_arrays import Stack

_QUEUE, _ACCUMULATOR = "queue", "accumulator"

rule("""
    AccumulatorNumAccumulated BarrierIncompleteSize BarrierReadySize MapIncompleteSize MapSize OrderedMapIncompleteSize
    OrderedMapSize QueueIsClosed QueueIsClosedV2 QueueSize QueueSizeV2 ResourceAccumulatorNumAccumulated StageSize
""")(scalar)
rule("FakeQueue Stack StackV2")(fixed("-> [2]"))
rule("StackPush StackPushV2")(second)
rule("""
    MapPeek MapUnstage MapUnstageNoKey OrderedMapPeek OrderedMapUnstage OrderedMapUnstageNoKey StackPop StackPopV2
    StagePeek Unstage
""")(unknown)


@rule("""
    Barrier FIFOQueue FIFOQueueV2 PaddingFIFOQueue PaddingFIFOQueueV2 RandomShuffleQueue RandomShuffleQueueV2
""")
def queue(*, shapes: Sequence[Shape] = (), result_dtypes: list[str]) -> Tensor:
    return holding(_QUEUE, shapes, shape=NAME_PAIR if result_dtypes[0] == "string" else ())


@rule("PriorityQueue PriorityQueueV2")
def priority_queue(*, shapes: Sequence[Shape] = (), result_dtypes: list[str]) -> Tensor:
    return queue(shapes=((), *shapes) if shapes else (), result_dtypes=result_dtypes)


@rule("QueueDequeue QueueDequeueV2")
def dequeue(handle: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return [component.shape for component in components(handle, _QUEUE, len(result_dtypes))]


@rule("QueueEnqueue QueueEnqueueV2")
@kernel_only
def enqueue(handle: Tensor, tensors: list[Tensor]) -> None:
    for tensor, component in zip(tensors, components(handle, _QUEUE, len(tensors)), strict=True):
        check_shape(tensor.shape, component.shape, "A component of the queue")


@rule("QueueEnqueueMany QueueEnqueueManyV2")
@kernel_only
def enqueue_many(handle: Tensor, tensors: list[Tensor]) -> None:
    enqueue(handle, list(map(row_of, tensors)))
    merge(*[(tensor.dim(0),) for tensor in tensors])


def _batch(handle: Tensor, rows: Dim, dtypes: list[str]) -> list[Shape]:
    return [concat((rows,), shape) for shape in dequeue(handle, result_dtypes=dtypes)]


@rule("QueueDequeueMany QueueDequeueManyV2")
def dequeue_many(handle: Tensor, count: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return _batch(handle, checked_size(count.scalar(), "The number of elements"), result_dtypes)


@rule("QueueDequeueUpTo QueueDequeueUpToV2")
def dequeue_up_to(handle: Tensor, count: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return _batch(handle, UNKNOWN, result_dtypes)


@rule("BarrierTakeMany")
def take_many(handle: Tensor, count: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return [(UNKNOWN,), (UNKNOWN,), *_batch(handle, UNKNOWN, result_dtypes[2:])]


@rule("ConditionalAccumulator ResourceConditionalAccumulator SparseConditionalAccumulator")
def accumulator(*, shape: Shape = None) -> Tensor:
    return holding(_ACCUMULATOR, [shape], shape=NAME_PAIR)


@rule("AccumulatorTakeGradient ResourceAccumulatorTakeGradient")
def take_gradient(handle: Tensor, count: Tensor) -> Shape:
    count.dims(0)
    return components(handle, _ACCUMULATOR, 1)[0].shape


@rule("SparseAccumulatorTakeGradient")
def take_sparse_gradient(handle: Tensor, count: Tensor, *, declared: Sequence[Tensor] = ()) -> list[Shape]:
    """The accumulator's shape is only a prefix of a gradient's, so it says nothing until the rank is known."""
    prefix, rank = take_gradient(handle, count), declared[1].rank if declared else None
    values = None
    if prefix and rank is not None and rank >= len(prefix):
        values = (UNKNOWN, *prefix[1:], *unknown_dims(rank - len(prefix)))
    return [(UNKNOWN,), values, (UNKNOWN,)]


@values("Stack StackV2")
def make_stack(capacity: Array = -1, *, result_dtypes: list[str]) -> Array:
    return handle_to(Stack(int(capacity)), result_dtypes[0], NAME_PAIR)


@values("StackPush StackPushV2")
def push(handle: Array, item: Array) -> Array:
    stack = held(handle, Stack)
    fail_unless(not 0 <= stack.capacity <= len(stack.items), f"The stack overflowed its max_size ({stack.capacity})")
    stack.items.append(item)
    return item


@values("StackPop StackPopV2")
def pop(handle: Array) -> Array:
    stack = held(handle, Stack)
    fail_unless(stack.items, "The stack is empty")
    return stack.items.pop()


@values("StackClose StackCloseV2")
def close_stack(handle: Array) -> None:
    stack = held(handle, Stack)
    stack.items, stack.capacity = [], 0
