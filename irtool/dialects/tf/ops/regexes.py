"""Regular expressions. RE2 runs them, as in TensorFlow, so a match takes linear time."""

import re
from functools import lru_cache
from typing import Any

from irtool.opdefs.common_rules import scalars, unchanged
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, Tensor
from irtool.values import Array, NoValues, OpFails
from irtool.values.lazy import LazyModule
from irtool.values.texts import encoded, mapped

_re2: Any = LazyModule("re2")
_ONE_CHARACTER = rb"(?s)[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|.|"

rule("StaticRegexFullMatch StaticRegexReplace")(unchanged)


@rule("RegexFullMatch RegexReplace")
def regex(input: Tensor, *patterns: Tensor) -> Shape:
    scalars(*patterns)
    return input.shape


@lru_cache(maxsize=256)
def compiled(pattern: bytes) -> Any:
    options = _re2.Options()
    options.log_errors = False
    try:
        return _re2.compile(pattern, options)
    except _re2.error:
        raise OpFails(f"Invalid pattern: {pattern[:200]!r}") from None


@values("RegexFullMatch StaticRegexFullMatch")
def full_match(texts: Array, given: Array = None, *, pattern: str = "") -> Array:
    matcher = compiled(encoded(pattern) if given is None else given.item())
    return mapped(lambda text: matcher.fullmatch(text) is not None, texts)


@values("RegexReplace StaticRegexReplace")
def replace(texts: Array, *given: Array, pattern: str = "", rewrite: str = "", replace_global: bool) -> Array:
    source, template = [each.item() for each in given] or map(encoded, (pattern, rewrite))
    matcher, pieces = compiled(source), _template_pieces(template)
    if any(isinstance(piece, int) and piece > matcher.groups for piece in pieces):
        return texts
    return mapped(lambda text: _replaced(text, matcher, pieces, replace_global), texts)


def _template_pieces(template: bytes) -> list[bytes | int]:
    """Literal text, and the numbers of groups."""
    pieces: list[bytes | int] = []
    for position, piece in enumerate(re.split(rb"(?s)\\(.?)", template)):
        is_escape = position % 2 == 1
        if is_escape and piece != b"\\" and not piece.isdigit():
            raise NoValues("with an invalid escape in the rewrite")
        pieces.append(int(piece) if is_escape and piece.isdigit() else piece)
    return pieces


def _replaced(text: bytes, matcher: Any, pieces: list[bytes | int], is_global: bool) -> bytes:
    """Unlike Python's `sub`, RE2 takes no empty match at the end of the match before."""
    parts, copied, start, last_end = [], 0, 0, -1
    while start <= len(text) and (found := matcher.search(text, start)):
        if found.end() == last_end:
            character = re.compile(_ONE_CHARACTER).match(text, start)
            start = max(start + 1, character.end() if character else 0)
            continue
        parts.append(text[copied : found.start()])
        parts += [found.group(piece) or b"" if isinstance(piece, int) else piece for piece in pieces]
        copied = start = last_end = found.end()
        if not is_global:
            break
    return b"".join([*parts, text[copied:]])
