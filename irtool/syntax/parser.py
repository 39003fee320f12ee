"""Runs the LALR tables over a text, and calls a rule's builder as it recognises the rule."""

from typing import Any, Final

from irtool import ir
from irtool.syntax.grammar import Grammar
from irtool.syntax.messages import syntax_error
from irtool.syntax.op_forms import name_today, op_form
from irtool.syntax.tables import (
    APPEND,
    FORM_START,
    IGNORE,
    SPANS,
    START_LIST,
    Rule,
    State,
    Tables,
    Terminal,
    expected_terminals,
)
from irtool.syntax.tokens import ReadError, Token

# Refuses endless opening brackets early. The limits on regions and on attributes keep valid input well below it.
_MAX_STACK: Final = 20_000
_MAX_LINES: Final = 256  # In one token, so that the matches of a long function are not all held at once.
_MAX_UNCOUNTED_EXPANSION: Final = 1024  # A span whose aliases stand for more is parsed, and so counted, each time.
_MARKS: Final = frozenset("()[]<>},:=")  # Each is always a lexeme by itself.


class Line:
    """An op on one line: its match, the groups of that, and the value of its span."""

    __slots__ = ("groups", "match", "tail")

    def __init__(self, match: Any, groups: tuple[Any, ...], tail: Any) -> None:
        self.match = match
        self.groups = groups
        self.tail = tail


