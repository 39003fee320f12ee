"""`irtool.infer_shapes`: what it accepts, and what its errors say."""

import subprocess
import sys

import numpy as np
import pytest

import irtool
from irtool import HandleOf, PartialValue, infer_shapes
from irtool.shapes import ShapeError

ACCEPTED = [
    ("MatMul", [(2, 3), (3, None)], {}, [(2, None)]),
    ("tf.MatMul", ([-1, 3], [np.int64(5), 3]), {"transpose_b": np.True_}, [(None, 5)]),
    ("MatMul", [None, None], {"T": np.float32, "_output_shapes": [None]}, [(None, None)]),
    ("Relu", [None], {}, [None]),
    ("MatMul", [(2, 3), (3, 4)], {"transpose_a": None}, [(2, 4)]),
    ("Pack", [(np.int64(2), 3)], {}, [(1, 2, 3)]),
    ("Relu", [np.zeros((40, 50))], {}, [(40, 50)]),
    ("AddV2", [(), 2.5], {}, [()]),
    ("ExpandDims", [(2,), np.int32(0)], {}, [(1, 2)]),
    ("Reshape", [(2, 3, 4), np.array([-1, 4])], {}, [(6, 4)]),
    ("Reshape", [(2, 3, 4), (3,)], {}, [(None, None, None)]),
    ("Reshape", [None, PartialValue([None, -1, 4])], {}, [(None, None, 4)]),
    ("Pad", [(2, 3), PartialValue([[1, None], [0, 2]])], {}, [(None, 5)]),
    ("ConcatV2", [[(2, 3), (None, 4)], 1], {}, [(2, 7)]),
    ("ConcatV2", [((2, 3), (None, 4)), 1], {"N": 2}, [(2, 7)]),
    ("ConcatV2", [(2, 3), (2, 4), (2, 1), -1], {}, [(2, 8)]),
    ("Pack", [[None, None]], {}, [None]),
    ("Pack", [(None, None)], {}, [(1, None, None)]),
    ("Pack", [[2, 3]], {}, [(1, 2, 3)]),
    ("Pack", [[np.int64(2), np.int64(3)]], {}, [(2,)]),
    ("IdentityN", [[(1,), None, ()]], {}, [(1,), None, ()]),
    ("ShapeN", [[(1, 2), None]], {}, [(2,), (None,)]),
    ("Unpack", [(2, 5)], {"num": np.int64(2)}, [(5,), (5,)]),
    ("Conv2D", [(1, 4, 4, 1), None], {"strides": np.array([1, 2, 2, 1]), "padding": b"SAME"}, [(1, 2, 2, None)]),
    ("Bitcast", [(3,)], {"T": "float32", "type": np.dtype("uint8")}, [(3, 4)]),
    ("Bitcast", [np.zeros(3, np.int64)], {"type": "i32"}, [(3, 2)]),
    ("Placeholder", [], {"shape": [-1, 2], "dtype": bool}, [(None, 2)]),
    ("Const", [], {"value": np.array([b"a", b"\xff"])}, [(2,)]),
    ("ReadVariableOp", [HandleOf((2, None))], {"dtype": "float32"}, [(2, None)]),
    ("ReadVariableOp", [HandleOf((2,), dtype=np.float32)], {}, [(2,)]),
    ("ReadVariableOp", [()], {}, [None]),
    ("QueueDequeueV2", [HandleOf((2,), (), dtype=["f32", "i32"])], {"component_types": ["f32", "i32"]}, [(2,), ()]),
    ("If", [(), [(2,)]], {"Tout": ["f32", "f32"]}, [None, None]),
    ("NoOp", [], {}, []),
]

