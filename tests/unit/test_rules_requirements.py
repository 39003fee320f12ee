"""What the rules require of sizes. A row ends with each `n` below 7 for which TensorFlow's CPU kernel runs."""

import re

import pytest
from op_chains import result_dtypes, run_chain
from op_rows import lines, row

import irtool
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Requirements, ShapeError
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol, of_atom

SIZES = range(7)
ONES = "strides=[1,1,1,1]"

LIMITS = f"""
    MirrorPad [n] =[[2,0]] mode='REFLECT' -> 3 4 5 6
    MirrorPad [n] =[[0,2]] mode='SYMMETRIC' -> 2 3 4 5 6
    MirrorPadGrad [n] =[[2,0]] mode='REFLECT' -> 5 6
    Conv2D [1,2,2,n] [1,1,2,4] {ONES} padding='SAME' -> 0 2 4
    Conv2D [1,2,2,4] [1,1,n,6] {ONES} padding='SAME' -> 2 4
    Conv2D [1,n,1,1] [5,1,1,1] {ONES} padding='VALID' -> 4 5 6
    FusedPadConv2D [1,n,1,1] =[[0,0],[2,0],[0,0],[0,0]] [1,1,1,1] mode='REFLECT' {ONES} padding='SAME' -> 3 4 5 6
    MaxPool [1,1,1,n] ksize=[1,1,1,3] strides=[1,1,1,3] padding='VALID' -> 0 3 6
    FractionalMaxPool [1,n,4,1] pooling_ratio=[1.0,2.5,1.0,1.0] -> 3 4 5 6
    ResizeBilinear [1,n,2,1] =[2,2] -> 1 2 3 4 5 6
    ResizeBilinear [1,2,2,1] =[n,2] -> 1 2 3 4 5 6
    CropAndResize [n,2,2,1] [2,4] =[0,2] =[2,2] -> 3 4 5 6
    Gather [n] =[0,3] -> 4 5 6
    Gather [n,0] =[0,3] -> 0 1 2 3 4 5 6
    GatherV2 [2,n] =[1,2] =1 -> 3 4 5 6
    GatherNd [2,n] =[[0,3],[1,0]] -> 4 5 6
    GatherNd [2,n] =[[0,3],[1,0]] bad_indices_policy='IGNORE' -> 1 2 3 4 5 6
    TensorScatterUpdate [n] =[[2]] [1] -> 3 4 5 6
    TensorScatterUpdate [n] =[[2]] [1] bad_indices_policy='IGNORE' -> 1 2 3 4 5 6
    ScatterNd =[[2]] [1] =[n] -> 3 4 5 6
    UnsortedSegmentSum [2] =[-1,3] =n -> 4 5 6
    SparseSegmentSum [n] =[0,2] =[0,0] -> 3 4 5 6
    SparseSegmentSumWithNumSegments [3] =[0,2] =[0,1] =n -> 2 3 4 5 6
    SparseSegmentSumGrad [2] =[0,2] =[0,1] =n -> 0 3 4 5 6
    SparseSoftmaxCrossEntropyWithLogits [2,n] =[0,2] -> 3 4 5 6
    ReverseSequence [2,n] =[1,3] seq_dim=1 -> 3 4 5 6
    CTCGreedyDecoder [n,1,3] =[3] -> 3 4 5 6
    MatrixBandPart [n,6] =3 =-1 -> 3 4 5 6
    BandedTriangularSolve [4,n] [n,1] -> 1 2 3 4 5 6
    RFFT [n] =[4] -> 0 4 5 6
    ArgMax [n] =0 -> 1 2 3 4 5 6
    BroadcastTo [n] =[2,3] -> 1 3
    Reshape [n,2] =[-1,4] -> 0 2 4 6
    Reshape [6] =[n,-1] -> 1 2 3 6
    Slice [n] =[1] =[3] -> 4 5 6
    StridedSlice [n] =[-3] =[0] =[1] shrink_axis_mask=1 -> 3 4 5 6
    TopKV2 [n] =3 -> 3 4 5 6
    UnravelIndex =5 =[n,2] -> 3 4 5 6
    SparseFillEmptyRowsGrad =[0,2] [n] -> 3 4 5 6
    Multinomial [1,n] =2 -> 1 2 3 4 5 6
"""

