"""The IR's types and attributes as TensorFlow's messages."""

import re
import struct
from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf import text_format

from irtool import ir
from irtool.formats.graphdef.constants import LAYOUTS
from irtool.formats.graphdef.messages import Message, new_message
from irtool.formats.graphdef.types import REF_OFFSET
from irtool.opdefs.conversion import dtype_of, is_ref
from irtool.opdefs.dtypes import NUMBERS_BY_DTYPE

_SIGNED_CODES = {"i8": "b", "i16": "h"}
_TENSOR_TEXT = re.compile(r'(?:#tf_type<tensor_proto :|opaque<"tf",) "0x([0-9A-Fa-f]*)">')


class Inexpressible(Exception):
    """A graph has no form for something. Whoever catches this knows which op it belongs to."""


def tensor_type(type: ir.Type) -> ir.TensorType:
    if not isinstance(type, ir.TensorType):
        raise Inexpressible(f"'{type}' is not a tensor")
    return type


def dtype_number(element: ir.Type) -> int:
    """The `DataType` of an element type. That of a ref is the type it refers to."""
    if (number := NUMBERS_BY_DTYPE.get(dtype_of(element))) is None:
        raise Inexpressible(f"TensorFlow has no dtype '{element}'")
    return number


def shape_fields(shape: ir.StaticShape) -> dict[str, Any]:
    if shape is None:
        return {"unknown_rank": True}
    return {"dim": [{"size": -1 if size is None else size} for size in shape]}


def _text(value: str) -> bytes:
    return value.encode(errors="surrogateescape")


def tensor_header(type: ir.Type) -> dict[str, Any]:
    constant = tensor_type(type)
    return {"dtype": dtype_number(constant.element), "tensor_shape": shape_fields(constant.shape)}


def _tensor(constant: ir.ElementsAttr) -> Message:
    if isinstance(constant, ir.DialectElementsAttr) and (match := _TENSOR_TEXT.fullmatch(constant.text)):
        try:
            text = bytes.fromhex(match[1]).decode().removeprefix("tftensor$")
            return text_format.Parse(text, new_message("TensorProto"))
        except (ValueError, text_format.ParseError):
            raise Inexpressible("the text of a constant is not a TensorProto") from None
    if not isinstance(constant, ir.DenseAttr):
        raise Inexpressible("a constant is elided, sparse or in a resource, and only dense ones are written")
    header, data = tensor_header(constant.type), constant.stored
    dtype = dtype_of(tensor_type(constant.type).element)
    if dtype == "string" and isinstance(data, tuple):
        return header | {"string_val": list(map(_text, data))}
    if dtype not in LAYOUTS or isinstance(data, tuple):
        raise Inexpressible(f"a dense constant of {dtype} has no form in a graph")
    field, code, items = LAYOUTS[dtype]
    if len(data) != struct.calcsize(code) * items:
        return header | {"tensor_content": bytes(data)}
    # One listed element stands for all, so a splat stays small.
    listed = struct.unpack(f"<{items}{_SIGNED_CODES.get(dtype, code)}", data)
    return header | {field: bytes(listed) if field == "float8_val" else listed}


class AttributeWriter:
    """Gives the fields of `AttrValue`s. `function_name` has the library's name for a symbol."""

    def __init__(self, function_name: Callable[[ir.SymbolRefAttr], str]) -> None:
        self._function_name = function_name

    def values(self, attributes: Mapping[str, ir.Attribute]) -> dict[str, Any]:
        """What stands beside a function attribute `f`, as `f.name`, goes inside it."""
        values = {}
        for name, attribute in attributes.items():
            if isinstance(attributes.get(name.partition(".")[0]), ir.SymbolRefAttr) and "." in name:
                continue
            try:
                values[name] = self.value(attribute)
            except Inexpressible as error:
                if not name.startswith("_"):  # No kernel needs a private attribute that a graph cannot have.
                    raise Inexpressible(f"attribute '{name}': {error}") from None
            if isinstance(attribute, ir.SymbolRefAttr):
                inner = {key[len(name) + 1 :]: each for key, each in attributes.items() if key.startswith(f"{name}.")}
                values[name]["func"]["attr"] = self.values(inner)
        return values

    def value(self, attribute: ir.Attribute) -> dict[str, Any]:
        if isinstance(attribute, ir.DenseArrayAttr):
            attribute = ir.attribute_of(attribute.elements())
        if not isinstance(attribute, ir.ArrayAttr):
            return dict([self._item(attribute)])
        listed: dict[str, list[Any]] = {}
        for field, item in map(self._item, attribute.items):
            listed.setdefault(field, []).append(item)
        return {"list": listed}

    def _item(self, attribute: ir.Attribute) -> tuple[str, Any]:
        match attribute:
            case ir.StringAttr():
                return "s", _text(attribute.value)
            case ir.BoolAttr():
                return "b", attribute.value
            case ir.UnitAttr():
                return "b", True
            case ir.IntegerAttr() if -(2**63) <= attribute.value < 2**63:
                return "i", attribute.value
            case ir.FloatAttr() if attribute.value is not None:
                return "f", attribute.value
            case ir.TypeAttr(value=type):
                type = (
                    type
                    if isinstance(type, ir.TensorType) or not ir.types.can_be_element(type)
                    else ir.TensorType((), type)
                )
                return "type", dtype_number(tensor_type(type).element) + (REF_OFFSET if is_ref(type) else 0)
            case ir.ShapeAttr():
                return "shape", shape_fields(attribute.shape)
            case ir.ElementsAttr():
                return "tensor", _tensor(attribute)
            case ir.SymbolRefAttr():
                return "func", {"name": self._function_name(attribute)}
            case ir.FuncAttr():
                inner = self.values(dict(attribute.attributes.items()))
                return "func", {"name": self._function_name(attribute.symbol), "attr": inner}
        raise Inexpressible(f"a graph has no form for this {attribute.__class__.__name__}")
