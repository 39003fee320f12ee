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


ATTRIBUTES: dict[int, stablehlo.Decoder] = {
    1: attributes.array,
    2: lambda entry: ir.BoolAttr(bool(entry.unsigned())),
    3: stablehlo.enumeration("stablehlo", "comparison_direction"),
    4: stablehlo.enumeration("stablehlo", "comparison_type"),
    5: _api_version,
    6: attributes.dictionary,
    7: stablehlo.enumeration("stablehlo", "fft_type"),
    8: attributes.number,
    9: attributes.number,
    10: partial(stablehlo.struct, "stablehlo", "output_operand_alias"),
    11: stablehlo.enumeration("stablehlo", "precision"),
    12: stablehlo.enumeration("stablehlo", "rng_algorithm"),
    13: stablehlo.enumeration("stablehlo", "rng_distribution"),
    14: attributes.string,
    15: attributes.dense,
    16: stablehlo.enumeration("stablehlo", "transpose"),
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

TYPES: dict[int, Callable[[Entry], ir.Type]] = {
    0: named("i1"),
    1: types.complex_number,
    2: named("bf16"),
    3: named("f16"),
    4: named("f32"),
    5: named("f64"),
    6: named("f8E4M3FN"),
    7: named("f8E5M2"),
    8: types.function,
    9: named("index"),
    10: named("i4"),
    11: named("i8"),
    12: named("i16"),
    13: named("i32"),
    14: named("i64"),
    15: named("ui4"),
    16: named("ui8"),
    17: named("ui16"),
    18: named("ui32"),
    19: named("ui64"),
    20: types.ranked_tensor,
    21: types.encoded_tensor,
    22: named("!stablehlo.token"),
    23: types.tuple_of_types,
    24: quant.uniform,
    25: types.unranked_tensor,
    26: named("!shape.witness"),
    27: named("f8E4M3FNUZ"),
    28: named("f8E5M2FNUZ"),
    29: named("f8E4M3B11FNUZ"),
    30: quant.per_axis,
    31: named("i2"),
    32: named("ui2"),
    33: named("none"),
    34: named("tf32"),
    35: named("f8E4M3"),
    36: named("f8E3M4"),
    37: named("f4E2M1FN"),
    38: named("f6E2M3FN"),
    39: named("f6E3M2FN"),
    40: named("f8E8M0FNU"),
    41: lambda entry: types.memref(types.sizes(entry), entry.type()),
    42: stablehlo.future,
}
