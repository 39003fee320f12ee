"""Evaluators, on constants, partly known values and sizes that are symbols. Whole values are those of real runs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from op_rows import lines, row

from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.parts import full_name, rule
from irtool.shapes import UNKNOWN, Expr, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import new_symbol

VALUES = """
    Shape [2,?] -> =[2,?]
    ShapeN [2] [3,0] -> =[2] =[3,0]
    Size [2,3] -> =6
    Size [0,?] -> =0
    Rank [?,?] -> =2
    Fill =[2] =7 -> =[7,7]
    ZerosLike [2] -> =[0,0]
    BroadcastTo =[1,2] =[2,2] -> =[[1,2],[1,2]]
    Range =7 =2 =-2 -> =[7,5,3]
    AddV2 =[[1],[2]] =[10,?] -> =[[11,?],[12,?]]
    AddV2 =2147483647 =1 -> =-2147483648
    Sub =1:ui8 =2:ui8 -> =255:ui8
    Mul =[?,3] =[0,2] -> =[0,6]
    AddV2 =16777216.0 =1.0 -> =16777216.0
    FloorDiv =[7,-7] =2 -> =[3,-4]
    FloorMod =[7,-7] =3 -> =[1,2]
    TruncateDiv =[7,-7] =2 -> =[3,-3]
    TruncateMod =[7,-7] =3 -> =[1,-1]
    Pow =3 =[2,21] -> =[9,1870418611]
    LeftShift =3 =[1,4] -> =[6,48]
    RightShift =[9,-9] =1 -> =[4,-5]
    Maximum =[1,5] =3 -> =[3,5]
    Abs =[-2,3] -> =[2,3]
    Round =[0.5,1.5,-2.5] -> =[0.0,2.0,-2.0]
    ClipByValue =[0,3,9] =1 =5 -> =[1,3,5]
    Less =[1,2,3] =2 -> =[True,False,False]
    GreaterEqual =[1,2,3] =2 -> =[False,True,True]
    NotEqual =[0,1] =1 -> =[True,False]
    LogicalAnd =[?,?,True] =[False,True,True] -> =[False,?,True]
    LogicalOr =[?,False] =[True,False] -> =[True,False]
    Select =[True,False] =[[1,2],[3,4]] =[[5,6],[7,8]] -> =[[1,2],[7,8]]
    SelectV2 =[?,?,False] =[1,2,3] =1 -> =[1,?,1]
    Cast =[-1.9,2.9] -> =[-1,2]
    Cast =300 -> =44:i8
    Cast =16777217 -> =16777216.0
    Cast =[0,3] -> =[False,True]
    Prod =[[2,3],[4,5]] =0 -> =[8,15]
    Prod =[] =0 -> =1
    Sum =[[2,3],[4,?]] =-1 keep_dims=True -> =[[5],[?]]
    Mean =[-3,-4] =0 -> =-3
    Min =[4,2,3] =0 -> =2
    All =[?,False] =0 -> =False
    Cumprod =[2,3,4] =0 exclusive=True reverse=True -> =[12,4,1]
    Cumsum =[[1,2],[3,4]] =0 -> =[[1,2],[4,6]]
    ArgMax =[[1,5,5],[7,0,2]] =1 -> =[1,0]:i64
    TopKV2 =[2,7,7,1] =3 -> =[7,7,2] =[1,2,0]
    Pack =[1,2] [2] axis=1 -> =[[1,?],[2,?]]
    Unpack =[[1,2],[3,4]] num=2 axis=1 -> =[1,3] =[2,4]
    ConcatV2 =[1] [1] =[] =[3] =0 -> =[1,?,3]
    SplitV =[1,2,3] =[-1,1] =0 num_split=2 -> =[1,2] =[3]
    Slice =[1,2,3] =[1] =[-1] -> =[2,3]
    StridedSlice =[1,2,3,4] =[-1] =[0] =[-2] end_mask=1 -> =[4,2]
    StridedSlice =[?,2,3] =[-1] =[0] =[1] shrink_axis_mask=1 -> =3
    GatherV2 =[5,6,7] =[2,?,0] =0 -> =[7,?,5]
    GatherV2 =[[1,2],[3,4]] =[[1],[0]] =1 batch_dims=1 -> =[[2],[3]]
    GatherNd =[[1,2],[3,4]] =[[1,0]] -> =[3]
    Transpose =[[1,2],[3,4]] =[1,0] -> =[[1,3],[2,4]]
    Tile =[1,2] =[2] -> =[1,2,1,2]
    Roll =[1,2,3] =1 =0 -> =[3,1,2]
    ReverseV2 =[1,2,3] =[0] -> =[3,2,1]
    PadV2 =[5] =[[1,2]] =1 -> =[1,5,1,1]
    OneHot =[2,0] =3 =5 =1 axis=0 -> =[[1,5],[1,1],[5,1]]
    ScatterNd =[[1],[1]] =[2,3] =[3] -> =[0,5,0]
    TensorScatterUpdate =[1,?,3] =[[1]] =[9] -> =[1,9,3]
    SparseToDense =[0,2] =[3] =1 =7 -> =[1,7,1]
    UnsortedSegmentSum =[1,2,3] =[1,0,1] =2 -> =[2,4]
    DynamicStitch =[0,1,2] =[1] =[4,?,6] =[1] -> =[4,1,6]
    DynamicPartition =[4,5,6] =[1,0,1] num_partitions=2 -> =[5] =[4,6]
    ListDiff =[0,1,2,3] =[1,3] -> =[0,2] =[0,2]
    Unique =[3,1,3] -> =[3,1] =[0,1,0]
    Where =[False,True] -> =[[1]]:i64
    InvertPermutation =[2,0,1] -> =[1,2,0]
    BroadcastArgs =[2,1] =[3] -> =[2,3]
    BroadcastGradientArgs =[2,1,3] =[4,3] -> =[1] =[0]
    ConcatOffset =1 =[2,3] =[2,4] -> =[0,0] =[0,3]
    DataFormatVecPermute =[1,2,3,4] -> =[1,4,2,3]
