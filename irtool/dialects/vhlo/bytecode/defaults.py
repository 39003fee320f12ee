"""The attributes that StableHLO leaves out when they have their default values."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import make_enum
from irtool.dialects.stablehlo.definitions import APPROXIMATED

Test = Callable[[ir.Attribute], bool]

_DEFAULT_PRECISION = make_enum("stablehlo", "precision", "DEFAULT")
DEFAULT_ACCURACY = ir.OpaqueAttr("#stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<DEFAULT>>")


def _is(*defaults: ir.Attribute) -> Test:
    return lambda attribute: attribute in defaults


def _is_number(number: int) -> Test:
    return lambda attribute: isinstance(attribute, ir.IntegerAttr) and attribute.value == number


def _holds(data: bytes) -> Test:
    """A tensor whose elements are all equal holds just one."""
    return lambda attribute: isinstance(attribute, ir.DenseAttr) and attribute.data == data


def _is_default_precision(attribute: ir.Attribute) -> bool:
    return isinstance(attribute, ir.ArrayAttr) and all(item is _DEFAULT_PRECISION for item in attribute.items)


_is_false = _is(ir.BoolAttr(False))
_is_empty = _is(ir.StringAttr(""), ir.ArrayAttr(()), ir.NO_ATTRIBUTES)
_has_no_elements = _holds(b"")
_is_all_zeros = _holds(bytes(8))
_is_all_ones = _holds((1).to_bytes(8, "little"))

_CONVOLUTION = {
    "lhs_dilation": _is_all_ones,
    "padding": _is_all_zeros,
    "precision_config": _is_default_precision,
    "rhs_dilation": _is_all_ones,
    "window_reversal": _holds(b"\0"),
    "window_strides": _is_all_ones,
}
_TRANSFER = {"is_host_transfer": _is_false, "source_target_pairs": _has_no_elements}

_DEFAULTS: dict[str, dict[str, Test]] = {
    **{op: {"result_accuracy": _is(DEFAULT_ACCURACY)} for op in APPROXIMATED.split()},
    "cholesky": {"lower": _is_false},
    "compare": {"compare_type": _is(make_enum("stablehlo", "comparison_type", "NOTYPE"))},
    "composite": {"composite_attributes": _is_empty, "version": _is_number(0)},
    "convolution": _CONVOLUTION,
    "custom_call": {
        "api_version": _is_number(1),
        "backend_config": _is_empty,
        "called_computations": _is_empty,
        "has_side_effect": _is_false,
        "output_operand_aliases": _is_empty,
        "result_tilings": _is_empty,
    },
    "dot": {"precision_config": _is_default_precision},
    "dot_general": {"precision_config": _is_default_precision},
    "dynamic_broadcast_in_dim": {
        "known_expanding_dimensions": _has_no_elements,
        "known_nonexpanding_dimensions": _has_no_elements,
    },
    "dynamic_conv": _CONVOLUTION,
    "dynamic_gather": {"indices_are_sorted": _is_false},
    "func": {"arg_attrs": _is_empty, "res_attrs": _is_empty, "sym_visibility": _is_empty},
    "gather": {"indices_are_sorted": _is_false},
    "infeed": {"layout": _is_empty},
    "recv": _TRANSFER,
    "reduce_window": {
        "base_dilations": _is_all_ones,
        "padding": _is_all_zeros,
        "window_dilations": _is_all_ones,
        "window_strides": _is_all_ones,
    },
    "scatter": {"indices_are_sorted": _is_false, "unique_indices": _is_false},
    "select_and_scatter": {"padding": _is_all_zeros, "window_strides": _is_all_ones},
    "send": _TRANSFER,
    "sort": {"dimension": _is_number(-1), "is_stable": _is_false},
}


def drop_defaults(op: str, attributes: dict[str, ir.Attribute]) -> None:
    """`op` is a name without its dialect and version."""
    for name, is_default in _DEFAULTS.get(op, {}).items():
        if name in attributes and is_default(attributes[name]):
            del attributes[name]
