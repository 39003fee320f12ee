"""Write irtool/syntax/grammar.json: Lark's LALR tables for grammar.lark, so that no ordinary run builds them."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from re import _compiler as regex_compiler  # type: ignore[attr-defined]
from re import _parser as regex_parser
from typing import Any

from lark import Lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

from irtool.syntax.tables import START_SYMBOLS, TABLES_PATH


def rule_row(rule: Rule) -> list[Any]:
    """Its name, its length, its method, and where its named parts stand (None for an omitted optional one)."""
    symbols = iter(enumerate(rule.expansion))
    parts: list[int | None] = []
    for is_omitted in rule.options.empty_indices or [False] * len(rule.expansion):
        index, symbol = (None, None) if is_omitted else next(symbols)
        if rule.options.keep_all_tokens or not getattr(symbol, "filter_out", False):
            parts.append(index)
    return [str(rule.origin.name), len(rule.expansion), rule.alias and str(rule.alias), parts]


def skip_unit_rules(states: dict[int, dict[str, tuple[Any, Any]]], ends: Collection[int]) -> None:
    """Where a shift can only be followed by a rule like `type: TENSOR_SPAN`, go straight to the state after that."""
    for actions in states.values():
        for symbol in actions:
            while actions[symbol][0] is Shift and len(moves := set(states[actions[symbol][1]].values())) == 1:
                action, rule = moves.pop()
                if action is Shift or rule_row(rule)[1:] != [1, None, [0]] or actions[rule.origin.name][1] in ends:
                    break
                actions[symbol] = actions[rule.origin.name]


def first_characters(pattern: str) -> str:
    """The ASCII characters that a match can start with."""
    expression = regex_parser.parse(pattern, re.ASCII)
    return "".join(character for character in map(chr, range(128)) if can_start(expression, character))


def can_start(expression: Any, character: str) -> bool:
    for item in expression:
        kind, alone = item[0].name, regex_parser.SubPattern(expression.state, [item])
        inner = item[1][1] if kind == "BRANCH" else [item[1][-1]] if kind.endswith(("REPEAT", "PATTERN")) else []
        if any(can_start(part, character) for part in inner):
            return True
        if alone.getwidth()[0]:
            return not inner and bool(regex_compiler.compile(alone, re.ASCII).match(character))
    return False


def tables() -> str:
    grammar = Path(TABLES_PATH).with_suffix(".lark").read_text(encoding="utf-8")
    lark = Lark(grammar, parser="lalr", start=list(START_SYMBOLS))
    table = lark.parser.parser._parse_table
    skip_unit_rules(table.states, table.end_states.values())
    rules = {rule: index for index, rule in enumerate(lark.rules)}

    # Lark numbers states in an order that varies from run to run, so they are numbered again, breadth first.
    order = [table.start_states[start] for start in START_SYMBOLS]
    for state in order:
        targets = [target for _, (action, target) in sorted(table.states[state].items()) if action is Shift]
        order += [target for target in dict.fromkeys(targets) if target not in order]
    symbols = sorted({symbol for actions in table.states.values() for symbol in actions})
    states = []
    for state in order:
        moves = {
            symbols.index(symbol): order.index(target) if action is Shift else ~rules[target]
            for symbol, (action, target) in sorted(table.states[state].items())
        }
        states.append(" ".join(f"{symbol} {move}" for symbol, move in moves.items()))

    patterns = [terminal for terminal in lark.terminals if terminal.pattern.type == "re"]
    patterns.sort(key=lambda terminal: -terminal.priority)
    contextual = {term.name: term.pattern.to_regexp() for term in patterns if term.priority}
    data = {
        "literals": {term.pattern.value: term.name for term in lark.terminals if term.pattern.type == "str"},
        "ignored": lark.get_terminal(lark.ignore_tokens[0]).pattern.to_regexp(),
        "lexemes": {
            term.name: term.pattern.to_regexp()
            for term in patterns
            if not term.priority and term.name not in lark.ignore_tokens
        },
        "contextual": contextual,
        "first_characters": {name: first_characters(pattern) for name, pattern in contextual.items()},
        "starts": {start: order.index(table.start_states[start]) for start in START_SYMBOLS},
        "ends": {start: order.index(table.end_states[start]) for start in START_SYMBOLS},
        "symbols": symbols,
        "rules": list(map(rule_row, rules)),
        "states": states,
    }
    return json.dumps(data, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    Path(TABLES_PATH).write_text(tables(), encoding="utf-8")
