"""Drawing the classes that a sampled loss is computed over."""

from collections.abc import Callable
from math import log1p

from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.generators import own_generator
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, same
from irtool.values import Array, Runtime, fail_unless, np, sampling
from irtool.values.dense import DENSE, check_indices
from irtool.values.philox import Philox

_BLOCKS_PER_CANDIDATE = 512


@rule("""
    AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler LogUniformCandidateSampler
    ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler
""")
def candidates(true_classes: Tensor, *, num_true: int, num_sampled: int) -> list[Shape]:
    check_shape(true_classes.shape, (UNKNOWN, num_true), "The true classes")
    return [(num_sampled,), (true_classes.dims(2)[0], num_true), (num_sampled,)]


def _sampler(
    draw: Callable[[Philox, int, int], Array], chance: Callable[[Array, int], Array]
) -> Callable[..., list[Array]]:
    """`draw` gives so many classes within a range, and `chance` says how likely some classes are in one draw."""

    def sample(
        true_classes: Array, *, num_sampled: int, unique: bool, range_max: int, seed: int, seed2: int, runtime: Runtime
    ) -> list[Array]:
        fail_unless(not unique or num_sampled <= range_max, "Sampler's range is too small")
        check_indices(true_classes, range_max)
        generator, tries = own_generator(runtime, seed, seed2, num_sampled * _BLOCKS_PER_CANDIDATE), num_sampled
        drawn = draw(generator, tries, range_max)
        if unique:
            while (firsts := np.unique(drawn, return_index=True)[1]).size < num_sampled:
                runtime.reserve(64 * drawn.size)
                drawn = draw(generator, 2 * drawn.size, range_max)
            firsts = np.sort(firsts)[:num_sampled]
            drawn, tries = drawn[firsts], int(firsts[-1]) + 1

        def expected_count(classes: Array) -> Array:
            each = chance(classes, range_max)
            return each * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-each))

        return [drawn, expected_count(true_classes), expected_count(drawn)]

    return sample


def _log_uniform(generator: Philox, count: int, limit: int) -> Array:
    return (np.exp(sampling.uniform(generator, count, "f64") * log1p(limit)).astype(np.int64) - 1) % limit


values("LogUniformCandidateSampler")(
    _sampler(_log_uniform, lambda classes, limit: np.log1p(1 / (classes + 1)) / log1p(limit))
)
values("UniformCandidateSampler")(
    _sampler(
        lambda generator, count, limit: sampling.bits(generator, count, "i64") % limit,
        lambda classes, limit: np.full(classes.shape, 1 / limit),
    )
)


@values("AllCandidateSampler")
def every_class(true_classes: Array, *, num_sampled: int) -> list[Array]:
    check_indices(true_classes, num_sampled)
    return [np.arange(num_sampled), np.ones(true_classes.shape), np.ones(num_sampled)]


@rule("ComputeAccidentalHits")
def accidental_hits(true_classes: Tensor, sampled_candidates: Tensor, *, num_true: int) -> Dims:
    same(true_classes.dims(2)[1], num_true)
    sampled_candidates.dims(1)
    return (UNKNOWN,)


@values("ComputeAccidentalHits")
def hits(true_classes: Array, sampled: Array) -> list[Array]:
    """Of a class that was sampled more than once, the last place counts."""
    from_end = DENSE.find(true_classes.reshape(-1), sampled[::-1]).reshape(true_classes.shape)
    rows, places = np.nonzero(from_end >= 0)[0], sampled.size - 1 - from_end[from_end >= 0]
    return [rows, places, np.full(rows.size, np.finfo(np.float32).min)]
