"""Random numbers and shuffles."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.checks import check_among, check_shape, kernel_only, unless_empty
from irtool.dialects.tf.ops.generators import (
    AUTO_SELECT,
    any_generator,
    keyed_generator,
    own_generator,
    stored_generator,
)
from irtool.dialects.tf.ops.operands import checked_size, spelled_sizes
from irtool.opdefs.common_rules import fixed, scalars, unchanged
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import (
    UNKNOWN,
    Dims,
    Shape,
    Tensor,
    at_most,
    broadcast,
    concat,
    element_count,
    require_to_run,
    same,
    subshape,
)
from irtool.values import Array, NoValues, Runtime, fail_unless, np, sampling
from irtool.values.dense import DENSE, require_finite
from irtool.values.lazy import special
from irtool.values.philox import Philox, from_seed
from irtool.values.sampling import BLOCKS_PER_SAMPLE
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import expect_rank

rule("RandomShuffle StatelessShuffle StochasticCastToInt")(unchanged)


def _sampled(pattern: str, position: int = 0, parameters_from: int | None = None) -> Callable[..., Shape]:
    """The rule of an op whose operands fit `pattern`, and whose result has the shape that one of them spells."""
    check = fixed(f"{pattern} -> *")

    def sampled(*operands: Tensor) -> Shape:
        check(*operands)
        shape = spelled_sizes(operands[position])
        if parameters_from is not None:
            _check_parameters(shape, operands[parameters_from:])
        return shape

    return sampled


@kernel_only
def _check_parameters(shape: Shape, parameters: Sequence[Tensor]) -> None:
    """The last axes of the result have a sample for each distribution."""
    with unless_empty(shape):
        batch = reduce(broadcast, [parameter.shape for parameter in parameters])
        if batch:
            check_shape(batch, subshape(shape, -len(batch)), "The parameters")


rule("NonDeterministicInts RandomStandardNormal RandomUniform TruncatedNormal")(_sampled("[?]"))
rule("RandomUniformInt")(_sampled("[?] [] []"))
rule("""
    StatelessRandomNormal StatelessRandomUniform StatelessRandomUniformFullInt StatelessTruncatedNormal
""")(_sampled("[?] [2]"))
rule("""
    StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomPoisson
""")(_sampled("[?] [2]", parameters_from=2))
rule("StatelessRandomGammaV3")(_sampled("[?] [1] [?] []", parameters_from=4))
rule("StatelessRandomUniformInt")(_sampled("[?] [2] [] []"))
rule("""
    StatelessRandomNormalV2 StatelessRandomUniformFullIntV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2
""")(_sampled("[?] [1] [?] []"))
rule("StatelessRandomUniformIntV2")(_sampled("[?] [1] [?] [] [] []"))
rule("StatefulStandardNormal")(_sampled("* [?]", 1))
rule("StatefulRandomBinomial")(_sampled("* * [?]", 2, parameters_from=3))
rule("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt")(_sampled("* [] [?]", 2))
rule("StatefulUniformInt")(_sampled("* [] [?] [] []", 2))


Distribution = Callable[..., Array]
"""Takes a generator, a count, a dtype and the op's parameters. It gives flat samples."""


def _integers(generator: Philox, count: int, dtype: str, low: Array, high: Array) -> Array:
    fail_unless(not count or low < high, f"Need minval < maxval, got {low} >= {high}")
    return (sampling.bits(generator, count, dtype) % max(int(high) - int(low), 1)).astype(low.dtype) + low


def _gamma(generator: Philox, count: int, dtype: str, shapes: Array) -> Array:
    if not ((shapes > 0) & np.isfinite(shapes)).all():
        raise NoValues("with a shape parameter that is not positive and finite")
    return sampling.gamma(generator, count, shapes)


def _poisson(generator: Philox, count: int, dtype: str, rates: Array) -> Array:
    if not (rates < (2**15 if dtype == "f16" else 2**30)).all():
        raise NoValues("with a rate so high that a sample may overflow")
    return sampling.poisson(generator, count, rates)


def _binomial(generator: Philox, count: int, dtype: str, trials: Array, chances: Array) -> Array:
    require_finite(trials, chances)
    return sampling.binomial(generator, count, *np.broadcast_arrays(trials, chances))


