"""TensorLists and TensorArrays, as TensorFlow's shape functions see them."""

from irtool.dialects.quirks.common import blur_results
from irtool.dialects.registry import quirk
from irtool.dialects.rules import lists, tensor_arrays
from irtool.dialects.rules.common import scalar
from irtool.dialects.rules.handles import NAME_PAIR
from irtool.dialects.rules.list_contents import contents_of
from irtool.shapes import Handle, Shape, Tensor, all_known, concat, merge

quirk("TensorArraySplitV3")(scalar)
quirk("TensorArrayGradV3")(blur_results(tensor_arrays.gradient, lambda shape: NAME_PAIR, 0))
quirk("TensorArrayGradWithShape")(blur_results(tensor_arrays.gradient_with_shape, lambda shape: NAME_PAIR, 0))


@quirk("TensorListScatter TensorListScatterV2")
def scatter(tensor: Tensor, indices: Tensor, element_shape: Tensor, *count: Tensor) -> Tensor:
    return lists.empty(element_shape, indices, element_dtype=tensor.dtype)


@quirk("TensorListGather")
def gather(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    """TensorFlow takes the indices for a vector, without checking that they are."""
    return concat(indices.shape, merge(contents_of(handle).bound, element_shape.as_shape()))


@quirk("TensorArrayV3")
def tensor_array(size: Tensor, *, dtype: str, element_shape: Shape, identical_element_shapes: bool) -> list[Tensor]:
    is_stated = identical_element_shapes or all_known(element_shape) is not None
    return [Tensor(NAME_PAIR, handle=Handle((Tensor(element_shape, dtype),) if is_stated else ())), Tensor(())]
