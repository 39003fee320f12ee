"""What works on the bits of floats."""

from irtool.values import Array, NoValues, np
from irtool.values.dtypes import widened
from irtool.values.lazy import ml_dtypes


def total_order_keys(x: Array) -> Array:
    """For floats, integers in the order -NaN < -inf < -0 < 0 < inf < NaN. Other elements are their own keys."""
    if x.dtype.kind != "f":
        return x
    bits = x.view(f"i{x.itemsize}")
    return bits ^ ((bits >> (8 * x.itemsize - 1)) & np.iinfo(bits.dtype).max)


def reduce_precision(operand: Array, *, exponent_bits: int, mantissa_bits: int) -> Array:
    """It rounds to the nearest, with ties to even. With fewer bits of exponent there are no subnormal numbers."""
    if operand.dtype.kind in "iu" or operand.itemsize == 1:
        raise NoValues("with elements of this type")
    limits = (np if operand.dtype.kind == "f" else ml_dtypes).finfo(operand.dtype)
    reduced = operand
    if (dropped := limits.nmant - mantissa_bits) > 0:
        bits = operand.view(f"u{operand.itemsize}")
        half = (1 << dropped - 1) - 1 + ((bits >> dropped) & 1)
        reduced = np.asarray((bits + half) >> dropped << dropped).view(operand.dtype)
    reduced = widened(reduced)
    if exponent_bits < limits.nexp:
        bias, size = 2 ** (exponent_bits - 1) - 1, abs(reduced)
        size = np.where(size >= 2.0 ** (bias + 1), np.inf, np.where(size < 2.0 ** (1 - bias), 0, size))
        reduced = np.copysign(size, reduced)
    return np.where(np.isnan(operand), widened(operand), reduced)


def rounded_away(x: Array) -> Array:
    """To the nearest whole number, with halves away from zero."""
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)
