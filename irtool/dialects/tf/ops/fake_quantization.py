"""Rounding floats to the values that a quantized model can hold, with the gradients that train through it."""

from irtool import ir
from irtool.dialects.tf.ops.quantization import dequantize, limits_along, with_range
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.verifying import attribute, expect_floats
from irtool.opdefs.common_rules import fixed, merged, scalars, unchanged
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Shape, Tensor, merge
from irtool.values import Array, fail_unless, np
from irtool.values.dense import along
from irtool.values.quantized import scale_to_fit
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.types import known_shape, shape

rule("FakeQuantWithMinMaxArgs")(unchanged)
rule("FakeQuantWithMinMaxArgsGradient")(merged)
rule("FakeQuantWithMinMaxVarsPerChannel")(fixed("[...,c] [c] [c] -> [...,c]"))
rule("FakeQuantWithMinMaxVarsPerChannelGradient")(fixed("[...,c] [...,c] [c] [c] -> [...,c] [c] [c]"))


@rule("FakeQuantWithMinMaxVars")
def fake_quantize(inputs: Tensor, *limits: Tensor) -> Shape:
    scalars(*limits)
    return inputs.shape


@rule("FakeQuantWithMinMaxVarsGradient")
def fake_quantize_gradient(gradients: Tensor, inputs: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(merge(gradients.shape, inputs.shape), *limits)


def _nudged(low: Array, high: Array, num_bits: int, narrow_range: bool) -> tuple[Array, Array, Array, Array]:
    """The range, moved so that zero is one of its values, with its step and the inverse of that."""
    fail_unless(2 <= num_bits <= 16, "num_bits must be between 2 and 16, inclusive")
    first, last = int(narrow_range), 2**num_bits - 1
    step, inverse = (high - low) / (last - first), (last - first) / (high - low)
    zero = np.floor(first - low / step + 0.5).clip(first, last)
    return (first - zero) * step, (last - zero) * step, step, inverse


def _fixed_range(low: float, high: float, like: Array) -> tuple[Array, Array]:
    fail_unless(low < high, f"min has to be smaller than max, was: {low} >= {high}")
    return np.asarray(low, like.dtype), np.asarray(high, like.dtype)


@values("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel")
def fake_quantized(x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool) -> Array:
    least, most, step, inverse = _nudged(low, high, num_bits, narrow_range)
    steps = (np.maximum(np.minimum(x, most), least) - least) * inverse - np.floor(-least * inverse + 0.5)
    return np.where((low == 0) & (high == 0), 0, np.floor(steps + 0.5) * step)


@values("FakeQuantWithMinMaxArgs")
def fake_quantized_within(x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    return fake_quantized(x, *_fixed_range(min, max, x), num_bits=num_bits, narrow_range=narrow_range)


@values("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient")
def gradients_through(
    dy: Array, x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool
) -> list[Array]:
    """The gradient of an element that is clipped goes to the limit that clips it."""
    least, most, _, _ = _nudged(low, high, num_bits, narrow_range)
    is_unset, others = (low == 0) & (high == 0), tuple(range(x.ndim - low.ndim))
    is_inside = is_unset | ((least <= x) & (x <= most))
    return [dy * is_inside, (dy * (x < least)).sum(others), (dy * (x > most)).sum(others)]


@values("FakeQuantWithMinMaxArgsGradient")
def gradient_within(dy: Array, x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    return gradients_through(dy, x, *_fixed_range(min, max, x), num_bits=num_bits, narrow_range=narrow_range)[0]


def _check_bits(op: ir.Operation) -> None:
    expect(op, 2 <= attribute(op, "num_bits") <= 16, "requires num_bits to be between 2 and 16, inclusive")


def _check_bounds(op: ir.Operation, rank: int) -> None:
    for name, bound in zip(("min", "max"), op.operands[1:], strict=True):
        expect_floats(op, bound, rank, f"requires {name} to be a {rank}d float tensor")


@verifier("FakeQuantWithMinMaxArgs")
@once_per_case
def verify_with_args(op: ir.Operation) -> None:
    low, high = attribute(op, "min"), attribute(op, "max")
    if low >= high:
        raise invalid(op, f"range is invalid: [{low:f},{high:f}]")
    _check_bits(op)


@verifier("FakeQuantWithMinMaxVars")
@once_per_case
def verify_with_vars(op: ir.Operation) -> None:
    _check_bounds(op, 0)
    _check_bits(op)


@verifier("FakeQuantWithMinMaxVarsPerChannel")
@once_per_case
def verify_per_channel(op: ir.Operation) -> None:
    _check_bounds(op, 1)
    sizes = shape(op.operands[0])
    if sizes == ():
        raise InvalidOpError(op, "requires inputs to be at least 1d float tensor")
    _check_bits(op)
    for length in map(known_shape, op.operands[1:]):
        # TensorFlow takes an unknown size for different from any other, and the inputs' for 0.
        if sizes and length and length[0] != (sizes[-1] or 0):
            raise invalid(op, "requires min and max to have same size as last dimension of inputs")


rule("QuantizeAndDequantize")(unchanged)
rule("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")(dequantize)


@values("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def scaled_and_back(
    x: Array,
    low: Array,
    high: Array,
    *given_bits: Array,
    signed_input: bool,
    range_given: bool,
    num_bits: int = 0,
    round_mode: str = "HALF_TO_EVEN",
    narrow_range: bool = False,
    axis: int = -1,
) -> Array:
    """Zero stays where it is, and the scale is the greatest at which the range fits the integers."""
    fail_unless(x.ndim or not given_bits, "The input must have an axis")
    bits = given_bits[0].item() if given_bits else num_bits
    fail_unless(0 < bits < (62 if signed_input else 63), f"num_bits is out of range: {bits}")
    if range_given:
        fail_unless((low <= high).all(), "Invalid range: input_min > input_max")
        low, high = along(low, axis, x.ndim), along(high, axis, x.ndim)
    else:
        others = tuple([each for each in range(x.ndim) if each != axis])
        low, high = x.min(others, keepdims=True, initial=np.inf), x.max(others, keepdims=True, initial=-np.inf)
    least, greatest = (
        (narrow_range - 2.0 ** (bits - 1), 2.0 ** (bits - 1) - 1) if signed_input else (0.0, 2.0**bits - 1)
    )
    by_low, by_high = scale_to_fit(low, least), scale_to_fit(high, greatest)
    step = np.where(by_low < by_high, low / least, high / greatest)
    if range_given:
        low, high = np.where(by_low < by_high, (low, greatest * step), (least * step, high))
        x = np.maximum(np.minimum(x, high), low)
    scaled = x * np.minimum(by_low, by_high)
    return (np.floor(scaled + 0.5) if round_mode == "HALF_UP" else np.rint(scaled)) * step


@values("QuantizeAndDequantize")
def scaled_within(
    x: Array, *, signed_input: bool, num_bits: int, range_given: bool, input_min: float, input_max: float
) -> Array:
    low, high = np.asarray(input_min, x.dtype), np.asarray(input_max, x.dtype)
    return scaled_and_back(x, low, high, signed_input=signed_input, range_given=range_given, num_bits=num_bits)


@values("QuantizeAndDequantizeV4Grad")
def gradient_in_range(dy: Array, x: Array, low: Array, high: Array, *, axis: int) -> list[Array]:
    is_inside = (along(low, axis, x.ndim) <= x) & (x <= along(high, axis, x.ndim))
    return [dy * is_inside, np.zeros_like(low), np.zeros_like(high)]


@rule("QuantizeAndDequantizeV4Grad")
def quantize_gradient(gradients: Tensor, input: Tensor, low: Tensor, high: Tensor, *, axis: int) -> list[Shape]:
    shape = merge(gradients.shape, input.shape)
    limits = limits_along(Tensor(shape), axis, low, high)
    return [shape, limits, limits]


@canonicalization("QuantizeAndDequantizeV2")
def quantize_and_dequantize_v2_to_v4(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    attributes = given(op, "signed_input num_bits range_given round_mode narrow_range axis")
    return derived(rewriter, op, "tf.QuantizeAndDequantizeV4", op.operands, **attributes)
