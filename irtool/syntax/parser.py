"""Feeds tokens to Lark's LALR parser, which calls a builder's methods as it recognises the grammar's rules."""

import re
from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import Any

from lark.exceptions import UnexpectedToken
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from irtool import ir
from irtool.syntax.memo import Memo
from irtool.syntax.messages import syntax_error
from irtool.syntax.tables import SPANS, Rule, tables

# Refuses endless opening brackets early. The limits on regions and on attributes keep valid input well below it.
_MAX_STACK = 20_000
_MAX_LINES = 256  # In one token, so that the matches of a long function are not all held at once.

Line = tuple[re.Match[str], Any]
"""An op on one line, and what its span was parsed to."""


class Token:
    """`value` is what a span's text was parsed to."""

    __slots__ = ("match", "type", "value")

    def __init__(self, type: str, match: re.Match[str], value: Any = None) -> None:
        self.type = type
        self.match = match
        self.value = value

    @property
    def text(self) -> str:
        return self.match[0]

    @property
    def start(self) -> int:
        return self.match.start()


class ReadError(Exception):
    """A fault at an offset. It becomes a diagnostic only if it is not a span's, since finding lines is slow."""

    def __init__(self, at: Token | int, message: str, note: tuple[int, str] | None = None) -> None:
        self.position = at if isinstance(at, int) else at.start
        self.message = message
        self.note = note


_END = Token("$END", re.compile("").search(""))  # type: ignore[arg-type]


class Parser:
    """Parses one source. Subclasses have the methods that the grammar names."""

    def __init__(self, source: ir.Source) -> None:
        self.source = source
        self.position = 0
        self._tables = tables()
        callbacks: Any = Memo(self._callback)
        self._configurations = Memo[str, Any](lambda start: ParseConf(self._tables.parse_table, callbacks, start))
        callbacks.update({terminal: attrgetter("value") for terminal in SPANS if terminal.endswith("_SPAN")})
        self._spans: dict[str, dict[str, Any]] = {start: {} for start in SPANS.values()}

    def parse(self, start: str, position: int = 0) -> Any:
        """The value of the source as the start symbol `start`."""
        try:
            return self.run(start, self.source.text, position, len(self.source.text))[0]
        except ReadError as error:
            raise self.located(error) from None

    def located(self, error: ReadError) -> ir.Error:
        notes = [ir.diagnose(self.source, error.note[0], "note", error.note[1])] if error.note else []
        return ir.Error([ir.diagnose(self.source, error.position, "error", error.message, notes)])

    def run(self, start: str, text: str, position: int, stop: int) -> tuple[Any, int]:
        """The value of a part of `text`, and the end of its last token."""
        spans, contextual, skip = self._spans, self._tables.contextual, self._tables.skip
        lexeme, spelled, states = self._tables.lexeme, self._tables.spelled, self._tables.states
        state: Any = ParserState(self._configurations[start], None)  # type: ignore[arg-type]
        feed, stack = state.feed_token, state.state_stack
        end = position
        try:
            while (position := skip(text, end, stop).end()) < stop:
                for terminal, matcher, span_start in contextual[stack[-1]].get(text[position], ()):  # noqa: B007
                    if (match := matcher(text, position, stop)) and (
                        value := not span_start or spans[span_start].get(match["span"]) or self._span(span_start, match)
                    ):
                        break
                else:
                    if len(stack) > _MAX_STACK:
                        raise ReadError(position, "brackets are nested too deeply")
                    match, value = lexeme(text, position, stop), None
                    for terminal in spelled.get(match[0], ()):
                        if terminal in states[stack[-1]]:
                            break
                    else:
                        terminal = match.lastgroup or ""
                if terminal == "OP_LINE":
                    match, value = self._lines_from(match, value)
                self.position = position
                feed(Token(terminal, match, value))
                end = match.end()
            return feed(_END, True), end
        except UnexpectedToken:
            raise ReadError(*syntax_error(text, end, position, stop, self._tables.expected(stack))) from None

    def _lines_from(self, match: re.Match[str], tail: Any) -> tuple[re.Match[str], list[Line]]:
        """The last of a run of op lines, and all of them. They make one token, since most of a model is such runs."""
        lines = [(match, tail)]
        matcher, text, stop, start = match.re.match, match.string, match.endpos, SPANS["OP_LINE"]
        known = self._spans[start]
        for _ in range(_MAX_LINES):
            line = matcher(text, match.end("gap"), stop)
            if not line or not (tail := known.get(line["span"]) or self._span(start, line)):
                break
            lines.append((match := line, tail))
        return match, lines

    def _span(self, start: str, match: re.Match[str]) -> Any:
        """The value of a span, or None when its text is not a whole `start`."""
        text, known = match["span"], self._spans[start]
        if text not in known:
            try:
                value, end = self.run(start, match.string, *match.span("span"))
            except ReadError:
                value, end = None, -1
            known[text] = value if end == match.end("span") else None
        return known[text]

    def _callback(self, rule: Rule) -> Callable[[list[Any]], Any]:
        if rule.method in _LIST_METHODS:
            return _LIST_METHODS[rule.method]
        return _applying(getattr(self, rule.method) if rule.method else None, rule.parts)


def _applying(method: Callable[..., Any] | None, parts: list[int | None]) -> Callable[[list[Any]], Any]:
    """Calls `method` with a rule's named parts. Without one, gives the only part, or None, or a tuple of several."""
    if not parts:
        return (lambda _: method()) if method else (lambda _: None)
    pick = itemgetter(*[-1 if index is None else index for index in parts])
    if method is None:
        return (lambda children: pick([*children, None])) if None in parts else pick
    if len(parts) == 1:
        return lambda children: method(pick([*children, None]))
    return lambda children: method(*pick([*children, None]))


def _append(children: list[Any]) -> Any:
    children[0].append(children[-1])
    return children[0]


# These take all of a rule's children, in a list.
_LIST_METHODS: dict[str | None, Callable[[list[Any]], Any]] = {
    "empty": list,
    "first": list,
    "append": _append,
    "ignore": len,
}
