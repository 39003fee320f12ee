"""Joining, cutting and converting strings."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from math import prod

from irtool.dialects.tf.ops.reductions import reduction
from irtool.dialects.tf.ops.segments import counted_segments
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import Shape, Tensor, broadcast, data_decides, merge, require
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.dense import DENSE, check_indices
from irtool.values.numerals import formatted, parsed_numbers
from irtool.values.texts import encoded, mapped, string_array

_CHARACTER = rb"(?s).[\x80-\xbf]*"
_BASE64 = rb"(?:[\w-]{4})*(?:[\w-]{2}(?:==)?|[\w-]{3}=?)?"
_ESCAPES = {b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b'"': rb"\"", b"'": rb"\'", b"\\": rb"\\"}
_MOST_DIGITS = 1 << 16

rule("AsString EncodeBase64 StringLength StringLower StringStrip StringUpper")(unchanged)


@rule("DecodeBase64 StringToNumber")
def parse_each(texts: Tensor) -> Shape:
    data_decides()
    return texts.shape


@values("StringToNumber")
def to_number(texts: Array, *, result_dtypes: list[str]) -> Array:
    return parsed_numbers(texts, result_dtypes[0])


@values("AsString")
def as_string(x: Array, *, precision: int, scientific: bool, shortest: bool, width: int, fill: str) -> Array:
    is_inexact = x.dtype.kind in "fc"
    fail_unless(
        is_inexact or not (scientific or shortest or precision >= 0), "Only floats have a precision or a notation"
    )
    fail_unless(not (scientific and shortest), "Cannot select both scientific and shortest notation")
    fail_unless(fill in ("", *" +-0#"), f"Fill argument not supported: {fill!r}")
    if max(width, precision) > _MOST_DIGITS:
        raise NoValues(f"with more than {_MOST_DIGITS:,} digits")
    flags = fill + (str(width) if width > 0 else "") + (f".{precision}" if precision >= 0 else "")
    if x.dtype.kind == "b":
        return string_array([b"false", b"true"])[x.astype(int), ...]
    if x.dtype.hasobject:
        return mapped(lambda text: f"%{flags}s".encode() % text, x)
    if x.dtype.kind == "u":  # C gives an unsigned number no sign.
        flags = flags.lstrip(" +")
    return formatted(x, flags, "d" if not is_inexact else "g" if shortest else "e" if scientific else "f")


@values("EncodeBase64")
def encode_base64(texts: Array, *, pad: bool) -> Array:
    return mapped(lambda text: urlsafe_b64encode(text).rstrip(b"" if pad else b"="), texts)


@values("DecodeBase64")
def decode_base64(texts: Array) -> Array:
    fail_unless(all(re.fullmatch(_BASE64, text) for text in texts.flat), "A string is not web-safe base64")
    return mapped(lambda text: urlsafe_b64decode(text + b"=="), texts)


@values("StringLength")
def length(texts: Array, *, unit: str) -> Array:
    """In UTF-8, each byte that continues no character counts as one."""
    return mapped(len if unit == "BYTE" else lambda text: len(text.translate(None, bytes(range(0x80, 0xC0)))), texts)


def _in_case(texts: Array, case: str, encoding: str) -> Array:
    """With an encoding, the kernel stops at a zero byte."""
    fail_unless(encoding in ("", "utf-8"), f"only utf-8 or no encoding is supported, not {encoding!r}")
    if not encoding:
        return mapped(getattr(bytes, case), texts)
    return mapped(lambda text: getattr(text.partition(b"\0")[0].decode(errors="replace"), case)().encode(), texts)


@values("StringLower")
def lower(texts: Array, *, encoding: str) -> Array:
    return _in_case(texts, "lower", encoding)


@values("StringUpper")
def upper(texts: Array, *, encoding: str) -> Array:
    return _in_case(texts, "upper", encoding)


@values("StringStrip")
def strip(texts: Array) -> Array:
    return mapped(bytes.strip, texts)


@rule("StringFormat")
def format_tensors(inputs: list[Tensor], *, template: str, placeholder: str) -> Shape:
    places = template.count(placeholder) if placeholder else 0
    require(places == len(inputs), f"The template has {places} placeholders, but there are {len(inputs)} inputs")
    return ()


@values("StringFormat")
@exact_dtypes
def format_tensors_values(inputs: list[Array], *, template: str, placeholder: str, summarize: int) -> bytes:
    first, *pieces = map(encoded, template.split(placeholder) if placeholder else [template])
    return first + b"".join([_summary(x, summarize) + piece for x, piece in zip(inputs, pieces, strict=True)])


def _summary(x: Array, edge: int, depth: int = 1) -> bytes:
    """Only `edge` elements at each end of an axis are shown, unless that is negative."""
    if x.ndim == 0:
        return _shown(x.item(), x.dtype == np.float64)
    if x.size == 0:
        return b"[]"
    shown = [*range(edge), None, *range(len(x) - edge, len(x))] if 0 <= 2 * edge < len(x) else range(len(x))
    parts = [b"..." if index is None else _summary(x[index, ...], edge, depth + 1) for index in shown]
    return b"[%s]" % (b"\n" * (x.ndim - 1) + b" " * (depth if x.ndim > 1 else 1)).join(parts)


def _shown(element: object, is_double: bool) -> bytes:
    """A float gets more digits if the usual ones would not read back as it."""
    if isinstance(element, bytes):
        special = rb"""[\x00-\x1f\x7f"'\\]"""
        return b'"%s"' % re.sub(special, lambda found: _ESCAPES.get(found[0], b"\\%03o" % found[0][0]), element)
    if isinstance(element, int):
        return b"%d" % element
    if isinstance(element, float):
        usual, most, read = (15, 17, np.float64) if is_double else (6, 9, np.float32)
        return b"%.*g" % (usual if read(b"%.*g" % (usual, element)) == element else most, element)
    raise NoValues("with complex numbers or handles")


@rule("StringJoin")
def join(inputs: list[Tensor]) -> Shape:
    """Scalars go with any shape."""
    shapes = [input.shape for input in inputs if input.rank != 0]
    return merge(*shapes) if shapes else ()


@values("StringJoin")
def join_values(inputs: list[Array], *, separator: str) -> Array:
    return _joined_lanes(np.stack(np.broadcast_arrays(*inputs), -1), separator) if inputs else b""


def _joined_lanes(texts: Array, separator: str) -> Array:
    """The strings joined along the last axis."""
    *outer, count = texts.shape
    return string_array(map(encoded(separator).join, texts.reshape(prod(outer), count).tolist())).reshape(outer)


rule("ReduceJoin")(reduction)


@values("ReduceJoin")
def reduce_join(texts: Array, axes: Array, *, separator: str, results: list[Tensor]) -> Array:
    """The first of the axes varies fastest."""
    joined = [axis % texts.ndim for axis in reversed(DENSE.ints(axes))]
    ordered = texts.transpose([*[axis for axis in range(texts.ndim) if axis not in joined], *joined])
    lanes = ordered.reshape(*DENSE.sizes(results[0]), prod(texts.shape[axis] for axis in joined))
    return _joined_lanes(lanes, separator)


rule("UnsortedSegmentJoin")(counted_segments)


@values("UnsortedSegmentJoin")
def segment_join(texts: Array, ids: Array, count: Array, *, separator: str) -> Array:
    check_indices(ids, count.item())
    rows = texts.reshape(ids.size, *texts.shape[ids.ndim :])
    joined = np.full((count.item(), *rows.shape[1:]), b"", object)
    order = np.argsort(ids.ravel(), kind="stable")
    segments, starts = np.unique(ids.ravel()[order], return_index=True)
    for segment, members in zip(segments, np.split(order, starts[1:]), strict=False):
        joined[segment, ...] = _joined_lanes(np.moveaxis(rows[members], 0, -1), separator)
    return joined


@rule("Substr")
def substring(input: Tensor, pos: Tensor, length: Tensor) -> Shape:
    if pos.extremes() != (0, 0):
        data_decides()
    return broadcast(input.shape, merge(pos.shape, length.shape))


@values("Substr")
def substring_values(texts: Array, positions: Array, lengths: Array, *, unit: str) -> Array:
    """A negative length takes the rest of the bytes, but no characters."""

    def cut(text: bytes, position: int, length: int) -> bytes:
        units = text if unit == "BYTE" else re.findall(_CHARACTER, text)
        fail_unless(abs(position) <= len(units), f"pos {position} out of range for a string of length {len(units)}")
        rest = units[position:]
        if isinstance(rest, bytes):
            return rest if length < 0 else rest[:length]
        if length < 0 and position < 0:
            raise NoValues("with a negative position and a negative length")
        return b"".join(rest[: max(length, 0)])

    return mapped(cut, texts, positions, lengths)
