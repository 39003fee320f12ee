"""Rounding weights to the values that a quantized model can hold. All of it is in single precision."""

from typing import Any

import numpy as np

from irtool.dialects.tf.old_kernels.registry import Array, kernel


@kernel("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel")
def fake_quantize(x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool) -> Any:
    """The range is nudged so that zero is one of its values."""
    if not (low < high).all():
        return None
    first, last = np.float32(1 if narrow_range else 0), np.float32(2**num_bits - 1)
    scale, inverse = (high - low) / (last - first), (last - first) / (high - low)
    zero = np.clip(np.floor(first - low / scale + np.float32(0.5)), first, last)
    least, most = (first - zero) * scale, (last - zero) * scale
    steps = (np.clip(x, least, most) - least) * inverse - np.floor(-least * inverse + np.float32(0.5))
    return np.floor(steps + np.float32(0.5)) * scale


@kernel("FakeQuantWithMinMaxArgs")
def fake_quantize_fixed(x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Any:
    return fake_quantize(
        x, np.array(min, np.float32), np.array(max, np.float32), num_bits=num_bits, narrow_range=narrow_range
    )
