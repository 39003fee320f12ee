"""Constant tensors, in each of `TensorProto`'s encodings."""

import struct
from contextlib import suppress
from copy import copy
from math import prod

from google.protobuf import text_format

from irtool import ir
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.types import element_of, shape_of
from irtool.formats.graphdef.wire import Contents
from irtool.ir.arguments import MAX_SIZE
from irtool.opdefs.conversion import dtype_of, element_type
from irtool.values.varints import read_varints

# A constant may list only its first elements, and the last of them repeats. Unless that makes a splat, the IR has
# to hold them all.
MAX_PADDING_BYTES = 512 << 20

# For each dtype: the field that lists its elements, how `struct` packs an item of it, and the items in an element.
LAYOUTS = {
    "f32": ("float_val", "f", 1),
    "f64": ("double_val", "d", 1),
    "complex<f32>": ("scomplex_val", "f", 2),
    "complex<f64>": ("dcomplex_val", "d", 2),
    "i1": ("bool_val", "?", 1),
    "i32": ("int_val", "i", 1),
    "i64": ("int64_val", "q", 1),
    "ui32": ("uint32_val", "I", 1),
    "ui64": ("uint64_val", "Q", 1),
    **dict.fromkeys(("i8", "ui8"), ("int_val", "B", 1)),
    **dict.fromkeys(("i16", "ui16"), ("int_val", "H", 1)),
    **dict.fromkeys(("f16", "bf16"), ("half_val", "H", 1)),
    **dict.fromkeys(("f8E5M2", "f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ", "f8E5M2FNUZ"), ("float8_val", "B", 1)),
}
_MASKS = {"B": 0xFF, "H": 0xFFFF}
_TRUTH_VALUES = bytes([0] + [1] * 255)
_POINTER_BYTES = 8


class Constants:
    """Converts the constants of one file, which share a limit on padding."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._viewed: dict[tuple[ir.Type, bytes], ir.DenseAttr] = {}
        self._padding = 0

    def convert(self, tensor: Message) -> ir.ElementsAttr:
        dtype = dtype_of(element_of(tensor.dtype))
        shape = shape_of(tensor.tensor_shape)
        sizes = [size for size in shape or () if size is not None]
        type, count = ir.TensorType(shape, element_type(dtype)), prod(sizes)
        if not type.is_static or count > MAX_SIZE:
            raise GraphError(f"a constant cannot have the type {type}")
        token = tensor.tensor_content if self._contents.views else b""
        if (view := self._contents.views.get(token)) is not None:
            if _can_stay_in_file(view, dtype, count):
                return self._viewed.setdefault((type, token), ir.DenseAttr.view(type, view))
            tensor = copy(tensor)
            tensor.tensor_content = bytes(view)
        if dtype == "string":
            return ir.DenseAttr(type, self._strings(tensor, count) if count else ())
        if dtype in LAYOUTS:
            return ir.DenseAttr(type, self._numbers(tensor, dtype, count) if count else b"")
        # MLIR has no dense form for the rest, so TensorFlow keeps the text of their message.
        text = "tftensor$" + text_format.MessageToString(tensor, as_one_line=True, as_utf8=False)
        return ir.DialectElementsAttr(type, f'#tf_type<tensor_proto : "0x{text.encode().hex().upper()}">')

    def _numbers(self, tensor: Message, dtype: str, count: int) -> bytes:
        field, code, items = LAYOUTS[dtype]
        width = struct.calcsize(code) * items
        data: bytes = tensor.tensor_content
        if data and len(data) != count * width:
            raise GraphError(f"a constant of {count} {dtype} elements has {len(data)} bytes of content")
        if not data:
            listed = getattr(tensor, field)[: count * items]
            if len(listed) % items:
                raise GraphError("a complex constant lists a real part without its imaginary part")
            if code in _MASKS:
                listed = [item & _MASKS[code] for item in listed]
            data = struct.pack(f"<{len(listed)}{code}", *listed) or bytes(width)
        if dtype == "i1":
            data = data.translate(_TRUTH_VALUES)
        if data.startswith(memoryview(data)[width:]):
            return data[:width]
        self._allow_padding(count * width - len(data))
        return data + data[-width:] * (count - len(data) // width)

    def _strings(self, tensor: Message, count: int) -> tuple[str, ...]:
        content = tensor.tensor_content
        listed = _unpack_strings(content, count) if content else tensor.string_val[:count]
        strings = tuple([item.decode(errors="surrogateescape") for item in listed]) or ("",)
        if len(set(strings)) == 1:
            return strings[:1]
        self._allow_padding((count - len(strings)) * (_POINTER_BYTES + len(strings[-1])))
        return strings + strings[-1:] * (count - len(strings))

    def _allow_padding(self, size: int) -> None:
        self._padding += size
        if self._padding > MAX_PADDING_BYTES:
            limit = f"{MAX_PADDING_BYTES >> 20} MiB"
            raise GraphError(f"constants that leave out their last elements need more than {limit} to write in full")


def _can_stay_in_file(content: memoryview, dtype: str, count: int) -> bool:
    """Whether these are the very bytes that the IR would hold. It holds a splat as one element, and true as 1."""
    if dtype not in LAYOUTS or dtype == "i1":
        return False
    _, code, items = LAYOUTS[dtype]
    width = struct.calcsize(code) * items
    return len(content) == count * width and content[width:] != content[:-width]


def _unpack_strings(content: bytes, count: int) -> list[bytes]:
    """`content` has the length of each string as a varint, and then the strings."""
    with suppress(ValueError):
        lengths, start = read_varints(content, 0, count)
        if start + sum(lengths) == len(content):
            return [content[start : (start := start + length)] for length in lengths]
    raise GraphError(f"the content of a constant is not {count} strings")
