"""The ops of TensorFlow's canned estimators: boosted trees, linear models and clustering."""

from functools import reduce

from irtool.opdefs.common_rules import Operand, fixed, flattened, scalar
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, as_size, minimum, same

_VECTOR = (UNKNOWN,)

rule("""
    BoostedTreesCenterBias BoostedTreesEnsembleResourceHandleOp BoostedTreesQuantileStreamResourceHandleOp
    BoostedTreesSerializeEnsemble IsBoostedTreesEnsembleInitialized IsBoostedTreesQuantileStreamResourceInitialized
    KMC2ChainInitialization
""")(scalar)
rule("BoostedTreesFlushQuantileSummaries BoostedTreesMakeQuantileSummaries")(fixed("-> [?,4]"))
rule("BoostedTreesGetEnsembleStates")(fixed("-> [] [] [] [] [2]"))
rule("BoostedTreesQuantileStreamResourceGetBucketBoundaries")(fixed("-> [?]"))
rule("BoostedTreesSparseAggregateStats")(fixed("[n] [n,?] [n,?] [m,?] [m] [2] -> [?,4] [?] [4]"))
rule("SdcaFprint")(fixed("[n] -> [n,2]"))


@rule("BoostedTreesBucketize")
def bucketize(values: list[Tensor], boundaries: list[Tensor]) -> list[Shape]:
    return [feature.dims(1) for feature in values]


@rule("BoostedTreesAggregateStats")
def aggregate_stats(
    nodes: Tensor, gradients: Tensor, hessians: Tensor, feature: Tensor, *, max_splits: int, num_buckets: int
) -> Shape:
    """One more bucket holds the missing values."""
    reduce(same, [*nodes.dims(1), gradients.dim(0), hessians.dim(0), feature.dim(0)])
    return (max_splits, feature.dims(2)[1], num_buckets + 1, gradients.dims(2)[1] + hessians.dims(2)[1])


@rule("BoostedTreesMakeStatsSummary")
def stats_summary(
    nodes: Tensor, gradients: Tensor, hessians: Tensor, features: list[Tensor], *, max_splits: int, num_buckets: int
) -> Shape:
    return (len(features), max_splits, num_buckets, 2)


@rule("""
    BoostedTreesCalculateBestFeatureSplit BoostedTreesCalculateBestFeatureSplitV2
    BoostedTreesSparseCalculateBestFeatureSplit
""")
def best_split(node_range: Tensor, *others: Operand, logits_dimension: int, result_dtypes: list[str]) -> list[Shape]:
    same(node_range.dim(0), 2)
    return [*[_VECTOR] * (len(result_dtypes) - 3), *[(UNKNOWN, logits_dimension)] * 2, _VECTOR]


@rule("BoostedTreesCalculateBestGainsPerFeature")
def best_gains(nodes: Tensor, summaries: list[Tensor], *others: Tensor) -> list[Shape]:
    return [*[_VECTOR] * (3 * len(summaries)), *[(UNKNOWN, 1)] * (2 * len(summaries))]


def _batch_size(features: list[Tensor]) -> Dim:
    return reduce(same, [(feature.at_most(2) or _VECTOR)[0] for feature in features])


@rule("BoostedTreesPredict")
def predict(ensemble: Tensor, features: list[Tensor], *, logits_dimension: int) -> Shape:
    return (_batch_size(features), logits_dimension)


@rule("BoostedTreesTrainingPredict")
def training_predict(
    ensemble: Tensor, trees: Tensor, nodes: Tensor, features: list[Tensor], *, logits_dimension: int
) -> list[Shape]:
    batch = _batch_size(features)
    return [(batch, logits_dimension), (batch,), (batch,)]


@rule("BoostedTreesExampleDebugOutputs")
def debug_outputs(ensemble: Tensor, features: list[Tensor]) -> Shape:
    return (_batch_size(features),)


@rule("SdcaOptimizer SdcaOptimizerV2")
def sdca_optimizer(*operands: Operand) -> list[Shape]:
    """The last operands are the sparse weights, the dense weights and the state of the examples."""
    return [(UNKNOWN, 4), *[weights.shape for weights in flattened(*operands[-3:-1])]]


@rule("Skipgram")
def skipgram(*, batch_size: int) -> list[Shape]:
    return [_VECTOR, _VECTOR, (), (), (), (batch_size,), (batch_size,)]


@rule("KmeansPlusPlusInitialization")
def initial_centers(points: Tensor, count: Tensor, *others: Tensor) -> Shape:
    return (as_size(count.scalar()), points.dims(2)[1])


@rule("NearestNeighbors")
def nearest_neighbors(points: Tensor, centers: Tensor, k: Tensor) -> Shape:
    (count, width), (center_count, center_width) = points.dims(2), centers.dims(2)
    same(width, center_width)
    return (count, minimum(center_count, as_size(k.scalar())))
