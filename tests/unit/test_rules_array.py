"""The rules of the array and math ops. The shapes in rows without unknowns are those of real runs."""

import re

import pytest
from op_rows import infer, lines, row

import irtool
from irtool.opdefs.conversion import static_shape

VALID = """
    Abs [2,?] -> [2,?]
    AddV2 [2,1,3] [4,1] -> [2,4,3]
    AddV2 [?,1,?] [4,?,?] -> [4,?,?]
    AddV2 [0] [?] -> [0]
    AddV2 [2] * -> *
    Equal [2] [3] incompatible_shape_error=False -> []
    Equal [2,1] [3] incompatible_shape_error=False -> [2,3]
    Equal [?] [?] incompatible_shape_error=False -> *
    AddN [2,?] [?,3] * -> [2,3]
    Select [3] [?,2] * -> [3,2]
    Select [] [3,2] [3,2] -> [3,2]
    SelectV2 [3,1] [2] [] -> [3,2]
    Betainc [] [2,3] [] -> [2,3]
    MatMul [3,2] [4,3] transpose_a=True transpose_b=True -> [2,4]
    MatMul * [?,4] -> [?,4]
    BatchMatMul [?,2,3] [5,3,4] -> [5,2,4]
    BatchMatMulV2 [6,1,3,2] [5,3,4] adj_x=True -> [6,5,2,4]
    Einsum [2,3,4] [4,5] equation="...a,ab->b..." -> [5,2,3]
    Einsum [3,3] equation="aa->a" -> [3]
    Einsum [0,3] [1,3] equation="ab,ab->a" -> [0]
    Einsum * [4,5] equation="ab,bc->ac" -> [?,5]
    Sum [2,3,4] =[0,-1] -> [3]
    Sum [2,3,4] =1 keep_dims=True -> [2,1,4]
    Sum [2,3] =[] -> [2,3]
    Mean [2,3,4] [2] -> [?]
    Mean [2,1,4] [?] keep_dims=True -> [?,1,?]
    ArgMax [2,3,4] =-2 -> [2,4]
    ArgMax [4,4] [] -> [4]
    Reshape [2,3,4] =[-1,4] -> [6,4]
    Reshape [2,3,4] =[?,2] -> [12,2]
    Reshape [?,4] =[-1,2] -> [?,2]
    Reshape [0,6] =[0,-1,2] -> [0,3,2]
    Reshape * [3] -> [?,?,?]
    ExpandDims [2,3] =-1 -> [2,3,1]
    ExpandDims [2,3] [] -> [?,?,?]
    Squeeze [1,2,1] -> [2]
    Squeeze [?,2,1] -> *
    Squeeze [?,2,1] squeeze_dims=[0] -> [2,1]
    Transpose [2,3,4] =[2,0,1] -> [4,2,3]
    Transpose [2,3,4] =[?,0,1] -> [4,2,3]
    Tile [2,?] =[3,0] -> [6,0]
    Pad [2,3] =[[1,2],[0,0]] -> [5,3]
    Pad * =[[1,?]] -> [?]
    MirrorPadGrad [5] =[[1,1]] mode="REFLECT" -> [3]
    ReverseV2 [0,2] =[5] -> [0,2]
    Pack [2,3] [2,3] axis=-1 -> [2,3,2]
    Unpack [2,3] num=2 -> [3] [3]
    ConcatV2 [2,3] [2,4] =-1 -> [2,7]
    ConcatV2 [?,3] * [2,?] =1 -> [2,?]
    ConcatV2 [2] [3] [] -> [5]
    Split =1 [2,6] num_split=2 -> [2,3] [2,3]
    SplitV [7,2] =[1,-1,2] =0 num_split=3 -> [1,2] [4,2] [2,2]
    SplitV [7] =[?,2] =0 num_split=2 -> [5] [2]
    Slice [5,4] =[1,1] =[-1,2] -> [4,2]
    Slice [5,4] [2] =[-1,2] -> [?,2]
    StridedSlice [5,4] =[1,-1] =[9,0] =[2,-1] -> [2,3]
    StridedSlice [5,4,3] =[0,0,1] =[0,0,2] =[1,1,1] new_axis_mask=1 ellipsis_mask=2 shrink_axis_mask=4 -> [1,5,4]
    StridedSlice [5] =[3] =[1] =[1] -> [0]
    StridedSlice [5,4] [1] [1] [1] shrink_axis_mask=1 -> [4]
    GatherV2 [2,3,4] [2,5] =2 batch_dims=1 -> [2,3,5]
    GatherV2 [2,3] [4,5] [] -> [?,?,?]
    GatherNd [2,3,4] [5,2] -> [5,4]
    GatherNd [2,3,4] [5,?] -> *
    ScatterNd [5,1] [5,3] =[4,3] -> [4,3]
    DynamicPartition [3,2] =[0,1,0] num_partitions=2 -> [2,2] [1,2]
    DynamicStitch =[0,3] =1 [2,5] [5] -> [4,5]
    Fill =[2,?] [] -> [2,?]
    BroadcastTo [3,1] =[2,?,?] -> [2,3,?]
    BroadcastGradientArgs =[2,1,3] =[4,3] -> [1] [1]
    BroadcastGradientArgs =[1,3] =[1,3] -> [0] [0]
    OneHot [2,3] =5 [] [] axis=1 -> [2,5,3]
    EnsureShape [2,?] shape=[?,3] -> [2,3]
    PlaceholderWithDefault [2,3] shape=[?,3] -> [?,3]
    Bitcast =[1,2] type="i8" -> [2,4]
    Bitcast =[1,2] type="i64" -> []
    Range =1 =8 =3 -> [3]
    Range =5 =0 =-2 -> [3]
    Range =0.0 =0.3 =0.1 -> [3]
    Range =0 [] =1 -> [?]
    Where [2,3] -> [?,2]
    Unique [4] -> [?] [4]
    UniqueV2 [2,3] =[1] -> [2,?] [3]
    MatrixDiagV3 [2,3] =[0,1] =-1 =-1 =0 -> [3,3]
    MatrixDiagV3 [3] =0 [] [] =0 -> [?,?]
    MatrixDiagPartV3 [2,4,5] =[-1,1] =0 -> [2,3,4]
    MatrixSetDiag [?,4,5] [2,4] -> [2,4,5]
    SpaceToBatchND [2,5,3] =[3] =[[1,0]] -> [6,2,3]
    BatchToSpaceND [6,2,3] =[3] =[[1,0]] -> [2,5,3]
    SpaceToDepth [1,4,6,3] block_size=2 -> [1,2,3,12]
    DepthToSpace [?,8,2,3] block_size=2 data_format="NCHW" -> [?,2,4,6]
    SegmentSum [3,2] =[0,0,4] -> [5,2]
    UnsortedSegmentSum [3,2,4] [3,2] =5 -> [5,4]
    DenseBincount [2,3] =5 [0] -> [2,5]
    RiscAdd [2,?] [?,3] -> [2,?]
"""

