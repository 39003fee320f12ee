"""From the IR's constants to NumPy's arrays, and from arrays to constants and to what rules see."""

import re
from collections.abc import Mapping
from math import prod

from irtool import ir
from irtool.ir.attributes import constant_layout
from irtool.opdefs.conversion import dtype_of, element_type, tensor_of
from irtool.shapes import Handle, Tensor, tracked_count
from irtool.values import Array, NoValues, np, numpy_dtype
from irtool.values.dtypes import widened
from irtool.values.memory import release_pages
from irtool.values.state import Variable

_ALIGNMENT_BYTES = 4  # A resource's data follows its alignment.


def array_of(attribute: ir.Attribute, module: ir.Module | None = None) -> Array:
    """A view of the constant's data where that can be. `module` has the data of resources. Raises `NoValues`."""
    if isinstance(attribute, ir.BoolAttr):
        return np.asarray(attribute.value)
    if isinstance(attribute, ir.IntegerAttr):
        return np.asarray(attribute.value).astype(numpy_dtype(attribute.type.text))
    if isinstance(attribute, ir.FloatAttr):
        return np.frombuffer(attribute.data, numpy_dtype(attribute.type.text)).reshape(())
    if isinstance(attribute, ir.DialectElementsAttr):
        return _quantized_array(attribute)
    if not isinstance(attribute, ir.DenseAttr | ir.SparseAttr | ir.ResourceAttr):
        raise NoValues("with a constant in this encoding")
    shape, element = _layout(attribute.type)
    dtype = numpy_dtype(dtype_of(element))
    if isinstance(attribute, ir.SparseAttr):
        filled = np.full(shape, b"" if dtype.hasobject else 0, dtype)
        filled[tuple(array_of(attribute.indices).reshape(-1, len(shape)).T)] = array_of(attribute.values)
        return filled
    data = attribute.stored if isinstance(attribute, ir.DenseAttr) else _resource_data(attribute.key, module)
    if isinstance(data, tuple):
        flat = np.array([text.encode("utf-8", "surrogateescape") for text in data], object)
    else:
        flat = np.require(np.frombuffer(data, dtype, len(data) // dtype.itemsize), requirements="A")
        # Unaligned data has been copied, and should not stay in memory twice.
        if flat.base is None and isinstance(data, memoryview):
            release_pages(data.obj)
    if flat.size not in (1, prod(shape)):
        raise NoValues("with a constant whose data does not fill it")
    return flat.reshape(shape) if flat.size == prod(shape) else np.broadcast_to(flat.reshape(()), shape)


def _layout(type: object) -> tuple[tuple[int, ...], ir.Type]:
    """Only the text of a dense constant must have a static shape to be read at all."""
    try:
        return constant_layout(type)
    except ValueError:
        raise NoValues("with a constant whose type has no static shape") from None


def _quantized_array(attribute: ir.DialectElementsAttr) -> Array:
    """MLIR has no dense form for TensorFlow's quantized types, so a constant keeps the text of its `TensorProto`."""
    shape, element = _layout(attribute.type)
    spelled = re.search(r'"0x((?:[0-9A-Fa-f]{2})*+)"', attribute.text)
    text = bytes.fromhex(spelled[1]) if spelled else b""
    if not text.startswith(b"tftensor$") or not dtype_of(element).startswith("q"):
        raise NoValues("with a constant in this encoding")
    dtype, count = numpy_dtype(dtype_of(element)), prod(shape)
    if content := re.search(rb'tensor_content: "((?:[^"\\]++|\\.)*+)"', text):
        data = content[1].decode("unicode_escape", "replace").encode("latin-1", "replace")
        if len(data) != count * dtype.itemsize:
            raise NoValues("with a constant whose data does not fill it")
        return np.frombuffer(data, dtype).reshape(shape)
    # The last element that is listed repeats.
    listed = np.array([*map(int, re.findall(rb"int_val: (-?\d{1,18})", text))] or [0]).astype(dtype)
    if len(listed) == 1 or not count:
        return np.broadcast_to(listed[0], shape)
    return np.pad(listed[:count], (0, max(count - len(listed), 0)), "edge").reshape(shape)


def _resource_data(key: str, module: ir.Module | None) -> bytes:
    blobs: Mapping[str, str] = module.resources.get("dialect_resources", {}).get("builtin", {}) if module else {}
    try:
        return bytes.fromhex(blobs[key].strip('"').removeprefix("0x"))[_ALIGNMENT_BYTES:]
    except (KeyError, ValueError):
        raise NoValues("with a constant whose data was left out") from None


def constant_from(array: Array, dtype: str) -> ir.DenseAttr:
    """The array must be of this dtype already."""
    type = ir.TensorType(array.shape, element_type(dtype))
    stored = without_repeats(array)
    if array.dtype.hasobject:
        return ir.DenseAttr(type, tuple([text.decode("utf-8", "surrogateescape") for text in stored.flat]))
    return ir.DenseAttr(type, stored.tobytes())


def without_repeats(array: Array) -> Array:
    """The one element of an array that only repeats it, as that of a splat does. Any other array is kept."""
    return array[(slice(1),) * array.ndim] if array.ndim and array.size and not any(array.strides) else array


def described(array: Array, dtype: str, *, with_value: bool = True) -> Tensor:
    """What a rule may know of an operand: its shape, its elements if they are few, and a variable's type."""
    if not isinstance(array, np.ndarray):  # A reference, or a tensor that has not been read.
        return Tensor(array.shape, dtype)
    if dtype in ("resource", "variant", ""):
        item = array.item() if array.shape == () else None
        return Tensor(array.shape, dtype, None, _handle_of(item))
    if not with_value or tracked_count(array.shape, dtype) is None:
        return Tensor(array.shape, dtype)
    elements = widened(array).ravel().tolist()
    if dtype == "string":
        elements = [text.decode("utf-8", "surrogateescape") for text in elements]
    return Tensor(array.shape, dtype, tuple(elements))


def _handle_of(item: object) -> Handle | None:
    if not isinstance(item, Variable):
        return None
    return Handle((Tensor(item.shape, item.dtype),))


def dtype_of_value(value: ir.Value) -> str:
    """The dtype to compute with. Unlike `tensor_of`, this also gives one for a float outside a tensor."""
    return tensor_of(value.type).dtype or (value.type.text if value.type.text in ("f16", "bf16", "f32", "f64") else "")
