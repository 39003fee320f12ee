"""StableHLO's ops as VHLO's, which is the reverse of `ops.py`."""

from collections.abc import Callable
from functools import cache
from itertools import count, takewhile

from irtool import ir
from irtool.dialects.stablehlo.attributes import STRUCTS, body_of, fields_of, make_enum, parts_of, read_convolution
from irtool.dialects.vhlo.bytecode import versions
from irtool.dialects.vhlo.bytecode.defaults import DEFAULT_ACCURACY
from irtool.dialects.vhlo.bytecode.ops import DOT_CONFIGS, NONE, Attributes
from irtool.dialects.vhlo.bytecode.versions import Inexpressible, Version, require
from irtool.formats.bytecode.properties import is_tabled, property_names
from irtool.syntax.reader import parse_attribute

_RENAMED = {"func.func": "func", "func.call": "call", "func.return": "return"}
_TYPED_API = 4
_VARIADIC_SINCE_V2 = ("all_gather", "all_reduce", "all_to_all", "collective_broadcast")
_REDUCTIONS = ("all_reduce", "reduce", "reduce_scatter", "reduce_window", "scatter", "select_and_scatter")


def _list(numbers: tuple[int, ...]) -> ir.DenseAttr:
    return ir.DenseAttr(ir.TensorType((len(numbers),), ir.I64), list(numbers) or b"")  # type: ignore[arg-type]


def _alike(names: str, value: ir.Attribute) -> Attributes:
    return dict.fromkeys(names.split(), value)


# What VHLO has for an attribute that StableHLO leaves out. Those of windows depend on the op.
_DEFAULTS: Attributes = {
    **_alike("has_dynamic_root has_side_effect indices_are_sorted is_host_transfer is_stable", ir.BoolAttr(False)),
    **_alike("lower unique_indices use_global_device_ids", ir.BoolAttr(False)),
    **_alike("backend_config infeed_config outfeed_config sym_visibility", ir.StringAttr("")),
    **_alike("arg_attrs called_computations layout operand_layouts output_operand_aliases", ir.ArrayAttr(())),
    **_alike("res_attrs result_layouts result_tilings", ir.ArrayAttr(())),
    **_alike("channel_id channel_type version", ir.IntegerAttr(0)),
    **_alike("known_expanding_dimensions known_nonexpanding_dimensions source_target_pairs", _list(())),
    **_alike("input_batching_dims operand_batching_dims", _list(())),
    **_alike("scatter_indices_batching_dims start_indices_batching_dims", _list(())),
    **dict.fromkeys([*STRUCTS["dot_algorithm"], *DOT_CONFIGS], NONE),
    "compare_type": make_enum("stablehlo", "comparison_type", "NOTYPE"),
    "composite_attributes": ir.NO_ATTRIBUTES,
    "dimension": ir.IntegerAttr(-1),
    "precision_config": ir.ArrayAttr((make_enum("stablehlo", "precision", "DEFAULT"),) * 2),
    "result_accuracy": DEFAULT_ACCURACY,
}


def base_name(op: ir.Operation) -> str | None:
    """The op's name in VHLO, without a dialect or a version. None for an op that stays as it is."""
    return op.name.removeprefix("stablehlo.") if op.name.startswith("stablehlo.") else _RENAMED.get(op.name)


@cache
def _versions_of(base: str) -> list[str]:
    return list(takewhile(lambda name: is_tabled(f"vhlo.{name}"), (f"{base}_v{number}" for number in count(1))))


def versioned(op: ir.Operation, base: str, target: Version) -> tuple[str, ir.DictAttr]:
    """The name and the attributes of the op's newest version that `target` has. Raises `Inexpressible`."""
    names = _versions_of(base)
    if not names:
        raise Inexpressible(f"'{op.name}'")
    require(target, versions.introduced(names[0]), f"'{op.name}'")
    attributes = _flattened(op, base, target)
    name = [each for each in names if versions.introduced(each) <= target][-1]
    stored = property_names(f"vhlo.{name}")
    for newer in names[names.index(name) + 1 :]:
        needed = versions.introduced(newer)
        if newer.endswith("_v2") and base in _VARIADIC_SINCE_V2 and len(op.operands) != 1:
            raise Inexpressible(f"'{op.name}' with several operands", needed)
        if base == "composite" and op.regions:
            raise Inexpressible(f"'{op.name}' with regions", needed)
        for key in property_names(f"vhlo.{newer}"):
            if key not in stored and not _is_default(key, attributes.pop(key, None)):
                raise Inexpressible(f"'{op.name}' with {key}", needed)
    if base in _REDUCTIONS and _promotes(op):
        require(target, versions.PROMOTED_REDUCTIONS, f"'{op.name}' to a wider type")
    for key in stored:
        if key not in attributes:
            attributes[key] = _DEFAULTS[key] if key in _DEFAULTS else _window_default(op, base, key)
    return f"vhlo.{name}", ir.DictAttr.of(attributes)


