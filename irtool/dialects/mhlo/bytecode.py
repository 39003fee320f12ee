"""How MHLO's attributes and types are encoded."""

from functools import partial

from irtool import ir
from irtool.dialects.stablehlo.bytecode import accuracy, accuracy_mode, shared_attributes, struct
from irtool.formats.bytecode.entries import Encoding, Entry
from irtool.formats.bytecode.spelling import case_of, listed, spelled


def _result_alias(entry: Entry) -> ir.Attribute:
    argument = entry.integers()
    fields = [f"tuple_indices = {argument}"] if argument else []
    fields.append(f"result_index = {[entry.signed(), *entry.integers()]}")
    if entry.unsigned():
        fields.append("must_alias")
    return spelled("mhlo", "result_alias", f"<{listed(fields)}>")


def _domain_kind(entry: Entry) -> ir.Attribute:
    return spelled("mhlo", "kind", f" {case_of(entry, ('sharding',))}")


def _fusion_kind(entry: Entry) -> ir.Attribute:
    return spelled("mhlo", "fusion_kind", f" {case_of(entry, ('kLoop', 'kInput', 'kOutput', 'kCustom'))}")


ENCODING = Encoding(
    {
        0: _result_alias,
        **shared_attributes("mhlo"),
        14: _domain_kind,
        15: _fusion_kind,
        16: partial(struct, "mhlo", "output_operand_alias"),
        17: partial(accuracy_mode, "mhlo"),
        18: partial(accuracy, "mhlo"),
    },
    {
        0: lambda _: ir.NamedType("!mhlo.token"),
        1: lambda entry: ir.NamedType(f"!mhlo.async_bundle<{listed(entry.types())}>"),
    },
)
