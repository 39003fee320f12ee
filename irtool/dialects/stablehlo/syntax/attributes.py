"""Reading the attributes of `stablehlo`, `chlo` and `mhlo` into their canonical text."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

from irtool import ir
from irtool.dialects.stablehlo import bounds
from irtool.dialects.stablehlo.attributes import (
    ENUMS,
    STRUCTS,
    ConvolutionAxes,
    Layout,
    make_enum,
    parts_of,
    read_convolution,
    read_fields,
    read_struct,
    spell_convolution,
    spell_struct,
)
from irtool.ir.scalars import scalar_named
from irtool.syntax.context import Reader

_COMMENT = re.compile(r"//.*")
_MAX_LISTED = 4096
_ACCURACY_FIELDS = {"atol": "", "rtol": "", "ulps": 0, "mode": ""}
_ACCURACY_MODE = re.compile(r"(?:#\w+\.result_accuracy_mode\s*)?<\s*(DEFAULT|HIGHEST|TOLERANCE)\s*>")

# The fields of `#stablehlo.conv<raw …>`, in the order of each `Layout`.
_RAW_LAYOUTS = [
    ("input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"),
    ("kernel_input_feature_dimension", "kernel_output_feature_dimension", "kernel_spatial_dimensions"),
    ("output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"),
]
_RAW_FIELDS: dict[str, Any] = {
    name: empty for names in _RAW_LAYOUTS for name, empty in zip(names, (0, 0, ()), strict=True)
}


def read_attribute(reader: Reader, text: str) -> ir.Attribute | None:
    text = _COMMENT.sub("", text) if '"' not in text else text
    parts = parts_of(text)
    if parts is None:
        return None
    dialect, mnemonic, body = parts
    if mnemonic in ENUMS:
        return make_enum(dialect, mnemonic, body)
    if mnemonic in STRUCTS and (dialect, mnemonic) != ("mhlo", "ragged_dot"):
        return ir.OpaqueAttr(spell_struct(dialect, mnemonic, read_struct(mnemonic, body)))
    if mnemonic == "conv":
        return convolution_attribute(dialect, body)
    if mnemonic == "result_accuracy":
        return result_accuracy(dialect, body)
    if mnemonic in ("bounds", "type_extensions"):
        limits = bounds.read(text)
        if limits is None:
            raise ValueError("expected a number or '?' for each bound")
        return ir.OpaqueAttr(bounds.spell_attribute(limits, dialect))
    return None


def convolution_attribute(dialect: str, body: str) -> ir.OpaqueAttr:
    if body.lstrip().startswith("raw"):
        fields = _RAW_FIELDS | read_fields(body.lstrip().removeprefix("raw"), _RAW_FIELDS)
        axes = ConvolutionAxes(*[Layout(*[fields[name] for name in names]) for names in _RAW_LAYOUTS])
    else:
        axes = read_convolution(body)
    return ir.OpaqueAttr(f"#{dialect}.conv<{spell_convolution(axes)}>")


def result_accuracy(dialect: str, body: str) -> ir.OpaqueAttr:
    """The numbers are left out when they are 0."""
    fields = read_fields(body, _ACCURACY_FIELDS)
    mode = _ACCURACY_MODE.fullmatch(fields.get("mode", ""))
    if mode is None:
        raise ValueError("expected the mode to be one of: DEFAULT, HIGHEST, TOLERANCE")
    double = scalar_named("f64")
    assert double
    tolerances = {name: double.encode([fields[name]]) for name in ("atol", "rtol") if name in fields}
    entries = [f"{name} = {double.spell(data)[0]}" for name, data in tolerances.items() if any(data)]
    if fields.get("ulps"):
        entries.append(f"ulps = {fields['ulps']}")
    entries.append(f"mode = #{dialect}.result_accuracy_mode<{mode[1]}>")
    return ir.OpaqueAttr(f"#{dialect}.result_accuracy<{', '.join(entries)}>")


def dense_integers(shape: tuple[int, ...], numbers: Sequence[int], element: ir.Type = ir.I64) -> ir.DenseAttr:
    return ir.DenseAttr(ir.TensorType(shape, element), _fitted(numbers, element))


def integer_list(dialect: str, numbers: Sequence[int], element: ir.Type = ir.I64) -> ir.Attribute:
    """`mhlo` holds a list as a tensor, and StableHLO as an array."""
    if dialect == "mhlo":
        return dense_integers((len(numbers),), numbers, element)
    return ir.DenseArrayAttr(element, _fitted(numbers, element))


def _fitted(numbers: Sequence[int], element: ir.Type) -> Any:
    return list(map(bool, numbers) if element is ir.I1 else numbers)


def integers_in(attribute: ir.Attribute | None) -> list[int] | None:
    """The numbers of an array or a small tensor."""
    if isinstance(attribute, ir.DenseAttr) and isinstance(attribute.type, ir.TensorType):
        is_small = prod(size or 0 for size in attribute.type.shape or ()) <= _MAX_LISTED
        elements = attribute.elements() if is_small else None
    else:
        elements = attribute.elements() if isinstance(attribute, ir.DenseArrayAttr) else None
    numbers = [element for element in elements or () if isinstance(element, int)]
    return numbers if elements is not None and len(numbers) == len(elements) else None


def listed(dialect: str, attribute: ir.Attribute | None, element: ir.Type = ir.I64) -> list[int] | None:
    """The numbers of an attribute that `integer_list` would make of them."""
    numbers = integers_in(attribute)
    return numbers if numbers is not None and integer_list(dialect, numbers, element) is attribute else None
