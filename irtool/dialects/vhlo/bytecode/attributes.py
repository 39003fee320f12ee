"""VHLO's attributes and types, most of which are laid out as the builtin or StableHLO ones that they stand for."""

from collections.abc import Callable
from functools import partial

from irtool import ir
from irtool.dialects.builtin.bytecode import attributes, types
from irtool.dialects.builtin.bytecode.types import named
from irtool.dialects.quant import bytecode as quant
from irtool.dialects.stablehlo import bytecode as stablehlo
from irtool.formats.bytecode.entries import Entry

_API_VERSION_COUNT = 5


def _api_version(entry: Entry) -> ir.Attribute:
    return ir.IntegerAttr(entry.checked_index(entry.unsigned(), _API_VERSION_COUNT, "API version"), ir.I32)


def _axis_reference(entry: Entry) -> ir.Attribute:
    return stablehlo.axis_reference(entry.string_attribute(), entry.attribute() if entry.unsigned() else None)


def _replica_groups(entry: Entry) -> ir.Attribute:
    mesh = entry.attribute()
    if isinstance(mesh, ir.StringAttr):
        mesh = ir.SymbolRefAttr(mesh.value)
    return stablehlo.replica_groups(mesh, entry.attribute())


ENUM_CODES = {
    "comparison_direction": 3,
    "comparison_type": 4,
    "fft_type": 7,
    "precision": 11,
    "rng_algorithm": 12,
    "rng_distribution": 13,
    "transpose": 16,
}
ATTRIBUTES: dict[int, stablehlo.Decoder] = {
    **{code: stablehlo.enumeration("stablehlo", mnemonic) for mnemonic, code in ENUM_CODES.items()},
    1: attributes.array,
    2: lambda entry: ir.BoolAttr(bool(entry.unsigned())),
    5: _api_version,
    6: attributes.dictionary,
    8: attributes.number,
    9: attributes.number,
    10: partial(stablehlo.struct, "stablehlo", "output_operand_alias"),
    14: attributes.string,
    15: attributes.dense,
    17: attributes.type_attribute,
    18: partial(stablehlo.type_extensions, "stablehlo"),
    19: partial(stablehlo.accuracy_mode, "stablehlo"),
    20: partial(stablehlo.accuracy, "stablehlo"),
    21: stablehlo.sub_axis,
    22: _axis_reference,
    23: _replica_groups,
    24: lambda entry: stablehlo.mesh_axis(entry.string_attribute(), entry.signed()),
    25: lambda entry: stablehlo.mesh(entry.attribute_of(ir.ArrayAttr), entry.optional_attribute()),
}

NAMED_TYPES = {
    0: "i1",
    2: "bf16",
    3: "f16",
    4: "f32",
    5: "f64",
    6: "f8E4M3FN",
    7: "f8E5M2",
    9: "index",
    10: "i4",
    11: "i8",
    12: "i16",
    13: "i32",
    14: "i64",
    15: "ui4",
    16: "ui8",
    17: "ui16",
    18: "ui32",
    19: "ui64",
    22: "!stablehlo.token",
    26: "!shape.witness",
    27: "f8E4M3FNUZ",
    28: "f8E5M2FNUZ",
    29: "f8E4M3B11FNUZ",
    31: "i2",
    32: "ui2",
    33: "none",
    34: "tf32",
    35: "f8E4M3",
    36: "f8E3M4",
    37: "f4E2M1FN",
    38: "f6E2M3FN",
    39: "f6E3M2FN",
    40: "f8E8M0FNU",
}
TYPES: dict[int, Callable[[Entry], ir.Type]] = {
    **{code: named(name) for code, name in NAMED_TYPES.items()},
    1: types.complex_number,
    8: types.function,
    20: types.ranked_tensor,
    21: types.encoded_tensor,
    23: types.tuple_of_types,
    24: quant.uniform,
    25: types.unranked_tensor,
    30: quant.per_axis,
    41: lambda entry: types.memref(types.sizes(entry), entry.type()),
    42: stablehlo.future,
}
