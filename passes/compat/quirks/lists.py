"""TensorLists and TensorArrays, as TensorFlow's shape functions see them."""

from irtool.dialects.tf.ops import lists
from irtool.dialects.tf.ops.handles import NAME_PAIR
from irtool.dialects.tf.ops.list_contents import contents_of
from irtool.opdefs.common_rules import fixed, merged, scalar, unknown
from irtool.shapes import UNKNOWN, Handle, Shape, Tensor, all_known, concat, merge, subshape

from . import quirk

# TensorFlow infers nothing for the oldest TensorArray ops.
quirk("""
    TensorArray TensorArrayConcat TensorArrayGather TensorArrayGatherV2 TensorArrayGrad TensorArrayPack TensorArrayRead
    TensorArrayReadV2 TensorArrayScatter TensorArraySize TensorArraySplit TensorArrayUnpack TensorArrayWrite
""")(unknown)
# For these, TensorFlow checks at most the handle, and knows nothing of the items.
quirk("TensorArraySplitV3")(scalar)
quirk("TensorArraySizeV2")(fixed("[2] -> []"))
quirk("TensorArrayV2")(fixed("[] -> [2]"))
quirk("TensorArrayScatterV2 TensorArraySplitV2 TensorArrayWriteV2")(fixed("[2] -> []"))
quirk("TensorArrayGradV2")(fixed("[2] -> [2]"))
quirk("TensorArrayConcatV2 TensorArrayConcatV3")(fixed("[2] -> * [?]"))


def _same_list(handle: Tensor, dtype: str, shape: Shape = ()) -> Tensor:
    """A list that has no subtype gains an unranked one."""
    return Tensor(shape, handle=Handle(handle.subtypes or (Tensor(None, dtype),)))


@quirk("TensorListPushBack TensorListScatterIntoExistingList")
def write_unchecked(handle: Tensor, written: Tensor, *indices: Tensor) -> Tensor:
    """The list keeps its subtype, and what is written is not compared with it."""
    if indices:
        written.at_least(1)
        indices[0].dims(1)
    return _same_list(handle, written.dtype)


@quirk("TensorListSetItem")
def set_item(handle: Tensor, index: Tensor, item: Tensor) -> Tensor:
    """The item must fit the list's subtype, but does not sharpen it."""
    merge(contents_of(handle).bound, item.shape)
    return _same_list(handle, item.dtype)


@quirk("TensorListPushBackBatch")
def push_back_batch(handles: Tensor, tensor: Tensor) -> Tensor:
    """The lists keep their subtype."""
    return _same_list(handles, tensor.dtype, lists.push_back_batch(handles, tensor).shape)


@quirk("TensorListConcatLists")
def concat_lists(a: Tensor, b: Tensor, *, element_dtype: str = "") -> Tensor:
    """The subtypes of both lists are merged."""
    element = Tensor(merge(contents_of(a).bound, contents_of(b).bound), element_dtype)
    return Tensor(merged(a, b), handle=Handle((element,)))


def _end_to_end(handle: Tensor, element_shape: Shape) -> list[Shape]:
    shape = merge(contents_of(handle).bound, element_shape)
    return [concat((UNKNOWN,), subshape(shape, 1)), (UNKNOWN,)]


@quirk("TensorListConcat")
def concat_items(handle: Tensor, *, element_shape: Shape) -> list[Shape]:
    """The number of rows and of items is never known."""
    return _end_to_end(handle, element_shape)


@quirk("TensorListConcatV2")
def concat_items_v2(handle: Tensor, element_shape: Tensor, leading_dims: Tensor) -> list[Shape]:
    """The number of rows and of items is never known."""
    return _end_to_end(handle, element_shape.as_shape())


@quirk("TensorListScatter TensorListScatterV2")
def scatter(tensor: Tensor, indices: Tensor, element_shape: Tensor, *count: Tensor) -> Tensor:
    """The subtype comes from `element_shape` alone, not from the tensor."""
    return lists.empty(element_shape, indices, element_dtype=tensor.dtype)


@quirk("TensorListGetItem")
def get_item(handle: Tensor, index: Tensor, element_shape: Tensor) -> Shape:
    """TensorFlow takes `element_shape` for a promise about every item, and exported graphs keep that promise."""
    return merge(contents_of(handle).bound, element_shape.as_shape())


@quirk("TensorArrayV3")
def tensor_array(size: Tensor, *, dtype: str, element_shape: Shape, identical_element_shapes: bool) -> list[Tensor]:
    """The handle has a subtype only if the element shape is static, or said to be the same for all."""
    is_stated = identical_element_shapes or all_known(element_shape) is not None
    return [Tensor(NAME_PAIR, handle=Handle((Tensor(element_shape, dtype),) if is_stated else ())), Tensor(())]


@quirk("TensorArrayGatherV3")
def gather_from_array(handle: Tensor, indices: Tensor, flow: Tensor, *, element_shape: Shape = None) -> Shape:
    """The attribute counts only when the handle has no subtype."""
    return concat(indices.dims(1), handle.subtypes[0].shape if handle.subtypes else element_shape)