AGREEMENTS = f"""
    Conv2DBackpropFilter [1,n,1,1] =[2,1,1,1] [1,2,1,1] strides=[1,2,1,1] padding='VALID' -> 4 5
    Conv3DBackpropInputV2 =[1,n,1,1,1] [2,1,1,1,1] [1,2,1,1,1] strides=[1,2,1,1,1] padding='SAME' -> 3 4
    Conv3DBackpropFilterV2 [n,1,1,1,1] =[1,1,1,1,1] [3,1,1,1,1] strides=[1,1,1,1,1] padding='SAME' -> 3
    DepthwiseConv2dNativeBackpropInput =[1,2,2,2] [1,1,2,2] [1,2,2,n] {ONES} padding='SAME' -> 4
    DepthwiseConv2dNativeBackpropFilter [1,n,2,2] =[1,1,2,1] [1,3,2,2] {ONES} padding='SAME' -> 3
    Dilation2DBackpropInput [1,n,2,1] [2,1,1] [1,3,2,1] {ONES} rates=[1,1,1,1] padding='VALID' -> 4
    MaxPoolGrad [1,n,1,1] [1,2,1,1] [1,2,1,1] ksize=[1,2,1,1] strides=[1,2,1,1] padding='VALID' -> 4 5
    MaxPool3DGrad [1,2,1,1,1] [1,2,1,1,1] [1,n,1,1,1] ksize=[1,1,1,1,1] strides=[1,1,1,1,1] padding='SAME' -> 2
    AvgPool3DGrad =[3,1,1,1,1] [n,1,1,1,1] ksize=[1,1,1,1,1] strides=[1,1,1,1,1] padding='SAME' -> 3
    CropAndResizeGradImage [2,2,2,n] [2,4] =[0,0] =[1,3,3,3] T='f32' -> 3
    StridedSliceGrad =[n] =[1] =[9] =[2] [2] -> 4 5
    TensorStridedSliceUpdate [6,2] =[0] =[3] =[1] [n,2] -> 1 3
    ClipByValue [n] [3] [] -> 3
    CholeskyGrad [3,3] [n,n] -> 3
    AdjustHue [1,1,n] [] -> 3
    DrawBoundingBoxes [1,2,2,n] [1,1,4] -> 1 3 4
    ImageProjectiveTransformV2 [3,2,2,1] [n,8] =[2,2] interpolation='NEAREST' -> 1 3
    GRUBlockCell [1,n] [1,2] [5,4] [5,2] [4] [2] -> 3
    LSTMBlockCell [1,n] [1,2] [1,2] [6,8] [2] [2] [2] [8] -> 4
    BlockLSTM =1 [1,n,3] [2,2] [2,2] [5,8] [2] [2] [2] [8] -> 2
    Bincount =[1,1,2] =3 [n] -> 0 3
    DenseBincount =[1,1,2] =3 [n] -> 0 3
    StatelessRandomGammaV2 =[2,3] =[1,2] [n] -> 3
    ParameterizedTruncatedNormal =[3] [n] [] [] [] -> 1 3
    SparseReorder =[[0],[1]] [n] =[4] -> 2
    SparseToDense =[[0],[1]] =[4] [n] [] -> 2
    SparseTensorDenseAdd =[[0],[1]] [2] =[4] [n] -> 4
    SparseDenseCwiseMul =[[0],[1]] [2] =[4] [n] -> 1 4
    SparseAdd =[[0]] [1] =[4] =[[0]] [1] =[n] [] -> 4
    SparseReshape =[[0]] =[n] =[3,-1] -> 3 6
    RaggedTensorToSparse =[0,1,3] [n] -> 3
    RaggedBincount =[0,n] =[1,1] =3 [0] -> 2
"""

VARIABLE = "VarHandleOp shape=[4,3] dtype='i32' ;"
ARRAY = "TensorArrayV3 =2 dtype='i32' ;"
QUEUE = "FIFOQueueV2 shapes=[[2]] ;"

