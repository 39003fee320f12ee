"""The forms that a template spells."""

from collections.abc import Mapping
from copy import copy

from irtool import ir
from irtool.dialects.stablehlo.definitions import APPROXIMATED, BINARY, UNARY
from irtool.dialects.stablehlo.syntax.attributes import result_accuracy
from irtool.dialects.stablehlo.syntax.fields import fields, kinds
from irtool.syntax.dialect import Form
from irtool.syntax.op_printer import OpText, Printer
from irtool.syntax.templates import template

ELEMENTWISE = " {operands}{attributes} : {same_type}"
PLAIN = " {operands}{attributes} : {signature}"


def _then(text: str) -> str:
    """Operands, `text`, and the signature."""
    return f" {{operands}}, {text}{{attributes}} : {{signature}}"


_SHARED = {
    f"{UNARY} {BINARY} after_all clamp fma": ELEMENTWISE,
    "bitcast_convert dynamic_pad dynamic_reshape dynamic_update_slice is_finite real_dynamic_slice reshape": PLAIN,
    "create_token partition_id replica_id": "{attributes} : {result_types}",
    "compare": " {comparison_direction:comparison_direction}, {operands}(?, {compare_type:comparison_type}?)"
    "{attributes} : {signature}",
    "complex": " {operands}{attributes} : {complex_type}",
    "composite": " {name:string} {operands}{attributes} : {signature}",
    "convolution": "({operands}) dim_numbers = {dimension_numbers:layouts}, window = {window}"
    "{attributes} : {signature}",
    "custom_call": " {call_target_name:target}({operands}){attributes} : {signature}",
    "get_tuple_element": " {operand}[{index:i32}]{attributes} : {signature}",
    "reduce_precision": " {operand}, format = {format}{attributes} : {same_type}",
    "return": " {operands}{attributes}(? : {operand_types}?)",
    "select": " {operands}{attributes} : {select_types}",
    "tuple": " {operands}{attributes} : {tuple_type}",
}

_OWN = {
    "broadcast": _then("sizes = {broadcast_sizes:integers}"),
    "broadcast_in_dim dynamic_broadcast_in_dim": _then("dims = {broadcast_dimensions:integers}"),
    "cholesky": " {operand}(?, lower = {lower:boolean}?){attributes} : {same_type}",
    "concatenate get_dimension_size set_dimension_size": _then("dim = {dimension:integer}"),
    "dot": " {operands}(?, precision = {precision_config:precisions}?){attributes} : {signature}",
    "dot_general": " {operand}, {operand}(?, [{operands}]?), {dot_dimension_numbers:dot_axes}"
    "(?, precision = {precision_config:precisions}?)(?, algorithm = {algorithm:algorithm}?){attributes} : {signature}",
    "dynamic_iota": _then("dim = {iota_dimension:integer}"),
    "dynamic_slice": _then("sizes = {slice_sizes:integers}"),
    "einsum unary_einsum": _then("config = {einsum_config:string}"),
    "fft": _then("type = {fft_type:fft_type}, length = {fft_length:integers}"),
    "iota": " dim = {iota_dimension:integer}{attributes} : {result_types}",
    "pad": _then(
        "low = {edge_padding_low:integers}, high = {edge_padding_high:integers}, interior = {interior_padding:integers}"
    ),
    "reverse": " {operand}, dims = {dimensions:integers}{attributes} : {same_type}",
    "rng": _then("distribution = {rng_distribution:rng_distribution}"),
    "rng_bit_generator": _then("algorithm = {rng_algorithm:rng_algorithm}"),
    "slice": " {operand} {ranges}{attributes} : {signature}",
    "transpose": _then("dims = {permutation:integers}"),
}

_FALSE, _EMPTY_ARRAY = ir.BoolAttr(False), ir.ArrayAttr(())


def _defaults(dialect: str) -> dict[str, dict[str, ir.Attribute]]:
    """The attributes that each op's custom form leaves out when they have these values."""
    custom_call: dict[str, ir.Attribute] = {
        "api_version": ir.IntegerAttr(1, ir.I32),
        "called_computations": _EMPTY_ARRAY,
        "has_side_effect": _FALSE,
        "output_operand_aliases": _EMPTY_ARRAY,
    }
    if dialect == "mhlo":
        custom_call["custom_call_schedule"] = ir.OpaqueAttr("#mhlo<custom_call_schedule NONE>")
    accuracy = result_accuracy(dialect, "mode = <DEFAULT>")
    return {
        **{op: {"result_accuracy": accuracy} for op in APPROXIMATED.split()},
        "cholesky": {"lower": _FALSE},
        "composite": {"composite_attributes": ir.NO_ATTRIBUTES, "version": ir.IntegerAttr(0, ir.I32)},
        "custom_call": custom_call,
        "topk": {"largest": ir.BoolAttr(True)},
    }


def _eliding(form: Form, defaults: Mapping[str, Mapping[str, ir.Attribute]]) -> Form:
    def print_without_defaults(printer: Printer, op: ir.Operation) -> OpText | None:
        own = defaults.get(op.name.partition(".")[2], {})
        if elided := [name for name, default in own.items() if op.attributes.get(name) is default]:
            op = copy(op)
            op.attributes = op.attributes.updated(dict.fromkeys(elided))
        text: OpText | None = form.print(printer, op)
        return text

    return form._replace(print=print_without_defaults) if defaults.keys() & form.ops.split() else form


def forms(dialect: str, templates: Mapping[str, str]) -> list[Form]:
    holes, defaults = (fields(dialect), kinds(dialect)), _defaults(dialect)
    return [_eliding(template(ops, text, *holes), defaults) for ops, text in templates.items()]


def shared_forms(dialect: str) -> list[Form]:
    """The forms that `mhlo` has too."""
    return forms(dialect, _SHARED)


def own_forms() -> list[Form]:
    return forms("stablehlo", _OWN)
