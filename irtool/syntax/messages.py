"""Words for a syntax error."""

from collections.abc import Collection

from irtool.syntax.grammar import Grammar

# A terminal that shows what could have come next, and the others that this description covers.
_PHRASES = [
    ("$DIALECT", "an operation", "$STRING"),
    ("unit", "an attribute value", "$WORD $STRING $INTEGER $SYMBOL ( [ { tensor"),
    ("tensor", "a type", "$WORD ("),
    ("callsite", "a location", "$STRING"),
    ("$NUMBERS", "a number", ""),
    ("$VALUES", "an SSA value", "$VALUE"),
    ("$VALUE", "an SSA value", ""),
    ("$BLOCK_NAME", "a block name", ""),
    ("$SYMBOL", "a symbol name", ""),
    ("$INTEGER", "an integer", ""),
    ("$WORD", "a name", ""),
    ("$STRING", "a string", ""),
]
_SHOWN_LENGTH = 40


def syntax_error(
    grammar: Grammar, text: str, previous_end: int, position: int, stop: int, expected: Collection[str]
) -> tuple[int, str]:
    """Where to point and what to say, when what stands at `position` is none of the `expected` terminals."""
    if position >= stop:
        return previous_end, f"expected {_describe(expected)}, but the input ends"
    lexeme = grammar.lexeme(text, position, stop)
    found = lexeme[0][:_SHOWN_LENGTH]
    if found == '"':
        return position, "expected '\"' to end the string literal on its line"
    starts_line = previous_end == 0 or "\n" in text[previous_end:position]
    if lexeme.lastgroup == "WORD" and "$DIALECT" in expected:
        return position, unknown_form(found)
    if lexeme.lastgroup == "VALUE" and "$DIALECT" in expected:
        return position, "expected '=' after SSA name"
    # What is missing belongs at the end of the previous line, which is where MLIR points too.
    place = previous_end if starts_line and previous_end and "$DIALECT" not in expected else position
    return place, f"expected {_describe(expected)}, but found '{found}'"


def unknown_form(keyword: str) -> str:
    return f"custom op '{keyword}' is unknown; print the file in generic form (-mlir-print-op-generic) and read that"


def _describe(expected: Collection[str]) -> str:
    left = set(expected)
    phrases = []
    for terminal, phrase, covered in _PHRASES:
        if terminal in left:
            phrases.append(phrase)
            left -= set(covered.split())
    literals = [terminal for terminal in left if not terminal.startswith("$")]
    marks = [text for text in literals if len(text) <= 2 and not text.isalpha()]
    choices = phrases + [f"'{text}'" for text in sorted(marks if phrases else literals)] or ["the end of the input"]
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
