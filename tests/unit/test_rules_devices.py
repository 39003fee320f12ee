"""Collective, TPU and XLA ops, and the ops of estimators and of the runtime."""

import re

import pytest
from irtool.passes.compat.operand_ranks import has_accepted_ranks
from irtool.passes.compat.quirks import quirk
from op_chains import check_chain, run_chain
from op_rows import lines

from irtool.dialects.tf.ops.messages import Message
from irtool.opdefs.binding import Node
from irtool.shapes import ShapeError, Tensor

# NWC images and WIO kernels; a batched matrix product; whole rows by index; two tiles along the first axis.
CONV = r"dimension_numbers='\x18\x01\x20\x02\x32\x01\x00\x40\x02\x50\x02\x5a\x01\x01\x62\x01\x01'"
DOT = r"dimension_numbers='\x0a\x01\x02\x12\x01\x01\x1a\x01\x00\x22\x01\x00'"
GATHER = r"dimension_numbers='\x0a\x01\x01\x12\x01\x00\x1a\x01\x00\x20\x01'"
TILED = r"manual_sharding='\x08\x03\x1a\x02\x02\x01'"

VALID = f"""
    CollectiveGather [2,3] group_size=4 -> [8,3]
    CollectiveGatherV2 [2,3] =4 [] [] -> [8,3]
    CollectiveReduceScatterV2 [8,3] [] [] [] -> [?,3]
    CollectiveBcastRecvV2 [] [] [] =[2,?] -> [2,?]
    AllToAll [4,6] [1,2] concat_dimension=0 split_dimension=1 split_count=2 -> [8,3]
    XlaReduceScatter [4,6] [1,2] =1 -> [4,3]
    TPUPartitionedInput [2,3] [2,?] partition_dim=1 -> [2,6]
    TPUPartitionedOutputV2 [4,6] partition_dims=[2,1] -> [2,6] [2,6]
    TPUReplicatedInput [2,?] [?,3] -> [2,3]
    RecvTPUEmbeddingActivations config='\\x0a\\x04\\x18\\x08\\x20\\x02\\x18\\x05' -> [10,8]
    XlaSparseCoreAdagrad [2] [2,4] [] [9,?] [9,4] -> [9,4] [9,?]
    XlaSparseGradientsStack [2,3] [4,9] -> [6,16]
    XlaConvV2 [8,10,4] [3,4,6] =[2] =[[1,1]] =[1] =[1] =1 {CONV} -> [8,5,6]
    XlaConvV2 [?,10,4] [3,2,6] =[1] =[[0,0]] =[2] =[3] =2 {CONV} -> [?,13,6]
    XlaConvV2 * * [1] [1,2] [1] [1] [] {CONV} -> [?,?,?]
    XlaReduceWindow [7] [] =[2] =[2] =[1] =[1] =[[0,1]] -> [4]
    XlaReduceWindow [1] [] =[5] =[1] =[1] =[1] =[[0,0]] -> [0]
    XlaPad [3,0] [] =[1,1] =[-1,1] =[2,2] -> [7,2]
    XlaDotV2 [5,2,3] [?,3,4] {DOT} -> [5,2,4]
    XlaGather [9,4] [6,1] =[1,4] {GATHER} -> [6,4]
    XlaReduce [2,3,4] [] dimensions_to_reduce=[0,2] -> [3]
    XlaBroadcastHelper [3] [2,3,4] =[1] -> [1,3,1] [2,3,4]
    XlaSetDynamicDimensionSize [4,5] =1 [] -> [4,?]
    XlaSvd [2,5,3] -> [2,3] [2,5,5] [2,3,3]
    XlaDequantize [2,3] transpose_output=True -> [12,2]
    XlaSpmdFullToShardShape [5,4] {TILED} -> [3,4]
    XlaSplitND [5,4] num_splits=[2,1] paddings=[1,0] -> [3,4] [3,4]
    XlaConcatND [3,4] [3,4] num_concats=[2,1] paddings=[1,0] -> [5,4]
    BoostedTreesAggregateStats [5] [5,2] [5,4] [5,3] max_splits=7 num_buckets=8 -> [7,3,9,6]
    NearestNeighbors [5,3] [4,3] =6 -> [5,4] [5,4]
    Merge [2,3] [2,4] -> [2,?] []
    Batch [2,3] -> [?,3] [?,3] []
    SleepIdentityOp [] [2,3] -> [2,3]
"""

INVALID = f"""
    AllToAll [4,5] [1,2] concat_dimension=0 split_dimension=1 split_count=2 -> Dimension size must be evenly divisible
    TPUPartitionedOutput [4,6] partition_dim=2 -> Axis 2 is out of range
    XlaConvV2 [8,10,4] [3,3,6] =[1] =[[0,0]] =[1] =[1] =1 {CONV} -> Expected the size of kernel_input_features
    XlaConvV2 [8,10,4] [3,4,6] =[0] =[[0,0]] =[1] =[1] =1 {CONV} -> Strides must be positive
    XlaDotV2 [5,2,3] [5,2,4] {DOT} -> Dimensions must be equal, but are 3 and 2
    XlaReduce [2,3] [] dimensions_to_reduce=[0,0] -> Axes contains duplicate dimension
    XlaSplitND [4,4] num_splits=[2,2] -> Expected 4 slices, but got 1
"""

QUIRKS = f"""
    CollectiveGatherV2 [2,3] =4 [] [] -> [?,3]
    XlaConv [8,10,4] [3,4,6] =[2] =[[1,1]] =[1] =[1] =1 {CONV} -> [?,?,?]
    XlaConvV2 [?,10,4] [3,4,6] =[2] =[[1,1]] =[1] =[1] =1 {CONV} -> *
    XlaGather [?,4] [6,1] =[1,4] {GATHER} -> *
    XlaPad [3] [] =[1] =[1] [1] -> [?]
"""


@pytest.mark.parametrize("line", lines(VALID))
def test_shapes(line):
    check_chain(line)


@pytest.mark.parametrize("line", lines(INVALID))
def test_contradictions(line):
    with pytest.raises(ShapeError, match=re.escape(line.split(" -> ")[1])):
        run_chain(line)


@pytest.mark.parametrize("line", lines(QUIRKS))
def test_quirks(line):
    check_chain(line, quirk)


@pytest.mark.parametrize(
    ("serialized", "numbers"),
    [
        (b"\x08\x01\x08\xac\x02", [1, 300]),
        (b"\x0a\x03\x01\xac\x02", [1, 300]),
        (b"\x15abcd\x08\x07", [7]),
        (b"\x08\x07\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", [7]),
        (b"\x08" + b"\xff" * 1000, []),
    ],
)
def test_message_fields(serialized, numbers):
    assert Message(serialized)[1] == numbers


@pytest.mark.parametrize(("shape", "is_accepted"), [((), True), (None, True), ((1,), False)])
def test_ranks_that_tensorflow_insists_on(shape, is_accepted):
    assert has_accepted_ranks(Node("tf.TakeDataset", [Tensor(()), Tensor(shape)], {}, ["variant"])) is is_accepted