INVALID = """
    AddV2 [2] [3] -> Dimensions must be equal, but are 2 and 3
    MatMul [2,3] [4,5] -> Dimensions must be equal, but are 3 and 4
    MatMul [2,3,1] [3,5] -> Shape must be rank 2 but is rank 3
    Einsum [2,3] [4,5] equation="ab,bc->ac" -> Dimensions must be equal, but are 3 and 4
    Einsum [2,3] equation="ab->c" -> has a label that no input has
    Sum [2,3] =2 -> Axis 2 is out of range
    Sum [2,3] =[1,-1] -> Axes contains duplicate dimension
    Reshape [2,3] =[4] -> Cannot reshape a tensor with 6 elements
    Reshape [2,3] =[-1,4] -> evenly divisible by 4
    Reshape [2,3] =[-1,-1] -> Only one size
    Squeeze [2,1] squeeze_dims=[0] -> Can not squeeze dim[0]
    Transpose [2,3] =[0,0] -> Axes contains duplicate dimension
    Pad [2] =[[-1,0]] -> Paddings must be non-negative
    Tile [4611686018427387904] =[4] -> too large
    ConcatV2 [2,3] [4,4] =1 -> Dimensions must be equal, but are 2 and 4
    Split =0 [5] num_split=2 -> evenly divisible by 2
    SplitV [5] =[2,2] =0 num_split=2 -> Dimensions must be equal, but are 4 and 5
    Slice [5] =[3] =[3] -> does not fit
    StridedSlice [5] =[5] =[6] =[1] shrink_axis_mask=1 -> out of bounds
    StridedSlice [5] =[0] =[1] =[0] -> Strides must be non-zero
    GatherV2 [2,3] [4,1] =1 batch_dims=1 -> Dimensions must be equal, but are 2 and 4
    BroadcastTo [3] =[2] -> Dimensions must be equal
    Range =3 =1 =1 -> Requires start <= limit
    SpaceToBatchND [2,5] =[2] =[[0,0]] -> evenly divisible by 2
"""


@pytest.mark.parametrize("line", lines(VALID))
def test_shapes(line):
    case = row(line)
    assert infer(case) == [static_shape(result.shape) for result in case.results]


@pytest.mark.parametrize("line", lines(INVALID))
def test_contradictions(line):
    case = row(line)
    with pytest.raises(irtool.Error, match=re.escape(case.outcome)):
        infer(case)
