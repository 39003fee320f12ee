"""What builders share while a file is read, and what a dialect's builders make ops with."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from irtool import ir
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.grammar import Grammar
from irtool.syntax.limits import (
    EXPANSION_PER_CHARACTER,
    MAX_EXPANSION,
    MAX_NESTING,
    MAX_REGION_DEPTH,
    MAX_TOTAL_EXPANSION,
)
from irtool.syntax.op_forms import sign_of
from irtool.syntax.parser import Parser
from irtool.syntax.scopes import Scope
from irtool.syntax.strings import unquote
from irtool.syntax.tokens import ReadError, Token

Part = ir.Type | ir.Attribute
# An op's name, properties and attributes.
Description = tuple[str, ir.Attribute | None, ir.DictAttr]
# The value of the rule `typed_operands`.
TypedOperands = tuple[Sequence[str], Sequence[ir.Type]]


class Argument(NamedTuple):
    """The value of the rule `block_argument`."""

    name: Token
    type: ir.Type
    location: str | None = None


class Reader(Parser):
    def __init__(self, source: ir.Source, grammar: Grammar, aliases: ir.Aliases | None = None) -> None:
        super().__init__(source, grammar)
        self.aliases = aliases or ir.Aliases()
        self.scope = Scope(source.text)
        self.resources: dict[str, dict[str, dict[str, str]]] = {}
        # The syntaxes, today's or 2021's, of which the text has shown signs so far.
        self.syntaxes: set[ir.Syntax] = set()
        # How deep the parts of each value go, and the rough length of the text of each that an alias has stood for.
        self._depths: dict[Part, int] = {}
        self.lengths: dict[Part, int] = {}
        # What each generic op's description is today, by how it was written.
        self.descriptions: dict[object, Description] = {}
        # What dialects have made of the text of their types and attributes.
        self.dialect_values: dict[str, Any] = {}
        self.dialect_depth = 0
        # Each location with its aliases replaced, by its text.
        self.resolved: dict[str, ir.LocationAttr] = {}
        self.is_resolving = False

    # Text

    def unquoted(self, token: Token, text: str | None = None) -> str:
        """The value of a string or a name: the token, or that `text` within it."""
        try:
            return unquote(text or token.text)
        except ValueError as error:
            raise ReadError(token, str(error)) from None

    def parse_text(self, syntax: DialectSyntax, start: str, text: str) -> Any:
        """The value of `text` as one of a dialect's start symbols. Faults are reported at the last token."""
        position = self.position
        try:
            return self.run(self.grammar.tables_of(syntax), start, text, 0, len(text))[0]
        except ReadError as error:
            raise ReadError(position, error.message) from None
        finally:
            self.position = position

    def nest(self, whole: Part, parts: Iterable[Part]) -> None:
        """Notes that a value has these parts, and refuses it if that is too deep."""
        depth = 0
        for part in parts:
            depth = max(depth, self._depths.get(part, 0))
        if depth >= MAX_NESTING:
            raise ReadError(self.position, f"types and attributes are nested more than {MAX_NESTING} deep")
        self._depths[whole] = depth + 1

    def count_alias(self, name: Token, value: Part) -> None:
        """Notes a use of an alias, and refuses it if aliases stand for too much."""
        length = self._length(value)
        if length > len(self.source.text) + MAX_EXPANSION:
            raise ReadError(name, f"aliases expand to over {MAX_EXPANSION} characters more than the file has")
        self.expansion += length
        limit = MAX_TOTAL_EXPANSION + EXPANSION_PER_CHARACTER * len(self.source.text)
        if self.expansion > limit:
            raise ReadError(name, f"the uses of aliases expand past the limit, of {limit} characters for this file")

    def _length(self, field: object) -> int:
        """Roughly the length of the value's text."""
        if isinstance(field, (str, bytes)):
            return len(field)
        if isinstance(field, tuple):
            return sum([1 + self._length(item) for item in field])
        if not isinstance(field, (ir.Type, ir.Attribute)):
            return 1
        if field not in self.lengths:
            self.lengths[field] = 1 + sum([self._length(getattr(field, name)) for name in field._fields])
        return self.lengths[field]

    # Ops

    def build(
        self,
        keyword: Token,
        operands: Sequence[ir.Value],
        result_types: Sequence[ir.Type],
        attributes: ir.DictAttr = ir.NO_ATTRIBUTES,
        regions: Sequence[ir.Region] = (),
        successors: Sequence[ir.Block] = (),
    ) -> ir.Operation:
        """The op that `keyword` names."""
        if sign := sign_of(keyword.text, keyword.value):
            self.syntaxes.add(sign)
        return ir.Operation(keyword.value, operands, result_types, attributes, regions, successors, keyword.start)

    def operands(self, names: Sequence[str], types: Sequence[ir.Type], position: int) -> list[ir.Value]:
        if len(names) != len(types):
            plural = "" if len(names) == 1 else "s"
            raise ReadError(position, f"expected {len(names)} operand type{plural} but had {len(types)}")
        known = self.scope.values
        operands = []
        for index in range(len(names)):
            name, type = names[index], types[index]
            value = known.get(name)
            operands.append(value if value and value.type is type else self.scope.use(name, type, position))
        return operands

    def typed(self, keyword: Token, names: Sequence[str], types: Sequence[ir.Type]) -> list[ir.Value]:
        """The operands of a custom form."""
        if len(names) != len(types):
            message = f"number of operands and types do not match: got {len(names)} operands and {len(types)} types"
            raise custom_op_error(keyword, message)
        return self.operands(names, types, keyword.start)

    def untyped(self, keyword: Token, name: str, likely_type: ir.Type) -> ir.Value:
        """An operand whose type is not written. It has `likely_type` only until it is defined."""
        return self.scope.use(name, likely_type, keyword.start, is_certain=False)

    # Regions

    def open_region(self, is_isolated: bool = False) -> None:
        if self.scope.depth >= MAX_REGION_DEPTH:
            raise ReadError(self.position, f"regions are nested more than {MAX_REGION_DEPTH} deep")
        self.scope = Scope(self.source.text, self.scope, is_isolated)

    def close_region(self) -> ir.Region:
        region = self.scope.close()
        self.scope = self.scope.outer or self.scope
        return region

    def start_block(self, label: Token | None, arguments: Sequence[Argument] = ()) -> None:
        block = self.scope.start_block(label)
        if arguments:
            block.arguments = [ir.Value(argument.type, block, index) for index, argument in enumerate(arguments)]
            block.argument_locations = [(argument.name.start, argument.location) for argument in arguments]
        for index, argument in enumerate(arguments):
            if "#" in argument.name.text:
                raise ReadError(argument.name, "result number not allowed in argument list")
            self.scope.define(argument.name.text, block.arguments, index, argument.name.start)


def custom_op_error(keyword: Token, message: str) -> ReadError:
    return ReadError(keyword, f"custom op '{keyword.text}' {message}")
