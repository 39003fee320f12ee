"""Ops that work element by element."""

from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.handles import any_of, changing_values
from irtool.opdefs.common_rules import broadcasting, merged, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import Shape, ShapeError, Tensor, broadcast, element_count, equal, merge, same

rule("""
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0
    BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize Cast Ceil ComplexAbs Conj Cos Cosh Dawsn
    Digamma Erf Erfc Erfinv Exp Expint Expm1 Floor FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf IsNan Lgamma Log
    Log1p LogicalNot Ndtri Neg PopulationCount Real Reciprocal Rint Round Rsqrt Sigmoid Sign Sin Sinh Spence
    Sqrt Square Tan Tanh _HostCast _UnaryOpsComposition
""")(unchanged)

BROADCASTING_OPS = """
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan FloorDiv FloorMod Greater GreaterEqual Igamma
    IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NextAfter
    Polygamma Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta
"""

rule("OnesLike ZerosLike")(changing_values)
rule(BROADCASTING_OPS)(broadcasting)
rule("ApproximateEqual")(merged)


@rule("InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad")
def gradient(y: Tensor, dy: Tensor) -> Shape:
    """The kernel asks only for as many elements on both sides."""
    same(element_count(y.shape), element_count(dy.shape))
    return y.shape


@rule("Equal NotEqual")
def equality(x: Tensor, y: Tensor, *, incompatible_shape_error: bool) -> Shape:
    if incompatible_shape_error or x.shape is None or y.shape is None:
        return broadcast(x.shape, y.shape)
    # Shapes that do not broadcast give one boolean.
    fits = [{equal(a, b), equal(a, 1), equal(b, 1)} for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False)]
    if {False} in fits:
        return ()
    return broadcast(x.shape, y.shape) if all(True in fit for fit in fits) else None


@rule("AddN")
def add_n(inputs: list[Tensor]) -> Tensor:
    return Tensor(merged(inputs), handle=changing_values(any_of(inputs)).handle)


@rule("AccumulateNV2")
def accumulate_n(inputs: list[Tensor], *, shape: Shape) -> Shape:
    return merge(shape, merged(inputs))


@rule("Select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """The condition is one boolean, one per row, or one per element."""
    shape = merged(then, otherwise)
    if condition.rank == 1 and shape is not None:
        if not shape:
            raise ShapeError("Shapes must be equal rank, but are 0 and 1")
        shape = (same(shape[0], condition.dim(0)), *shape[1:])
    elif condition.rank not in (0, 1):
        shape = merge(shape, condition.shape)
    return Tensor(shape, handle=any_of([then, otherwise]).handle)


@rule("SelectV2")
def select_v2(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    shape = broadcast(condition.shape, broadcast(then.shape, otherwise.shape))
    return Tensor(shape, handle=any_of([then, otherwise]).handle)


@rule("Betainc")
def betainc(a: Tensor, b: Tensor, x: Tensor) -> Shape:
    """Each operand is a scalar or has the result's shape."""
    shapes = [operand.shape for operand in (a, b, x) if operand.rank != 0]
    return merge(*shapes) if shapes else ()


@rule("ClipByValue")
def clip(tensor: Tensor, low: Tensor, high: Tensor) -> Shape:
    """Each limit is a scalar or has the tensor's shape."""
    for limit in (low, high):
        if limit.shape:
            check_shape(limit.shape, tensor.shape, "A limit that is not a scalar")
    return tensor.shape
