"""The experimental RISC ops. They have no working kernels, so they mean what their shape functions say."""

from irtool.dialects.tf.ops.joining import concatenate
from irtool.dialects.tf.ops.matmul import matmul
from irtool.dialects.tf.ops.slicing import slice_
from irtool.dialects.tf.ops.sources import empty
from irtool.opdefs.common_rules import unchanged, unknown
from irtool.opdefs.parts import rule
from irtool.shapes import Shape, Tensor, merge

rule("""
    RiscAbs RiscBinaryArithmetic RiscCast RiscCeil RiscCos RiscExp RiscFloor RiscImag RiscIsFinite RiscLog
    RiscLogicalNot RiscNeg RiscReal RiscSign RiscSort RiscUnary
""")(unchanged)
rule("""
    RiscBitcast RiscBroadcast RiscCholesky RiscCondition RiscConv RiscFft RiscGather RiscLogicalAnd RiscLogicalOr
    RiscPad RiscPool RiscReduce RiscReshape RiscReverse RiscScatter RiscShape RiscSqueeze RiscTranspose
    RiscTriangularSolve RiscWhile
""")(unknown)
rule("RiscConcat")(concatenate)
rule("RiscDot")(matmul)
rule("RiscRandomUniform")(empty)
rule("RiscSlice")(slice_)


@rule("RiscAdd RiscBinaryComparison RiscDiv RiscMax RiscMin RiscMul RiscPow RiscRem RiscSub")
def binary(x: Tensor, y: Tensor) -> Shape:
    if y.shape is None:
        return None
    merge(x.shape, y.shape)
    return x.shape
