"""Constraints on element types and tuples, and on the attributes that no rule reads."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of, fields_of, parts_of
from irtool.dialects.stablehlo.definitions import APPROXIMATED
from irtool.dialects.stablehlo.elements import is_complex, is_float, quantized, real_part
from irtool.dialects.stablehlo.ops.constraints import at_least, violation
from irtool.dialects.stablehlo.ops.old_verifiers_types import dtype, expect_fit, expect_one_element
from irtool.opdefs.conversion import plain_value
from irtool.verifier.checks import Check, types_of
from irtool.verifier.types import element


def _like_result(label: str, operands: slice, exactly: bool = False) -> Check:
    def check(op: ir.Operation) -> None:
        dtypes = map(dtype, (*op.operands[operands], *op.results))
        expect_one_element(label, "The result and its operands", *dtypes, exactly=exactly)

    return check


def gives(label: str, from_operand: Callable[[str], str]) -> Check:
    def check(op: ir.Operation) -> None:
        expected, found = from_operand(dtype(op.operands[0])), dtype(op.results[0])
        expect_one_element(label, "The result and what the operand gives", found, expected)

    return check


def _one_type(label: str, what: str, operands: slice) -> Check:
    return lambda op: expect_one_element(label, what, *map(dtype, op.operands[operands]), exactly=True)


def check_constant(op: ir.Operation) -> None:
    value, stored = op.attributes["value"], quantized(dtype(op.results[0]))
    assert isinstance(value, ir.ElementsAttr)
    is_storage = stored is not None and element(value.type).text.removeprefix("u") == stored.integer
    if value.type is not op.results[0].type and not is_storage:
        raise violation(
            "C1", f"The value and the result must have one type, but have {value.type} and {op.results[0].type}"
        )


def _bitcast(op: ir.Operation) -> None:
    if is_complex(dtype(op.operands[0])) != is_complex(dtype(op.results[0])):
        raise violation("C2", "Cannot convert between real and complex types")


def _fft(op: ir.Operation) -> None:
    kind, operand = body_of(op.attributes["fft_type"], "fft_type"), dtype(op.operands[0])
    if is_complex(operand) == (kind == "RFFT"):
        raise violation("C2", f"{kind} cannot take elements of {operand}")
    gives("C2", lambda _: real_part(operand) if kind == "IRFFT" else f"complex<{real_part(operand)}>")(op)


def _rng(op: ir.Operation) -> None:
    is_normal = body_of(op.attributes["rng_distribution"], "rng_distribution") == "NORMAL"
    if is_normal and not is_float(dtype(op.results[0])):
        raise violation("C2", "A normal distribution must be of floats")


def _triangular_solve(op: ir.Operation) -> None:
    if body_of(op.attributes["transpose_a"], "transpose") == "TRANSPOSE_INVALID":
        raise violation("", "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT")


def _precisions(op: ir.Operation) -> None:
    config = op.attributes.get("precision_config")
    precisions = [body_of(item, "precision") for item in config.items] if isinstance(config, ir.ArrayAttr) else []
    if len(precisions) > 2:
        raise violation("", f"precision_config must have at most two entries, but has {len(precisions)}")
    if "algorithm" in op.attributes:
        if set(precisions) - {"DEFAULT"}:
            raise violation("C21", "With an algorithm, each precision must be DEFAULT")
        fields = fields_of(op.attributes["algorithm"], "dot_algorithm")
        for label, name in ("C22", "lhs_component_count"), ("C23", "rhs_component_count"):
            at_least(label, name, (fields[name],), 1)
        at_least("C24", "num_primitive_operations", (fields["num_primitive_operations"],), 1)


def _accuracy(op: ir.Operation) -> None:
    accuracy = op.attributes.get("result_accuracy")
    parts = parts_of(accuracy.text) if isinstance(accuracy, ir.OpaqueAttr) else None
    if parts and "= -" in parts.body:
        raise violation("", "The tolerances of result_accuracy must not be negative")
    if parts and parts.body.startswith("mode") == ("TOLERANCE" in parts.body):
        raise violation("", "result_accuracy must give a tolerance just when its mode is TOLERANCE")


def _tuple(op: ir.Operation) -> None:
    if op.results[0].type is not (expected := ir.TupleType(types_of(op.operands))):
        raise violation("C1", f"The result must be {expected}, but is {op.results[0].type}")


def _get_tuple_element(op: ir.Operation) -> None:
    whole, index = op.operands[0].type, plain_value(op.attributes["index"])
    assert isinstance(whole, ir.TupleType)
    if index >= len(whole.items):
        raise violation("C1", f"index {index} is out of range for a tuple of {len(whole.items)}")
    expect_fit("C2", "The result and the member", types_of(op.results), [whole.items[index]])


def _sort(op: ir.Operation) -> None:
    expect_fit("C2", "Inputs and results", types_of(op.operands), types_of(op.results))


_FIRST, _FIRST_TWO = slice(1), slice(2)


def _dynamic_update_slice(op: ir.Operation) -> None:
    _like_result("C2", _FIRST_TWO, exactly=True)(op)
    _one_type("C5", "start_indices", slice(2, None))(op)


CHECKS: dict[str, Check] = {
    "abs imag real": gives("C2", real_part),
    "complex": gives("C3", lambda part: f"complex<{part}>"),
    "constant": check_constant,
    "bitcast_convert": _bitcast,
    "select": _like_result("C2", slice(1, None)),
    "dynamic_gather dynamic_slice gather real_dynamic_slice set_dimension_size": _like_result("", _FIRST),
    "dynamic_pad rng": _like_result("C1", _FIRST_TWO, exactly=True),
    "dynamic_slice": _one_type("C3", "start_indices", slice(1, None)),
    "dynamic_update_slice": _dynamic_update_slice,
    "dynamic_pad": _one_type("", "The paddings", slice(2, None)),
    "real_dynamic_slice": _one_type("", "start_indices, limit_indices and strides", slice(1, None)),
    "fft": _fft,
    "rng": _rng,
    "triangular_solve": _triangular_solve,
    "convolution dot dot_general dynamic_conv": _precisions,
    APPROXIMATED: _accuracy,
    "tuple": _tuple,
    "get_tuple_element": _get_tuple_element,
    "sort": _sort,
}
