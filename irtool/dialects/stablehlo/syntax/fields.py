"""The holes of StableHLO's forms that spell attributes in ways of their own."""

import re
from functools import partial

from irtool import ir
from irtool.dialects.stablehlo.attributes import (
    ENUMS,
    fields_of,
    make_enum,
    parts_of,
    read_struct,
    spell_struct,
)
from irtool.dialects.stablehlo.syntax.attributes import (
    convolution_attribute,
    dense_integers,
    integer_list,
    integers_in,
    listed,
)
from irtool.dialects.stablehlo.syntax.types import TYPE_FIELDS
from irtool.ir.scalars import integer
from irtool.syntax.context import Reader
from irtool.syntax.forms import defined_symbol
from irtool.syntax.op_printer import Printer
from irtool.syntax.strings import bare_or_quoted
from irtool.syntax.template_fields import Draft, Field, Kind
from irtool.syntax.tokens import Token

GRAMMAR = r"""
enum_case: WORD | HASH_NAME body
words: "[" maybe_separated{WORD} "]"
axis_pairs: integer_list "x" integer_list
dot_axes: ["batching_dims" "=" axis_pairs ","] "contracting_dims" "=" axis_pairs
slice_ranges: "[" maybe_separated{slice_range} "]"
slice_range: INTEGER ":" INTEGER [":" INTEGER]
window: "{" [separated{window_entry} ","?] "}"
window_entry: WORD "=" attribute
LAYOUTS.1: /\[[^\]]*+\]\s*+x\s*+\[[^\]]*+\]\s*+->\s*+\[[^\]]*+\]/
"""

_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}
_RANGES = ("start_indices", "limit_indices", "strides")
_FORMAT = ("exponent_bits", "mantissa_bits")

AxisPairs = tuple[list[Token], list[Token]]


def numbers_of(literals: list[Token]) -> list[int]:
    return [integer(literal.text) for literal in literals]


def _own_body(dialect: str, mnemonic: str, attribute: ir.Attribute) -> str | None:
    parts = parts_of(attribute.text) if isinstance(attribute, ir.OpaqueAttr) else None
    return parts.body if parts and (parts.dialect, parts.mnemonic) == (dialect, mnemonic) else None


def _enum(dialect: str, mnemonic: str) -> Kind:
    def write(printer: Printer, attribute: ir.Attribute) -> str | None:
        case = _own_body(dialect, mnemonic, attribute)
        return case and f" {case}"

    def read(reader: Reader, written: Token | tuple[Token, str]) -> ir.Attribute:
        case = written.text if isinstance(written, Token) else written[1][1:-1].strip().removeprefix(mnemonic).strip()
        return make_enum(dialect, mnemonic, case)

    return Kind("enum_case", read, write)


def _read_precisions(reader: Reader, words: list[Token]) -> ir.Attribute:
    return ir.ArrayAttr(tuple(make_enum("stablehlo", "precision", word.text) for word in words))


def _write_precisions(printer: Printer, attribute: ir.Attribute) -> str | None:
    if not isinstance(attribute, ir.ArrayAttr):
        return None
    cases = [_own_body("stablehlo", "precision", item) or "" for item in attribute.items]
    return f"[{', '.join(cases)}]" if all(cases) else None


def _read_algorithm(reader: Reader, body: str) -> ir.Attribute:
    return ir.OpaqueAttr(spell_struct("stablehlo", "dot_algorithm", read_struct("dot_algorithm", body[1:-1])))


def _write_algorithm(printer: Printer, attribute: ir.Attribute) -> str | None:
    body = _own_body("stablehlo", "dot_algorithm", attribute)
    return body and f"<{body}>"


def _read_dot_axes(reader: Reader, parsed: tuple[AxisPairs | None, AxisPairs]) -> ir.Attribute:
    fields = {
        f"{side}_{role}_dimensions": numbers_of(axes)
        for role, pairs in zip(("batching", "contracting"), parsed, strict=True)
        for side, axes in zip(("lhs", "rhs"), pairs or (), strict=False)
    }
    return ir.OpaqueAttr(spell_struct("stablehlo", "dot", fields))


def _write_dot_axes(printer: Printer, attribute: ir.Attribute) -> str | None:
    if _own_body("stablehlo", "dot", attribute) is None:
        return None
    lhs_batch, rhs_batch, lhs_inner, rhs_inner = map(list, fields_of(attribute, "dot").values())
    batching = f"batching_dims = {lhs_batch} x {rhs_batch}, " if lhs_batch or rhs_batch else ""
    return f"{batching}contracting_dims = {lhs_inner} x {rhs_inner}"


def _write_target(printer: Printer, attribute: ir.Attribute) -> str | None:
    return f"@{bare_or_quoted(attribute.value)}" if isinstance(attribute, ir.StringAttr) else None


SYMBOL_NAME = Kind("SYMBOL", defined_symbol, _write_target)
"""A string that is written as `@name`."""


