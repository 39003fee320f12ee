"""Distributions drawn from Philox in just the way that TensorFlow's CPU kernels draw them. Results are flat."""

from collections.abc import Callable, Sequence
from math import pi, prod

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np, special
from irtool.values.philox import Philox

BLOCKS_PER_SAMPLE = 256
"""What a kernel sets aside for each sample, since a sampler that rejects cannot tell how many it will use."""

_MANTISSA_BITS = {"bf16": 7, "f16": 10, "f32": 23}
_LEAST_UNIFORM = 1e-7
_TRUNCATION = 2
_LEAST_RATE_FOR_REJECTION = 10
_BLOCKS_PER_RARE_BINOMIAL = 42


def _words_for(generator: Philox, count: int, dtype: str) -> Array:
    return generator.words(count * (2 if numpy_dtype(dtype).itemsize == 8 else 1))


def _fractions(words: Array, dtype: str) -> Array:
    """Floats in [0, 1), from the last bits of each word along the last axis. A double takes two words."""
    if dtype == "f64":
        return ((words[..., ::2] & 0xFFFFF) * 2.0**32 + words[..., 1::2]) * 2.0**-52
    bits = _MANTISSA_BITS[dtype]
    return (words & (2**bits - 1)).astype(np.float32) * 2.0**-bits


def _normals(words: Array, dtype: str) -> Array:
    return _from_pairs(_fractions(words, "f64" if dtype == "f64" else "f32"))


def _from_pairs(fractions: Array) -> Array:
    """Box and Muller's transform of each pair of fractions."""
    radius = np.sqrt(-2 * np.log(fractions[..., ::2].clip(_LEAST_UNIFORM, 1)))
    angle = (2 * pi * fractions[..., 1::2].astype(np.float64)).astype(fractions.dtype)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1).reshape(fractions.shape)


def uniform(generator: Philox, count: int, dtype: str) -> Array:
    return _fractions(_words_for(generator, count, dtype), dtype)[:count]


def normal(generator: Philox, count: int, dtype: str) -> Array:
    return _normals(_words_for(generator, count, dtype), dtype)[:count]


def bits(generator: Philox, count: int, dtype: str) -> Array:
    return _words_for(generator, count, dtype).view(f"u{numpy_dtype(dtype).itemsize}")[:count]


