"""Between strings and code points."""

import codecs
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from irtool.dialects.tf.ops.ragged import check_row_splits
from irtool.dialects.tf.ops.regexes import compiled
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, element_count
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.rows import row_lengths, splits_of
from irtool.values.texts import mapped, string_array

_CODECS = {
    **{name: name for name in ("utf8", "latin1")},
    **{f"utf{bits}{order}": f"utf-{bits}-{order}" for bits in (16, 32) for order in ("be", "le")},
    "iso88591": "latin1",
    "usascii": "ascii",
}
_SURROGATES = range(0xD800, 0xE000)
_CODE_POINTS = range(0x110000)
_LAST_CONTROL_CHARACTER = 0x1F
# In the order of ICU's numbers for them.
_SCRIPTS = """
    Common Inherited Arabic Armenian Bengali Bopomofo Cherokee Coptic Cyrillic Deseret Devanagari Ethiopic Georgian
    Gothic Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana Kannada Katakana Khmer Lao Latin Malayalam Mongolian
    Myanmar Ogham Old_Italic Oriya Runic Sinhala Syriac Tamil Telugu Thaana Thai Tibetan Canadian_Aboriginal Yi Tagalog
    Hanunoo Buhid Tagbanwa Braille
"""

rule("UnicodeScript UnicodeTranscode")(unchanged)


def _mark_fault(error: Any) -> tuple[str, int]:
    """Invalid bytes become a surrogate, which no valid text has, and which tells how many they were."""
    return chr(_SURROGATES[error.end - error.start]), error.end


codecs.register_error("irtool.mark", _mark_fault)


def _codec(encoding: str) -> str:
    name = encoding.lower().replace("-", "").replace("_", "")
    if name not in _CODECS:
        raise NoValues(f"with the encoding {encoding!r}")
    return _CODECS[name]


def _decoded(
    text: bytes, codec: str, errors: str, replacement: int, has_no_controls: bool
) -> Iterator[tuple[int, int]]:
    """Each code point, and the offset of its first byte."""
    offset = 0
    for character in text.decode(codec, "irtool.mark"):
        point = ord(character)
        is_invalid = point in _SURROGATES
        fail_unless(not is_invalid or errors != "strict", "Invalid formatting on input string")
        if not is_invalid and not (has_no_controls and point <= _LAST_CONTROL_CHARACTER):
            yield point, offset
        elif errors != "ignore":
            yield replacement, offset
        offset += point - _SURROGATES.start if is_invalid else len(character.encode(codec))


def _encoded(points: list[int], encoding: str) -> bytes:
    if any(point in _SURROGATES for point in points):
        raise NoValues("with a surrogate that is not replaced")
    return "".join([chr(point) for point in points if point in _CODE_POINTS]).encode(_codec(encoding))


def _require_code_point(replacement: int) -> None:
    fail_unless(replacement in _CODE_POINTS, "replacement_char out of unicode codepoint range")


@rule("UnicodeDecode UnicodeDecodeWithOffsets")
def decode(input: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return [(element_count(input.shape) + 1,), *[(UNKNOWN,)] * (len(result_dtypes) - 1)]


@values("UnicodeDecode UnicodeDecodeWithOffsets")
def decode_values(
    texts: Array,
    *,
    input_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
    results: list[Tensor],
) -> list[Array]:
    _require_code_point(replacement_char)
    codec = _codec(input_encoding)
    rows = [[*_decoded(text, codec, errors, replacement_char, replace_control_characters)] for text in texts.flat]
    points, offsets = np.array([pair for row in rows for pair in row], np.int64).reshape(-1, 2).T
    return [splits_of([*map(len, rows)]), points, offsets][: len(results)]


@rule("UnicodeEncode")
def encode(values: Tensor, splits: Tensor) -> Shape:
    check_row_splits([splits], values.dims(1)[0])
    return (splits.dims(1)[0] - 1,)


@values("UnicodeEncode")
def encode_values(points: Array, splits: Array, *, errors: str, output_encoding: str, replacement_char: int) -> Array:
    _require_code_point(replacement_char)
    row_lengths(splits, points.size)
    is_valid = (
        (points >= 0) & (points < _CODE_POINTS.stop) & ((points < _SURROGATES.start) | (points >= _SURROGATES.stop))
    )
    fail_unless(errors != "strict" or is_valid.all(), "A code point is out of range, or is a surrogate")
    listed = (points if errors == "ignore" else np.where(is_valid, points, replacement_char)).tolist()
    return string_array([_encoded(listed[start:stop], output_encoding) for start, stop in pairwise(splits.tolist())])


@values("UnicodeTranscode")
def transcode(
    texts: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> Array:
    _require_code_point(replacement_char)
    settings = _codec(input_encoding), errors, replacement_char, replace_control_characters
    return mapped(lambda text: _encoded([point for point, _ in _decoded(text, *settings)], output_encoding), texts)


@values("UnicodeScript")
def script(points: Array) -> Array:
    distinct, places = np.unique(points.ravel(), return_inverse=True)
    return mapped(_script_of, distinct)[places].reshape(points.shape)


def _script_of(point: int) -> int:
    if point not in _CODE_POINTS:
        return -1
    any_script = "|".join([rf"(\p{{{name}}})" for name in _SCRIPTS.split()])
    if found := compiled(any_script.encode()).fullmatch(chr(point).encode(errors="surrogatepass")):
        return int(found.lastindex) - 1
    raise NoValues(f"with the script of U+{point:04X}")
