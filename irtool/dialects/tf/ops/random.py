"""Random numbers, shuffles and candidate samplers."""

from collections.abc import Callable, Sequence
from functools import reduce

from irtool import ir
from irtool.dialects.tf.ops.checks import check_among, check_shape, kernel_only, unless_empty
from irtool.dialects.tf.ops.operands import checked_size, spelled_sizes
from irtool.opdefs.common_rules import fixed, scalar, scalars, unchanged
from irtool.opdefs.parts import rule, verifier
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
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import expect_rank

rule("RandomShuffle StatelessShuffle StochasticCastToInt")(unchanged)
rule("StatelessRandomGetAlg")(scalar)
rule("StatelessRandomGetKeyCounter")(fixed("[2] -> [1] [2]"))
rule("StatelessRandomGetKeyCounterAlg")(fixed("[2] -> [1] [2] []"))
rule("RngReadAndSkip")(fixed("* [] [] -> [3]"))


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


@rule("ParameterizedTruncatedNormal")
def truncated_normal(shape: Tensor, *parameters: Tensor) -> Shape:
    """A parameter has one element, or one for each index on the first axis."""
    shape.dims(1)
    sizes = spelled_sizes(shape)
    for parameter in parameters:
        check_among(element_count(parameter.shape), (1, sizes[0] if sizes else UNKNOWN), "The length of a parameter")
    return sizes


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
    check_shape(true_classes.shape, (UNKNOWN, num_true), "The true classes")
    return [(num_sampled,), (true_classes.dims(2)[0], num_true), (num_sampled,)]


@rule("ComputeAccidentalHits")
def accidental_hits(true_classes: Tensor, sampled_candidates: Tensor, *, num_true: int) -> Dims:
    same(true_classes.dims(2)[1], num_true)
    sampled_candidates.dims(1)
    return (UNKNOWN,)


@verifier("RandomUniform")
@once_per_case
def verify_uniform(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "shape must be 1D tensor")
