"""How StableHLO's attributes and types are encoded. `chlo`, `mhlo` and `vhlo` share these decoders."""

from collections.abc import Callable
from functools import partial

from irtool import ir
from irtool.dialects.stablehlo import bounds
from irtool.dialects.stablehlo.attributes import (
    ENUMS,
    STRUCTS,
    ConvolutionAxes,
    Layout,
    spell_convolution,
    spell_struct,
)
from irtool.formats.bytecode.entries import Encoding, Entry
from irtool.formats.bytecode.spelling import body_of, case_of, double, listed, spelled
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.strings import quote

Decoder = Callable[[Entry], ir.Attribute]

FIRST_CODES = {"rng_distribution": 1}
ACCURACY_MODES = ("DEFAULT", "HIGHEST", "TOLERANCE")
_ZERO = "0.000000e+00"


def enumeration(dialect: str, mnemonic: str) -> Decoder:
    cases, first_code = ENUMS[mnemonic], FIRST_CODES.get(mnemonic, 0)
    return lambda entry: spelled(dialect, mnemonic, f" {case_of(entry, cases, first_code)}")


def struct(dialect: str, mnemonic: str, entry: Entry) -> ir.Attribute:
    """One whose fields are integers and lists of them, stored in the order of its text."""
    kinds = STRUCTS[mnemonic]
    fields = {name: entry.integers() if kind == () else entry.signed() for name, kind in kinds.items()}
    return ir.OpaqueAttr(spell_struct(dialect, mnemonic, fields))


def convolution(dialect: str, entry: Entry) -> ir.Attribute:
    layouts = [Layout(entry.signed(), entry.signed(), tuple(entry.integers())) for _ in ConvolutionAxes._fields]
    return spelled(dialect, "conv", f"<{spell_convolution(ConvolutionAxes(*layouts))}>")


def type_extensions(dialect: str, entry: Entry) -> ir.Attribute:
    limits = tuple([None if bound < 0 else bound for bound in entry.integers()])
    return ir.OpaqueAttr(bounds.spell_attribute(limits, dialect))


def accuracy_mode(dialect: str, entry: Entry) -> ir.Attribute:
    return spelled(dialect, "result_accuracy_mode", f"<{case_of(entry, ACCURACY_MODES)}>")


def accuracy(dialect: str, entry: Entry) -> ir.Attribute:
    tolerances = {"atol": double(entry), "rtol": double(entry), "ulps": entry.signed()}
    fields = [f"{name} = {value}" for name, value in tolerances.items() if value not in (0, _ZERO)]
    fields.append(f"mode = {print_attribute(entry.attribute())}")
    return spelled(dialect, "result_accuracy", f"<{listed(fields)}>")


def _dot_algorithm(entry: Entry) -> ir.Attribute:
    values = [entry.type(), entry.type(), entry.type(), entry.signed(), entry.signed(), entry.signed()]
    values.append("true" if entry.byte() else "false")
    fields = dict(zip(STRUCTS["dot_algorithm"], values, strict=True))
    return ir.OpaqueAttr(spell_struct("stablehlo", "dot_algorithm", fields))


# Replica groups that are given by the axes of a mesh


def sub_axis(entry: Entry) -> ir.Attribute:
    return spelled("stablehlo", "sub_axis_info", f"({entry.signed()}){entry.signed()}")


def axis_reference(name: str, part: ir.Attribute | None) -> ir.Attribute:
    ending = "" if part is None else f", sub_axis_info = {body_of(part, 'stablehlo', 'sub_axis_info')}"
    return spelled("stablehlo", "axis_ref", f"<name = {quote(name)}{ending}>")


def mesh_axis(name: str, size: int) -> ir.Attribute:
    return spelled("stablehlo", "mesh_axis", f"<name = {quote(name)}, size = {size}>")


def mesh(axes: ir.ArrayAttr, devices: ir.Attribute | None) -> ir.Attribute:
    bodies = [body_of(axis, "stablehlo", "mesh_axis") for axis in axes.items]
    ending = "" if devices is None else f", device_ids={print_attribute(devices)}"
    return spelled("stablehlo", "mesh", f"<axes=[{listed(bodies)}]{ending}>")


def replica_groups(mesh_or_symbol: ir.Attribute, axes: ir.Attribute) -> ir.Attribute:
    body = f"<mesh = {print_attribute(mesh_or_symbol)}, axes = {print_attribute(axes)}>"
    return spelled("stablehlo", "replica_group_mesh_axes", body)


def _if_present(entry: Entry) -> ir.Attribute | None:
    return entry.attribute() if entry.byte() else None


def future(entry: Entry) -> ir.Type:
    return ir.NamedType(f"!stablehlo.future<{listed(entry.types())}>")


def shared_attributes(dialect: str) -> dict[int, Decoder]:
    """The decoders of the attributes that have the same codes in `mhlo`."""
    return {
        1: partial(struct, dialect, "channel_handle"),
        2: enumeration(dialect, "comparison_direction"),
        3: enumeration(dialect, "comparison_type"),
        4: partial(convolution, dialect),
        5: partial(struct, dialect, "dot"),
        6: enumeration(dialect, "fft_type"),
        7: partial(struct, dialect, "gather"),
        8: enumeration(dialect, "precision"),
        9: enumeration(dialect, "rng_algorithm"),
        10: enumeration(dialect, "rng_distribution"),
        11: partial(struct, dialect, "scatter"),
        12: enumeration(dialect, "transpose"),
        13: partial(type_extensions, dialect),
    }


ENCODING = Encoding(
    {
        **shared_attributes("stablehlo"),
        14: partial(struct, "stablehlo", "output_operand_alias"),
        15: _dot_algorithm,
        16: partial(accuracy_mode, "stablehlo"),
        17: partial(accuracy, "stablehlo"),
        18: lambda entry: replica_groups(entry.attribute(), ir.ArrayAttr(tuple(entry.attributes()))),
        19: sub_axis,
        20: lambda entry: axis_reference(entry.string(), _if_present(entry)),
        21: lambda entry: mesh_axis(entry.string(), entry.signed()),
        22: lambda entry: mesh(entry.attribute_of(ir.ArrayAttr), _if_present(entry)),
    },
    {0: lambda _: ir.NamedType("!stablehlo.token"), 1: future},
)