class Parser:
    """Parses one source. It is the first argument of every builder. `position` is that of the last token."""

    def __init__(self, source: ir.Source, grammar: Grammar) -> None:
        self.source = source
        self.grammar = grammar
        self.position = 0
        self.expansion = 0
        """The length of what aliases have stood for so far."""
        self._spans: dict[str, dict[str, Any]] = {start: {} for start in SPANS.values()}

    def parse(self, start: str, position: int = 0) -> Any:
        """The value of the source as the start symbol `start`."""
        try:
            return self.run(self.grammar.core, start, self.source.text, position, len(self.source.text))[0]
        except ReadError as error:
            raise self.located(error) from None

    def located(self, error: ReadError) -> ir.Error:
        notes = [ir.diagnose(self.source, error.note[0], "note", error.note[1])] if error.note else []
        return ir.Error([ir.diagnose(self.source, error.position, "error", error.message, notes)])

    def run(self, tables: Tables, start: str, text: str, position: int, stop: int) -> tuple[Any, int]:
        """The value of a part of `text`, and the end of its last token."""
        first, last = tables.starts[start]
        state, final = tables.state(first).unpacked(), tables.state(last)
        # Both stacks only grow, and `top` says how much of them is in use: shrinking a list is slow.
        stack = [state]
        values: list[Any] = [None]
        top = 0
        end = position
        while True:
            position = self._skip(text, end, stop)
            token = self._token(state, text, position, stop)
            move = state.moves.get(token.terminal)
            while isinstance(move, Rule):
                top -= move.length
                value = self._reduce(move, values, top + 1)
                state = stack[top].gotos[move.origin]
                if state is final and position == stop:
                    return value, end
                top = _push(stack, values, top, state, value)
                move = state.moves.get(token.terminal)
            if move is None:
                expected = expected_terminals(stack[: top + 1])
                place, message = syntax_error(self.grammar, text, end, position, stop, expected)
                raise ReadError(place, message)
            if top > _MAX_STACK:
                raise ReadError(position, "brackets are nested too deeply")
            state, value = move, token
            if token.value is not None:
                if token.terminal == "$DIALECT":
                    entry, state = self._enter_dialect(token)
                    top = _push(stack, values, top, entry, None)
                elif token.terminal != "$OP_LINE":
                    value = token.value
            top = _push(stack, values, top, state, value)
            end = token.end

    def _skip(self, text: str, position: int, stop: int) -> int:
        """Goes past white space and comments. Most gaps are one space or none, which need no pattern."""
        if position < stop and text[position] == " ":
            position += 1
        if position < stop and (ord(text[position]) <= ord(" ") or text[position] == "/"):
            position = self.grammar.skip(text, position, stop).end()
        return position

    def _token(self, state: State, text: str, position: int, stop: int) -> Token:
        if position == stop:
            return Token("$END", text, position, position)
        first = text[position]
        candidates = state.contextual.get(first)
        if candidates is not None:
            for terminal in candidates:
                token = self._contextual_token(terminal, text, position, stop)
                if token is not None:
                    self.position = position
                    return token
        self.position = position
        if first in _MARKS:
            return Token(first, text, position, position + 1)
        match = self.grammar.lexeme(text, position, stop)
        lexeme: str = match[0]
        if lexeme in state.moves:
            return Token(lexeme, text, position, match.end(), match)
        kind: str = match.lastgroup or ""
        if kind == "WORD" and "$DIALECT" in state.moves:
            op_name = name_today(lexeme, is_keyword=True)
            if op_form(op_name).custom:
                return Token("$DIALECT", text, position, match.end(), match, op_name)
        return Token("$" + kind, text, position, match.end(), match)

    def _contextual_token(self, terminal: Terminal, text: str, position: int, stop: int) -> Token | None:
        match = terminal.match(text, position, stop)
        if match is None:
            return None
        value = None
        if terminal.span_start:
            value = self._span(terminal, match, match[terminal.span_group])
            if value is None:
                return None
            if terminal.name == "$OP_LINE":
                lines = self._lines_from(terminal, Line(match, match.groups(), value), text, stop)
                match, value = lines[-1].match, lines
        return Token(terminal.name, text, position, match.end(), match, value)

    def _enter_dialect(self, keyword: Token) -> tuple[State, State]:
        """The states of the keyword's dialect before and after it."""
        form = op_form(keyword.value)
        assert form.syntax and form.custom
        tables = self.grammar.tables_of(form.syntax)
        entry = tables.state(tables.starts[FORM_START][0]).unpacked()
        following = entry.moves.get(f"${form.custom.terminal}")
        if not isinstance(following, State):
            raise ReadError(keyword, f"the grammar of '{form.syntax.name}' has no form for {form.custom.terminal}")
        return entry, following

    def _reduce(self, rule: Rule, values: list[Any], first: int) -> Any:
        """The value of a rule whose children start at `values[first]`."""
        if rule.action == APPEND:
            items: list[Any] = values[first]
            items.append(values[first + rule.length - 1])
            return items
        if rule.action == START_LIST:
            return [values[first]] if rule.length else []
        if rule.action == IGNORE:
            return None
        parts: list[Any] = [] if rule.builder is None else [self]
        for index in rule.parts:
            parts.append(None if index < 0 else values[first + index])
        if rule.builder is not None:
            return rule.builder(*parts)
        if len(parts) > 1:
            return tuple(parts)
        return parts[0] if parts else None

    def _lines_from(self, terminal: Terminal, line: Line, text: str, stop: int) -> list[Line]:
        """A run of op lines. They make one token, since most of a model is such runs."""
        lines = [line]
        while len(lines) < _MAX_LINES:
            match = terminal.match(text, line.match.end(len(line.groups)), stop)  # The last group is the gap after it.
            if match is None:
                break
            groups: tuple[Any, ...] = match.groups()
            tail = self._span(terminal, match, groups[terminal.span_group - 1])
            if tail is None:
                break
            line = Line(match, groups, tail)
            lines.append(line)
        return lines

    def _span(self, terminal: Terminal, match: Any, text: str) -> Any:
        """The value of a span, or None when its text is not a whole one of its start symbol."""
        known = self._spans[terminal.span_start]
        value = known.get(text)
        if value is None and text not in known:
            position: int = match.start(terminal.span_group)
            stop, expansion = position + len(text), self.expansion
            try:
                value, end = self.run(self.grammar.core, terminal.span_start, match.string, position, stop)
            except ReadError:
                end = -1
            value = value if end == stop else None
            if self.expansion - expansion < _MAX_UNCOUNTED_EXPANSION:
                known[text] = value
        return value


def _push(stack: list[State], values: list[Any], top: int, state: State, value: Any) -> int:
    top += 1
    if top == len(stack):
        stack.append(state.unpacked())
        values.append(value)
    else:
        stack[top] = state.unpacked()
        values[top] = value
    return top
