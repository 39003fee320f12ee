"""Functions of floats that NumPy lacks. Those of ordinary networks need no SciPy in single precision."""

from collections.abc import Callable, Sequence

from irtool.values.lazy import Array, np, special

_BLOCK_ELEMENTS = 2**15  # A few temporaries of this length stay in the cache.

# Minimax fits, highest power first: of atanh(erf(x)) / x in x * x, and of erfcx(x) * (x + 2) in x / (x + 2).
_ERF_FIT = (1.4186928e-07, -5.6687077e-06, 8.763841e-05, -0.00061978673, -0.00019182928, 0.102769054, 1.1283792)
_ERFC_FIT = (-0.11818758, 0.37610492, -0.298398, -0.0460434, -0.23802349, 0.42976743, 0.9724532, -2.5135005, 2.0)
_ERF_SATURATED = 4.2
_ERFC_UNDERFLOWED = 10.1
_UPPER_BITS = -(2**12)  # The square of a float with only these bits is exact.


def in_blocks(function: Callable[[Array], Array], x: Array) -> Array:
    """An elementwise function of many steps, applied to a part of `x` at a time."""
    source, result = x.reshape(-1), np.empty(x.size, x.dtype)
    for start in range(0, x.size, _BLOCK_ELEMENTS):
        result[start : start + _BLOCK_ELEMENTS] = function(source[start : start + _BLOCK_ELEMENTS])
    return result.reshape(x.shape)


def _polynomial(coefficients: Sequence[float], x: Array) -> Array:
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    total += coefficients[-1]
    return total


def erf(x: Array) -> Array:
    return in_blocks(_single_erf, x) if x.dtype == np.float32 else special.erf(x)


def _single_erf(x: Array) -> Array:
    x = x.clip(-_ERF_SATURATED, _ERF_SATURATED)
    x *= _polynomial(_ERF_FIT, x * x)
    return np.tanh(x)


def erfc(x: Array) -> Array:
    return in_blocks(_single_erfc, x) if x.dtype == np.float32 else special.erfc(x)


def _single_erfc(x: Array) -> Array:
    size = abs(x).clip(0, _ERFC_UNDERFLOWED)
    shifted, upper = size + 2, (size.view(np.int32) & _UPPER_BITS).view(np.float32)
    tail = _polynomial(_ERFC_FIT, size / shifted)
    tail /= shifted
    tail *= np.exp((upper - size) * (upper + size))
    tail *= np.exp(-upper * upper)
    return abs((x < 0) * np.float32(2) - tail)


def sigmoid(x: Array) -> Array:
    return in_blocks(lambda part: 1 / (1 + np.exp(-part)), x)


def softplus(x: Array) -> Array:
    return in_blocks(lambda part: part.clip(0, np.inf) + np.log1p(np.exp(-abs(part))), x)


def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


def complex_from(real: Array, imaginary: Array) -> Array:
    """`real + 1j * imaginary` would make a NaN of an infinity."""
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


def population_count(x: Array) -> Array:
    return np.bitwise_count(x.view(f"u{x.itemsize}"))


def zeta(x: Array, offset: Array) -> Array:
    """At a pole of the offset, only an even power is infinite on both sides."""
    is_pole = (offset <= 0) & (offset == np.floor(offset)) & (x > 1)
    return np.where(is_pole & (x % 2 > 0), np.nan, special.zeta(x, offset))


def polygamma(order: Array, x: Array) -> Array:
    is_pole = (x <= 0) & (x == np.floor(x))
    is_undefined = (order < 0) | (order != np.floor(order)) | (is_pole & (order % 2 == 0))
    return np.where(is_undefined, np.nan, special.polygamma(order, x))


def gamma_sample_gradient(shape: Array, sample: Array) -> Array:
    """How a sample of the gamma distribution moves with its shape parameter."""
    a, x = shape.astype(np.float64), sample.astype(np.float64)
    density = np.exp(special.xlogy(a - 1, x) - x - special.gammaln(a))
    return np.where(x == 0, 0, -igamma_gradient(a, x) / density)


def igamma_gradient(a: Array, x: Array) -> Array:
    """The derivative of the regularized incomplete gamma function in `a`, by a difference of the fourth order."""
    a, x = np.broadcast_arrays(a.astype(np.float64), x.astype(np.float64))
    step = 1e-3 * np.minimum(a, np.sqrt(a))

    def difference(steps: int) -> Array:
        high, low = a + steps * step, a - steps * step
        # Of the function and its complement, the smaller has more digits to spare.
        upper = special.gammaincc(low, x) - special.gammaincc(high, x)
        return np.where(x > a, upper, special.gammainc(high, x) - special.gammainc(low, x))

    return np.where(x == 0, 0, (8 * difference(1) - difference(2)) / (12 * step))
