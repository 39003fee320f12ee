"""VHLO's ops as StableHLO's.

VHLO spells out every default, splits structs into an attribute per field, and has tensors where StableHLO has arrays.
An op's later versions only add attributes, so one conversion serves them all.
"""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import STRUCTS, ConvolutionAxes, Layout, spell_convolution, spell_struct
from irtool.dialects.vhlo.bytecode import versions
from irtool.dialects.vhlo.bytecode.defaults import drop_defaults
from irtool.formats.bytecode.properties import is_tabled
from irtool.ir.types import scalar_of

Attributes = dict[str, ir.Attribute]

# A list has an element or two per axis. A constant whose elements are equal could stand for one of any length.
_MAX_LIST_LENGTH = 1024

NONE = ir.TypeAttr(ir.NamedType("none"))
DOT_CONFIGS = {
    "block_scaling_config": ("scale_idx", "zero_idx", "strides", "steps"),
    "sparsity_config": ("num_non_zero", "block_size", "dimension", "stride", "idx"),
}
"""The attributes that describe a dot's further operands, with the fields that they have for each side."""

_RENAMED = {"func": "func.func", "call": "func.call"}
_WINDOW = "lhs_dilation rhs_dilation window_reversal window_strides"
_ARRAYS = {
    "broadcast": "broadcast_sizes",
    "broadcast_in_dim": "broadcast_dimensions",
    "convolution": _WINDOW,
    "dynamic_broadcast_in_dim": "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions",
    "dynamic_conv": _WINDOW,
    "dynamic_slice": "slice_sizes",
    "fft": "fft_length",
    "gather": "slice_sizes",
    "map": "dimensions",
    "pad": "edge_padding_high edge_padding_low interior_padding",
    "reduce": "dimensions",
    "reduce_window": "base_dilations window_dilations window_dimensions window_strides",
    "reverse": "dimensions",
    "select_and_scatter": "window_dimensions window_strides",
    "slice": "limit_indices start_indices strides",
    "transpose": "permutation",
}


def check_op(name: str, producer: str) -> None:
    """An artifact of any version is read, as long as its ops are known."""
    if not is_tabled(name):
        raise ValueError(
            f"unknown op '{name}': the file is damaged, or its writer '{producer[:80]}' is newer than irtool, "
            f"which knows the ops of StableHLO {versions.spell(versions.NEWEST)}"
        )


def convert_op(name: str, attributes: Attributes) -> str:
    op = name.removeprefix("vhlo.").rpartition("_v")[0]
    try:
        drop_defaults(op, attributes)
        for key in _ARRAYS.get(op, "").split():
            if key in attributes:
                attributes[key] = _array(attributes[key])
        if op in _CONVERSIONS:
            _CONVERSIONS[op](attributes)
    except KeyError as error:
        raise ValueError(f"damaged bytecode: '{name}' lacks the attribute {error}") from None
    except ValueError as error:
        raise ValueError(f"damaged bytecode: an attribute of '{name}' is invalid: {error}") from None
    return _RENAMED.get(op) or f"stablehlo.{op}"


def finish(module: ir.Module) -> None:
    """VHLO has one op for both kinds of return, and casts between its types and those of other dialects' ops."""
    for op in module.walk():
        if op.name == "stablehlo.return":
            if op.parent and op.parent.name == "func.func":
                op.name = "func.return"
        elif op.name == "builtin.unrealized_conversion_cast" and len(op.operands) == len(op.results) == 1:
            operand, result = op.operands[0], op.results[0]
            if operand.type is result.type and operand is not result:
                result.replace_uses(operand)
                op.erase()


def _array(attribute: ir.Attribute) -> ir.DenseArrayAttr:
    match attribute:
        case ir.DenseAttr(type=ir.TensorType(shape=[int(length)], element=ir.I64 | ir.I1 as element)):
            if length <= _MAX_LIST_LENGTH and isinstance(data := attribute.data, bytes):
                size = 8 if element is ir.I64 else 1
                return ir.DenseArrayAttr(element, data * length if len(data) == size else data)
    raise ValueError(f"expected a list of at most {_MAX_LIST_LENGTH} integers")


def _integers(attribute: ir.Attribute) -> tuple[int, ...]:
    return tuple([number for number in _array(attribute).elements() or () if isinstance(number, int)])


def _integer(attribute: ir.Attribute) -> int:
    if not isinstance(attribute, ir.IntegerAttr):
        raise ValueError("expected an integer")
    return attribute.value


def _symbol(attribute: ir.Attribute) -> ir.Attribute:
    if not isinstance(attribute, ir.StringAttr):
        raise ValueError("expected the name of a function")
    return ir.SymbolRefAttr(attribute.value)


def _struct(attributes: Attributes, mnemonic: str) -> ir.Attribute:
    """Takes the struct's fields out of the attributes. An op's first version may lack some."""
    fields = {
        name: _integers(attributes.pop(name)) if kind == () else _integer(attributes.pop(name))
        for name, kind in STRUCTS[mnemonic].items()
        if name in attributes
    }
    return ir.OpaqueAttr(spell_struct("stablehlo", mnemonic, fields))


