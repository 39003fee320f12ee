"""Variables, lists, TensorArrays, datasets, tables, queues and files."""

import re

import pytest
from irtool.passes.compat.quirks import quirk
from op_chains import check_chain, run_chain
from op_rows import lines

from irtool.shapes import ShapeError

VARIABLE = "VarHandleOp shape=[4,3] dtype='i32' ;"
OPEN_LIST = "TensorListReserve =-1 =3 ;"
ROWS = "TensorListFromTensor [5,2] =-1 ;"
EMPTY = "EmptyTensorList =-1 =-1 ;"
ARRAY = "TensorArrayV3 =3 dtype='i32' ;"
PAIRS = "TensorArrayV3 =3 dtype='i32' element_shape=[2] ;"
GROWING = "TensorArrayV3 =0 dtype='i32' dynamic_size=True ;"
SLICES = "TensorSliceDataset [10,4] ;"
DENSE_TABLE = "MutableDenseHashTableV2 [2] [2] value_dtype='f32' value_shape=[3] ;"

VALID = f"""
    {VARIABLE} ReadVariableOp $0 -> [4,3]
    {VARIABLE} VariableShape $0 -> =[4,3]
    {VARIABLE} ResourceGather $0 [?,2] -> [?,2,3]
    {VARIABLE} ResourceGather $0 [4,2] batch_dims=1 -> [4,2]
    {VARIABLE} ResourceGatherNd $0 [5,1] -> [5,3]
    VarHandleOp ; VariableShape $0 -> [?]
    Variable shape=[] -> *
    VariableV2 shape=[] -> []
    Assign [2,?] [?,3] -> [2,3]
    Assign [2] [5] validate_shape=False -> [5]
    ScatterAdd [6,2] [3] [] -> [6,2]
    ApplyAdagrad [?,3] [2,?] [] * -> [2,3]
    SparseApplyAdagrad [9,?] * [] [2,3] [2] -> [9,3]
    RefSelect [] [2,3] [2,4] -> [2,?]

    {OPEN_LIST} TensorListLength $0 -> =3
    {OPEN_LIST} TensorListElementShape $0 -> =-1
    {OPEN_LIST} TensorListStack $0 =[2] -> [3,2]
    {OPEN_LIST} TensorListSetItem $0 =0 [2,?] ; TensorListStack $0 =-1 -> [3,2,?]
    {OPEN_LIST} TensorListSetItem $0 =0 [2] ; TensorListGetItem $0 [] =-1 -> [2]
    {OPEN_LIST} TensorListSetItem $0 =0 [2] ; TensorListGetItem $0 [] =[7] -> [?]
    {OPEN_LIST} TensorListSetItem $0 =0 [2] ; TensorListGetItem $0 [] [1] -> [?]
    {OPEN_LIST} TensorListSetItem $0 =0 =5 ; TensorListGetItem $0 [] =-1 -> []
    {OPEN_LIST} TensorListSetItem $0 =6 [2] resize_if_index_out_of_bounds=True ; TensorListLength $0 -> =7
    {OPEN_LIST} TensorListSetItem $0 [] [2] resize_if_index_out_of_bounds=True ; TensorListLength $0 -> []
    TensorListReserve [2] =3 ; TensorListSetItem $0 =0 [2,4] ; TensorListStack $0 =-1 -> [3,?,?]
    TensorListReserve =[-1,4] =3 ; TensorListSetItem $0 =0 [2,?] ; TensorListStack $0 =-1 -> [3,2,4]
    TensorListReserve =[2,4] =3 ; TensorListConcatV2 $0 =-1 [0] -> [6,4] [3]
    TensorListReserve =[2,4] =3 ; TensorListConcatV2 $0 =-1 [3] -> [?,4] [3]
    TensorListReserve =[-1,4] =3 ; TensorListSetItem $0 =0 [2,4] ; TensorListConcatV2 $0 =-1 [3] -> [?,4] [3]
    {ROWS} TensorListStack $0 =-1 -> [5,2]
    {ROWS} TensorListGetItem $0 [] =[7] -> [2]
    TensorListGetItem [] [] =[7] -> *
    {ROWS} TensorListGather $0 [] =-1 -> [1,2]
    {ROWS} TensorListGather $0 [3] =-1 -> [3,2]
    {ROWS} TensorListConcat $0 -> [10] [5]
    TensorListFromTensor [6,3,1] =-1 ; TensorListConcatV2 $0 =[-1] [0] -> [18] [6]
    {ROWS} TensorListResize $0 =8 ; TensorListStack $0 =-1 -> [8,2]
    {ROWS} TensorListPushBack $0 [3] ; TensorListGetItem $0 [] =-1 -> [?]
    {ROWS} TensorListPopBack $0 =-1 ; TensorListLength $0 -> =4
    {ROWS} TensorListConcatLists $0 $0 ; TensorListStack $0 =-1 -> [10,2]
    {ROWS} TensorListScatterIntoExistingList $0 [2,2] =[1,6] ; TensorListLength $0 -> =7
    {EMPTY} TensorListPushBack $0 =[4,2] ; TensorListPopBack $0 =-1 -> [] =[4,2]
    {EMPTY} TensorListPushBack $0 =[4,2] ; ZerosLike $0 ; TensorListPopBack $0 =-1 -> [] [2]
    {EMPTY} TensorListPushBack $0 =[4,2] ; AddN $0 $0 ; TensorListPopBack $0 =-1 -> [] [2]
    TensorListSplit [6,2] =-1 =[3,3] ; TensorListStack $0 =-1 -> [2,3,2]
    TensorListScatterV2 [2,4] =[0,1] =-1 =5 ; TensorListStack $0 =-1 -> [5,4]
    TensorListStack [] =[8,-1] num_elements=3 -> [3,8,?]

    {ARRAY} TensorArraySizeV3 $0 $1 -> =3
    {ARRAY} TensorArrayWriteV3 $0 [] [2,5] $1 ; TensorArrayReadV3 $0 [] $1 -> [2,5]
    {ARRAY} TensorArrayWriteV3 $0 [] [2,5] $1 ; TensorArrayReadV3 $0 [] [] -> *
    {ARRAY} TensorArrayWriteV3 $0 [] [2] $1 ; TensorArrayWriteV3 $0 [] [3] $1 ; TensorArrayReadV3 $0 [] $1 -> [?]
    {ARRAY} TensorArrayScatterV3 $0 [3] [3,5] $1 ; TensorArrayGatherV3 $0 [2] $1 -> [2,5]
    {ARRAY} TensorArraySplitV3 $0 [6,5] [3] $1 ; TensorArrayConcatV3 $0 $1 -> [?,5] [?]
    {GROWING} TensorArrayWriteV3 $0 =4 [2] $1 ; TensorArraySizeV3 $0 $1 -> =5
    {GROWING} TensorArraySizeV3 $0 [] -> []
    {PAIRS} TensorArrayGradWithShape $0 $1 =[7] ; TensorArrayReadV3 $0 [] $1 -> [7,2]

    {SLICES} DatasetToSingleElement $0 -> [4]
    {SLICES} BatchDatasetV2 $0 =3 =True ; RepeatDataset $0 [] ; DatasetToSingleElement $0 -> [3,4]
    {SLICES} BatchDatasetV2 $0 =3 =False ; DatasetToSingleElement $0 -> [3,4]
    {SLICES} BatchDataset $0 =1 ; UnbatchDataset $0 ; ZipDataset $0 $0 ; DatasetToSingleElement $0 -> [4] [4]
    {SLICES} MapDataset $0 output_shapes=[[?,7]] ; DatasetToSingleElement $0 -> [?,7]
    IteratorV2 output_shapes=[[2],[]] output_types=['f32','i32'] ; IteratorGetNext $0 -> [2] []
    IteratorV2 output_shapes=[[2]] ; IteratorGetNextAsOptional $0 output_types=['f32'] ; OptionalGetValue $0 -> [2]
    OptionalFromValue [2,?] =[3] ; OptionalGetValue $0 -> [2,?] =[3]
    OptionalFromValue =[3] ; ZerosLike $0 ; OptionalGetValue $0 -> [1]
    MapDefun [5,2] Targuments=['i32'] output_shapes=[[3]] -> [5,3]

    HashTableV2 ; LookupTableFindV2 $0 [?,2] [] -> [?,2]
    MutableHashTableOfTensorsV2 value_shape=[3] ; LookupTableExportV2 $0 -> [?] [?,3]
    {DENSE_TABLE} LookupTableFindV2 $0 [7,2] [3] -> [7,3]
    {DENSE_TABLE} LookupTableExportV2 $0 -> [?,2] [?,3]
    LookupTableFindV2 [] [7] [] -> *
    EmptyTensorMap ; TensorMapInsert $0 [] [2,3] ; TensorMapInsert $0 [] [2,4] ; TensorMapLookup $0 [] -> [2,?]

    FIFOQueueV2 shapes=[[2],[]] ; QueueDequeueManyV2 $0 =5 -> [5,2] [5]
    PaddingFIFOQueueV2 shapes=[[?,2]] ; QueueDequeueUpToV2 $0 =5 -> [?,?,2]
    PriorityQueueV2 shapes=[[2]] ; QueueDequeueV2 $0 -> [] [2]
    FIFOQueueV2 ; QueueDequeueV2 $0 -> *
    ResourceConditionalAccumulator shape=[4,3] ; ResourceAccumulatorTakeGradient $0 [] -> [4,3]
    RestoreV2 [] [2] =['4\\x201,2',''] -> [2] *
    RecordInput batch_size=8 -> [8]
"""

