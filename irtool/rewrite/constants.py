"""Reading and making constants. Only `to_array` and `from_array` import NumPy."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

from irtool import ir
from irtool.ir.attributes import constant_layout
from irtool.ir.numbers import Number, decode
from irtool.opdefs.arrays import array_of, constant_from, without_repeats
from irtool.opdefs.conversion import dtype_of, element_type
from irtool.shapes import INTEGER_DTYPES
from irtool.structure.queries import constant_of
from irtool.values import Array, np
from irtool.values.dtypes import ITEM_SIZES, dtype_named, numpy_dtype, widened

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

BF16 = ir.NamedType("bf16")

_LEAST_VIEWED_BYTES = 1 << 16
_SAMPLED_ELEMENTS = 16
_PYTHON_ELEMENTS: dict[type, ir.Type] = {bool: ir.I1, int: ir.I32, float: ir.F32, str: ir.STRING}


def layout_of(attribute: ir.ElementsAttr) -> tuple[tuple[int, ...], ir.Type]:
    """The sizes and the element type of a constant."""
    return constant_layout(attribute.type)


def stored_elements(attribute: ir.DenseAttr) -> Sequence[Number | str] | None:
    """The elements as they are stored: one stands for all, if they are equal."""
    data, element = attribute.data, layout_of(attribute)[1]
    if isinstance(data, tuple):
        return data
    if element is BF16:
        return decode(b"".join([b"\0\0" + data[start : start + 2] for start in range(0, len(data), 2)]), ir.F32)
    if element.text in ("complex<f32>", "complex<f64>"):
        parts = decode(data, ir.F32 if "32" in element.text else ir.F64) or ()
        return [complex(real, imaginary) for real, imaginary in zip(parts[::2], parts[1::2], strict=True)]
    return decode(data, element)


def is_splat(attribute: ir.DenseAttr) -> bool:
    return attribute.stored_count == 1


def splat_of(value: ir.Value) -> Number | str | None:
    """The element of a constant that is a number, or whose elements are all the same."""
    attribute = constant_of(value)
    if attribute is None:
        return None
    if isinstance(attribute, ir.DenseAttr):
        return _only_element(attribute) if is_splat(attribute) else None
    return attribute.value if isinstance(attribute, (ir.IntegerAttr, ir.FloatAttr, ir.BoolAttr)) else None


@lru_cache(maxsize=1024)
def _only_element(splat: ir.DenseAttr) -> Number | str | None:
    elements = stored_elements(splat)
    return elements[0] if elements else None


def integers_of(value: ir.Value, most: int = 1024) -> list[int] | None:
    """The elements of a constant tensor of at most `most` integers, flat."""
    attribute = constant_of(value)
    if not isinstance(attribute, ir.DenseAttr):
        return None
    shape, element = layout_of(attribute)
    elements = attribute.elements() if element.text in INTEGER_DTYPES and prod(shape) <= most else None
    return None if elements is None else [each for each in elements if isinstance(each, int)]


def dense(elements: Any, shape: Sequence[int], element: ir.Type) -> ir.DenseAttr:
    """A constant from a flat list of Python's numbers or strings, or from its data. One element stands for all."""
    return ir.DenseAttr(ir.TensorType(tuple(shape), element), elements if prod(shape) else elements[:0])


def has_arrays(dtype: str) -> bool:
    """Whether dense constants of this dtype convert to arrays and back. Those of quantized types hold only text."""
    return dtype == "string" or (dtype in ITEM_SIZES and not dtype.startswith("q"))


def to_array(constant: ir.Value | ir.Attribute | None) -> "NDArray[Any] | None":
    """A read-only array, or None for what is not a dense constant.

    A type that NumPy lacks gives a wider one, as `bf16` gives `float32`. Strings are objects of `str`.
    """
    attribute = constant_of(constant) if isinstance(constant, ir.Value) else constant
    if not isinstance(attribute, ir.DenseAttr):
        return None
    shape, element = layout_of(attribute)
    if not has_arrays(dtype_of(element)):
        return None
    if element is ir.STRING:
        texts = np.array(attribute.stored, object)
        return np.broadcast_to(texts.reshape(() if texts.size == 1 else shape), shape)
    stored = without_repeats(array_of(attribute))
    return np.broadcast_to(stored if element.text == "f16" else widened(stored), shape)


def from_array(array: "ArrayLike", element: ir.Type | None = None) -> ir.DenseAttr:
    """A constant with the array's shape, and with its dtype unless `element` says what to convert it to."""
    array = np.asarray(array)
    if array.dtype.kind in "OSU" and element in (None, ir.STRING):
        texts = [each.decode(errors="surrogateescape") if isinstance(each, bytes) else each for each in array.flat]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a constant needs numbers of one type, or strings")
        return dense(texts, array.shape, ir.STRING)
    dtype = dtype_of(element) if element else dtype_named(array.dtype)
    if dtype is None or dtype == "string" or not has_arrays(dtype):
        raise TypeError(f"cannot make a constant of {element or 'any type'} from an array of {array.dtype}")
    return constant_from(
        np.broadcast_to(without_repeats(array).astype(numpy_dtype(dtype), copy=False), array.shape), dtype
    )


def constant_over(array: Array, dtype: str) -> ir.DenseAttr:
    """As `constant_from`, but a large array is neither copied nor hashed, and so must never change."""
    if array.nbytes < _LEAST_VIEWED_BYTES or array.dtype.hasobject or without_repeats(array).size == 1:
        return constant_from(array, dtype)
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    rows = flat.reshape(array.size, -1)
    if (rows[:: len(rows) // _SAMPLED_ELEMENTS] == rows[0]).all() and (rows == rows[0]).all():
        return constant_from(np.broadcast_to(array[(slice(1),) * array.ndim], array.shape), dtype)
    return ir.DenseAttr.view(ir.TensorType(array.shape, element_type(dtype)), flat.data)


def tensor_attribute(value: Any, element: ir.Type | None = None) -> ir.DenseAttr:
    """From an array, or Python's values and lists, whose numbers default to `i32` and `f32`."""
    shape, elements = [], [value]
    while elements and all(isinstance(each, list | tuple) for each in elements):
        if len({*map(len, elements)}) > 1:
            raise ValueError("the lists of a constant must have one length at each depth")
        shape.append(len(elements[0]))
        elements = [inner for each in elements for inner in each]
    kinds = {*map(type, elements)}
    if not kinds <= _PYTHON_ELEMENTS.keys():
        return from_array(value, element)
    if str in kinds and (len(kinds) > 1 or element not in (None, ir.STRING)):
        raise TypeError("a constant needs numbers of one type, or strings")
    if (
        element is None
        and int in kinds
        and float not in kinds
        and not -(2**31) <= min(elements) <= max(elements) < 2**31
    ):
        element = ir.I64
    widest = next((kind for kind in (str, float, int, bool) if kind in kinds), int)
    return dense(elements, shape, element or _PYTHON_ELEMENTS[widest])
