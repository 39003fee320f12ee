"""String literals and names. A literal holds bytes; those that are not UTF-8 are lone surrogates in a `str`."""

import re
from functools import lru_cache

_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.?)", re.DOTALL)
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_ESCAPES = {byte: f"\\{byte:02X}" for byte in [*range(32), 34, *range(127, 256)]} | {92: "\\\\"}
_needs_escapes = re.compile(r"[^ !#-[\]-~]").search
_is_bare = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII).fullmatch


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    if len(escape[1]) == 2:
        return bytes([int(escape[1], 16)])
    if escape[1] not in _NAMED_ESCAPES:
        raise ValueError("unknown escape in string literal")
    return _NAMED_ESCAPES[escape[1]]


def unquote(literal: str) -> str:
    """The value of a quoted string or a bare name. Raises ValueError for a bad escape."""
    text = literal[1:-1] if literal.startswith('"') else literal
    if text.isascii() and "\\" not in text:
        return text
    return _ESCAPE.sub(_escaped_byte, text.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")


def quote(text: str) -> str:
    if _needs_escapes(text):
        text = text.encode("utf-8", "surrogateescape").decode("latin-1").translate(_ESCAPES)
    return f'"{text}"'


@lru_cache(maxsize=1024)
def bare_or_quoted(name: str) -> str:
    return name if _is_bare(name) else quote(name)
