"""TF1's TensorArrays. The handle says what never changes; the flow value, which orders the writes, says the rest."""

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.handles import LIST, NAME_PAIR
from irtool.dialects.tf.ops.list_contents import (
    ANY_SHAPE,
    Contents,
    check_pieces,
    contents_of,
    length_for,
    new_contents,
    partial_shape,
    piece_of,
    require_position,
    row_of,
    spelling,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import scalar, scalars, slots_of
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Handle, Shape, Tensor, as_size, at_most, concat, require_to_run, same
from irtool.values import Array, fail_unless, np, numpy_dtype
from irtool.values.lists import checked_length, full_shape, merged_shapes, pieces_of
from irtool.values.state import handle_to, held
from irtool.values.tensor_arrays import TensorArray

_FIXED, _GROWING = "tensor array", "growing tensor array"

rule("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")(scalar)


def array_contents(handle: Tensor, flow: Tensor) -> Contents:
    """A gradient array borrows the flow of its forward array, so the flow counts only beside an original handle."""
    match slots_of(handle, _FIXED) or slots_of(handle, _GROWING):
        case (Tensor() as made,):
            start = contents_of(made)
        case _:
            return contents_of(handle)
    if slots_of(flow, LIST):
        return contents_of(flow)._replace(subtypes=handle.subtypes)
    return start._replace(length=UNKNOWN if _may_grow(handle) else start.length, items=Tensor(start.bound))


def _may_grow(handle: Tensor) -> bool:
    return not slots_of(handle, _FIXED)


def _flow(handle: Tensor, contents: Contents, length: Dim) -> Tensor:
    """The flow after a write that needs this length."""
    if _may_grow(handle):
        contents = contents.reaching(length)
    else:
        message = "The write needs {} elements, but the array has {} and cannot grow"
        require_to_run(at_most(length, contents.length), message, length, contents.length)
    return Tensor((), handle=contents._replace(subtypes=()).handle())


@rule("TensorArrayV3")
def tensor_array(size: Tensor, *, dtype: str = "", element_shape: Shape, dynamic_size: bool) -> list[Tensor]:
    size.dims(0)
    contents = new_contents(0, spelling(element_shape), dtype).resized(checked_size(size.scalar(), "Size"))
    flow = Tensor((), "f32", handle=contents._replace(subtypes=()).handle())
    return [Tensor(NAME_PAIR, handle=Handle(contents.subtypes, _GROWING if dynamic_size else _FIXED, (flow,))), flow]


@rule("TensorArray TensorArrayV2")
def without_flow(size: Tensor, *, dtype: str = "", element_shape: Shape, dynamic_size: bool) -> Tensor:
    return tensor_array(size, dtype=dtype, element_shape=element_shape, dynamic_size=dynamic_size)[0]


def _made(array: TensorArray, result_dtypes: list[str]) -> list[Array]:
    """The handle and, in the ops that have one, the flow."""
    return [handle_to(array, result_dtypes[0], NAME_PAIR), 0.0][: len(result_dtypes)]


@values("TensorArray TensorArrayV2 TensorArrayV3")
def tensor_array_values(
    size: Array,
    *,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    identical_element_shapes: bool = False,
    result_dtypes: list[str],
) -> list[Array]:
    array = TensorArray(
        size.item(),
        partial_shape(element_shape),
        grows=dynamic_size,
        clears=clear_after_read,
        has_one_shape=identical_element_shapes,
    )
    return _made(array, result_dtypes)


@values("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")
def size_values(handle: Array, flow: Array) -> int:
    return held(handle, TensorArray).length


@values("TensorArrayClose TensorArrayCloseV2 TensorArrayCloseV3")
def close(handle: Array) -> None:
    array = held(handle, TensorArray)
    array.length, array.grows = 0, False


@rule("TensorArrayGrad TensorArrayGradV2")
def gradient_without_flow(handle: Tensor, flow: Tensor) -> Tensor:
    return gradient(handle, flow)[0]


@rule("TensorArrayGradV3")
def gradient(handle: Tensor, flow: Tensor) -> list[Tensor]:
    return gradient_with_shape(handle, flow, spelling(()))


@rule("TensorArrayGradWithShape")
def gradient_with_shape(handle: Tensor, flow: Tensor, prefix: Tensor) -> list[Tensor]:
    subtypes = tuple(Tensor(concat(prefix.as_shape(), held.shape), held.dtype) for held in handle.subtypes[:1])
    return [Tensor(NAME_PAIR, handle=Handle(subtypes)), Tensor(())]


@values("TensorArrayGrad TensorArrayGradV2 TensorArrayGradV3 TensorArrayGradWithShape")
def gradient_values(
    handle: Array, flow: Array, prefix: Array = (), *, source: str, result_dtypes: list[str]
) -> list[Array]:
    return _made(held(handle, TensorArray).gradient(source, tuple(map(int, prefix))), result_dtypes)


@rule("TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3")
def write(handle: Tensor, index: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    scalars(index, flow)
    return _flow(handle, array_contents(handle, flow).writing(value._replace(value=None)), index.scalar() + 1)


@values("TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3")
def write_values(handle: Array, index: Array, value: Array, flow: Array) -> Array:
    held(handle, TensorArray).write(index.item(), value)
    return flow


@rule("TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3")
def scatter(handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    flow.dims(0)
    same(indices.dims(1)[0], value.dim(0))
    return _flow(handle, array_contents(handle, flow).holding(row_of(value)), length_for(indices))


@values("TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3")
def scatter_values(handle: Array, indices: Array, value: Array, flow: Array) -> Array:
    array = held(handle, TensorArray)
    for row, index in enumerate(indices.tolist()):
        array.write(index, value[row, ...])
    return flow


@rule("TensorArrayUnpack")
def unpack(handle: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    return _flow(handle, array_contents(handle, flow).holding(row_of(value)), value.dim(0))


@rule("TensorArraySplit TensorArraySplitV2 TensorArraySplitV3")
def split(handle: Tensor, value: Tensor, lengths: Tensor, flow: Tensor) -> Tensor:
    flow.dims(0)
    check_pieces(value, lengths)
    return _flow(handle, array_contents(handle, flow).holding(piece_of(value, lengths)), lengths.dims(1)[0])


@values("TensorArraySplit TensorArraySplitV2 TensorArraySplitV3")
def split_values(handle: Array, value: Array, lengths: Array, flow: Array) -> Array:
    array = held(handle, TensorArray)
    for index, piece in enumerate(pieces_of(value, lengths)):
        array.write(index, piece)
    fail_unless(array.length == len(lengths), f"The array has {array.length} elements, not {len(lengths)}")
    return flow


@rule("TensorArrayRead TensorArrayReadV2 TensorArrayReadV3")
def read(handle: Tensor, index: Tensor, flow: Tensor) -> Shape:
    scalars(index, flow)
    contents = array_contents(handle, flow)
    if not _may_grow(handle):
        require_position(index, contents.length)
    return contents.item(ANY_SHAPE).shape


@values("TensorArrayRead TensorArrayReadV2 TensorArrayReadV3")
def read_values(handle: Array, index: Array, flow: Array, *, result_dtypes: list[str]) -> Array:
    return held(handle, TensorArray).read(index.item(), result_dtypes[0])


@rule("TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3")
def gather(handle: Tensor, indices: Tensor, flow: Tensor, *, element_shape: Shape) -> Shape:
    flow.dims(0)
    contents = array_contents(handle, flow)
    if not _may_grow(handle):
        require_indices(indices, contents.length)
    return contents.stacked(spelling(element_shape), indices.dims(1)[0])


@values("TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3")
def gather_values(
    handle: Array, indices: Array, flow: Array, *, element_shape: Shape, result_dtypes: list[str]
) -> Array:
    array = held(handle, TensorArray)
    array.element_shape = merged_shapes(array.element_shape, partial_shape(element_shape))
    items = [array.read(index, result_dtypes[0]) for index in indices.tolist()]
    if not items:
        return np.empty((0, *full_shape(partial_shape(element_shape))), numpy_dtype(result_dtypes[0]))
    fail_unless(len({item.shape for item in items}) == 1, "The TensorArray has inconsistent shapes")
    return np.stack(items)


@rule("TensorArrayPack")
def pack(handle: Tensor, flow: Tensor, *, element_shape: Shape) -> Shape:
    """A gradient array may pack fewer items than its length, so their number is unknown."""
    return array_contents(handle, flow).stacked(spelling(element_shape), UNKNOWN)


@rule("TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3")
def concat_items(handle: Tensor, flow: Tensor, *, element_shape_except0: Shape) -> list[Shape]:
    flow.dims(0)
    contents = array_contents(handle, flow)._replace(length=UNKNOWN)
    return [contents.concatenated(spelling(concat((UNKNOWN,), element_shape_except0))), (UNKNOWN,)]


@values("TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3")
def concat_values(handle: Array, flow: Array, *, element_shape_except0: Shape, result_dtypes: list[str]) -> list[Array]:
    array, rest = held(handle, TensorArray), partial_shape(element_shape_except0)
    items = [array.read(index, result_dtypes[0]) for index in range(checked_length(array.length))]
    for item in items:
        fail_unless(item.ndim, "Concat requires elements to be at least vectors")
        rest = merged_shapes(rest, item.shape[1:])
    start = np.empty((0, *full_shape(rest)), numpy_dtype(result_dtypes[0]))
    return [np.concatenate([start, *items]), np.array([*map(len, items)], np.int64)]


@partial_values("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")
def known_size(handle: Tensor, flow: Tensor) -> Dims:
    return (as_size(array_contents(handle, flow).length),)
