"""The values of the `shape` and `tensor` dialects, which no framework runs for the example rows."""

import numpy as np
import pytest

import irtool

PRELUDE = """
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> {type} {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %half = arith.constant 0.5 : f32
  %xs = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
  %ys = shape.shape_of %y : tensor<?xf32> -> tensor<1xindex>
  %other = shape.const_shape [4] : tensor<1xindex>
  %result = {op}
  return %result : {type}
}}
"""
SHAPES = "(tensor<2xindex>, tensor<1xindex>)"
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def run(op):
    module = irtool.parse(PRELUDE.format(op=op, type=op.rpartition("-> ")[2]))
    (result,) = irtool.run(module, [X, X[0]]).values()
    return result.tolist()


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (f'"shape.broadcast"(%xs, %ys) : {SHAPES} -> tensor<2xindex>', [2, 3]),
        (f'"shape.concat"(%xs, %other) : {SHAPES} -> tensor<3xindex>', [2, 3, 4]),
        (f'"shape.is_broadcastable"(%xs, %ys) : {SHAPES} -> i1', True),
        (f'"shape.is_broadcastable"(%xs, %other) : {SHAPES} -> i1', False),
        (f'"shape.shape_eq"(%xs, %ys) : {SHAPES} -> i1', False),
        ('"shape.any"(%ys, %ys) : (tensor<1xindex>, tensor<1xindex>) -> tensor<1xindex>', [3]),
        ('"shape.from_extents"(%two, %zero) : (index, index) -> !shape.shape', [2, 0]),
        ('"shape.const_size"() {value = 7 : index} : () -> !shape.size', 7),
        ('"shape.num_elements"(%xs) : (tensor<2xindex>) -> index', 6),
        ('"shape.rank"(%xs) : (tensor<2xindex>) -> index', 2),
        ('"shape.get_extent"(%xs, %one) : (tensor<2xindex>, index) -> index', 3),
        ('"shape.add"(%two, %one) : (index, index) -> index', 3),
        ('"shape.div"(%one, %two) : (index, index) -> index', 0),
        ('"tensor.dim"(%x, %one) : (tensor<?x?xf32>, index) -> index', 3),
        ('"tensor.rank"(%x) : (tensor<?x?xf32>) -> index', 2),
        ('"tensor.extract"(%x, %one, %two) : (tensor<?x?xf32>, index, index) -> f32', 5),
        ('"tensor.from_elements"(%one, %two) : (index, index) -> tensor<2x1xindex>', [[1], [2]]),
        ('"tensor.from_elements"() : () -> tensor<0xindex>', []),
        ('"tensor.splat"(%half, %two) : (f32, index) -> tensor<?xf32>', [0.5, 0.5]),
        ('"tensor.empty"(%zero) : (index) -> tensor<2x?xf32>', [[], []]),
        ('"tensor.concat"(%y, %y) {dim = 0} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>', [0, 1, 2] * 2),
        ('"tensor.reshape"(%y, %ys) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>', [0, 1, 2]),
        (
            """"tensor.generate"(%two) ({ ^bb0(%i: index, %j: index): "tensor.yield"(%j) : (index) -> () })
               : (index) -> tensor<?x3xindex>""",
            [[0, 1, 2]] * 2,
        ),
    ],
)
def test_values(op, expected):
    assert run(op) == expected


def test_a_witness_that_holds_lets_its_region_run():
    witness = f'"shape.cstr_broadcastable"(%xs, %ys) : {SHAPES} -> !shape.witness'
    region = '"shape.assuming"(%result) ({ "shape.assuming_yield"(%two) : (index) -> () }) : (!shape.witness) -> index'
    text = PRELUDE.format(op=f"{witness}\n%size = {region}", type="index").replace("return %result", "return %size")
    assert [*irtool.run(irtool.parse(text), [X, X[0]]).values()] == [2]
    with pytest.raises(irtool.Error, match="cstr_broadcastable"):
        irtool.run(irtool.parse(text), [X, X[:, 0]])


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ('"shape.div"(%one, %zero) : (index, index) -> index', "Division by zero"),
        ('"shape.const_witness"() {passing = false} : () -> !shape.witness', "does not pass"),
        ('"tensor.dim"(%x, %two) : (tensor<?x?xf32>, index) -> index', r"2 is not in \[0, 2\)"),
        ('"tensor.extract"(%x, %two, %two) : (tensor<?x?xf32>, index, index) -> f32', r"2 is not in \[0, 2\)"),
    ],
)
def test_failures(op, message):
    with pytest.raises(irtool.Error, match=message):
        run(op)
