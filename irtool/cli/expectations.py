"""`-verify-diagnostics`: matching diagnostics against comments such as `// expected-error @+1 {{text}}`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irtool import ir

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|warning|note|remark)(?P<is_pattern>-re)?[ \t]*+"
    r"(?:@(?P<place>[+-]\d{1,9}|above|below|unknown))?[ \t]*+\{\{(?P<rest>.*)"
)
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class Expectation(NamedTuple):
    """`position` is that of the comment, and `line` that of the diagnostic: 0 for one that has no line."""

    severity: str
    text: str
    pattern: re.Pattern[str] | None
    position: int
    line: int

    def matches(self, message: str) -> bool:
        return bool(self.pattern.search(message)) if self.pattern else self.text in message


def mismatches(source: ir.Source, diagnostics: Iterable[ir.Diagnostic], allows_others: bool) -> list[ir.Diagnostic]:
    """An error for each diagnostic that was not expected, and each that was and did not come. Notes may go unsaid.

    A diagnostic meets one expectation only, but may repeat.
    """
    expectations = list(_read_expectations(source))
    by_line: dict[int, list[Expectation]] = {}
    for expectation in expectations:
        by_line.setdefault(expectation.line, []).append(expectation)
    met: set[Expectation] = set()
    errors = []
    for diagnostic in (each for head in diagnostics for each in (head, *head.notes)):
        severity, message = diagnostic.severity, diagnostic.message
        line = diagnostic.line if diagnostic.file == source.name else 0
        similar = [each for each in by_line.get(line, ()) if each.matches(message)]
        exact = [each for each in similar if each.severity == severity]
        met.update([each for each in exact if each not in met][:1])
        if not exact and severity != "note" and not allows_others:
            complaint = f"unexpected {severity}: {message}"
            if similar:
                complaint = f"'{severity}' diagnostic emitted when expecting a '{similar[0].severity}'"
            errors.append(diagnostic._replace(severity="error", message=complaint, notes=()))
    return errors + [
        ir.diagnose(source, each.position, "error", f'expected {each.severity} "{each.text}" was not produced')
        for each in expectations
        if each not in met
    ]


def _read_expectations(source: ir.Source) -> Iterator[Expectation]:
    """As in MLIR, a line that goes on after the closing braces expects nothing."""
    matches = [match for match in _EXPECTATION.finditer(source.text) if match["rest"].rstrip().endswith("}}")]
    comments = {source.line_and_column(match.start())[0]: match for match in matches}
    # `@above` and `@below` mean the nearest line that holds no expectation.
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    for line in comments:
        above[line] = above.get(line - 1, line - 1)
    for line in reversed(comments):
        below[line] = below.get(line + 1, line + 1)
    for line, comment in comments.items():
        place = comment["place"] or "+0"
        target = {"above": above[line], "below": below[line], "unknown": 0}.get(place)
        text = comment["rest"].rstrip().removesuffix("}}")
        try:
            pattern = _compile(text) if comment["is_pattern"] else None
        except re.error as error:
            raise ir.Error([ir.diagnose(source, comment.start(), "error", f"invalid expectation: {error}")]) from None
        target = line + int(place) if target is None else target
        yield Expectation(comment["severity"], text, pattern, comment.start(), target)


def _compile(text: str) -> re.Pattern[str]:
    """Only the parts of `text` in double braces are regular expressions."""
    parts = re.split(r"\{\{(.*?)\}\}(?!\})", text)
    if any("{{" in literal for literal in parts[::2]):
        raise re.error("found start of regex with no end '}}'")
    pieces = [f"(?:{_from_posix(part)})" if index % 2 else re.escape(part) for index, part in enumerate(parts)]
    return re.compile("".join(pieces))


def _from_posix(pattern: str) -> str:
    for name, members in _POSIX_CLASSES.items():
        pattern = pattern.replace(f"[:{name}:]", members)
    return pattern
