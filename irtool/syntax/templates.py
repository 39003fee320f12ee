"""The custom form of a regular op, from the text that it prints: `" {operands}, axis = {axis:integer} : {type}"`."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from irtool import ir
from irtool.syntax.context import Reader
from irtool.syntax.dialect import Form
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.template_fields import (
    FIELDS,
    KINDS,
    Draft,
    Field,
    Kind,
    attribute_field,
    operand_field,
    operands_field,
    read_dictionary,
    region_field,
)
from irtool.syntax.tokens import ReadError, Token

_PIECE = re.compile(r"(\(\?|\?\)|\{\{|\}\}|\{[\w.:]+\})")
_LITERAL = re.compile(r"[A-Za-z_][\w$.]*|->|\S")
_DICTIONARY = Field("[dictionary]", read_dictionary, lambda printer, op: "")
_UNKNOWN_TYPE = ir.NamedType("none")


class _Group(NamedTuple):
    """Text and holes. An optional group is printed if the op has one of its attributes, or operands for it."""

    pieces: list[str | Field]
    is_optional: bool


class _Template:
    def __init__(self, text: str, fields: Mapping[str, Field], kinds: Mapping[str, Kind]) -> None:
        self.groups = [_Group([], False)]
        self.fields: list[Field] = []
        self.regions = 0
        self._single_operands = 0
        self._takes_any_operands = False
        self._gives_results = False
        for piece in filter(None, _PIECE.split(text)):
            if piece in ("(?", "?)"):
                self.groups.append(_Group([], piece == "(?"))
            elif piece in ("{{", "}}") or not _PIECE.fullmatch(piece):
                self.groups[-1].pieces.append(piece[0] if piece in ("{{", "}}") else piece)
            else:
                self.fields.append(self._field(piece[1:-1], fields, kinds))
                self.groups[-1].pieces.append(self.fields[-1])

    def _field(self, hole: str, fields: Mapping[str, Field], kinds: Mapping[str, Kind]) -> Field:
        name, _, kind = hole.partition(":")
        if kind in kinds or kind in KINDS:
            return attribute_field(name, kinds.get(kind) or KINDS[kind])
        if hole in fields:  # It may stand for any operands and results, which its `write` checks.
            self._takes_any_operands |= not self._single_operands
            self._gives_results = True
            return fields[hole]
        if hole == "operand":
            self._single_operands += 1
            return operand_field(self._single_operands - 1)
        if hole == "operands":
            self._takes_any_operands = True
            return operands_field(self._single_operands, is_optional=not self.groups[-1].is_optional)
        if hole == "region":
            self.regions += 1
            return region_field(self.regions - 1)
        if hole == "attributes":
            return _DICTIONARY
        if hole not in FIELDS:
            raise ValueError(f"a template cannot have the hole {{{hole}}}")
        self._takes_any_operands |= hole == "typed_operands"
        self._gives_results |= hole in ("signature", "type", "result_types")
        return FIELDS[hole]

    def rule(self) -> str:
        groups = []
        for pieces, is_optional in self.groups:
            symbols = " ".join([_literals(piece) if isinstance(piece, str) else piece.grammar for piece in pieces])
            groups.append(f"[{symbols}]" if is_optional else symbols)
        return " ".join(" ".join(groups).split())

    def build(self, reader: Reader, keyword: Token, *parts: Any) -> ir.Operation:
        draft, remaining = Draft(keyword), iter(parts)
        try:
            for field in self.fields:
                if not field.grammar:
                    field.read(reader, draft, None)
                elif (parsed := next(remaining)) is not None:
                    field.read(reader, draft, parsed)
        except ValueError as error:
            raise ReadError(keyword, f"custom op '{keyword.text}' {error}") from None
        if draft.operand_types is None:
            operands = [reader.untyped(keyword, name, _UNKNOWN_TYPE) for name in draft.operands]
        else:
            operands = reader.typed(keyword, draft.operands, draft.operand_types)
        attributes = ir.DictAttr.of(draft.attributes) if draft.attributes else ir.NO_ATTRIBUTES
        return reader.build(keyword, operands, draft.result_types, attributes, draft.regions or ())

    def print(self, printer: Printer, op: ir.Operation) -> OpText | None:
        extra_operands = len(op.operands) - self._single_operands
        if extra_operands < 0 or (extra_operands and not self._takes_any_operands):
            return None
        if op.results and not self._gives_results:
            return None
        pieces = [piece for group in self.groups if _is_shown(group, op, extra_operands) for piece in group.pieces]
        covered = [name for piece in pieces if not isinstance(piece, str) for name in piece.attributes]
        others = printer.dictionary(op.attributes, covered)
        if others and _DICTIONARY not in pieces:
            return None
        texts: list[str | Body] = []
        for piece in pieces:
            text = piece if isinstance(piece, str) else others if piece is _DICTIONARY else piece.write(printer, op)
            if text is None:
                return None
            texts.append(text)
        return texts


def _literals(text: str) -> str:
    return " ".join([f'"{literal}"' for literal in _LITERAL.findall(text)])


def _is_shown(group: _Group, op: ir.Operation, extra_operands: int) -> bool:
    if not group.is_optional:
        return True
    names = [name for piece in group.pieces if not isinstance(piece, str) for name in piece.attributes]
    return any(name in op.attributes for name in names) if names else extra_operands > 0


def template(
    ops: str, text: str, fields: Mapping[str, Field] | None = None, kinds: Mapping[str, Kind] | None = None
) -> Form:
    """The form of `ops`, whose text after the keyword is `text`. docs/writing-a-dialect.md lists the holes."""
    parsed = _Template(text, fields or {}, kinds or {})
    terminal = "FORM_" + re.sub(r"\W", "_", ops.split()[0]).upper()
    properties = [name for field in parsed.fields for name in field.attributes]
    return Form(
        terminal, ops, parsed.print, parsed.regions, rule=parsed.rule(), builder=parsed.build, properties=properties
    )
