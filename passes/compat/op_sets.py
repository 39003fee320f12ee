"""Facts about how TensorFlow's dialect declares its ops, which decide how its pass treats them."""

from irtool.dialects.tf.signatures import SIGNATURES
from irtool.opdefs.definition import Trait
from irtool.opdefs.parts import full_name
from irtool.opdefs.registry import definition_of


def ops(names: str) -> frozenset[str]:
    return frozenset(map(full_name, names.split()))


SAME_TYPE = ops("""
    Abs Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil CheckNumerics CollectiveReduce Conj Cos Cosh Cross
    DataFormatDimMap DataFormatVecPermute DebugIdentity Digamma Elu EluGrad Erf Erfc Exp Expm1 FakeQuantWithMinMaxArgs
    FakeQuantWithMinMaxArgsGradient Floor Inv Invert LeakyRelu LeakyReluGrad Lgamma Log Log1p LogSoftmax LogicalNot
    MergeSummary NcclAllReduce Neg OnesLike PreventGradient QuantizeAndDequantize RandomShuffle Reciprocal
    ReciprocalGrad Relu Relu6 Relu6Grad ReluGrad Rint Round Rsqrt RsqrtGrad Selu SeluGrad Sigmoid SigmoidGrad Sign Sin
    Sinh Snapshot Softmax Softplus SoftplusGrad Softsign SoftsignGrad Sqrt SqrtGrad Square StringStrip Tan Tanh TanhGrad
    _UnaryOpsComposition
""")
"""The result has the type of every operand."""

NATIVE = ops("Const Conv2D Conv3D ToBool XlaBroadcastHelper XlaSetDynamicDimensionSize")
"""MLIR infers these itself: omitted attributes take their defaults, and the inferred type wins conflicts."""

PASS_THROUGH = ops("Identity IdentityN StopGradient XlaSharding")

CONSTANTS = ops("Const arith.constant")

CASTS = ops("Cast tensor.cast")

FORWARD_CONSTANTS = ops("Identity")
"""A constant is known behind these. It stops at the other ops that pass their operand through."""

COPY_TYPE = ops("ZerosLike")
"""The result takes the operand's type outright."""

DEVICE_CALLS = ops("tf_device.cluster_func tf_device.launch_func")
"""TensorFlow's verifier does not compare their types with their callees'."""

HOLD_FUNCTION_TEXT = ops("_XlaHostComputeMlir")

OPAQUE = DEVICE_CALLS | ops("Restore RestoreSlice RestoreV2 TPUExecute tf_device.replicate")
"""The ops whose results TensorFlow's pass knows nothing about."""

UNFOLLOWED = ops("StatelessCase StatelessIf StatelessWhile tf_device.launch_func tf_device.parallel_execute")
"""The ops that run other code, which TensorFlow's pass does not look into."""

ALWAYS_CAST_BACK = ops("tensor.cast")
"""The ops that would stay valid with a refined operand, which TensorFlow's pass casts back all the same."""

STRICT_PREFIXES = ("func.", "scf.")
"""The prefixes of the ops whose operand types must equal other types in the IR."""

BYPASSED_ONLY_TODAY = ops("tensor.cast")
"""Returned casts that 2021's pass refined and kept."""

NEVER_FOLDED = (SAME_TYPE | NATIVE) | ops("""
    AllToAll CollectiveAssignGroupV2 CrossReplicaSum DeviceIndex FakeParam Identity Placeholder PlaceholderV2 ReadFile
    StatelessMultinomial StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2
    StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg StatelessRandomNormal StatelessRandomPoisson
    StatelessRandomUniform StatelessRandomUniformFullInt StatelessRandomUniformInt StatelessTruncatedNormal
    TPUDummyInput XlaAllReduce XlaClusterOutput XlaConv XlaConvV2 XlaDot XlaDotV2 XlaDynamicSlice XlaDynamicUpdateSlice
    XlaEinsum XlaGather XlaKeyValueSort XlaPad XlaReplicaId XlaSetBound XlaSharding ZerosLike
""")

READ_PARTIAL_SHAPES = ops("""
    AvgPool3DGrad AvgPoolGrad BroadcastTo CollectiveBcastRecvV2 Conv2DBackpropFilter Conv2DBackpropInput
    Conv3DBackpropFilterV2 Conv3DBackpropInputV2 CropAndResizeGradImage DepthwiseConv2dNativeBackpropFilter
    DepthwiseConv2dNativeBackpropInput Empty EmptyTensorList Fill NonDeterministicInts ParameterizedTruncatedNormal
    QuantizedReshape RaggedTensorToTensor RaggedTensorToVariantGradient RandomGamma RandomPoisson RandomPoissonV2
    RandomStandardNormal RandomUniform RandomUniformInt Reshape RiscRandomUniform RiscSlice ScatterNd Slice
    SparseFillEmptyRows SparseMatrixZeros SparseTensorDenseMatMul SparseTensorToCSRSparseMatrix SparseToDense
    StatefulRandomBinomial StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt
    StatefulUniformInt StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2
    StatelessRandomGammaV3 StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform
    StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomUniformInt StatelessRandomUniformIntV2
    StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2 StridedSliceGrad TensorListConcatV2
    TensorListFromTensor TensorListGather TensorListGetItem TensorListReserve TensorListScatter TensorListScatterV2
    TensorListSplit TensorListStack Tile TruncatedNormal XlaDynamicSlice XlaRngBitGenerator _NcclBroadcastRecv
""") | {name for name in SIGNATURES.ops() if "Mkl" in name and ("Backprop" in name or "AvgPool" in name)}
"""The ops whose shape functions read a partly known shape vector. All others see a value only if it is whole."""

REPORT_ERRORS = ops("XlaConvV2 XlaGather XlaReduceWindow XlaSelectAndScatter")
"""The ops for which contradictory operands are reported. Any other op silently stays as it is."""


def is_arithmetic(op: str) -> bool:
    """Whether it is an elementwise op like those of `arith`, all of whose tensors must have one shape."""
    return Trait.SAME_SHAPES in definition_of(op).traits
