"""StableHLO's own attributes, which `chlo` and `mhlo` have too. The IR holds each as its canonical text."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from irtool import ir
from irtool.shapes.shape import MAX_RANK

Axes = tuple[int, ...]

ENUMS = {
    "comparison_direction": ("EQ", "NE", "GE", "GT", "LE", "LT"),
    "comparison_type": ("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"),
    "fft_type": ("FFT", "IFFT", "RFFT", "IRFFT"),
    "precision": ("DEFAULT", "HIGH", "HIGHEST"),
    "rng_algorithm": ("DEFAULT", "THREE_FRY", "PHILOX"),
    "rng_distribution": ("UNIFORM", "NORMAL"),
    "transpose": ("TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"),
}

_DOT_AXES = dict.fromkeys(
    ("lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions", "rhs_contracting_dimensions"),
    (),
)

# Each struct's fields in the order of its text, with an empty value that gives their kind.
_OPTIONAL_FIELDS: dict[str, Mapping[str, Any]] = {
    "dot": _DOT_AXES,
    "ragged_dot": {**_DOT_AXES, "lhs_ragged_dimensions": (), "rhs_group_dimensions": ()},
    "gather": {
        "offset_dims": (),
        "collapsed_slice_dims": (),
        "operand_batching_dims": (),
        "start_indices_batching_dims": (),
        "start_index_map": (),
        "index_vector_dim": 0,
    },
    "scatter": {
        "update_window_dims": (),
        "inserted_window_dims": (),
        "input_batching_dims": (),
        "scatter_indices_batching_dims": (),
        "scatter_dims_to_operand_dims": (),
        "index_vector_dim": 0,
    },
}
_REQUIRED_FIELDS: dict[str, Mapping[str, Any]] = {
    "channel_handle": {"handle": 0, "type": 0},
    "output_operand_alias": {"output_tuple_indices": (), "operand_index": 0, "operand_tuple_indices": ()},
    "dot_algorithm": {
        "lhs_precision_type": "",
        "rhs_precision_type": "",
        "accumulation_type": "",
        "lhs_component_count": 0,
        "rhs_component_count": 0,
        "num_primitive_operations": 0,
        "allow_imprecise_accumulation": "",
    },
}
STRUCTS = _OPTIONAL_FIELDS | _REQUIRED_FIELDS

_ATTRIBUTE = re.compile(r"#(\w+)(?:\.(\w+)\s*<(.*)>|\s*<\s*(\w+)\s+(\w+)\s*>)", re.DOTALL)
_FIELD = re.compile(r"\s*(\w+)\s*=\s*(\[[^]]*]|[^,]*[^,\s])\s*(?:,|$)")
_INTEGER = re.compile(r"\s*-?\d{1,19}\s*")
_LAYOUTS = re.compile(r"\s*\[([^]]*)]\s*x\s*\[([^]]*)]\s*->\s*\[([^]]*)]\s*")
_LAYOUT_LETTERS = ("bf", "io", "bf")


class Parts(NamedTuple):
    """`#dialect.mnemonic<body>`, or `#dialect<mnemonic body>`."""

    dialect: str
    mnemonic: str
    body: str


class Layout(NamedTuple):
    """Where a convolution's tensor has its axes. Those of the kernel are its input and output features."""

    batch: int
    feature: int
    spatial: Axes

    @property
    def axes(self) -> Axes:
        return self.batch, self.feature, *self.spatial


class ConvolutionAxes(NamedTuple):
    input: Layout
    kernel: Layout
    output: Layout


@lru_cache(maxsize=1024)
def parts_of(text: str) -> Parts | None:
    match = _ATTRIBUTE.fullmatch(text)
    if match is None:
        return None
    return Parts(match[1], match[2], match[3]) if match[2] else Parts(match[1], match[4], match[5])


def body_of(attribute: object, mnemonic: str) -> str:
    """Like all that read attributes here, it raises `ValueError` for one of another kind."""
    parts = parts_of(attribute.text) if isinstance(attribute, ir.OpaqueAttr) else None
    if parts is None or parts.mnemonic != mnemonic:
        raise ValueError(f"expected a '{mnemonic}' attribute")
    return parts.body