def _drawn(distribution: Distribution, generator: Philox, result: Tensor, parameters: Sequence[Array]) -> Array:
    sizes = DENSE.sizes(result)
    return distribution(generator, prod(sizes), result.dtype, *parameters).reshape(sizes)


def _as_it_runs(distribution: Distribution, result: Tensor, runtime: Runtime) -> Distribution:
    """XLA makes other samples of the same bits."""
    if not runtime.is_compiled or distribution in (sampling.bits, _integers):
        return distribution
    counterparts: dict[Distribution, Distribution] = {
        sampling.uniform: sampling.compiled_uniform,
        sampling.normal: partial(sampling.compiled_normal, DENSE.sizes(result)),
        sampling.truncated_normal: sampling.compiled_truncated_normal,
    }
    if distribution not in counterparts or result.dtype not in ("f32", "f64"):
        raise NoValues("under XLA")
    return counterparts[distribution]


def _stateful(distribution: Distribution) -> Callable[..., Array]:
    def sample(
        shape: Array, *parameters: Array, seed: int = 0, seed2: int = 0, results: list[Tensor], runtime: Runtime
    ) -> Array:
        generator = own_generator(runtime, seed, seed2, prod(DENSE.sizes(results[0])) * BLOCKS_PER_SAMPLE)
        return _drawn(distribution, generator, results[0], parameters)

    return sample


def _seeded(distribution: Distribution) -> Callable[..., Array]:
    def sample(shape: Array, seed: Array, *parameters: Array, results: list[Tensor], runtime: Runtime) -> Array:
        return _drawn(_as_it_runs(distribution, results[0], runtime), from_seed(seed), results[0], parameters)

    return sample


def _keyed(distribution: Distribution) -> Callable[..., Array]:
    def sample(
        shape: Array,
        key: Array,
        counter: Array,
        alg: Array,
        *parameters: Array,
        results: list[Tensor],
        runtime: Runtime,
    ) -> Array:
        # The kernel takes the number of the algorithm for the least length of the counter.
        is_long_enough = runtime.is_compiled or counter.size >= (1 if alg == AUTO_SELECT else alg)
        fail_unless(is_long_enough, "The counter is too short")
        if 0 in DENSE.sizes(results[0]):
            return np.zeros(DENSE.sizes(results[0]))
        generator = keyed_generator(key, counter, alg, runtime)
        return _drawn(_as_it_runs(distribution, results[0], runtime), generator, results[0], parameters)

    return sample


def _stored(distribution: Distribution) -> Callable[..., Array]:
    def sample(
        handle: Array, algorithm: Array, shape: Array, *parameters: Array, results: list[Tensor], runtime: Runtime
    ) -> Array:
        if runtime.is_compiled:
            raise NoValues("under XLA")
        generator = stored_generator(handle, algorithm.item(), prod(DENSE.sizes(results[0])), runtime)
        return _drawn(distribution, generator, results[0], parameters)

    return sample


_SOURCES: tuple[Callable[[Distribution], Callable[..., Array]], ...] = (_stateful, _seeded, _keyed, _stored)
# For each distribution, its op with each of the sources.
_OPS: dict[Distribution, str] = {
    sampling.uniform: "RandomUniform StatelessRandomUniform StatelessRandomUniformV2 StatefulUniform",
    sampling.normal: "RandomStandardNormal StatelessRandomNormal StatelessRandomNormalV2 StatefulStandardNormalV2",
    sampling.truncated_normal: (
        "TruncatedNormal StatelessTruncatedNormal StatelessTruncatedNormalV2 StatefulTruncatedNormal"
    ),
    sampling.bits: (
        "NonDeterministicInts StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatefulUniformFullInt"
    ),
    _integers: "RandomUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2 StatefulUniformInt",
    _gamma: "RandomGamma StatelessRandomGammaV2 StatelessRandomGammaV3",
    _poisson: "RandomPoissonV2 StatelessRandomPoisson",
}
for _distribution, _ops in _OPS.items():
    for _source, _op in zip(_SOURCES, _ops.split(), strict=False):
        values(_op)(_source(_distribution))
values("RandomPoisson")(_stateful(_poisson))
values("StatelessRandomBinomial")(_seeded(_binomial))