def _is_default(key: str, value: ir.Attribute | None) -> bool:
    return value is None or value is _DEFAULTS[key] or (isinstance(value, ir.DenseAttr) and not value.data)


def _promotes(op: ir.Operation) -> bool:
    def elements(values: list[ir.Value]) -> list[ir.Type]:
        return [value.type.element for value in values if isinstance(value.type, ir.TensorType)]

    return elements(op.operands[: len(op.results)]) != elements(op.results)


def _window_default(op: ir.Operation, base: str, key: str) -> ir.Attribute:
    type = op.operands[0].type if op.operands else None
    if not isinstance(type, ir.TensorType) or type.shape is None:
        raise Inexpressible(f"'{op.name}' without {key}")
    rank = len(type.shape) - (2 if "conv" in base else 0)
    shape, element = (rank, 2) if key == "padding" else (rank,), ir.I1 if key == "window_reversal" else ir.I64
    value = int(key not in ("padding", "window_reversal"))
    return ir.DenseAttr(ir.TensorType(shape, element), [value] if rank else b"")  # type: ignore[arg-type]


def _flattened(op: ir.Operation, base: str, target: Version) -> Attributes:
    """With an attribute for each field of a struct."""
    attributes = dict(op.attributes.entries)
    if isinstance(op.properties, ir.DictAttr):
        attributes.update(op.properties.entries)
    stored = property_names(f"vhlo.{_versions_of(base)[-1]}")
    for key, value in list(attributes.items()):
        parts = parts_of(value.text) if isinstance(value, ir.OpaqueAttr) else None
        if value is ir.UNIT and key in stored:
            attributes[key] = ir.BoolAttr(True)
        elif parts and parts.mnemonic in _SPLITTERS and base != "custom_call":
            del attributes[key]
            fields = _SPLITTERS[parts.mnemonic](key, value, parts.mnemonic)
            attributes.update({name: field for name, field in fields.items() if name in stored})
    if base == "custom_call":
        _custom_call(attributes, target)
    return attributes


def _axes(key: str, struct: ir.Attribute, mnemonic: str) -> Attributes:
    fields = fields_of(struct, mnemonic).items()
    return {name: _list(value) if isinstance(value, tuple) else ir.IntegerAttr(value) for name, value in fields}


def _channel(key: str, struct: ir.Attribute, mnemonic: str) -> Attributes:
    fields = fields_of(struct, mnemonic)
    return {"channel_id": ir.IntegerAttr(fields["handle"]), "channel_type": ir.IntegerAttr(fields["type"])}


def _algorithm(key: str, struct: ir.Attribute, mnemonic: str) -> Attributes:
    return {name: parse_attribute(str(value)) for name, value in fields_of(struct, mnemonic).items()}


def _convolution(key: str, struct: ir.Attribute, mnemonic: str) -> Attributes:
    fields: Attributes = {}
    for tensor, layout in read_convolution(body_of(struct, mnemonic))._asdict().items():
        first, second = ("input_feature", "output_feature") if tensor == "kernel" else ("batch", "feature")
        fields[f"{tensor}_{first}_dimension"] = ir.IntegerAttr(layout.batch)
        fields[f"{tensor}_{second}_dimension"] = ir.IntegerAttr(layout.feature)
        fields[f"{tensor}_spatial_dimensions"] = _list(layout.spatial)
    return fields


def _dot_config(key: str, struct: ir.Attribute, mnemonic: str) -> Attributes:
    """`lhs = <idx = 2>` becomes a dictionary of dictionaries."""
    body = body_of(struct, mnemonic).replace(f"#stablehlo.tensor_{mnemonic}", "")
    return {key: parse_attribute(f"<{body}>".replace("<", "{").replace(">", "}"))}


_SPLITTERS: dict[str, Callable[[str, ir.Attribute, str], Attributes]] = {
    **dict.fromkeys(("dot", "gather", "scatter"), _axes),
    **dict.fromkeys(DOT_CONFIGS, _dot_config),
    "channel_handle": _channel,
    "conv": _convolution,
    "dot_algorithm": _algorithm,
}


def _custom_call(attributes: Attributes, target: Version) -> None:
    given = attributes.get("api_version")
    number = given.value if isinstance(given, ir.IntegerAttr) else 1
    attributes["api_version"] = ir.OpaqueAttr(f"#stablehlo<api_version {number}>")
    if number == _TYPED_API:
        require(target, versions.TYPED_CUSTOM_CALLS, "'stablehlo.custom_call' with api_version 4")
        attributes.setdefault("backend_config", ir.NO_ATTRIBUTES)