def _read_ranges(reader: Reader, draft: Draft, ranges: list[tuple[Token, Token, Token | None]]) -> None:
    for column, name in enumerate(_RANGES):
        literals = [each[column] for each in ranges]
        draft.attributes[name] = integer_list("stablehlo", [integer(each.text) if each else 1 for each in literals])


def _write_ranges(printer: Printer, op: ir.Operation) -> str | None:
    starts, limits, strides = (listed("stablehlo", op.attributes.get(name)) for name in _RANGES)
    if starts is None or limits is None or strides is None or not len(starts) == len(limits) == len(strides):
        return None
    ranges = zip(starts, limits, strides, strict=True)
    return f"[{', '.join(f'{a}:{b}' if step == 1 else f'{a}:{b}:{step}' for a, b, step in ranges)}]"


def _read_format(reader: Reader, draft: Draft, word: Token) -> None:
    match = re.fullmatch(r"e(\d{1,9})m(\d{1,9})", word.text)
    if match is None:
        raise ValueError(f"expected exponent mantissa in format e#m#, saw {word.text}")
    for name, bits in zip(_FORMAT, match.groups(), strict=True):
        draft.attributes[name] = ir.IntegerAttr(int(bits), ir.I32)


def _write_format(printer: Printer, op: ir.Operation) -> str | None:
    attributes = map(op.attributes.get, _FORMAT)
    bits = [each.value for each in attributes if isinstance(each, ir.IntegerAttr) and each.type is ir.I32]
    return f"e{bits[0]}m{bits[1]}" if len(bits) == 2 and min(bits) >= 0 else None


def _flat_numbers(array: ir.Attribute) -> list[int]:
    items = array.items if isinstance(array, ir.ArrayAttr) else [array]
    numbers = [item.value for item in items if isinstance(item, ir.IntegerAttr | ir.BoolAttr)]
    if not isinstance(array, ir.ArrayAttr) or len(numbers) < len(items):
        raise ValueError("expected a list of integers in the window")
    return numbers


def _window_attribute(dialect: str, key: str, array: ir.Attribute) -> ir.Attribute:
    if key != "pad":
        return integer_list(dialect, _flat_numbers(array), ir.I1 if key == "reverse" else ir.I64)
    pairs = list(map(_flat_numbers, array.items)) if isinstance(array, ir.ArrayAttr) else [[]]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("expected a low and a high padding for each dimension")
    return dense_integers((len(pairs), 2), [edge for pair in pairs for edge in pair])


def _read_window(dialect: str, reader: Reader, draft: Draft, entries: list[tuple[Token, ir.Attribute]]) -> None:
    for key, array in entries:
        if key.text not in _WINDOW or _WINDOW[key.text] in draft.attributes:
            raise ValueError(f"Unexpected keyword {key.text}")
        draft.attributes[_WINDOW[key.text]] = _window_attribute(dialect, key.text, array)


def _write_window(dialect: str, printer: Printer, op: ir.Operation) -> str | None:
    entries = []
    for key, name in _WINDOW.items():
        if name in op.attributes:
            text = _window_entry(dialect, key, op.attributes[name])
            if text is None:
                return None
            entries.append(f"{key} = {text}")
    return f"{{{', '.join(entries)}}}"


def _window_entry(dialect: str, key: str, attribute: ir.Attribute) -> str | None:
    if key != "pad":
        numbers = listed(dialect, attribute, ir.I1 if key == "reverse" else ir.I64)
        # `mhlo` prints a boolean as a number.
        return None if numbers is None else str(list(map(int, numbers)) if dialect == "mhlo" else numbers).lower()
    edges = integers_in(attribute)
    if edges is None or len(edges) % 2 or dense_integers((len(edges) // 2, 2), edges) is not attribute:
        return None
    return str([edges[low : low + 2] for low in range(0, len(edges), 2)])


def kinds(dialect: str) -> dict[str, Kind]:
    return {
        **{mnemonic: _enum(dialect, mnemonic) for mnemonic in ENUMS},
        "algorithm": Kind("body", _read_algorithm, _write_algorithm),
        "dot_axes": Kind("dot_axes", _read_dot_axes, _write_dot_axes),
        "layouts": Kind(
            "LAYOUTS",
            lambda reader, layouts: convolution_attribute(dialect, layouts.text),
            lambda printer, attribute: _own_body(dialect, "conv", attribute),
        ),
        "precisions": Kind("words", _read_precisions, _write_precisions),
        "target": SYMBOL_NAME,
    }


def fields(dialect: str) -> dict[str, Field]:
    return {
        **TYPE_FIELDS,
        "format": Field("WORD", _read_format, _write_format, _FORMAT),
        "ranges": Field("slice_ranges", _read_ranges, _write_ranges, _RANGES),
        "window": Field("window", partial(_read_window, dialect), partial(_write_window, dialect), [*_WINDOW.values()]),
    }