REFUSED = [
    ("Matmul", [], {}, "Unknown op 'Matmul'"),
    ("MatMul", [(2, 2)], {}, "Expected the inputs (a, b), but got 1"),
    ("Relu", np.zeros(1), {}, "The inputs must be a list"),
    ("Relu", [(2, -3)], {}, "Invalid input[0] (a size must be"),
    ("Relu", [(2.5,)], {}, "Invalid input[0]"),
    ("Relu", [{2}], {}, "but got set"),
    ("Relu", [(1,) * 255], {}, "Rank must be at most 254"),
    ("Pad", [None, PartialValue([[1, 2], [3]])], {}, "must have one length"),
    ("MatMul", [None, None], {"transpose": True}, "Unknown attribute 'transpose'"),
    ("MatMul", [None, None], {"transpose_a": "no"}, "Attribute 'transpose_a' must be of type bool"),
    ("Cast", [None], {"DstT": "float33"}, "unknown dtype 'float33'"),
    ("Conv2D", [None, None], {"padding": "SAME"}, "Missing attribute 'strides'"),
    ("Split", [0, None], {}, "Missing attribute 'num_split'"),
    ("Split", [0, None], {"num_split": 10**12}, "must be between 0 and"),
    ("AddN", [[(1,), (1,)]], {"N": 3}, "has 2 tensors, unlike attribute 'N'"),
    ("ReadVariableOp", [HandleOf((1,), dtype=["f32", "f32"])], {}, "has 2 dtypes"),
]


@pytest.mark.parametrize(("op", "inputs", "attributes", "expected"), ACCEPTED)
def test_accepted(op, inputs, attributes, expected):
    assert infer_shapes(op, inputs, **attributes) == expected


def message(op, inputs, **attributes):
    with pytest.raises(irtool.Error) as raised:
        infer_shapes(op, inputs, **attributes)
    (diagnostic,) = raised.value.diagnostics
    return diagnostic.message


@pytest.mark.parametrize(("op", "inputs", "attributes", "expected"), REFUSED)
def test_refused(op, inputs, attributes, expected):
    assert expected in message(op, inputs, **attributes)


@irtool.rule("test.consults")
def consults(*operands, values=(), shapes=()):
    for position in values:
        operands[position].elements()
    for position in shapes:
        operands[position].as_shape()
    raise ShapeError("No")


@pytest.mark.parametrize(
    ("inputs", "attributes", "context"),
    [
        ([(1, None), None, np.array([7])], {}, "[1,?], ?, [1]."),
        (
            [(2,), np.float32([1.1, 2.5])],
            {"values": [0, 1]},
            "[2], [2] and with computed input tensors: input[1] = <1.1 2.5>.",
        ),
        (
            [PartialValue([10, None, 5]), np.array([1, 2]), np.array([3])],
            {"shapes": [0, 1]},
            "[3], [2], [1] and with computed input tensors: input[1] = <1 2> "
            "and with input tensors computed as partial shapes: input[0] = [10,?,5].",
        ),
        ([np.zeros(99, int)], {"values": [0]}, f"[99] and with computed input tensors: input[0] = <{'0 ' * 31}0...>."),
    ],
)
def test_an_error_shows_only_what_the_rule_consulted(inputs, attributes, context):
    expected = f"No for 'foo' (op: 'test.consults') with input shapes: {context}"
    assert message("test.consults", inputs, name="foo", **attributes) == expected


def test_a_custom_op_has_as_many_results_as_its_rule_gives():
    irtool.rule("test.halves")(lambda x, *, count=2: [(x.dim(0) // count,)] * count)
    assert infer_shapes("test.halves", [(6,)]) == [(3,), (3,)]
    assert infer_shapes("test.halves", [(6,)], count=np.int32(3)) == [(2,)] * 3


@pytest.mark.parametrize(
    ("mangled", "type"),
    [("dim { size: 4 } dim { } dim { size: -1 }", "4x0x?x"), ("", ""), ("unknown_rank: true", "*x")],
)
def test_shape_attributes_of_early_importers_are_read(mangled, type):
    text = f"""func.func @main() -> tensor<*xf32> {{
      %0 = "tf.Placeholder"() {{shape = "tfshape${mangled}"}} : () -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }}"""
    assert f"@main() -> tensor<{type}f32>" in irtool.run_pass_pipeline(text, "refine-shapes")


def test_neither_numpy_nor_the_parser_is_imported():
    code = "import irtool, sys; irtool.infer_shapes('Relu', [(2,)]); print({'numpy', 'lark'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("length", [300, 5000])
def test_a_shape_operand_past_the_limit_on_rank_is_refused(length):
    with pytest.raises(irtool.Error, match=f"254, but is {length}") as raised:
        infer_shapes("Fill", [np.ones(length, np.int32), ()])
    assert len(str(raised.value)) < 300
