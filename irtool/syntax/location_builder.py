"""Builds locations. The reader keeps an op's location as text, which `resolve` turns into a whole on demand."""

import re

from irtool import ir
from irtool.syntax.attribute_builder import AttributeBuilder, faults_at
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.parser import ReadError, Token
from irtool.syntax.printed_aliases import written_out
from irtool.syntax.scalars import integer
from irtool.syntax.strings import quote

UNKNOWN = ir.LocationAttr(("unknown",))
_MAX_INNER_LOCATIONS = 8
# The pieces of a location's text that matter: an alias, or a string with any line and column.
LOCATION_PIECE = re.compile(r'#[\w$.-]+|"(?:[^"\\]++|\\.)*+"(?:\s*:\s*\d{1,10}(?:\s*:\s*\d{1,10})?)?|//.*', re.ASCII)


class LocationBuilder(AttributeBuilder):
    def __init__(self, source: ir.Source, aliases: ir.Aliases | None = None) -> None:
        super().__init__(source, aliases)
        self._resolved: dict[str, ir.LocationAttr] = {}
        self._is_resolving = False

    def resolve(self, text: str, position: int) -> ir.LocationAttr:
        """The location that `text` spells, with its aliases replaced. Faults are reported at `position`."""
        definitions, resolved = self.aliases.locations, self._resolved
        was_resolving, self._is_resolving = self._is_resolving, True
        pending, started = [text], set()
        try:
            while pending:
                current = pending[-1]
                spelling = definitions.get(current, current)
                missing = [name for name in LOCATION_PIECE.findall(spelling) if name in definitions]
                missing = [name for name in missing if name not in resolved]
                if missing and current in started:
                    raise ReadError(position, f"location alias '{current}' is defined in terms of itself")
                started.add(current)
                pending += missing
                if not missing and pending.pop() not in resolved:
                    resolved[current] = self.run("place", spelling, 0, len(spelling))[0]
        except ReadError as error:
            raise ReadError(position, error.message) from None
        finally:
            self._is_resolving, self.position = was_resolving, position
        return resolved[text]

    def location(self, opening: tuple[Token, Token], _: ir.LocationAttr, closing: Token) -> str:
        return closing.match.string[opening[1].match.end() : closing.start].strip()

    def aliased_location(self, token: Token) -> str:
        return token.match[1]

    def location_attribute(self, text: str) -> ir.Attribute:
        if text.count("loc(") > _MAX_INNER_LOCATIONS:
            raise ReadError(self.position, f"a location has more than {_MAX_INNER_LOCATIONS} others in its metadata")
        location = self.resolve(text, self.position)
        try:
            self.measures[location] = self.measure([], len(written_out(location)))
        except ir.Error as error:
            raise ReadError(self.position, error.diagnostics[0].message) from None
        return location

    def aliased_attribute(self, name: Token) -> ir.Attribute:
        if name.text not in self.aliases.attributes and name.text in self.aliases.locations:
            return self.location_attribute(name.text)
        return super().aliased_attribute(name)

    def define_location(self, name: Token, text: str) -> None:
        locations = self.aliases.locations
        self.check_alias(name, "attribute", name.text in self.aliases.attributes or name.text in locations)
        for piece in LOCATION_PIECE.findall(text):
            if piece[0] == "#" and "." not in piece and not (piece in locations or piece in self.aliases.attributes):
                raise ReadError(name, f"undefined symbol alias id '{piece[1:]}'")
        locations[name.text] = text

    def define_locations(self, lines: Token) -> None:
        self.aliases.unread_locations.append(lines.match)

    def unknown_place(self) -> ir.LocationAttr:
        return UNKNOWN

    def aliased_place(self, name: Token) -> ir.LocationAttr:
        if self._is_resolving and name.text not in self._resolved:
            raise ReadError(name, f"location alias '{name.text}' was never defined")
        return self._resolved.get(name.text, UNKNOWN)

    def named_place(self, name: Token, child: ir.LocationAttr | None) -> ir.LocationAttr:
        text = quote(self.unquoted(name))
        return ir.LocationAttr((text,) if child in (None, UNKNOWN) else (text + "(", child, ")"))

    def file_place(self, file: Token, *numbers: Token | None) -> ir.LocationAttr:
        with faults_at(file):
            line, column, end_line, end_column = [number and integer(number.text) for number in numbers]
        text = f"{quote(self.unquoted(file))}:{line}:{column or 0}"
        if end_line not in (None, line):
            text += f" to {end_line}:{end_column}"
        elif end_column not in (None, column):
            text += f" to :{end_column}"
        return ir.LocationAttr((text,))

    def call_site(self, callee: ir.LocationAttr, caller: ir.LocationAttr) -> ir.LocationAttr:
        return ir.LocationAttr(("callsite(", callee, " at ", caller, ")"))

    def fused_place(self, metadata: ir.Attribute | None, places: list[ir.LocationAttr]) -> ir.LocationAttr:
        """As in MLIR, like fusions merge, and unknown and repeated members go."""
        opening = "fused[" if metadata is None else f"fused<{print_attribute(metadata)}>["
        members = dict.fromkeys(
            member
            for place in places
            for member in (place.parts[1::2] if place.parts[0] == opening else [place])
            if isinstance(member, ir.LocationAttr) and member is not UNKNOWN
        )
        if len(members) < 2 and metadata is None:
            return next(iter(members), UNKNOWN)
        separated = [part for member in members or [UNKNOWN] for part in (", ", member)]
        return ir.LocationAttr((opening, *separated[1:], "]"))