def _gather(attributes: Attributes) -> None:
    attributes["dimension_numbers"] = _struct(attributes, "gather")


def _scatter(attributes: Attributes) -> None:
    attributes["scatter_dimension_numbers"] = _struct(attributes, "scatter")


def _dot_general(attributes: Attributes) -> None:
    attributes["dot_dimension_numbers"] = _struct(attributes, "dot")
    fields = {name: attributes.pop(name, NONE) for name in STRUCTS["dot_algorithm"]}
    if any(field is not NONE for field in fields.values()):
        texts = {name: _algorithm_field(field) for name, field in fields.items()}
        attributes["algorithm"] = ir.OpaqueAttr(spell_struct("stablehlo", "dot_algorithm", texts))
    for name in DOT_CONFIGS:
        if (config := attributes.pop(name, NONE)) is not NONE:
            attributes[name] = _dot_config(name, config)


def _dot_config(name: str, config: ir.Attribute) -> ir.Attribute:
    sides = []
    for side, fields in _dictionary(config).entries:
        given = _dictionary(fields)
        if not {*given} <= {*DOT_CONFIGS[name]} or side not in ("lhs", "rhs"):
            raise ValueError(f"{name} has a field that irtool does not know")
        texts = [f"{key} = {_config_field(given[key])}" for key in DOT_CONFIGS[name] if key in given]
        sides.append(f"{side} = <{', '.join(texts)}>")
    return ir.OpaqueAttr(f"#stablehlo.{name}<{', '.join(sides)}>")


def _dictionary(attribute: ir.Attribute) -> ir.DictAttr:
    if not isinstance(attribute, ir.DictAttr):
        raise ValueError("expected a dictionary")
    return attribute


def _config_field(field: ir.Attribute) -> int | list[int]:
    return list(map(_integer, field.items)) if isinstance(field, ir.ArrayAttr) else _integer(field)


def _algorithm_field(attribute: ir.Attribute) -> str:
    match attribute:
        case ir.TypeAttr(value=type) if scalar_of(type):
            return type.text
        case ir.BoolAttr(value=truth):
            return "true" if truth else "false"
    return str(_integer(attribute))


def _convolution(attributes: Attributes) -> None:
    def layout(tensor: str, first: str, second: str) -> Layout:
        return Layout(
            _integer(attributes.pop(f"{tensor}_{first}_dimension")),
            _integer(attributes.pop(f"{tensor}_{second}_dimension")),
            _integers(attributes.pop(f"{tensor}_spatial_dimensions")),
        )

    axes = ConvolutionAxes(
        layout("input", "batch", "feature"),
        layout("kernel", "input_feature", "output_feature"),
        layout("output", "batch", "feature"),
    )
    attributes["dimension_numbers"] = ir.OpaqueAttr(f"#stablehlo.conv<{spell_convolution(axes)}>")


def _dynamic_convolution(attributes: Attributes) -> None:
    attributes.pop("padding", None)  # The first version had this beside its operand, and ignored it.
    _convolution(attributes)


def _channel(handle: int, type: int) -> ir.Attribute:
    return ir.OpaqueAttr(spell_struct("stablehlo", "channel_handle", {"handle": handle, "type": type}))


def _collective(attributes: Attributes) -> None:
    if handle := _integer(attributes.pop("channel_id")):
        attributes["channel_handle"] = _channel(handle, 0)
    for flag in ("has_dynamic_root", "use_global_device_ids"):
        if attributes.pop(flag, None) is ir.BoolAttr(True):
            attributes[flag] = ir.UNIT


def _transfer(attributes: Attributes) -> None:
    handle, type = _integer(attributes.pop("channel_id")), _integer(attributes.pop("channel_type"))
    attributes["channel_handle"] = _channel(handle, type)


def _call(attributes: Attributes) -> None:
    attributes["callee"] = _symbol(attributes["callee"])


def _composite(attributes: Attributes) -> None:
    attributes["decomposition"] = _symbol(attributes["decomposition"])


def _custom_call(attributes: Attributes) -> None:
    if isinstance(called := attributes.get("called_computations"), ir.ArrayAttr):
        attributes["called_computations"] = ir.ArrayAttr(tuple(map(_symbol, called.items)))
    if attributes["operand_layouts"] is attributes["result_layouts"] is ir.ArrayAttr(()):
        del attributes["operand_layouts"], attributes["result_layouts"]


_COLLECTIVES = (
    "all_gather all_reduce all_to_all collective_broadcast collective_permute collective_reduce reduce_scatter"
)
_CONVERSIONS: dict[str, Callable[[Attributes], None]] = {
    **dict.fromkeys(_COLLECTIVES.split(), _collective),
    "call": _call,
    "composite": _composite,
    "convolution": _convolution,
    "custom_call": _custom_call,
    "dot_general": _dot_general,
    "dynamic_conv": _dynamic_convolution,
    "dynamic_gather": _gather,
    "gather": _gather,
    "recv": _transfer,
    "scatter": _scatter,
    "send": _transfer,
}
