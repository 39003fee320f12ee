"""`AttrValue`s, and the registry's default values, as the IR's attributes."""

import struct
from collections.abc import Callable, Mapping
from typing import Any

from irtool import ir
from irtool.formats.graphdef.constants import Constants
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.types import element_of, shape_of
from irtool.formats.graphdef.wire import Contents
from irtool.opdefs.conversion import element_type

_KINDS = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def kind_of(value: Message) -> str | None:
    """The kind as an op's definition names it, such as `list(int)`; None for an empty list, or no value."""
    field = value.WhichOneof("value")
    if field != "list":
        return _KINDS.get(field, field)
    kinds = [_KINDS.get(each.name, each.name) for each, _ in value.list.ListFields()]
    return f"list({', '.join(kinds)})" if kinds else None


def has_kind(value: Message, kind: str) -> bool:
    found = kind_of(value)
    return found == kind or (found is None and kind.startswith("list"))


def function_names(value: Message) -> list[str]:
    """The names in an attribute that is a function, or a list of them."""
    return [function.name for function in (value.func, *value.list.func) if function.name]


def _float(value: float) -> ir.Attribute:
    return ir.FloatAttr(struct.pack("<f", value), ir.F32)


class Attributes:
    """`symbols` has the reference to each function of the library, by its name there."""

    def __init__(self, symbols: Mapping[str, ir.SymbolRefAttr], contents: Contents) -> None:
        self._symbols = symbols
        self._converters: dict[str, Callable[[Any], ir.Attribute]] = {
            "s": lambda data: ir.StringAttr(data.decode(errors="surrogateescape")),
            "i": lambda number: ir.IntegerAttr(number, ir.I64),
            "f": _float,
            "b": ir.BoolAttr,
            "type": lambda number: ir.TypeAttr(element_of(number)),
            "shape": lambda shape: ir.ShapeAttr(shape_of(shape)),
            "tensor": Constants(contents).convert,
            "func": self._function,
        }

    def _function(self, function: Message) -> ir.SymbolRefAttr:
        """A name outside the library is that of an op, whose gradient is asked for."""
        return self._symbols.get(function.name) or ir.SymbolRefAttr(function.name)

    def _label(self, function: Message) -> ir.Attribute:
        """A private attribute in the form of a function, such as `_implements`, is a message to a converter."""
        return ir.FuncAttr(ir.SymbolRefAttr(function.name), ir.DictAttr.of(self.convert_all(function.attr)))

    def convert(self, value: Message) -> ir.Attribute:
        field = value.WhichOneof("value")
        if field == "placeholder":
            raise GraphError(f"'${value.placeholder}' makes its function a template, and templates are not supported")
        if field in self._converters:
            return self._converters[field](getattr(value, field))
        listed = value.list.ListFields()
        return ir.ArrayAttr(tuple([self._converters[each.name](item) for each, items in listed for item in items]))

    def convert_all(self, values: Message, prefix: str = "") -> dict[str, ir.Attribute]:
        """As in TensorFlow, what a function attribute `f` itself holds goes beside it, as `f.name`."""
        converted: dict[str, ir.Attribute] = {}
        for name in sorted(values):
            if not name:
                raise GraphError("an attribute has no name")
            if name in ("_output_shapes", "_input_shapes"):
                continue
            value = values[name]
            try:
                if value.HasField("func"):
                    if not value.func.name:
                        continue
                    if value.func.name not in self._symbols and name.startswith("_"):
                        converted[prefix + name] = self._label(value.func)
                        continue
                    converted |= self.convert_all(value.func.attr, f"{prefix}{name}.")
                converted[prefix + name] = self.convert(value)
            except GraphError as error:
                # The runtime does not check private attributes, and tools leave DT_INVALID in them.
                if not name.startswith("_"):
                    raise GraphError(f"attribute '{name}': {error.message}") from None
        return converted


def default_attribute(kind: str, value: Any) -> ir.Attribute | None:
    """A default from a `Signature`, or None for those that it cannot hold."""
    if kind.startswith("list("):
        return ir.ArrayAttr(tuple(filter(None, [default_attribute(kind[5:-1], item) for item in value or ()])))
    match kind:
        case "string":
            return ir.StringAttr(value)
        case "int":
            return ir.IntegerAttr(value, ir.I64)
        case "float":
            return _float(value)
        case "bool":
            return ir.BoolAttr(value)
        case "type" if value:
            return ir.TypeAttr(element_type(value))
        case "shape":
            return ir.ShapeAttr(None if value is None else tuple(None if size < 0 else size for size in value))
    return None