def make_enum(dialect: str, mnemonic: str, case: str) -> ir.OpaqueAttr:
    if case not in ENUMS[mnemonic]:
        raise ValueError(f"expected {mnemonic} to be one of: {', '.join(ENUMS[mnemonic])}")
    return ir.OpaqueAttr(f"#{dialect}<{mnemonic} {case}>")


def fields_of(attribute: object, mnemonic: str) -> Mapping[str, Any]:
    """Every field of a struct, those that its text leaves out included."""
    return read_struct(mnemonic, body_of(attribute, mnemonic))


@lru_cache(maxsize=1024)
def read_struct(mnemonic: str, body: str) -> Mapping[str, Any]:
    given = read_fields(body, STRUCTS[mnemonic])
    missing = [name for name in _REQUIRED_FIELDS.get(mnemonic, ()) if name not in given]
    if missing:
        raise ValueError(f"'{mnemonic}' is missing the field '{missing[0]}'")
    return {**STRUCTS[mnemonic], **given}


def read_fields(body: str, kinds: Mapping[str, Any]) -> dict[str, Any]:
    """The fields in `name = value, …`, each of the type of the value that `kinds` has for it."""
    fields: dict[str, Any] = {}
    body, position = body.strip(), 0
    while position < len(body):
        match = _FIELD.match(body, position)
        if match is None or match[1] not in kinds:
            raise ValueError(f"expected one of: {', '.join(f'`{name}`' for name in kinds)}")
        name, text = match.groups()
        if name in fields:
            raise ValueError(f"duplicated `{name}` entry")
        kind = kinds[name]
        fields[name] = _integers(text) if isinstance(kind, tuple) else _integer(text) if kind == 0 else text
        position = match.end()
    return fields


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError("expected integer value")
    return int(text)


def _integers(text: str) -> Axes:
    if not text.startswith("[") or not text.endswith("]"):
        raise ValueError("expected '['")
    return tuple(map(_integer, text[1:-1].split(","))) if text[1:-1].strip() else ()


def spell_fields(mnemonic: str, fields: Mapping[str, Any]) -> str:
    names = [name for name in STRUCTS[mnemonic] if mnemonic in _REQUIRED_FIELDS or fields.get(name)]
    return ", ".join(f"{name} = {_spell_value(fields[name])}" for name in names)


def spell_struct(dialect: str, mnemonic: str, fields: Mapping[str, Any]) -> str:
    return f"#{dialect}.{mnemonic}<{spell_fields(mnemonic, fields)}>"


def _spell_value(value: Any) -> str:
    return str(list(value)) if isinstance(value, tuple | list) else str(value)


@lru_cache(maxsize=256)
def read_convolution(text: str) -> ConvolutionAxes:
    """Reads `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""
    match = _LAYOUTS.fullmatch(text)
    if match is None:
        raise ValueError("expected dimension numbers such as [b, 0, f]x[0, i, o]->[b, 0, f]")
    return ConvolutionAxes(*map(_read_layout, match.groups(), _LAYOUT_LETTERS))


def _read_layout(text: str, letters: str) -> Layout:
    labels = [label.strip() for label in text.split(",")]
    named = [label for label in labels if label != "?"]
    expected = [*letters, *map(str, range(len(named) - len(letters)))]
    if sorted(named) != sorted(expected):
        raise ValueError(f"expected each of the dimensions {', '.join(expected)} once, but got [{', '.join(labels)}]")
    places = {label: place for place, label in enumerate(labels)}
    batch, feature, *spatial = map(places.__getitem__, expected)
    return Layout(batch, feature, tuple(spatial))


def spell_convolution(axes: ConvolutionAxes) -> str:
    return "[{}]x[{}]->[{}]".format(*map(_spell_layout, axes, _LAYOUT_LETTERS))


def _spell_layout(layout: Layout, letters: str) -> str:
    labels = dict(zip(layout.axes, [*letters, *map(str, range(len(layout.spatial)))], strict=True))
    if len(labels) < len(layout.axes) or not all(0 <= axis < MAX_RANK for axis in labels):
        raise ValueError(f"expected distinct dimension numbers from 0 to {MAX_RANK - 1}, but got {list(layout.axes)}")
    return ", ".join(labels.get(axis, "?") for axis in range(max(labels) + 1))
