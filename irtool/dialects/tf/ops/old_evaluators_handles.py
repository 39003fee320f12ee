"""Values that a handle knows: lengths, element shapes, and small tensors that were put into it."""

from irtool.dialects.tf.ops.handles import components
from irtool.dialects.tf.ops.iterators import OPTIONAL
from irtool.dialects.tf.ops.list_contents import Contents, contents_of
from irtool.dialects.tf.ops.old_evaluators_sources import shape
from irtool.dialects.tf.ops.tensor_arrays import array_contents
from irtool.dialects.tf.ops.variables import content
from irtool.opdefs.parts import partial_values
from irtool.shapes import Dims, Tensor, as_size
from irtool.values.indexing import Elements


@partial_values("ReadVariableOp")
def read_variable(variable: Tensor) -> Elements | None:
    """Only the handle of a variable that can never be written holds a value."""
    return content(variable).value


@partial_values("VariableShape")
def variable_shape(variable: Tensor) -> Dims | None:
    return shape(content(variable))


@partial_values("TensorListLength")
def list_length(handle: Tensor) -> Dims:
    return (as_size(contents_of(handle).length),)


@partial_values("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")
def array_size(handle: Tensor, flow: Tensor) -> Dims:
    return (as_size(array_contents(handle, flow).length),)


@partial_values("TensorListElementShape")
def element_shape(handle: Tensor) -> Elements | None:
    return contents_of(handle).declared.value


def _item(contents: Contents) -> Elements | None:
    return contents.items.value if contents.items and not contents.has_gaps else None


@partial_values("TensorListGetItem")
def get_item(handle: Tensor, index: Tensor, element_shape: Tensor) -> Elements | None:
    return _item(contents_of(handle))


@partial_values("TensorListPopBack")
def pop_back(handle: Tensor, element_shape: Tensor) -> list[Elements | None]:
    return [None, _item(contents_of(handle))]


@partial_values("OptionalGetValue")
def optional_value(optional: Tensor, *, results: list[Tensor]) -> list[Elements | None]:
    return [component.value for component in components(optional, OPTIONAL, len(results))]
