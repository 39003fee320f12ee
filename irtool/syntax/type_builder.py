"""Builds types as the parser recognises them."""

import re
from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.parser import Parser, ReadError, Token
from irtool.syntax.quantized import canonical_quantized
from irtool.syntax.scalars import MAX_INTEGER_WIDTH, scalar_named, scalar_of
from irtool.syntax.strings import unquote

MAX_NESTING = 100
# Aliases of aliases can double at each step. No value may expand to more than the file's length plus this.
MAX_EXPANSION = 1 << 20
_MAX_SIZE = (1 << 63) - 1
_PRETTY_BODY = re.compile(r'<("?)([A-Za-z][\w.]*+(?:<.*>)?)\1>', re.DOTALL)

Part = ir.Type | ir.Attribute


class TypeBuilder(Parser):
    """`syntaxes` collects those of which the text shows signs."""

    def __init__(self, source: ir.Source, aliases: ir.Aliases | None = None) -> None:
        super().__init__(source)
        self.aliases = aliases or ir.Aliases()
        self.syntaxes: set[ir.Syntax] = set()
        # The depth and rough printed length of each value that has parts.
        self.measures: dict[Part, tuple[int, int]] = {}

    def measure(self, parts: Iterable[Part], own_length: int = 0) -> tuple[int, int]:
        """The depth and length of a value with these parts, which must be within the limits."""
        depth, length = 0, own_length
        for part in parts:
            part_depth, part_length = self.measures.get(part) or (0, _leaf_length(part))
            depth = max(depth, part_depth)
            length += part_length
        if depth >= MAX_NESTING:
            raise ReadError(self.position, f"types and attributes are nested more than {MAX_NESTING} deep")
        if length > len(self.source.text) + MAX_EXPANSION:
            raise ReadError(self.position, f"aliases expand to over {MAX_EXPANSION} characters more than the file has")
        return depth + 1, length

    def unquoted(self, token: Token, text: str | None = None) -> str:
        """The value of a string or a name: the token, or that `text` within it."""
        try:
            return unquote(text or token.text)
        except ValueError as error:
            raise ReadError(token, str(error)) from None

    def sizes(self, token: Token | None) -> ir.StaticShape:
        if token and token.text.startswith("*"):
            return None
        written = re.findall(r"-?\d+|\?", token.text) if token else []
        if any(len(size) > 18 and (len(size) > 20 or abs(int(size)) > _MAX_SIZE) for size in written):
            raise ReadError(token or 0, "invalid dimension: it does not fit in 64 bits")
        return tuple([None if size == "?" else int(size) for size in written])

    def dialect_spelling(self, name: Token, body: str | None) -> str:
        """Today's spelling of a dialect's type or attribute: `!tf<"string">` is `!tf_type.string`."""
        text = name.text + (body or "")
        if "." not in name.text and body and (pretty := _PRETTY_BODY.fullmatch(body)):
            text = f"{name.text}.{pretty[2]}" if not pretty[1] or name.text[1:] == "tf" else text
        if text.startswith("tf.", 1):
            self.syntaxes.add("2021")
            return f"{text[0]}tf_type{text[3:]}"
        if text.startswith("tf_type", 1):
            self.syntaxes.add("today")
        return text

    def extent(self, opening: Token, _: None, closing: Token) -> str:
        text = opening.match.string[opening.start : closing.match.end()]
        if "\0" in text:
            raise ReadError(opening, "unexpected NUL character in a dialect's type or attribute")
        return text.replace("\r\n", "\n")

    def scalar_type(self, word: Token) -> ir.Type:
        if word.text == "none" or scalar_named(word.text):
            return ir.NamedType(word.text)
        if re.fullmatch(r"[su]?i[1-9]\d+", word.text):
            raise ReadError(word, f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")
        raise ReadError(word, f"expected a type or an attribute value, but found '{word.text[:40]}'")

    def control_type(self) -> ir.Type:
        return ir.CONTROL

    def complex_type(self, part: ir.Type) -> ir.Type:
        if (scalar := scalar_of(part)) is None or scalar.parts != 1:
            raise ReadError(self.position, f"invalid element type for complex: '{part}'")
        return ir.NamedType(f"complex<{part}>")

    def tuple_type(self, items: list[ir.Type]) -> ir.Type:
        measure = self.measure(items)
        type = ir.NamedType(f"tuple<{', '.join(map(str, items))}>")
        self.measures[type] = measure
        return type

    def function_type(self, inputs: Sequence[ir.Type], results: Sequence[ir.Type]) -> ir.FunctionType:
        type = ir.FunctionType(tuple(inputs), tuple(results))
        self.measures[type] = self.measure([*inputs, *results])
        return type

    def tensor_type(self, sizes: Token | None, element: ir.Type, encoding: ir.Attribute | None) -> ir.Type:
        if isinstance(element, ir.TensorType | ir.FunctionType) or element.text.startswith(("none", "tuple<")):
            raise ReadError(sizes or self.position, f"invalid tensor element type: '{element}'")
        if sizes and "[" in sizes.text:
            raise ReadError(sizes, "only a vector can have scalable dimensions")
        shape = self.sizes(sizes)
        if shape is None and encoding is not None:
            raise ReadError(sizes or 0, "cannot apply encoding to unranked tensor")
        type = ir.TensorType(shape, element, None if encoding is None else print_attribute(encoding))
        self.measures[type] = self.measure([element] if encoding is None else [element, encoding], len(type.text))
        return type

    def vector_type(self, sizes: Token | None, element: ir.Type) -> ir.Type:
        return self._shaped_type("vector", sizes, element, [])

    def memref_type(self, sizes: Token | None, element: ir.Type, layout: list[ir.Attribute] | None) -> ir.Type:
        return self._shaped_type("memref", sizes, element, layout or [])

    def _shaped_type(self, kind: str, sizes: Token | None, element: ir.Type, extras: list[ir.Attribute]) -> ir.Type:
        measure = self.measure([element, *extras], len(sizes.text) if sizes else 0)
        parts = ["".join(sizes.text.split()) + element.text if sizes else element.text]
        parts += [print_attribute(extra).removesuffix(" : i64") for extra in extras]
        type = ir.ShapedType(f"{kind}<{', '.join(parts)}>", self.sizes(sizes), element)
        self.measures[type] = measure
        return type

    def handle_type(self, name: Token, subtypes: list[ir.Type] | None) -> ir.Type:
        tensors = tuple(subtype for subtype in subtypes or () if isinstance(subtype, ir.TensorType))
        if len(tensors) != len(subtypes or ()):
            raise ReadError(name, f"invalid subtype of '{name.text}': expected a tensor type")
        self.dialect_spelling(name, None)
        type = ir.HandleType(name.match[1], tensors)
        self.measures[type] = self.measure(tensors)
        return type

    def dialect_type(self, name: Token, body: str | None) -> ir.Type:
        if body is None and "." not in name.text:
            if name.text not in self.aliases.types:
                raise ReadError(name, f"undefined symbol alias id '{name.text[1:]}'")
            return self.aliases.types[name.text]
        text = self.dialect_spelling(name, body)
        if text.partition("<")[0] in ("!tf_type.resource", "!tf_type.variant"):
            if "<" in text:
                raise ReadError(name, f"write this type as '{text}'")
            return ir.HandleType(text.partition(".")[2])
        return ir.NamedType(canonical_quantized(text) if text.startswith("!quant.uniform<") else text)

    def define_type(self, name: Token, type: ir.Type) -> None:
        self.check_alias(name, "type", name.text in self.aliases.types)
        self.aliases.types[name.text] = type

    def check_alias(self, name: Token, kind: str, is_defined: bool) -> None:
        if is_defined:
            raise ReadError(name, f"redefinition of {kind} alias id '{name.text[1:]}'")
        if "." in name.text:
            raise ReadError(name, f"{kind} names with a '.' are reserved for dialect-defined names")


def _leaf_length(part: Part) -> int:
    length = 1
    for field in [*vars(part).values()]:
        if isinstance(field, str | bytes | tuple):
            length += len(field)
        elif isinstance(field, ir.Type):
            length += len(field.text)
    return length
