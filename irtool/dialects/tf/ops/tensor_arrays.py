"""TF1's TensorArrays. The handle says what never changes; the flow value, which orders the writes, says the rest."""

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.handles import LIST, NAME_PAIR, slots_of
from irtool.dialects.tf.ops.list_contents import (
    ANY_SHAPE,
    Contents,
    check_pieces,
    contents_of,
    length_for,
    new_contents,
    piece_of,
    require_position,
    row_of,
    spelling,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import scalar, scalars
from irtool.opdefs.parts import partial_values, rule
from irtool.shapes import UNKNOWN, Dim, Dims, Handle, Shape, Tensor, as_size, at_most, concat, require_to_run, same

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


@rule("TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3")
def write(handle: Tensor, index: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    scalars(index, flow)
    return _flow(handle, array_contents(handle, flow).writing(value._replace(value=None)), index.scalar() + 1)


@rule("TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3")
def scatter(handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    flow.dims(0)
    same(indices.dims(1)[0], value.dim(0))
    return _flow(handle, array_contents(handle, flow).holding(row_of(value)), length_for(indices))


@rule("TensorArrayUnpack")
def unpack(handle: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    return _flow(handle, array_contents(handle, flow).holding(row_of(value)), value.dim(0))


@rule("TensorArraySplit TensorArraySplitV2 TensorArraySplitV3")
def split(handle: Tensor, value: Tensor, lengths: Tensor, flow: Tensor) -> Tensor:
    flow.dims(0)
    check_pieces(value, lengths)
    return _flow(handle, array_contents(handle, flow).holding(piece_of(value, lengths)), lengths.dims(1)[0])


@rule("TensorArrayRead TensorArrayReadV2 TensorArrayReadV3")
def read(handle: Tensor, index: Tensor, flow: Tensor) -> Shape:
    scalars(index, flow)
    contents = array_contents(handle, flow)
    if not _may_grow(handle):
        require_position(index, contents.length)
    return contents.item(ANY_SHAPE).shape


@rule("TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3")
def gather(handle: Tensor, indices: Tensor, flow: Tensor, *, element_shape: Shape) -> Shape:
    flow.dims(0)
    contents = array_contents(handle, flow)
    if not _may_grow(handle):
        require_indices(indices, contents.length)
    return contents.stacked(spelling(element_shape), indices.dims(1)[0])


@rule("TensorArrayPack")
def pack(handle: Tensor, flow: Tensor, *, element_shape: Shape) -> Shape:
    """A gradient array may pack fewer items than its length, so their number is unknown."""
    return array_contents(handle, flow).stacked(spelling(element_shape), UNKNOWN)


@rule("TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3")
def concat_items(handle: Tensor, flow: Tensor, *, element_shape_except0: Shape) -> list[Shape]:
    flow.dims(0)
    contents = array_contents(handle, flow)._replace(length=UNKNOWN)
    return [contents.concatenated(spelling(concat((UNKNOWN,), element_shape_except0))), (UNKNOWN,)]


@partial_values("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")
def known_size(handle: Tensor, flow: Tensor) -> Dims:
    return (as_size(array_contents(handle, flow).length),)
