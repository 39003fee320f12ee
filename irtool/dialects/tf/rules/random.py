"""Random numbers, shuffles and candidate samplers."""

from collections.abc import Callable
from functools import reduce

from irtool.dialects.tf.rules.common import broadcasting, fixed, scalar, scalars, unchanged
from irtool.dialects.tf.rules.operands import checked_size, spelled_sizes
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, broadcast, concat, same, subshape

rule("RandomShuffle StatelessShuffle StochasticCastToInt")(unchanged)
rule("RandomGammaGrad")(broadcasting)
rule("StatelessRandomGetAlg")(scalar)
rule("StatelessRandomGetKeyCounter")(fixed("[2] -> [1] [2]"))
rule("StatelessRandomGetKeyCounterAlg")(fixed("[2] -> [1] [2] []"))
rule("RngReadAndSkip")(fixed("* [] [] -> [3]"))


def _sampled(pattern: str, position: int = 0) -> Callable[..., Shape]:
    """The rule of an op whose operands fit `pattern`, and whose result has the shape that one of them spells."""
    check = fixed(f"{pattern} -> *")

    def sampled(*operands: Tensor) -> Shape:
        check(*operands)
        return spelled_sizes(operands[position])

    return sampled


rule("NonDeterministicInts ParameterizedTruncatedNormal RandomStandardNormal RandomUniform TruncatedNormal")(
    _sampled("[?]")
)
rule("RandomUniformInt")(_sampled("[?] [] []"))
rule("""
    StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomNormal
    StatelessRandomPoisson StatelessRandomUniform StatelessRandomUniformFullInt StatelessTruncatedNormal
""")(_sampled("[?] [2]"))
rule("StatelessRandomUniformInt")(_sampled("[?] [2] [] []"))
rule("""
    StatelessRandomGammaV3 StatelessRandomNormalV2 StatelessRandomUniformFullIntV2 StatelessRandomUniformV2
    StatelessTruncatedNormalV2
""")(_sampled("[?] [1] [?] []"))
rule("StatelessRandomUniformIntV2")(_sampled("[?] [1] [?] [] [] []"))
rule("StatefulStandardNormal")(_sampled("* [?]", 1))
rule("StatefulRandomBinomial")(_sampled("* * [?]", 2))
rule("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt")(_sampled("* [] [?]", 2))
rule("StatefulUniformInt")(_sampled("* [] [?] [] []", 2))


@rule("RandomGamma RandomPoisson RandomPoissonV2")
def samples_per_parameter(shape: Tensor, parameters: Tensor) -> Shape:
    shape.dims(1)
    return concat(spelled_sizes(shape), parameters.shape)


@rule("Multinomial StatelessMultinomial")
def multinomial(logits: Tensor, num_samples: Tensor, *seeds: Tensor) -> Dims:
    scalars(num_samples)
    for seed in seeds:
        same(seed.dims(1)[0], 2)
    return logits.dims(2)[0], checked_size(num_samples.scalar(), "num_samples")


@rule("RandomIndexShuffle")
def shuffled_index(index: Tensor, seed: Tensor, max_index: Tensor) -> Shape:
    seed.at_least(1)
    same(seed.dim(-1), 3)
    batches = index.at_most(1), max_index.at_most(1), subshape(seed.at_most(2), 0, -1)
    if None in batches and not any(batches):
        return None
    vectors: list[Shape] = [(UNKNOWN,) if batch is None else batch for batch in batches]
    return reduce(broadcast, vectors)


@rule("""
    AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler LogUniformCandidateSampler
    ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler
""")
def candidates(true_classes: Tensor, *, num_true: int, num_sampled: int) -> list[Shape]:
    return [(num_sampled,), (true_classes.dims(2)[0], num_true), (num_sampled,)]


@rule("ComputeAccidentalHits")
def accidental_hits(true_classes: Tensor, sampled_candidates: Tensor, *, num_true: int) -> Dims:
    same(true_classes.dims(2)[1], num_true)
    sampled_candidates.dims(1)
    return (UNKNOWN,)
