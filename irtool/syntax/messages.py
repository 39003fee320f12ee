"""Words for a syntax error."""

from collections.abc import Collection

from irtool.syntax.op_forms import KEYWORDS
from irtool.syntax.tables import tables

# A terminal that shows what could have come next, and the others that this description covers.
_PHRASES = [
    ("MODULE", "an operation", ""),
    ("UNIT", "an attribute value", "WORD STRING INTEGER SYMBOL LPAR LSQB LBRACE"),
    ("TENSOR", "a type", "WORD LPAR"),
    ("CALLSITE", "a location", "STRING"),
    ("NUMBERS", "a number", ""),
    ("VALUES", "an SSA value", "VALUE"),
    ("VALUE", "an SSA value", ""),
    ("BLOCK_NAME", "a block name", ""),
    ("SYMBOL", "a symbol name", ""),
    ("INTEGER", "an integer", ""),
    ("WORD", "a name", ""),
    ("STRING", "a string", ""),
]
_SHOWN_LENGTH = 40


def syntax_error(text: str, previous_end: int, position: int, stop: int, expected: Collection[str]) -> tuple[int, str]:
    """Where to point and what to say, when what stands at `position` is none of the `expected` terminals."""
    if position >= stop:
        return previous_end, f"expected {_describe(expected)}, but the input ends"
    lexeme = tables().lexeme(text, position, stop)
    found = lexeme[0][:_SHOWN_LENGTH]
    if found == '"':
        return position, "expected '\"' to end the string literal on its line"
    starts_line = previous_end == 0 or "\n" in text[previous_end:position]
    if lexeme.lastgroup == "WORD" and "MODULE" in expected and found not in KEYWORDS:
        return position, (
            f"custom op '{found}' is unknown; print the file in generic form (-mlir-print-op-generic) and read that"
        )
    if lexeme.lastgroup == "VALUE" and "MODULE" in expected:
        return position, "expected '=' after SSA name"
    # What is missing belongs at the end of the previous line, which is where MLIR points too.
    place = previous_end if starts_line and previous_end and "MODULE" not in expected else position
    return place, f"expected {_describe(expected)}, but found '{found}'"


def _describe(expected: Collection[str]) -> str:
    left = set(expected)
    phrases = []
    for terminal, phrase, covered in _PHRASES:
        if terminal in left:
            phrases.append(phrase)
            left -= {*covered.split(), *(("STRING",) if terminal == "MODULE" else ())}
            if terminal == "UNIT":
                left.discard("TENSOR")
    literals = [text for text, terminal in tables().literals.items() if terminal in left]
    marks = [text for text in literals if len(text) <= 2 and not text.isalpha()]
    choices = phrases + [f"'{text}'" for text in sorted(marks if phrases else literals)] or ["the end of the input"]
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