INVALID = f"""
    {VARIABLE} AssignAddVariableOp $0 [4,2] -> Dimensions must be equal, but are 3 and 2
    {VARIABLE} ResourceApplyGradientDescent $0 [] [4] -> Shapes must be equal rank
    ScatterUpdate [6,2] [3] [3,4] -> Dimensions must be equal, but are 2 and 4
    TensorListReserve =[2] =-1 -> The number of elements must be non-negative
    TensorListReserve =[2] =3 ; TensorListSetItem $0 =0 [3] -> Dimensions must be equal, but are 2 and 3
    TensorListFromTensor [] =-1 -> Shape must be at least rank 1
    {ROWS} TensorListStack $0 =-1 num_elements=4 -> Dimensions must be equal, but are 5 and 4
    {DENSE_TABLE} LookupTableFindV2 $0 [7,3] [3] -> Dimensions must be equal, but are 3 and 2
    RestoreSlice [] [] ='4\\x205\\x20-' -> Invalid shape and slice specification
"""

QUIRKS = """
    TensorArrayV3 =3 dtype='i32' -> [2] []
    TensorListGetItem [] [] =[7] -> [7]
    IteratorV2 output_shapes=[[2]] ; IteratorGetNext $0 -> *
    RefSelect =0 [2,3] [2,4] -> *
"""


def rows(table):
    return list(filter(None, lines(table)))


@pytest.mark.parametrize("line", rows(VALID))
def test_shapes_and_values(line):
    check_chain(line)


@pytest.mark.parametrize("line", rows(INVALID))
def test_contradictions(line):
    with pytest.raises(ShapeError, match=re.escape(line.split(" -> ")[1])):
        run_chain(line)


@pytest.mark.parametrize("line", rows(QUIRKS))
def test_quirks(line):
    check_chain(line, quirk)
