"""The rules of the string, parsing, sparse, ragged and set ops, and the dense shapes that they give."""

import re

import pytest
from op_rows import infer, lines, row

import irtool
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import static_shape
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.parts import full_name, rule

VALID = """
    StringJoin [] [2,?] [?,3] -> [2,3]
    StringJoin [] [] -> []
    StringJoin [] * -> *
    Substr [2,1] [3] [3] -> [2,3]
    ReduceJoin [2,3] =[-1] -> [2]
    StringSplitV2 [4] [] -> [?,2] [?] [2]
    StringNGrams [9] [4] -> [?] [4]
    UnicodeDecodeWithOffsets [2,3] -> [7] [?] [?]
    UnicodeEncode [9] [4] -> [3]
    DecodeRaw [4] out_type="int16" -> [4,?]
    DecodePaddedRaw [4] =8 out_type="int16" -> [4,4]
    DecodeCSV [4] [] [1] -> [4] [4]
    SparseToDense [5,2] =[3,?] [5] [] -> [3,?]
    SparseTensorDenseMatMul [5,2] [5] =[3,4] [3,6] adjoint_a=True -> [4,6]
    SparseReduceSum [5,3] [5] =[2,3,4] =[-1] -> [2,3]
    SparseReduceSum [5,3] [5] =[2,3,4] =[0] keep_dims=True -> [1,3,4]
    SparseConcat [5,2] [3,2] [5] [3] [2] [2] concat_dim=0 -> [8,2] [8] [2]
    SparseSplit [] [5,3] [5] [3] num_split=2 -> [?,3] [?,3] [?] [?] [3] [3]
    SparseFillEmptyRows [5,2] [?] =[7,3] [] -> [?,2] [?] [7] [5]
    SparseReshape [5,2] [2] [3] -> [5,3] [3]
    SparseBincount [5,2] [5] =[7,3] =4 [0] -> [7,4]
    SerializeManySparse [5,2] [5] =[7,3] -> [7,3]
    DenseToDenseSetOperation [2,3,4] [2,3,1] -> [?,3] [?] [3]
    SetSize [5,3] [5] =[2,3,4] -> [2,3]
    RaggedRange [] [4] [] -> [5] [?]
    RaggedRange [] [] [] -> [2] [?]
    RaggedGather [4] [9,2] [5,3] OUTPUT_RAGGED_RANK=2 -> [6] [16] [?,2]
    RaggedTensorToTensor =-1 [9,2] [] [4] row_partition_types=["ROW_SPLITS"] -> [3,?,2]
    RaggedTensorToTensor =[-1,5] [9] [] =6 [9] row_partition_types=["FIRST_DIM_SIZE","VALUE_ROWIDS"] -> [6,5]
    RaggedTensorToTensor =[?,5] [9] [] [4] row_partition_types=["ROW_SPLITS"] -> [?,5]
    RaggedTensorToSparse [4] [9,2] -> [18,3] [18] [3]
    RaggedTensorToVariant [4] [9] batched_input=True -> [3]
    RaggedCountSparseOutput [3] [2,2] [0] -> [?,2] [?] [2]
    RaggedFillEmptyRows [0] [0] =0 [] -> [0,1] [?] [0] [0]
    RaggedFillEmptyRows [2] [2] [] [] -> [?] [?] [?] [2]
    SparseCountSparseOutput [3,6] [3] [6] [0] -> [?,2] [?] [2]
    RaggedBincount [3,3] [3] =4 [0] -> [8,4]
    RaggedBincount [4] [9] =5 [0] -> [3,5]
"""

INVALID = """
    StringJoin [2] [3] -> but are 2 and 3
    StringFormat [2] [3] template="%s" -> has 1 placeholders, but there are 2 inputs
    StringSplitV2 [4,2] [] -> Shape must be rank 1 but is rank 2
    DecodeCSV [4] [2] -> Shape of a default
    SparseTensorDenseMatMul [5,2] [5] =[3,4] [3,6] -> but are 4 and 3
    SparseFillEmptyRows [5,2] [4] [2] [] -> but are 5 and 4
    DenseToDenseSetOperation [2,4] [3,4] -> but are 2 and 3
    RaggedRange [2] [3] [] -> but are 2 and 3
    RaggedTensorToTensor =[2,3,4] [9] [] [4] row_partition_types=["ROW_SPLITS"] -> Shapes must be equal rank
"""

DENSE_SHAPES = """
    StringSplitV2 [4] [] -> [?,2] [?] =[4,?]
    RaggedTensorToSparse [4] [9,2] -> [18,3] [18] =[3,?,2]
    SparseConcat [5,2] [3,2] [5] [3] =[4,6] =[4,1] concat_dim=-1 -> [8,2] [8] =[4,7]
    SparseReshape [5,2] =[4,6] =[2,-1,3] -> [5,3] =[2,4,3]
    SparseAdd [5,2] [5] =[4,6] [3,2] [3] [2] [] -> [?,2] [?] =[4,6]
    CTCGreedyDecoder [5,3,4] [3] -> [?,2] [?] =[3,?] [3,1]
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


@pytest.mark.parametrize("line", lines(DENSE_SHAPES))
def test_dense_shapes(line):
    case = row(line)
    node = Node(full_name(case.op), case.operands, case.attributes, [result.dtype for result in case.results])
    assert evaluate(node, apply_rule(rule.find(node.op), node)) == case.results


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        ((8,), [(None, 2), (None,), (2,), (8, None, 3), (None,), (9,)]),
        ((), [(None, 1), (None,), (1,), (None, 3), (None,), (None,)]),
        (None, [(None, None), (None,), (None,), None, (None,), (None,)]),
    ],
)
def test_parsing_one_feature_of_each_kind(batch, expected):
    shapes = irtool.infer_shapes(
        "ParseExampleV2",
        [batch, (0,), (1,), (1,), (1,), [()]],
        num_sparse=1,
        sparse_types=["int64"],
        dense_shapes=[(None, 3)],
        ragged_value_types=["float32"],
        ragged_split_types=["int64"],
    )
    assert shapes == expected


def test_parsing_sequences():
    shapes = irtool.infer_shapes(
        "ParseSequenceExampleV2",
        [(8,), (0,), (0,), (1,), (0,), (1,), (1,), (0,), (1,), [()]],
        context_dense_shapes=[(2,)],
        Nfeature_list_sparse=1,
        feature_list_sparse_types=["int64"],
        Nfeature_list_dense=1,
        feature_list_dense_types=["float32"],
        feature_list_dense_shapes=[(3,)],
    )
    assert shapes == [(8, 2), (None, 3), (None,), (3,), (8, None, 3), (8,)]


def test_a_sparse_matrix_carries_its_dense_shape():
    matrix = irtool.HandleOf((5, 2, 3), dtype="float32")
    assert irtool.infer_shapes("SparseMatrixNNZ", [matrix]) == [(5,)]
    assert irtool.infer_shapes("CSRSparseMatrixComponents", [matrix, ()]) == [(3,), (None,), (None,)]
    assert irtool.infer_shapes("SparseMatrixMatMul", [matrix, (5, 3, 4)], transpose_output=True) == [(5, 4, 2)]
    with pytest.raises(irtool.Error, match="but are 3 and 4"):
        irtool.infer_shapes("SparseMatrixMatMul", [matrix, (5, 4, 4)])
