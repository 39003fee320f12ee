"""TensorLists and TensorArrays, as TensorFlow's shape functions see them."""

from irtool.dialects.registry import quirk
from irtool.dialects.rules.handles import NAME_PAIR
from irtool.dialects.rules.list_contents import contents_of
from irtool.shapes import Handle, Shape, Tensor, all_known, concat, merge


@quirk("TensorListGather")
def gather(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    """The kernel flattens the indices, so we follow TensorFlow only where it is right or the op is malformed."""
    return concat(indices.shape, merge(contents_of(handle).bound, element_shape.as_shape()))


@quirk("TensorArrayV3")
def tensor_array(size: Tensor, *, dtype: str, element_shape: Shape, identical_element_shapes: bool) -> list[Tensor]:
    size.dims(0)
    is_stated = identical_element_shapes or all_known(element_shape) is not None
    return [Tensor(NAME_PAIR, handle=Handle((Tensor(element_shape, dtype),) if is_stated else ())), Tensor(())]