REFUSED = f"""
    GatherV2 [2,3] [4] =[1] -> axis must be scalar
    Cumsum [2,3] =2 -> Axis 2 is out of range
    MaxPool [1,4,4,4] ksize=[1,2,2,2] strides=[1,1,1,2] padding='VALID' -> across depth, or across width and height
    Assert =False ='too\\x20long' -> Assertion failed: too long
    {VARIABLE} ResourceGather $0 =[4] -> Index 4 is not in [0, 4)
    {VARIABLE} ResourceScatterAdd $0 =[4] [1,3] -> Index 4 is not in [0, 4)
    {VARIABLE} ResourceScatterUpdate $0 [2] [2,5] -> but are 3 and 5
    {VARIABLE} ResourceScatterNdAdd $0 [2,1] [2,5] -> but are 3 and 5
    {VARIABLE} ResourceStridedSliceAssign $0 =[0] =[2] =[1] [3,3] -> Unable to broadcast a size of 3 to 2
    {VARIABLE} ResourceSparseApplyProximalGradientDescent $0 [] [] [] [1,3] =[4] -> Index 4 is not in [0, 4)
    TensorListReserve =[2] =3 ; TensorListGetItem $0 =3 =[2] -> element 3 in a list with 3 elements
    TensorListReserve =[2] =3 ; TensorListGather $0 =[0,3] =[2] -> Index 3 is not in [0, 3)
    EmptyTensorList =[2] =-1 ; TensorListPopBack $0 =[2] -> pop from an empty list
    TensorListSplit [7] =[-1] =[3,3] -> The lengths add up to 6, but there are 7 rows
    {ARRAY} TensorArrayWriteV3 $0 =2 [3] $1 -> needs 3 elements, but the array has 2
    {ARRAY} TensorArrayReadV3 $0 =2 $1 -> element 2 in a list with 2 elements
    {QUEUE} QueueEnqueueV2 $0 [3] -> must have shape [2], but has [3]
    {QUEUE} QueueEnqueueManyV2 $0 [1,3] -> must have shape [2], but has [3]
    CudnnRNN [5,2,3] [1,4,4] [1,4,4] [?] -> but are 2 and 4
    CudnnRNN [5,2,3] [1,2,4] [1,2,4] [?] direction='bidirectional' -> divisible by 2
    CudnnRNNV3 [2,5,3] [2,1,4] [2,1,6] [?] [2] time_major=False -> cell state must have shape [2,1,4]
    UniformQuantize [2,3] [2] [2] quantization_axis=1 -> must have shape [3], but has [2]
"""

ACCEPTED = f"""
    {VARIABLE} ResourceGather $0 =[[3],[0],[0],[0]] batch_dims=1 -> [4,1]
    {VARIABLE} ResourceStridedSliceAssign $0 =[0] =[2] =[1] [1,2,3] -> none
    {VARIABLE} ResourceScatterAdd $0 [0] [7] -> none
    TensorArrayV3 =2 dtype='i32' dynamic_size=True ; TensorArrayWriteV3 $0 =5 [3] $1 -> []
    CudnnRNNV3 [2,5,3] [2,1,4] [2,1,6] [?] [2] time_major=False num_proj=4 -> [2,5,4] [2,1,4] [2,1,6] * *
"""


def requirements(line, size):
    """What the row's op states when `n` is this size. Raises `ShapeError`."""
    case = row(re.sub(r"\bn\b", "?", line))

    def filled(items):
        return items and tuple(size if item is UNKNOWN else item for item in items)

    operands = [each._replace(shape=filled(each.shape), value=filled(each.value)) for each in case.operands]
    op = f"tf.{case.op}"
    node = Node(op, operands, case.attributes, result_dtypes(op, len(find_signature(op).results)))
    with Requirements() as stated:
        apply_rule(rule.find(op), node)
    return stated.necessary()


def accepted_numbers(line):
    accepted = set()
    for size in SIZES:
        try:
            requirements(line, size)
        except ShapeError:
            continue
        accepted.add(size)
    return accepted


def accepted_by_conditions(line):
    conditions = requirements(line, of_atom(Symbol("n")))

    def holds(condition, size):
        return condition.substituted(lambda dim: substitute(dim, lambda symbol: size))

    return {size for size in SIZES if all(holds(condition, size) for condition in conditions)}


@pytest.mark.parametrize("find_accepted", [accepted_numbers, accepted_by_conditions])
@pytest.mark.parametrize("line", lines(LIMITS) + lines(AGREEMENTS))
def test_the_rule_accepts_what_the_kernel_runs(line, find_accepted):
    """A rule may let an empty tensor through that the kernel refuses."""
    runs, accepted = set(map(int, line.split(" -> ")[1].split())), find_accepted(line)
    assert runs <= accepted <= runs | {0}


@pytest.mark.parametrize("line", lines(REFUSED))
def test_what_only_the_kernel_refuses(line):
    run_chain(line)
    with Requirements(), pytest.raises(ShapeError, match=re.escape(line.split(" -> ")[1])):
        run_chain(line)


@pytest.mark.parametrize("line", lines(ACCEPTED))
def test_what_the_kernel_lets_through(line):
    with Requirements():
        results, outcome = run_chain(line)
    expected = [] if outcome == "none" else row(f"Op -> {outcome}").results
    assert [result.shape for result in results] == [result.shape for result in expected]


def test_the_analysis_and_the_pass_check_operands_alike():
    text = """
    func.func @main(%x: tensor<3xf32>, %limit: tensor<2xf32>) -> tensor<*xf32> {
      %0 = "tf.ClipByValue"(%x, %limit, %limit) : (tensor<3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }"""
    (error,) = irtool.analyze(text).diagnostics
    assert "must have shape [3], but has [2]" in error.message
    with pytest.raises(irtool.Error, match=re.escape(error.message)):
        irtool.run_pass_pipeline(text, "refine-shapes")
