"""The LALR tables that table_builder.py writes. States are unpacked when first reached, since a file uses few.

A terminal goes by its text if it is a literal, and otherwise by `$` and its name.
"""

import re
from collections.abc import Callable, Mapping
from sys import intern
from typing import Any, Final

from irtool.syntax.dialect import Builder

# The start symbol that the text of each span is parsed from.
SPANS = {
    "$OP_LINE": "op_tail",
    "$SIGNATURE_SPAN": "signature",
    "$ANNOTATION_SPAN": "annotation",
    "$TENSOR_SPAN": "tensor_type",
    "$DICTIONARY_SPAN": "entries",
    "$PROPERTIES_SPAN": "entries",
}
# The start symbol under which a dialect's tables list the state that expects the keyword of a custom form.
FORM_START = "form"

PASS_ON: Final = 0
START_LIST: Final = 1
APPEND: Final = 2
IGNORE: Final = 3
_ACTIONS: Final = {"empty": START_LIST, "first": START_LIST, "append": APPEND, "ignore": IGNORE}

Matcher = Callable[[str, int, int], Any]


class Rule:
    """Its value is made by `builder` from `parts`, or else by `action`, which is one of the parser's own.

    `parts` are positions among the rule's children, with -1 for an optional one that is left out.
    """

    __slots__ = ("action", "builder", "length", "origin", "parts")

    def __init__(self, row: str, builders: Mapping[str, Builder]) -> None:
        origin, length, action, *parts = row.split(" ")
        self.origin = intern(origin)
        self.length = int(length)
        self.action = _ACTIONS.get(action, PASS_ON)
        self.builder = builders.get(action)
        self.parts = [int(part) for part in parts]


class Terminal:
    """One that is tried only where the grammar allows it. `span_start` is empty unless it is a span."""

    __slots__ = ("_matcher", "first_characters", "name", "pattern", "span_group", "span_start")

    def __init__(self, row: str) -> None:
        name, first_characters, pattern = row.split("\t")
        self.name = intern(name)
        self.first_characters = unescaped(first_characters)
        self.pattern = pattern
        self.span_start = SPANS.get(name, "")
        self.span_group = 0
        self._matcher: Matcher | None = None

    def match(self, text: str, position: int, stop: int) -> Any:
        if self._matcher is None:
            pattern = re.compile(unescaped(self.pattern), re.ASCII)
            self.span_group = pattern.groupindex.get("span", 0)
            self._matcher = pattern.match
        return self._matcher(text, position, stop)


class State:
    """`moves` has, for a terminal, the state to shift to or the rule to reduce by."""

    __slots__ = ("contextual", "gotos", "is_unpacked", "moves", "number", "tables")

    def __init__(self, tables: "Tables", number: int) -> None:
        self.tables = tables
        self.number = number
        self.is_unpacked = False
        self.moves: dict[str, State | Rule] = {}
        self.gotos: dict[str, State] = {}
        self.contextual: dict[str, list[Terminal]] = {}
        """By the next character."""

    def unpacked(self) -> "State":
        if not self.is_unpacked:
            self.tables.unpack(self)
        return self


class Tables:
    def __init__(self, text: str, builders: Mapping[str, Builder]) -> None:
        sections = [section.split("\n") for section in text.split("\n\n")]
        _, starts, terminals, self._rule_rows, self._lookaheads, self._state_rows, lexemes = sections
        self.starts = {name: (int(start), int(end)) for name, start, end in map(str.split, starts)}
        self.ignored, self.lexeme = unescaped(lexemes[0]), unescaped(lexemes[1])
        self._terminals = [Terminal(row) for row in terminals]
        self._builders = builders
        self._states: dict[int, State] = {}
        self._rules: dict[int, Rule] = {}

    def state(self, number: int) -> State:
        return self._states.get(number) or self._states.setdefault(number, State(self, number))

    def unpack(self, state: State) -> None:
        shifts, gotos, reductions = self._state_rows[state.number].split("\t")
        moves: dict[str, State | Rule] = {}
        for rule, lookaheads in _pairs(reductions):
            moves.update(dict.fromkeys(self._lookaheads[lookaheads].split(" "), self._rule(int(rule))))
        for terminal, target in _pairs(shifts):
            moves[terminal] = self.state(target)
        contextual: dict[str, list[Terminal]] = {}
        for candidate in self._terminals:
            if candidate.name in moves:
                for character in candidate.first_characters:
                    contextual.setdefault(character, []).append(candidate)
        state.gotos = {origin: self.state(target) for origin, target in _pairs(gotos)}
        state.contextual = contextual
        state.moves = moves
        state.is_unpacked = True

    def _rule(self, number: int) -> Rule:
        if number not in self._rules:
            self._rules[number] = Rule(self._rule_rows[number], self._builders)
        return self._rules[number]


def expected_terminals(stack: list[State]) -> list[str]:
    """The terminals that can come next. LALR merges states, so one may also list those of other contexts."""
    return [terminal for terminal in stack[-1].moves if _accepts(stack[:], terminal)]


def _accepts(stack: list[State], terminal: str) -> bool:
    while isinstance(move := stack[-1].unpacked().moves.get(terminal), Rule):
        del stack[len(stack) - move.length :]
        stack.append(stack[-1].gotos[move.origin])
    return move is not None


def _pairs(row: str) -> list[tuple[str, int]]:
    words = row.split()
    return [(intern(words[index]), int(words[index + 1])) for index in range(0, len(words), 2)]


def unescaped(text: str) -> str:
    return text.encode().decode("unicode_escape")
