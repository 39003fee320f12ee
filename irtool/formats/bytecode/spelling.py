"""Decoders that several dialects' encodings are made of, for attributes that the IR holds as text."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.formats.bytecode.entries import Entry
from irtool.ir.floats import FLOAT_FORMATS


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def spelled(dialect: str, mnemonic: str, body: str) -> ir.OpaqueAttr:
    """MLIR writes `#dialect.mnemonic<…>` where the body is in angle brackets, and otherwise adds brackets around."""
    if body.startswith("<") and body.endswith(">"):
        return ir.OpaqueAttr(f"#{dialect}.{mnemonic}{body}")
    return ir.OpaqueAttr(f"#{dialect}<{mnemonic}{body}>")


def body_of(attribute: ir.Attribute, dialect: str, mnemonic: str) -> str:
    """The reverse of `spelled`: how an attribute is written inside another that expects its kind."""
    text = attribute.text if isinstance(attribute, ir.OpaqueAttr) else ""
    if text.startswith(f"#{dialect}.{mnemonic}<"):
        return text.removeprefix(f"#{dialect}.{mnemonic}")
    if text.startswith(f"#{dialect}<{mnemonic}"):
        return text.removeprefix(f"#{dialect}<{mnemonic}")[:-1]
    raise ValueError(f"damaged bytecode: expected a #{dialect}.{mnemonic} attribute")


def case_of(entry: Entry, cases: Sequence[str], first_code: int = 0) -> str:
    code = entry.unsigned()
    if not 0 <= code - first_code < len(cases):
        raise entry.damaged(f"{code} stands for none of {listed(cases)}")
    return cases[code - first_code]


def double(entry: Entry) -> str:
    return FLOAT_FORMATS["f64"].spell(entry.signed() % (1 << 64))