"""

NOT_EVALUATED = """
    PlaceholderWithDefault =3 shape=[] -> []
    FloorDiv =1 =0 -> []
    LeftShift =1 =1000000000 -> []
    Pow =2 =-1 -> []
    Cast =1e10 -> []
    Fill =[1025] =0 -> [1025]
    Range =0 =2000000000 =1 -> [2000000000]
    Sum [0,1099511627776] =[0,1] -> []
    Tile =[[1]] =[1099511627776,0]:i64 -> [1099511627776,0]
    TensorScatterUpdate =[1,2] =[[0],[0]] =[3,4] -> [2]
"""


def run(op, operands, dtypes=("i32",), **attributes):
    node = Node(full_name(op), operands, attributes, dtypes)
    return evaluate(node, apply_rule(rule.find(node.op), node))


def run_row(case):
    return run(case.op, case.operands, [result.dtype for result in case.results], **case.attributes)


def vector(*elements):
    return Tensor((len(elements),), "i32", elements)


def value_at(element, sizes):
    return substitute(element, sizes.__getitem__) if isinstance(element, Expr) else element


@pytest.mark.parametrize("line", lines(VALUES) + lines(NOT_EVALUATED))
def test_values(line):
    case = row(line)
    assert [result._replace(handle=None) for result in run_row(case)] == case.results


@pytest.mark.parametrize("line", [line for line in lines(VALUES) if "?" not in line])
@settings(derandomize=True, max_examples=10, deadline=None, database=None)
@given(st.data())
def test_symbols_in_place_of_numbers_give_the_same_results(line, data):
    case, sizes = row(line), {}

    def symbolic(element):
        if type(element) is not int or abs(element) > 9 or not data.draw(st.booleans()):
            return element
        symbol, offset = new_symbol(), data.draw(st.integers(max(-element, 0), 9))
        sizes[symbol.atom] = element + offset
        return symbol - offset

    operands = [
        o._replace(value=tuple(map(symbolic, o.value))) if o.dtype == "i32" and o.value else o for o in case.operands
    ]
    for found, real in zip(run_row(case._replace(operands=operands)), case.results, strict=True):
        for claimed, actual in ((found.shape, real.shape), (found.value, real.value)):
            for element, number in zip(claimed, actual, strict=True) if claimed is not None else ():
                assert value_at(element, sizes) in (number, UNKNOWN)


def test_a_batch_size_cancels_through_a_shape_computation():
    batch = new_symbol()
    tensor = Tensor((batch, 7, 7, 64), "f32")
    (shape,) = run("Shape", [tensor])
    (first,) = run("StridedSlice", [shape, vector(0), vector(1), vector(1)], shrink_axis_mask=1)
    (target,) = run("Pack", [first, Tensor((), "i32", (-1,))])
    assert run("Reshape", [tensor, target])[0].shape == (batch, 3136)


@pytest.mark.parametrize("size", range(6))
def test_select_follows_a_comparison_of_sizes(size):
    length = new_symbol()
    (is_short,) = run("Less", [vector(length), vector(3)], ["i1"])
    (chosen,) = run("SelectV2", [is_short, vector(10), vector(length)])
    assert value_at(chosen.value[0], {length.atom: size}) == (10 if size < 3 else size)


def test_a_gradient_is_summed_back_to_its_operand_whichever_sizes_are_one():
    batch, length = new_symbol(), new_symbol()
    _, axes = run("BroadcastGradientArgs", [vector(batch, length, 8), vector(batch, 1, 8)], ["i32", "i32"])
    (summed,) = run("Sum", [Tensor((batch, length, 8), "f32"), axes], ["f32"], keep_dims=True)
    assert summed.shape == (batch, 1, 8)


def test_the_number_of_gradient_axes_is_unknown_beside_a_size_that_may_be_one():
    batch = new_symbol()
    results = run("BroadcastGradientArgs", [vector(batch, 17, 32), vector(batch, 17, 1)], ["i32", "i32"])
    assert [result.shape for result in results] == [(UNKNOWN,), (UNKNOWN,)]
