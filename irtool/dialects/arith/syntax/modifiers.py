"""The properties that arithmetic ops write as words: predicates, rounding modes and flags."""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.syntax.context import Reader
from irtool.syntax.op_forms import op_form
from irtool.syntax.tokens import ReadError, Token, faults_at

PREDICATES = {
    "arith.cmpi": ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"],
    "arith.cmpf": [
        *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
    ],
}
_ROUNDING_MODES = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
# For each keyword: the property that it sets, what joins its flags, and the flags in their printed order.
_FLAGS = {
    "fastmath": ("fastmath", ",", ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"]),
    "overflow": ("overflowFlags", ", ", ["nsw", "nuw"]),
}

Modifier = tuple[Token, list[Token] | None]


def read_attribute(reader: Reader, text: str) -> ir.Attribute | None:
    keyword, bracket, body = text.removeprefix("#arith.").partition("<")
    return _flags_attribute(keyword, "".join(body[:-1].split()).split(",")) if bracket and keyword in _FLAGS else None


def _flags_attribute(keyword: str, written: Sequence[str]) -> ir.Attribute:
    """`#arith.fastmath<…>` or `#arith.overflow<…>`, in MLIR's order. Raises ValueError for an unknown flag."""
    _, separator, known = _FLAGS[keyword]
    every = ["fast"] if keyword == "fastmath" else []
    if not set(written) <= {"none", *every, *known}:
        raise ValueError(f"expected {keyword} flags out of: {', '.join(['none', *known, *every])}")
    flags = [flag for flag in known if flag in written or "fast" in written]
    if every and flags == known:
        flags = every
    return ir.OpaqueAttr(f"#arith.{keyword}<{separator.join(flags) or 'none'}>")


def read_modifiers(op_name: str, modifiers: list[Modifier]) -> dict[str, ir.Attribute]:
    properties = op_form(op_name).properties
    implied: dict[str, ir.Attribute] = {}
    for word, flags in modifiers:
        if word.text in _ROUNDING_MODES and not flags and "roundingmode" in properties:
            implied["roundingmode"] = ir.IntegerAttr(_ROUNDING_MODES.index(word.text), ir.I32)
        elif word.text == "exact" and not flags and "isExact" in properties:
            implied["isExact"] = ir.UNIT
        elif word.text in _FLAGS and flags and _FLAGS[word.text][0] in properties:
            with faults_at(word):
                implied[_FLAGS[word.text][0]] = _flags_attribute(word.text, [flag.text for flag in flags])
        else:
            raise ReadError(word, f"expected ':', but found '{word.text[:40]}'")
    return implied


def printed_modifiers(op: ir.Operation) -> dict[str, str]:
    """The text of each property that is written after the operands. It is empty for a default."""
    form = op_form(op.name)
    modifiers = {}
    mode = choice(op.attributes.get("roundingmode"), _ROUNDING_MODES, ir.I32)
    if mode and "roundingmode" in form.properties:
        modifiers["roundingmode"] = f" {mode}"
    if "isExact" in form.properties and op.attributes.get("isExact") is ir.UNIT:
        modifiers["isExact"] = " exact"
    for keyword, (name, _, _) in _FLAGS.items():
        flags = op.attributes.get(name)
        text = flags.text if isinstance(flags, ir.OpaqueAttr) and name in form.properties else ""
        if re.fullmatch(rf"#arith\.{keyword}<[\w, ]+>", text):
            modifiers[name] = "" if text == form.defaults.get(name) else " " + text.removeprefix("#arith.")
    return modifiers


def choice(attribute: ir.Attribute | None, choices: list[str], type: ir.Type) -> str | None:
    if isinstance(attribute, ir.IntegerAttr) and attribute.type is type and 0 <= attribute.value < len(choices):
        return choices[attribute.value]
    return None