def truncated_normal(generator: Philox, count: int, dtype: str) -> Array:
    """Each group of results takes the first small enough numbers from a stretch of the generator of its own."""
    width = 2 if dtype == "f64" else 4
    groups = np.empty((-(-count // width), width), np.float64 if dtype == "f64" else np.float32)
    pending, block_count = np.arange(len(groups)), 1
    while pending.size:
        offsets = pending[:, None] * (width * BLOCKS_PER_SAMPLE // 4) + np.arange(block_count)
        drawn = _normals(generator.blocks(offsets).reshape(pending.size, -1), dtype)
        is_small = abs(drawn) < _TRUNCATION
        taken = is_small.cumsum(-1, np.int16)
        is_full = taken[:, -1] >= width
        groups[pending[is_full]] = drawn[is_small & (taken <= width) & is_full[:, None]].reshape(-1, width)
        pending, block_count = pending[~is_full], 2 * block_count
    return groups.reshape(-1)[:count]


def compiled_uniform(generator: Philox, count: int, dtype: str) -> Array:
    """XLA takes the first bits of each word."""
    precision = 52 if dtype == "f64" else _MANTISSA_BITS[dtype]
    words = bits(generator, count, dtype)
    return (words >> (8 * words.itemsize - precision)).astype(numpy_dtype(dtype)) * 2.0**-precision


def compiled_normal(sizes: Sequence[int], generator: Philox, count: int, dtype: str) -> Array:
    """XLA pairs neighbours along the first axis of even size, or else along the longest."""
    sizes = [*sizes] or [1]
    axis = next((axis for axis, size in enumerate(sizes) if size % 2 == 0), sizes.index(max(sizes)))
    outer, pairs, inner = prod(sizes[:axis]), -(-sizes[axis] // 2), prod(sizes[axis + 1 :])
    fractions = compiled_uniform(generator, outer * pairs * 2 * inner, dtype).reshape(outer, 2 * pairs, inner)
    return _from_pairs(fractions.swapaxes(1, 2)).swapaxes(1, 2)[:, : sizes[axis]].reshape(-1)


def compiled_truncated_normal(generator: Philox, count: int, dtype: str) -> Array:
    return 2**0.5 * special.erfinv((2 * compiled_uniform(generator, count, dtype) - 1) * special.erf(2**0.5))


def permutation(generator: Philox, count: int) -> list[int]:
    """Fisher and Yates's shuffle."""
    order = list(range(count))
    distances = generator.words(count)[:count] % np.arange(count, 0, -1)
    for place, distance in enumerate(distances.tolist()):
        order[place], order[place + distance] = order[place + distance], order[place]
    return order


def categorical(generator: Philox, logits: Array, count: int) -> Array:
    """Classes for each row, as a kernel with one thread draws them. Logits that are not finite have no weight."""
    logits = np.where(np.isfinite(logits), logits, -np.inf).astype(np.float64)
    totals = np.nan_to_num(np.exp(logits - logits.max(-1, keepdims=True))).cumsum(-1)
    targets = uniform(generator, len(logits) * count, "f64").reshape(len(logits), count) * totals[:, -1:]
    classes = [row.searchsorted(each, "right") for row, each in zip(totals, targets, strict=True)]
    return np.reshape(classes, targets.shape)


def _draws(generator: Philox, offsets: Array, convert: Callable[[Array, str], Array]) -> Callable[[Array], Array]:
    """Gives the next double for each of some samples. It advances their `offsets`, and uses a block from its end."""
    spare, has_spare = np.empty(offsets.size), np.zeros(offsets.size, bool)

    def draw(samples: Array) -> Array:
        drawn, is_new = spare[samples], ~has_spare[samples]
        fresh = samples[is_new]
        spare[fresh], drawn[is_new] = convert(generator.blocks(offsets[fresh]), "f64").T
        offsets[fresh] += 1
        has_spare[samples] = is_new
        return drawn

    return draw


def _each_sample(parameters: Array, count: int) -> tuple[Array, Array]:
    """The parameter of each sample and its first block. The kernels take all samples of one parameter in a row."""
    repeats = count // max(parameters.size, 1)
    order = np.arange(count).reshape(parameters.size, repeats).T.reshape(-1)
    return np.tile(parameters.astype(np.float64).reshape(-1), repeats), order * BLOCKS_PER_SAMPLE


def gamma(generator: Philox, count: int, shapes: Array) -> Array:
    """Marsaglia and Tsang's method. The shapes must be positive and finite."""
    alpha, offsets = _each_sample(shapes, count)
    next_uniform, next_normal = _draws(generator, offsets, _fractions), _draws(generator, offsets, _normals)
    samples, d = np.empty(count), alpha + np.where(alpha < 1, 2 / 3, -1 / 3)
    exponential, pending, small = map(np.flatnonzero, (alpha == 1, alpha != 1, alpha < 1))
    samples[exponential] = -np.log1p(-next_uniform(exponential))
    while pending.size:
        x = next_normal(pending)
        root = 1 + x / (3 * np.sqrt(d[pending]))
        tried, x, v = pending[root > 0], x[root > 0], root[root > 0] ** 3
        u = next_uniform(tried)
        is_accepted = (u < 1 - 0.0331 * np.square(x * x)) | (np.log(u) < x * x / 2 + d[tried] * (1 - v + np.log(v)))
        samples[tried] = d[tried] * v
        pending = np.concatenate([pending[root <= 0], tried[~is_accepted]])
    samples[small] *= next_uniform(small) ** (1 / alpha[small])
    return samples


def poisson(generator: Philox, count: int, rates: Array) -> Array:
    """Knuth's method for low rates, and Hoermann's transformed rejection for others. The rates must be finite."""
    rate, offsets = _each_sample(rates, count)
    next_uniform, samples = _draws(generator, offsets, _fractions), np.zeros(count)
    pending, products = np.flatnonzero(rate < _LEAST_RATE_FOR_REJECTION), np.ones(count)
    while pending.size:
        products[pending] *= next_uniform(pending)
        pending = pending[products[pending] > np.exp(-rate[pending])]
        samples[pending] += 1
    pending = np.flatnonzero(rate >= _LEAST_RATE_FOR_REJECTION)
    while pending.size:
        mean, u, v = rate[pending], next_uniform(pending) - 0.5, next_uniform(pending)
        b, margin = 0.931 + 2.53 * np.sqrt(mean), 0.5 - abs(u)
        a = 0.02483 * b - 0.059
        samples[pending] = k = np.floor((2 * a / margin + b) * u + mean + 0.43)
        is_inside = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        is_outside = (k < 0) | ((margin < 0.013) & (v > margin))
        height = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b))
        pending = pending[~(is_inside | (~is_outside & (height <= k * np.log(mean) - mean - special.gammaln(k + 1))))]
    return samples


def binomial(generator: Philox, count: int, trials: Array, chances: Array) -> Array:
    """Successes are counted one by one if few are expected, and else found by Hoermann's transformed rejection.

    Failures take their place if they are the rarer. The parameters must be finite, and have one shape.
    """
    (n, offsets), (chance, _) = _each_sample(trials, count), _each_sample(chances, count)
    p, _ = _each_sample(np.minimum(chances, 1 - chances), count)
    is_open = (n > 0) & (p > 0)
    is_rare = (n * p).astype(chances.dtype) < _LEAST_RATE_FOR_REJECTION
    offsets = np.where(is_rare, offsets // BLOCKS_PER_SAMPLE * _BLOCKS_PER_RARE_BINOMIAL, offsets)
    next_uniform, samples, used = _draws(generator, offsets, _fractions), np.zeros(count), np.zeros(count)
    pending = np.flatnonzero(is_open & is_rare)
    while pending.size:
        used[pending] += np.ceil(np.log(next_uniform(pending)) / np.log1p(-p[pending]))
        pending = pending[used[pending] <= n[pending]]
        samples[pending] += 1
    pending = np.flatnonzero(is_open & ~is_rare)
    while pending.size:
        u, v = next_uniform(pending) - 0.5, next_uniform(pending)
        samples[pending], is_accepted = _binomial_proposal(n[pending], p[pending], u, v)
        pending = pending[~is_accepted]
    return np.where(chance > 0.5, n.clip(0) - samples, samples)


def _binomial_proposal(n: Array, p: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """A number of successes, and whether it is accepted."""

    def log_weight(k: Array) -> Array:
        return k * np.log(p / (1 - p)) - special.gammaln(k + 1) - special.gammaln(n - k + 1)

    deviation, margin = np.sqrt(n * p * (1 - p)), 0.5 - abs(u)
    b = 1.15 + 2.53 * deviation
    a = 0.0248 * b + 0.01 * p - 0.0873
    k = np.floor((2 * a / margin + b) * u + n * p + 0.5)
    height = np.log(v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b))
    is_under_curve = (k >= 0) & (k <= n) & (height <= log_weight(k) - log_weight(np.floor((n + 1) * p)))
    return k, is_under_curve | ((margin >= 0.07) & (v <= 0.92 - 4.2 / b))
