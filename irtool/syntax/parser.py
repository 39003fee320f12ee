"""Runs the LALR tables over a text, and calls a rule's builder as it recognises the rule."""

from typing import Any, Final

from irtool import ir
from irtool.syntax.grammar import Grammar
from irtool.syntax.messages import syntax_error
from irtool.syntax.op_forms import name_today, op_form
from irtool.syntax.tables import FORM_START, SPANS, Rule, State, Tables, Terminal, expected_terminals
from irtool.syntax.tokens import ReadError, Token

# Refuses endless opening brackets early. The limits on regions and on attributes keep valid input well below it.
_MAX_STACK: Final = 20_000
_MAX_LINES: Final = 256  # In one token, so that the matches of a long function are not all held at once.
_MAX_UNCOUNTED_EXPANSION: Final = 1024  # A span whose aliases stand for more is parsed, and so counted, each time.
_MARKS: Final = "()[]<>},:="  # Each is always a lexeme by itself.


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
        stack = [state]
        values: list[Any] = []
        end = position
        while True:
            position = self._skip(text, end, stop)
            token = self._token(state, text, position, stop)
            move = state.moves.get(token.terminal)
            while isinstance(move, Rule):
                value = self._reduce(move, values)
                for _ in range(move.length):
                    values.pop()
                    stack.pop()
                state = stack[-1].gotos[move.origin]
                if state is final and position == stop:
                    return value, end
                stack.append(state.unpacked())
                values.append(value)
                move = state.moves.get(token.terminal)
            if move is None:
                place, message = syntax_error(self.grammar, text, end, position, stop, expected_terminals(stack))
                raise ReadError(place, message)
            if len(stack) > _MAX_STACK:
                raise ReadError(position, "brackets are nested too deeply")
            if token.terminal == "$DIALECT":
                entry, move = self._enter_dialect(token)
                stack.append(entry)
                values.append(None)
                values.append(token)
            else:
                values.append(token if token.value is None or token.terminal == "$OP_LINE" else token.value)
            state = move.unpacked()
            stack.append(state)
            end = token.end

    def _skip(self, text: str, position: int, stop: int) -> int:
        """Goes past white space and comments. Most gaps are one space or none, which need no pattern."""
        if position < stop and text[position] == " ":
            position += 1
        if position < stop and (text[position] <= " " or text[position] == "/"):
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
        if match.lastgroup == "WORD" and "$DIALECT" in state.moves:
            op_name = name_today(lexeme, is_keyword=True)
            if op_form(op_name).custom:
                return Token("$DIALECT", text, position, match.end(), match, op_name)
        return Token(f"${match.lastgroup}", text, position, match.end(), match)

    def _contextual_token(self, terminal: Terminal, text: str, position: int, stop: int) -> Token | None:
        match = terminal.match(text, position, stop)
        if match is None:
            return None
        value = None
        if terminal.span_start:
            value = self._span(terminal.span_start, match)
            if value is None:
                return None
            if terminal.name == "$OP_LINE":
                value = self._lines_from(terminal, match, value, stop)
                match = value[-1][0]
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

    def _reduce(self, rule: Rule, values: list[Any]) -> Any:
        """The value of a rule whose children end `values`."""
        base = len(values) - rule.length
        if rule.builder is None:
            if rule.action == "append":
                values[base].append(values[-1])
                return values[base]
            if rule.action == "first" or rule.action == "empty":
                return values[base:]
            if rule.action == "ignore":
                return None
        parts = [None if index < 0 else values[base + index] for index in rule.parts]
        if rule.builder is not None:
            return rule.builder(self, *parts)
        if len(parts) > 1:
            return tuple(parts)
        return parts[0] if parts else None

    def _lines_from(self, terminal: Terminal, match: Any, tail: Any, stop: int) -> list[tuple[Any, Any]]:
        """A run of op lines, each with the value of its span. They make one token: most of a model is such runs."""
        lines = [(match, tail)]
        text = match.string
        for _ in range(_MAX_LINES):
            match = terminal.match(text, match.end("gap"), stop)
            if match is None or (tail := self._span(terminal.span_start, match)) is None:
                break
            lines.append((match, tail))
        return lines

    def _span(self, start: str, match: Any) -> Any:
        """The value of a span, or None when its text is not a whole `start`."""
        text, known = match["span"], self._spans[start]
        value = known.get(text)
        if value is None and text not in known:
            position, stop = match.span("span")
            expansion = self.expansion
            try:
                value, end = self.run(self.grammar.core, start, match.string, position, stop)
            except ReadError:
                end = -1
            value = value if end == stop else None
            if self.expansion - expansion < _MAX_UNCOUNTED_EXPANSION:
                known[text] = value
        return value
