"""The text of types and attributes."""

import re
from collections.abc import Callable, Iterable, Iterator

from irtool import ir
from irtool.ir.types import scalar_of
from irtool.syntax.dense import packed_bits
from irtool.syntax.memo import Memo
from irtool.syntax.printed_aliases import PrintedAliases
from irtool.syntax.strings import bare_or_quoted, quote

# Data longer than this stays out of the text, behind its number between NULs, until `pieces` writes it out.
_PIECE_BYTES = 1 << 18
_BOOLEANS = ("i1", "si1", "ui1")
_TODAYS_PREFIX = r'("(?:[^"\\]++|\\.)*+")|(?<=[!#]tf)_type(?=\.)'


class AttributePrinter:
    """`types` and `attributes` give the text of each, and remember it.

    `may_pack_booleans` is asked when a large boolean constant is met. A list of them is read by every release of MLIR.
    """

    def __init__(
        self,
        syntax: ir.Syntax = "today",
        elide_above: int | None = None,
        aliases: PrintedAliases | None = None,
        hex_above: int = 100,
        may_pack_booleans: Callable[[], bool] = lambda: True,
    ) -> None:
        self.is_old = syntax == "2021"
        self.aliases = aliases or PrintedAliases(enabled=False)
        self.types = Memo[ir.Type, str](lambda type: self._verbatim(type.text))
        self.attributes = Memo(self._attribute)
        self.resource_keys: dict[str, None] = {}
        self._elide_above = elide_above
        self._hex_above = hex_above
        self._may_pack_booleans = may_pack_booleans
        self._packs_booleans: bool | None = None
        self._large_data: list[bytes | memoryview] = []

    def pieces(self, text: str) -> Iterator[str]:
        """`text`, with the large constants that it stands for."""
        for index, piece in enumerate(text.split("\0") if self._large_data else [text]):
            if index % 2:
                data = memoryview(self._large_data[int(piece)])
                for start in range(0, len(data), _PIECE_BYTES):
                    yield data[start : start + _PIECE_BYTES].hex().upper()
            else:
                yield piece

    def forget(self) -> None:
        """The printer refers to itself, so only the collector frees it. Until then it must not keep much."""
        self.types.clear()
        self.attributes.clear()
        self._large_data.clear()
        self._may_pack_booleans = bool  # This callback may refer to the whole module.

    def entries(self, entries: Iterable[tuple[str, ir.Attribute]]) -> list[str]:
        return [
            bare_or_quoted(name) if value is ir.UNIT else f"{bare_or_quoted(name)} = {self.attributes[value]}"
            for name, value in entries
        ]

    def _verbatim(self, text: str) -> str:
        """Text that is held in today's syntax, with nothing aliased."""
        if self.is_old and "tf_type." in text:
            text = re.sub(_TODAYS_PREFIX, lambda match: match[1] or "", text)
        return self.aliases.within(text)

    def _attribute(self, attribute: ir.Attribute) -> str:
        match attribute:
            case ir.StringAttr(value=string):
                return quote(string)
            case ir.IntegerAttr(value=number, type=type):
                return f"{number} : {type}"
            case ir.BoolAttr(value=truth):
                return "true" if truth else "false"
            case ir.ArrayAttr(items=items):
                return f"[{', '.join(map(self._array_item, items))}]"
            case ir.ElementsAttr(type=type):
                return f"{self._elements(attribute)} : {self.types[type]}"
            case ir.TypeAttr(value=type):
                return self.types[type]
            case ir.FloatAttr(data=data, type=type):
                return f"{_literals(data, type)[0]} : {type}"
            case ir.DictAttr(entries=entries):
                return f"{{{', '.join(self.entries(entries))}}}"
            case ir.SymbolRefAttr(name=name, nested=nested):
                return "::".join([f"@{bare_or_quoted(part)}" for part in (name, *nested)])
            case ir.ShapeAttr(shape=shape):
                sizes = "*" if shape is None else "x".join(["?" if size is None else str(size) for size in shape])
                return self._verbatim(f"#tf_type.shape<{sizes}>")
            case ir.FuncAttr(symbol=symbol, attributes=attributes):
                return f"{self._verbatim('#tf_type.func')}<{self.attributes[symbol]}, {self.attributes[attributes]}>"
            case ir.DenseArrayAttr(element=element, data=data):
                return f"array<{element}: {', '.join(_literals(data, element))}>" if data else f"array<{element}>"
            case ir.LocationAttr():
                return self.aliases.location_attribute(attribute)
            case ir.OpaqueAttr(text=text):
                return self._verbatim(text)
            case ir.UnitAttr():
                return "unit"
        raise TypeError(f"not an attribute: {attribute!r}")

    def _array_item(self, item: ir.Attribute) -> str:
        """In an array, a number of the default type is printed without its type."""
        text = self.attributes[item]
        if isinstance(item, ir.IntegerAttr):
            return text.removesuffix(" : i64")
        return text.removesuffix(" : f64") if isinstance(item, ir.FloatAttr) and "x" not in text else text

    def _elements(self, attribute: ir.ElementsAttr) -> str:
        if self._is_elided(attribute):
            return 'opaque<"_", "0xDEADBEEF">' if self.is_old else "dense_resource<__elided__>"
        match attribute:
            case ir.DenseAttr():
                return f"dense<{self._dense(attribute)}>"
            case ir.SparseAttr(indices=indices, values=values) if indices.data:
                return f"sparse<{self._dense(indices, allow_hex=False)}, {self._dense(values)}>"
            case ir.SparseAttr():
                return "sparse<>"
            case ir.ResourceAttr(key=key):
                self.resource_keys[key] = None
                return f"dense_resource<{bare_or_quoted(key)}>"
            case ir.DialectElementsAttr(text=text) if self.is_old:
                return text.replace("#tf_type<tensor_proto : ", 'opaque<"tf", ', 1)
            case ir.DialectElementsAttr(text=text):
                return "dense_resource<__elided__>" if text.startswith("opaque<") else text
        raise TypeError(f"not an attribute: {attribute!r}")

    def _is_elided(self, attribute: ir.ElementsAttr) -> bool:
        if isinstance(attribute, ir.SparseAttr):
            return self._is_elided(attribute.indices) or self._is_elided(attribute.values)
        if self._elide_above is None or not isinstance(attribute, ir.DenseAttr):
            return False
        return attribute.stored_count > max(self._elide_above, 1)

    def _dense(self, attribute: ir.DenseAttr, allow_hex: bool = True) -> str:
        shape, element = _layout(attribute)
        data = attribute.stored
        if isinstance(data, tuple):
            literals = list(map(quote, data))
        elif allow_hex and self._is_hex(attribute, element):
            return f'"0x{self._hex(data, element)}"'
        else:
            literals = _literals(bytes(data), element)
        if len(literals) < 2:
            return "".join(literals)
        for size in reversed(shape):
            literals = [f"[{', '.join(literals[start : start + size])}]" for start in range(0, len(literals), size)]
        return literals[0]

    def _is_hex(self, attribute: ir.DenseAttr, element: ir.Type) -> bool:
        is_large = self._hex_above >= 0 and attribute.stored_count > max(self._hex_above, 1)
        if not is_large or element.text not in _BOOLEANS:
            return is_large
        if self._packs_booleans is None:
            self._packs_booleans = self._may_pack_booleans()
        return self._packs_booleans

    def _hex(self, data: bytes | memoryview, element: ir.Type) -> str:
        if element.text in _BOOLEANS:
            data = packed_bits(bytes(data))
        if len(data) <= _PIECE_BYTES // 16:
            return data.hex().upper()
        self._large_data.append(data)
        return f"\0{len(self._large_data) - 1}\0"


def _layout(attribute: ir.DenseAttr) -> tuple[list[int], ir.Type]:
    if not isinstance(attribute.type, ir.TensorType | ir.ShapedType):
        raise TypeError(f"a dense constant cannot have the type {attribute.type}")
    return [size or 0 for size in attribute.type.shape or ()], attribute.type.element


def _literals(data: bytes, element: ir.Type) -> list[str]:
    scalar = scalar_of(element)
    if scalar is None:
        raise TypeError(f"{element} is not a type of numbers")
    return scalar.spell(data)


def print_attribute(attribute: ir.Attribute) -> str:
    """In today's syntax, with no aliases."""
    printer = AttributePrinter()
    return "".join(printer.pieces(printer.attributes[attribute]))
