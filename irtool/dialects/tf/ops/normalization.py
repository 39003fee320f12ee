"""Batch and local response normalization."""

from functools import reduce

from irtool import ir
from irtool.dialects.tf.ops.verifying import expect_floats
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.common_rules import Operand, fixed
from irtool.opdefs.parts import rule, verifier
from irtool.shapes import Dims, Enforcer, Shape, Tensor, is_enforced, merge, replace_dim, same, unknown_dims
from irtool.verifier.checks import once_per_case

GRADIENT_OPS = "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx"

rule("LRN")(fixed("[n,h,w,c] -> [n,h,w,c]"))
rule("LRNGrad")(fixed("[n,h,w,c] [n,h,w,c] [n,h,w,c] -> [n,h,w,c]"))
rule("BatchNormWithGlobalNormalization")(fixed("[n,h,w,c] [c] [c] [c] [c] -> [n,h,w,c]"))
rule("BatchNormWithGlobalNormalizationGrad")(fixed("[n,h,w,c] [c] [c] [c] [n,h,w,c] -> [n,h,w,c] [c] [c] [c] [c]"))


def _with_statistics(x: Tensor, data_format: str, *vectors: Tensor) -> tuple[Shape, Dims]:
    """The shape of the images, and that of each vector, which has one element for each channel."""
    axis = channel_axis(data_format)
    rank = 5 if "D" in data_format else 4
    if x.rank in (None, 4, 5) and not is_enforced(Enforcer.SHAPE_FUNCTION):  # The kernel takes either, in any format.
        if x.rank is None:
            return None, (reduce(same, [vector.dims(1)[0] for vector in vectors]),)
        rank = x.rank
    image = unknown_dims(rank) if x.shape is None else x.dims(rank)
    depth = image[axis]
    for vector in vectors:
        depth = same(depth, *vector.dims(1))
    return replace_dim(image, axis, depth), (depth,)


@rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor,
    variance: Tensor,
    *side_inputs: Operand,
    data_format: str,
    is_training: bool,
    result_dtypes: list[str],
    exponential_avg_factor: float = 1.0,
) -> list[Shape]:
    running = () if is_training and exponential_avg_factor == 1 else (mean, variance)
    image, vector = _with_statistics(x, data_format, scale, offset, *running)
    # The sixth result, where there is one, is a workspace whose size depends on the device.
    return [image, vector, vector, vector, vector, None][: len(result_dtypes)]


@rule(GRADIENT_OPS)
def batch_norm_gradient(
    y_backprop: Tensor,
    x: Tensor,
    scale: Tensor,
    mean: Tensor,
    variance: Tensor,
    *others: Operand,
    data_format: str,
    result_dtypes: list[str],
) -> list[Shape]:
    image, vector = _with_statistics(Tensor(merge(y_backprop.shape, x.shape)), data_format, scale, mean, variance)
    side_inputs = [image] * (len(result_dtypes) - 5)
    return [image, vector, vector, (0,), (0,), *side_inputs]


@verifier("FusedBatchNorm")
@once_per_case
def verify_batch_norm(op: ir.Operation) -> None:
    ranks = {"x": 4, "scale": 1, "offset": 1, "mean": 1, "variance": 1}
    for (name, count), operand in zip(ranks.items(), op.operands, strict=True):
        expect_floats(op, operand, count, f"requires {name} to be a {count}D float tensor")
