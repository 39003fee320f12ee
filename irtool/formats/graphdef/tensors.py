"""A `TensorProto` that a running model reads or writes as a string."""

from google.protobuf.message import DecodeError

from irtool.formats.graphdef.constants import Constants
from irtool.formats.graphdef.export.attributes import dtype_number
from irtool.formats.graphdef.messages import GraphError, message_class, new_message
from irtool.formats.graphdef.types import element_of
from irtool.formats.graphdef.wire import Contents
from irtool.opdefs.arrays import array_of
from irtool.opdefs.conversion import dtype_of, element_type
from irtool.values import Array, NoValues, OpFails, fail_unless


def parsed_tensor(serialized: bytes, dtype: str) -> Array:
    try:
        tensor = message_class("TensorProto").FromString(serialized)
        found = dtype_of(element_of(tensor.dtype))
        fail_unless(found == dtype, f"The serialized tensor holds {found}, not {dtype}")
        return array_of(Constants(Contents()).convert(tensor))
    except (DecodeError, GraphError) as error:
        raise OpFails(f"Could not parse a TensorProto: {error}") from None


def serialized_tensor(array: Array, dtype: str) -> bytes:
    tensor = new_message("TensorProto")
    tensor.dtype = dtype_number(element_type(dtype))
    tensor.tensor_shape.SetInParent()
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if dtype == "string":
        tensor.string_val.extend(array.flat)
    elif array.dtype.hasobject:
        raise NoValues("with handles")
    else:
        tensor.tensor_content = array.tobytes()
    return bytes(tensor.SerializeToString())
