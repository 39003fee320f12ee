"""Builds locations. The reader keeps an op's location as text, which `resolve` turns into a whole on demand."""

import re
from functools import partial

from irtool import ir
from irtool.ir.scalars import integer
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.context import Reader
from irtool.syntax.locations import LOCATION_PIECE
from irtool.syntax.printed_aliases import written_out
from irtool.syntax.strings import quote
from irtool.syntax.tokens import ReadError, Token, faults_at
from irtool.syntax.type_builder import check_alias

UNKNOWN = ir.LocationAttr(("unknown",))
_MAX_INNER_LOCATIONS = 8


def resolve(reader: Reader, text: str, position: int) -> ir.LocationAttr:
    """The location that `text` spells, with its aliases replaced. Faults are reported at `position`."""
    definitions, resolved = reader.aliases.locations, reader.resolved
    was_resolving, reader.is_resolving = reader.is_resolving, True
    pending, started = [text], set()
    try:
        while pending:
            current = pending[-1]
            spelling = definitions.get(current, current)
            missing = [name for name in re.findall(LOCATION_PIECE, spelling) if name in definitions]
            missing = [name for name in missing if name not in resolved]
            if missing and current in started:
                raise ReadError(position, f"location alias '{current}' is defined in terms of itself")
            started.add(current)
            pending += missing
            if not missing and pending.pop() not in resolved:
                resolved[current] = reader.run(reader.grammar.core, "place", spelling, 0, len(spelling))[0]
    except ReadError as error:
        raise ReadError(position, error.message) from None
    finally:
        reader.is_resolving, reader.position = was_resolving, position
    return resolved[text]


def location_at(reader: Reader, position: int, text: str | None) -> ir.LocationAttr:
    """The location of an op or an argument: what was written, or else its place in the source. Raises `ir.Error`."""
    if text is not None:
        try:
            return resolve(reader, text, position)
        except ReadError as error:
            raise reader.located(error) from None
    source = reader.source
    if position < 0 and not source.text:
        return UNKNOWN
    line, column = source.line_and_column(position) if position >= 0 else (0, 0)
    return ir.LocationAttr((f"{quote(source.name)}:{line}:{column}",))


def location(reader: Reader, opening: tuple[Token, Token], _: ir.LocationAttr, closing: Token) -> str:
    return closing.string[opening[1].end : closing.start].strip()


def aliased_location(reader: Reader, token: Token) -> str:
    return str(token.match[1])


def location_attribute(reader: Reader, text: str) -> ir.Attribute:
    if text.count("loc(") > _MAX_INNER_LOCATIONS:
        raise ReadError(reader.position, f"a location has more than {_MAX_INNER_LOCATIONS} others in its metadata")
    location = resolve(reader, text, reader.position)
    try:
        reader.lengths[location] = len(written_out(location))
    except ir.Error as error:
        raise ReadError(reader.position, error.diagnostics[0].message) from None
    return location


def define_location(reader: Reader, name: Token, text: str) -> None:
    locations = reader.aliases.locations
    check_alias(name, "attribute", name.text in reader.aliases.attributes or name.text in locations)
    for piece in re.findall(LOCATION_PIECE, text):
        if piece[0] == "#" and "." not in piece and not (piece in locations or piece in reader.aliases.attributes):
            raise ReadError(name, f"undefined symbol alias id '{piece[1:]}'")
    locations[name.text] = text


def define_locations(reader: Reader, lines: Token) -> None:
    reader.aliases.deferred_locations.append(partial(_definitions_in, lines))


def _definitions_in(lines: Token) -> dict[str, str]:
    return dict(re.compile(r"(#\w+) = loc\((.*)\)").findall(lines.string, lines.start, lines.end))


def unknown_place(reader: Reader) -> ir.LocationAttr:
    return UNKNOWN


def aliased_place(reader: Reader, name: Token) -> ir.LocationAttr:
    if reader.is_resolving and name.text not in reader.resolved:
        raise ReadError(name, f"location alias '{name.text}' was never defined")
    return reader.resolved.get(name.text, UNKNOWN)


def named_place(reader: Reader, name: Token, child: ir.LocationAttr | None) -> ir.LocationAttr:
    text = quote(reader.unquoted(name))
    return ir.LocationAttr((text,) if child in (None, UNKNOWN) else (text + "(", child, ")"))


def file_place(reader: Reader, file: Token, *numbers: Token | None) -> ir.LocationAttr:
    with faults_at(file):
        line, column, end_line, end_column = [number and integer(number.text) for number in numbers]
    text = f"{quote(reader.unquoted(file))}:{line}:{column or 0}"
    if end_line not in (None, line):
        text += f" to {end_line}:{end_column}"
    elif end_column not in (None, column):
        text += f" to :{end_column}"
    return ir.LocationAttr((text,))


def call_site(reader: Reader, callee: ir.LocationAttr, caller: ir.LocationAttr) -> ir.LocationAttr:
    return ir.LocationAttr(("callsite(", callee, " at ", caller, ")"))


def fused_place(reader: Reader, metadata: ir.Attribute | None, places: list[ir.LocationAttr]) -> ir.LocationAttr:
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
