"""Has Lark build the LALR tables of a grammar, and writes them as the text that tables.py reads."""

import re
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any

from lark import Lark
from lark.exceptions import LarkError
from lark.parsers.lalr_analysis import Shift

from irtool import ir
from irtool.syntax.tables import FORM_START

# For each state and symbol, the kind of move, and the state or rule that it goes to.
Moves = dict[int, dict[str, tuple[Any, Any]]]


def build_tables(heading: str, grammar: str, starts: Sequence[str]) -> str:
    """Only the states that `starts` lead to are kept."""
    symbols = [start for start in starts if start != FORM_START]
    try:
        lark = Lark(grammar, parser="lalr", start=list(dict.fromkeys(["file", *symbols])))
    except LarkError as error:
        raise ir.Error(f"invalid grammar of a dialect: {' '.join(str(error).split())}") from error
    table = lark.parser.parser._parse_table
    states: Moves = table.states
    _skip_unit_rules(states, table.end_states.values())
    bounds = {start: (table.start_states[start], table.end_states[start]) for start in symbols}
    if FORM_START in starts:
        moves = [moves["_DIALECT"] for moves in states.values() if "_DIALECT" in moves]
        entry = next(target for action, target in moves if action is Shift)
        bounds[FORM_START] = entry, entry
    numbers = _numbered(states, [start for start, _ in bounds.values()])

    literals = {term.name: term.pattern.value for term in lark.terminals if term.pattern.type == "str"}
    rules: dict[str, int] = {}
    lookaheads: dict[str, int] = {}
    state_rows = [_state_row(states[state], numbers, literals, rules, lookaheads) for state in numbers]
    contextual, lexemes = _terminal_rows(lark, literals.values())
    start_rows = [f"{name} {numbers[start]} {numbers[end]}" for name, (start, end) in bounds.items()]
    sections = [[heading], start_rows, contextual, [*rules], [*lookaheads], state_rows, lexemes]
    return "\n\n".join("\n".join(rows) for rows in sections) + "\n"


def _numbered(states: Moves, starts: list[int]) -> dict[int, int]:
    """Lark numbers states in an order that varies from run to run, so they are numbered again, breadth first."""
    order = starts[:]
    numbers = {state: number for number, state in enumerate(order)}
    for state in order:
        for _, (action, target) in sorted(states[state].items()):
            if action is Shift and target not in numbers:
                numbers[target] = len(order)
                order.append(target)
    return numbers


def _state_row(
    moves: dict[str, tuple[Any, Any]],
    numbers: dict[int, int],
    literals: dict[str, str],
    rules: dict[str, int],
    lookaheads: dict[str, int],
) -> str:
    """Shifts, gotos and reductions. Rules and sets of lookaheads are numbered as they are met."""
    shifts, gotos = [], []
    reductions: dict[str, list[str]] = {}
    for symbol, (action, target) in sorted(moves.items()):
        terminal = literals.get(symbol) or f"${symbol.lstrip('$_')}"
        if action is not Shift:
            reductions.setdefault(_rule_row(target), []).append(terminal)
        elif symbol.isupper():
            shifts.append(f"{terminal} {numbers[target]}")
        else:
            gotos.append(f"{symbol} {numbers[target]}")
    pairs = [
        f"{rules.setdefault(rule, len(rules))} {lookaheads.setdefault(' '.join(terminals), len(lookaheads))}"
        for rule, terminals in reductions.items()
    ]
    return "\t".join([" ".join(shifts), " ".join(gotos), " ".join(pairs)])


def _parts(rule: Any) -> list[int]:
    """Where a rule's named parts stand among its children, with -1 for an optional one that is left out."""
    symbols = iter(enumerate(rule.expansion))
    parts = []
    for is_omitted in rule.options.empty_indices or [False] * len(rule.expansion):
        index, symbol = (-1, None) if is_omitted else next(symbols)
        if rule.options.keep_all_tokens or not getattr(symbol, "filter_out", False):
            parts.append(index)
    return parts


def _rule_row(rule: Any) -> str:
    return " ".join(map(str, [rule.origin.name, len(rule.expansion), rule.alias or "pass_on", *_parts(rule)]))


def _skip_unit_rules(states: Moves, ends: Collection[int]) -> None:
    """Where a shift can only be followed by a rule like `type: TENSOR_SPAN`, go straight to the state after that."""
    for moves in states.values():
        for symbol in moves:
            while moves[symbol][0] is Shift and len(following := set(states[moves[symbol][1]].values())) == 1:
                action, rule = following.pop()
                if action is Shift or rule.alias or len(rule.expansion) != 1 or _parts(rule) != [0]:
                    break
                if moves[rule.origin.name][1] in ends:
                    break
                moves[symbol] = moves[rule.origin.name]


def _terminal_rows(lark: Lark, literals: Collection[str]) -> tuple[list[str], list[str]]:
    """A row for each contextual terminal, in the order to try them; and the patterns of gaps and of lexemes."""
    patterns = [terminal for terminal in lark.terminals if terminal.pattern.type == "re"]
    patterns.sort(key=lambda terminal: -terminal.priority)
    contextual, lexemes = [], []
    for terminal in patterns:
        pattern = _with_ranges(terminal.pattern.to_regexp())
        if terminal.priority:
            name = terminal.name.lstrip("_")
            contextual.append(f"${name}\t{_escaped(_first_characters(pattern))}\t{_escaped(pattern)}")
        elif terminal.name not in lark.ignore_tokens:
            lexemes.append(f"(?P<{terminal.name}>{pattern})")
    marks = sorted(re.escape(text) for text in literals if len(text) > 1 and not text[-1].isalnum())
    ignored = lark.get_terminal(lark.ignore_tokens[0]).pattern.to_regexp()
    return contextual, [_escaped(f"(?:{ignored})?"), _escaped("|".join([*lexemes, *marks, "(?s:.)"]))]


def _with_ranges(pattern: str) -> str:
    """`re` tests a set of ranges by one bitmap, but `\\w` in a set by a call for each character."""
    return re.sub(r"(?<!\\)\[\\w(?!-[^]])", "[0-9A-Z_a-z", pattern)


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _first_characters(pattern: str) -> str:
    """The ASCII characters that a match can start with."""
    expression = import_module("re._parser").parse(pattern, re.ASCII)
    return "".join(character for character in map(chr, range(128)) if _can_start(expression, character))


def _can_start(expression: Any, character: str) -> bool:
    for item in expression:
        kind, alone = item[0].name, type(expression)(expression.state, [item])
        inner = item[1][1] if kind == "BRANCH" else [item[1][-1]] if kind.endswith(("REPEAT", "PATTERN")) else []
        if any(_can_start(part, character) for part in inner):
            return True
        if alone.getwidth()[0]:
            return not inner and bool(import_module("re._compiler").compile(alone, re.ASCII).match(character))
    return False
