"""Rounding floats to the values that a quantized model can hold, with the gradients that train through it."""

from irtool.dialects.tf.ops.quantization import with_range
from irtool.opdefs.common_rules import fixed, merged, scalars, unchanged
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, Tensor, merge
from irtool.values import Array, fail_unless, np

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