@values("RandomShuffle")
def shuffled(x: Array, *, seed: int, seed2: int, runtime: Runtime) -> Array:
    if x.size <= 1 or len(x) <= 1:
        return x
    return x[sampling.permutation(own_generator(runtime, seed, seed2, -(-(len(x) - 1) // 4)), len(x))]


@values("StatelessShuffle")
def shuffled_by_key(x: Array, key: Array, counter: Array, algorithm: Array, *, runtime: Runtime) -> Array:
    if runtime.is_compiled:
        raise NoValues("under XLA")
    fail_unless((key.shape, counter.ndim, algorithm.shape) == ((1,), 1, ()), "Invalid key, counter or algorithm")
    generator = keyed_generator(key, counter, algorithm, runtime)
    return x[sampling.permutation(generator, len(x))] if x.size > 1 else x


@rule("ParameterizedTruncatedNormal")
def truncated_normal(shape: Tensor, *parameters: Tensor) -> Shape:
    """A parameter has one element, or one for each index on the first axis."""
    shape.dims(1)
    sizes = spelled_sizes(shape)
    for parameter in parameters:
        check_among(element_count(parameter.shape), (1, sizes[0] if sizes else UNKNOWN), "The length of a parameter")
    return sizes


@values("ParameterizedTruncatedNormal")
def truncated_samples(shape: Array, *parameters: Array, seed: int, seed2: int, runtime: Runtime) -> Array:
    sizes = DENSE.ints(shape)
    fail_unless(sizes, "Shape tensor must not be empty")
    mean, deviation, low, high = (each.astype(np.float64).reshape(-1, *[1] * (len(sizes) - 1)) for each in parameters)
    is_valid = (deviation > 0) & (low < high) & (np.isfinite(low) | np.isfinite(high))
    fail_unless((is_valid & np.isfinite(mean)).all() or not prod(sizes), "Invalid parameters")
    fractions = any_generator(runtime, seed, seed2).random(sizes)
    # The distribution function keeps its digits only in the lower tail, so an interval above the mean is mirrored.
    scale = np.where(low > mean, -deviation, deviation)
    first, last = special.log_ndtr((low - mean) / scale), special.log_ndtr((high - mean) / scale)
    logs = np.logaddexp(first + np.log1p(-fractions), last + np.log(fractions))
    return (mean + scale * special.ndtri_exp(logs)).clip(low, high)


@rule("RandomGamma RandomPoisson RandomPoissonV2")
def samples_per_parameter(shape: Tensor, parameters: Tensor) -> Shape:
    shape.dims(1)
    return concat(spelled_sizes(shape), parameters.shape)


@rule("Multinomial StatelessMultinomial")
def multinomial(logits: Tensor, num_samples: Tensor, *seeds: Tensor) -> Dims:
    scalars(num_samples)
    for seed in seeds:
        same(seed.dims(1)[0], 2)
    require_to_run(at_most(1, logits.dims(2)[1]), "num_classes should be positive")
    return logits.dims(2)[0], checked_size(num_samples.scalar(), "num_samples")


@values("Multinomial")
def classes(logits: Array, num_samples: Array, *, seed: int, seed2: int, runtime: Runtime) -> Array:
    count = num_samples.item()
    words = len(logits) * 2 * (count + -count % 4)
    return sampling.categorical(own_generator(runtime, seed, seed2, words * BLOCKS_PER_SAMPLE), logits, count)


@values("StatelessMultinomial")
def seeded_classes(logits: Array, num_samples: Array, seed: Array, *, runtime: Runtime) -> Array:
    if runtime.is_compiled:
        raise NoValues("under XLA")
    return sampling.categorical(from_seed(seed), logits, num_samples.item())


@rule("RandomIndexShuffle")
def shuffled_index(index: Tensor, seed: Tensor, max_index: Tensor) -> Shape:
    seed.at_least(1)
    same(seed.dim(-1), 3)
    batches = index.at_most(1), max_index.at_most(1), subshape(seed.at_most(2), 0, -1)
    if None in batches and not any(batches):
        return None
    vectors: list[Shape] = [(UNKNOWN,) if batch is None else batch for batch in batches]
    return reduce(broadcast, vectors)


@verifier("RandomUniform")
@once_per_case
def verify_uniform(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "shape must be 1D tensor")
