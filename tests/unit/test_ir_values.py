"""Building types, attributes and ops from Python values, use lists, and the text of one op."""

import pickle

import numpy as np
import pytest

import irtool
from irtool import ir
from irtool.syntax.printer import print_attribute, print_op
from irtool.syntax.reader import parse_attribute

PAIR = ir.TensorType([2], ir.F32)


@pytest.mark.parametrize(
    ("attribute", "text"),
    [
        (ir.FloatAttr(0.5), "5.000000e-01 : f32"),
        (ir.FloatAttr(1, ir.F64), "1.000000e+00 : f64"),
        (ir.FloatAttr(float("nan")), "0x7FC00000 : f32"),
        (ir.FloatAttr(np.float32(-0.0), ir.NamedType("bf16")), "-0.000000e+00 : bf16"),
        (ir.IntegerAttr(np.int32(70001)), "70001 : i64"),
        (ir.IntegerAttr(255, ir.NamedType("i8")), "-1 : i8"),
        (ir.ArrayAttr([1, "a", [True], ir.F32, b"\xff"]), '[1, "a", [true], f32, "\\FF"]'),
        (ir.ArrayAttr(np.arange(2)), "[0, 1]"),
        (ir.DictAttr.of({"b": {"c": 2.0}, "a": [1]}), "{a = [1], b = {c = 2.000000e+00 : f32}}"),
        (ir.DenseArrayAttr(ir.I32, [1, -2]), "array<i32: 1, -2>"),
        (ir.DenseAttr(PAIR, [1, 2.5]), "dense<[1.000000e+00, 2.500000e+00]> : tensor<2xf32>"),
        (ir.DenseAttr(PAIR, [3, 3]), "dense<3.000000e+00> : tensor<2xf32>"),
        (ir.DenseAttr(PAIR.with_element(ir.I1), [True, False]), "dense<[true, false]> : tensor<2xi1>"),
        (ir.DenseAttr(PAIR.with_element(ir.STRING), "ab"), 'dense<"ab"> : tensor<2x!tf_type.string>'),
        (ir.DenseAttr(ir.TensorType([0], ir.STRING), []), "dense<> : tensor<0x!tf_type.string>"),
        (ir.ShapeAttr([2, None]), "#tf_type.shape<2x?>"),
        (ir.FuncAttr("f", {}), "#tf_type.func<@f, {}>"),
        (ir.TypeAttr(ir.FunctionType([PAIR], [])), "(tensor<2xf32>) -> ()"),
    ],
)
def test_from_plain_values(attribute, text):
    assert print_attribute(attribute) == text
    assert parse_attribute(text) is attribute


REFUSED = {
    "write None": lambda: ir.TensorType((-1,), ir.F32),
    "a size must be an integer": lambda: ir.TensorType((2.5,), ir.F32),
    "a shape must be a list": lambda: ir.TensorType(3, ir.F32),
    "an element type must be": lambda: ir.TensorType((2,), "f32"),
    "invalid tensor element type": lambda: ir.TensorType((2,), PAIR),
    "not the name of a type": lambda: ir.NamedType("float32"),
    "'!my.type<a' is not": lambda: ir.NamedType("!my.type<a"),
    "'resource' or 'variant'": lambda: ir.HandleType("list"),
    "each of the inputs": lambda: ir.FunctionType(["f32"], []),
    "out of range": lambda: ir.IntegerAttr(1 << 40, ir.I32),
    "IntegerAttr must be an integer": lambda: ir.IntegerAttr(0.5),
    "FloatAttr cannot have the type": lambda: ir.FloatAttr(0.5, ir.I32),
    "expected a number": lambda: ir.FloatAttr("0.5"),
    "StringAttr must be": lambda: ir.StringAttr(3),
    "cannot make an attribute from None": lambda: ir.ArrayAttr([None]),
    "cannot be empty": lambda: ir.DictAttr.of({"": 1}),
    "cannot have 3 elements": lambda: ir.DenseAttr(PAIR, [1, 2, 3]),
    "static shape": lambda: ir.DenseAttr(PAIR.with_shape((None,)), 1),
    "dialect's attribute": lambda: ir.OpaqueAttr("fast"),
    r"takes \(shape, element, encoding\)": lambda: ir.TensorType((2,)),
    "an operand must be a Value": lambda: ir.Operation("my.op", [ir.Operation("my.source")]),
    "the type of a result": lambda: ir.Operation("my.op", [], ["tensor<2xf32>"]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_wrong_arguments(message):
    with pytest.raises((TypeError, ValueError), match=message):
        REFUSED[message]()


def test_ops_take_plain_attributes():
    op = ir.Operation("my.op", [], [], {"strides": [1, 2]})
    op.set_attribute("padding", "SAME")
    assert print_op(op) == '"my.op"() {padding = "SAME", strides = [1, 2]} : () -> ()'


def test_a_view_is_copied_only_when_read():
    attribute = ir.DenseAttr.view(PAIR.with_element(ir.NamedType("i8")), memoryview(b"\1\2"))
    assert "data" not in vars(attribute)
    assert attribute.elements() == (1, 2)
    assert pickle.loads(pickle.dumps(attribute)) is parse_attribute("dense<[1, 2]> : tensor<2xi8>")


@pytest.mark.parametrize("count", [6, 200])
def test_users_read_as_a_list_after_removals(count):
    value, other = ir.Block([PAIR, PAIR]).arguments
    ops = [ir.Operation("my.op", [value]) for _ in range(count)]
    for op in ops[::3]:
        op.erase()
    twice = ir.Operation("my.op", [value, other, value])
    left = [*(op for op in ops if op.operands), twice, twice]
    assert value.users == left
    assert (len(value.users), value.users[0], value.users[-1], value.users[1]) == (len(left), left[0], twice, left[1])
    assert (list(value.users), list(reversed(value.users)), value.users[1:]) == (left, left[::-1], left[1:])
    assert value.uses[-2:] == [(twice, 0), (twice, 2)]
    value.replace_uses(other, left[:1])
    assert left[0] not in value.users
    value.replace_uses(other)
    assert not value.users
    assert other.users == [twice, *left]


def test_an_op_prints_with_the_names_of_its_function():
    module = irtool.parse("""
        func.func @f(%x: tensor<f32>) -> tensor<f32> {
          %y = tf_executor.graph {
            %n, %done = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
            tf_executor.fetch %n : tensor<f32>
          }
          return %y : tensor<f32>
        }""")
    texts = {op.name: print_op(op) for op in module.walk()}
    assert texts["tf.Neg"] == '%outputs = "tf.Neg"(%arg0) : (tensor<f32>) -> tensor<f32>'
    assert texts["tf_executor.yield"] == "tf_executor.yield %outputs : tensor<f32>"
    assert texts["func.return"] == "return %0 : tensor<f32>"
    assert texts["func.func"].startswith("func.func @f(%arg0: tensor<f32>)")
    assert texts["builtin.module"] + "\n" == module.text()
