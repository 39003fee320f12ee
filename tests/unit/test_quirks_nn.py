"""Where TensorFlow 2.21's pass says or checks less of an nn, image, quantized or sparse op than the true rule does."""

import pytest
from irtool.passes.compat.quirks import quirk
from op_rows import lines, row

from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import full_name
from irtool.shapes import ShapeError

SAME = 'strides=[1,1,1,1] padding="SAME"'

QUIRKS = f"""
    Conv2D [1,8,32,8] [2,?,?,?] {SAME} -> [1,8,?,?]
    Conv2DBackpropInput =[2,9,8,3] [3,3,3,5] [?,1,1,5] {SAME} -> [?,9,8,3]
    Dilation2D [1,7,?,3] [2,2,?] rates=[1,1,1,1] {SAME} -> [1,?,?,?]
    MaxPoolV2 [2,9,8,3] [4] [4] padding="SAME" -> *
    ExtractImagePatches [1,6,?,3] ksizes=[1,2,3,1] rates=[1,1,1,1] {SAME} -> [1,?,?,18]
    FusedBatchNormGrad [8,?,?,?] [8,8,8,8] [?] [?] * -> [8,?,?,8] [8] [8] [0] [0]
    SoftmaxCrossEntropyWithLogits * [4] -> * *
    ApproxTopK [1,?] k=4 -> * *
    ApproxTopK [8] k=2 aggregate_to_topk=False -> [?] [?]
    LSTMBlockCellGrad [5,3] [5,3] * * [1] * * * * * * * * * * * -> [5,3] [5,12] [3] [3] [3]
    RaggedCountSparseOutput [3] [2,2] [0] -> [?,3] [?] [3]
    TPUPartitionedOutputV2 [4,6] partition_dims=[2,1] -> [2,6] [2,6]
    TPUPartitionedOutputV2 [4,6] partition_dims=[2,2] -> * *
    TPUPartitionedOutputV2 [] partition_dims=[] -> * *
    CombinedNonMaxSuppression * [8,4,4] =1 =2 [] [] -> [?,2,4] [?,2] [?,2] [?]
    ResizeBilinear [2,4,4,3] =[-1,6] -> [2,?,6,3]
    ResizeBilinearGrad * [2,1,3,3] -> [2,1,3,3]
    ResizeBilinearGrad [] [4,4,4] -> [4,4,4]
    ResizeBilinearGrad [3,1,1,3] [2,1,3,3] -> [2,1,3,3]
    FFTND [4] =[2,3,4] =1 -> [4]
    TridiagonalSolve [3,3,3,2] * -> *
    RandomIndexShuffle [] [?] [] -> *
    QuantizedConcat [] [4] [4] [] [] [] [] -> [?] [] []
    UniformQuantizedConvolutionHybrid [2,4,4] * [] [] padding="SAME" -> [?,?,?]
    SerializeManySparse [5,2] [5] =[7,3] -> [?,3]
    SparseFillEmptyRows [5,2] [5] [?] [] -> [?,?] [?] [?] [5]
    SparseReduceSum [2] [4] =[1] =[1] -> []
    SparseMatrixZeros [?] type="f32" -> *
    RaggedGather [4] [9,2] [5] -> [?] [?,2]
    RaggedTensorToTensor =-1 [9] [] [4] row_partition_types=["ROW_SPLITS"] -> [?,?]
    XlaRecv shape=[6,?] -> *
    XlaRecv shape=[6,3] -> [6,3]
    XlaSpmdShardToFullShape [1,1] full_shape=[?,2] -> *
    Substr [2,6] * [] -> *
"""


def inferred(case, result_count):
    node = Node(full_name(case.op), case.operands, case.attributes, ["i32"] * result_count)
    return apply_rule(quirk.find(node.op), node)


@pytest.mark.parametrize("line", lines(QUIRKS))
def test_quirk(line):
    case = row(line)
    assert inferred(case, len(case.results)) == case.results


def test_a_window_larger_than_the_image_is_not_inferred():
    case = row('MaxPool [1,2,2,1] ksize=[1,3,3,1] strides=[1,1,1,1] padding="VALID" -> *')
    with pytest.raises(ShapeError, match="Negative dimension size"):
        inferred(case, 1)
