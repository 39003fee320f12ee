"""Where TensorFlow 2.21's pass says or checks less of an array or math op than the true rule does."""

import pytest
from irtool.passes.compat.quirks import quirk
from op_rows import lines, row

from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import full_name

QUIRKS = """
    AddV2 [0] [?] -> [?]
    BatchMatMulV2 [0,2,3] [?,3,4] -> [?,2,4]
    Select [3] [?,2] * -> [?,2]
    Sum [8,16,16] [2] -> *
    Mean [2,2,4] =[2,2] keep_dims=True -> [2,2,1]
    ArgMin [4,4] [] -> [?]
    SegmentSum [3,2] =[0,0,4] -> [?,2]
    SparseSegmentSum [4,2] [2] =[0,3] -> [?,2]
    DenseBincount [2,3] [] [0] -> [?,?]
    Range [] [] =0 -> [?]
    Reshape [0,2] =[0,-1] -> [0,?]
    Reshape [0,?] =[-1,2] -> [?,2]
    Reshape [2,6] =[-1,4] -> [3,4]
    ExpandDims [2,3] [] -> *
    Transpose [4,4] [2] -> [?,?]
    BroadcastTo [0] [1] -> [?]
    BroadcastGradientArgs =[1] [4] -> [?] [?]
    PadV2 [2] =[[1,1]] [3] -> [4]
    ConcatV2 [2] [3] [] -> [?]
    ConcatOffset [] [2] [?] -> [2] [?]
    Split [] [2] num_split=2 -> [?] [?]
    SplitV [3,2] [1] =0 num_split=1 -> [?,2]
    EnsureShape [2] shape=* -> *
    SpaceToBatchND [4,6] [?] =[[0,0]] -> *
    Slice [2,2] =[2,3] =[2,3] -> [2,3]
    StridedSlice [4,8] =[0] =[1] [1] -> *
    GatherV2 [3] [5] [] -> [?]
    TensorScatterAdd [4,4] =[1] [] -> [4,4]
    InplaceAdd [2] [1] [3,3] -> [2]
    DynamicPartition [2,4] =[1,0] num_partitions=2 -> [?,4] [?,4]
    Where [3,0] -> [?,2]
    Unique * -> [?] *
    UniqueV2 [4,5] =[1] -> [?,?] [5]
    LowerBound [2,6] * -> *
    MatrixSetDiagV3 [3,3] [3] =1 -> [3,3]
"""


@pytest.mark.parametrize("line", lines(QUIRKS))
def test_quirk(line):
    case = row(line)
    node = Node(full_name(case.op), case.operands, case.attributes, [result.dtype for result in case.results])
    assert apply_rule(quirk.find(node.op), node) == case.results
