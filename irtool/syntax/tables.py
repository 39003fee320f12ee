"""The grammar's LALR tables and terminals, as tools/generate_parse_tables.py wrote them.

States and patterns are unpacked when first reached, since one file uses few of them.
"""

import json
import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from lark.grammar import NonTerminal
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift

from irtool.syntax.memo import Memo
from irtool.syntax.op_forms import KEYWORDS

TABLES_PATH = os.path.join(os.path.dirname(__file__), "grammar.json")
# The start symbol that the text of each span is parsed from.
SPANS = {
    "OP_LINE": "op_tail",
    "SIGNATURE_SPAN": "signature",
    "ANNOTATION_SPAN": "annotation",
    "TENSOR_SPAN": "tensor_type",
    "DICTIONARY_SPAN": "entries",
    "PROPERTIES_SPAN": "entries",
}
START_SYMBOLS = ("file", "type", "attribute", "place", *dict.fromkeys(SPANS.values()))

# A terminal that is tried only where the grammar allows it: its name, its matcher, and a span's start symbol.
Contextual = tuple[str, Callable[[str, int, int], re.Match[str] | None], str | None]


class Rule:
    """What Lark's parser reads of a rule, and how to build its value: by `method`, from the children at `parts`."""

    __slots__ = ("expansion", "method", "origin", "parts")

    def __init__(self, origin: str, length: int, method: str | None, parts: list[int | None]) -> None:
        self.origin = NonTerminal(origin)
        self.expansion = range(length)
        self.method = method
        self.parts = parts


class Tables:
    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.states = Memo(self._actions)
        self.parse_table = IntParseTable(self.states, data["starts"], data["ends"])  # type: ignore[no-untyped-call]
        self.contextual = Memo(self._contextual)
        self._rules = [Rule(*row) for row in data["rules"]]
        self._terminals = Memo(self._terminal)
        self.literals: dict[str, str] = data["literals"]
        self.skip: Callable[..., Any] = re.compile(f"(?:{data['ignored']})?", re.ASCII).match

        lexemes = [f"(?P<{name}>{pattern})" for name, pattern in data["lexemes"].items()]
        marks = [re.escape(text) for text in self.literals if len(text) > 1 and not text[-1].isalnum()]
        self.lexeme: Callable[..., Any] = re.compile("|".join([*lexemes, *marks, "(?s:.)"]), re.ASCII).match

        # The terminals that a lexeme with this very text can be.
        self.spelled = {text: [name] for text, name in self.literals.items()}
        for keyword, (_, form) in KEYWORDS.items():
            self.spelled.setdefault(keyword, []).append(form)

    def expected(self, stack: list[int]) -> list[str]:
        """The terminals that can come next. LALR merges states, so one may also list those of other contexts."""
        return [symbol for symbol in self.states[stack[-1]] if symbol.isupper() and self._accepts(stack[:], symbol)]

    def _accepts(self, stack: list[int], terminal: str) -> bool:
        while terminal in self.states[stack[-1]]:
            action, rule = self.states[stack[-1]][terminal]
            if action is Shift:
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(self.states[stack[-1]][rule.origin.name][1])
        return False

    def _actions(self, state: int) -> dict[str, tuple[Any, Any]]:
        numbers = map(int, self._data["states"][state].split())
        return {
            self._data["symbols"][symbol]: (Shift, move) if move >= 0 else (Reduce, self._rules[~move])
            for symbol, move in zip(numbers, numbers, strict=True)
        }

    def _contextual(self, state: int) -> dict[str, list[Contextual]]:
        """The terminals to try in a state, by the next character."""
        candidates: dict[str, list[Contextual]] = {}
        for name, characters in self._data["first_characters"].items():
            if name in self.states[state]:
                for character in characters:
                    candidates.setdefault(character, []).append(self._terminals[name])
        return candidates

    def _terminal(self, name: str) -> Contextual:
        return name, re.compile(self._data["contextual"][name], re.ASCII).match, SPANS.get(name)


@cache
def tables() -> Tables:
    with open(TABLES_PATH, encoding="utf-8") as file:
        return Tables(json.load(file))
