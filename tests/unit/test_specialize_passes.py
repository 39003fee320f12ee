"""The rewrites of `irtool specialize`, on small functions whose values are compared by running them."""

import random
from collections import Counter

import numpy as np
import pytest

import irtool
from irtool import ir
from irtool.rewrite import Rewriter, to_array

SIMPLIFYING = "tf-fold-constants,tf-merge-reshapes,tf-fold-into-weights"


class Draft:
    """A function of one argument, built op by op. Arrays and lists among the operands become constants."""

    def __init__(self, *sizes):
        type = ir.TensorType(sizes, ir.F32)
        self.module = irtool.parse(f"func.func @main(%x: {type}) {{ return }}")
        self.function = self.module.lookup("main")
        (self.x,) = self.function.body.arguments
        self.builder = Rewriter().before(self.function.body.last)
        self.random = np.random.default_rng(0)

    def __call__(self, name, *operands, **attributes):
        values = [each if isinstance(each, ir.Value) else self.builder.constant(each) for each in operands]
        return self.builder.create(f"tf.{name}", values, attributes).results[0]

    def drawn(self, *sizes):
        return self.random.uniform(0.5, 2, sizes).astype(np.float32)

    def simplified(self, *results, passes=SIMPLIFYING):
        """The ops that are left, once the values have been found equal."""
        self.function.body.last.set_operands(results)
        ir.set_function_type(self.function, ir.FunctionType((self.x.type,), tuple(ir.types_of(results))))
        feed = [self.drawn(*[size or 2 for size in self.x.type.shape]) - 1]
        before = irtool.run(self.module, feed)
        self.module.run(passes)
        for found, expected in zip(irtool.run(self.module, feed).values(), before.values(), strict=True):
            np.testing.assert_allclose(found, expected, 1e-4, 1e-4, strict=True)
        return ops_in(self.module)


def ops_in(module):
    return [
        op.name[3:] for op in module.walk() if op.name.startswith("tf.") and op.name not in ("tf.Const", "tf.Yield")
    ]


def convolution(t, name="Conv2D", outputs=4, **attributes):
    return t(name, t.x, t.drawn(2, 2, 3, outputs), strides=[1, 1, 1, 1], padding="SAME", **attributes)


def batch_norm(t, x, channels, is_training=False):
    return t("FusedBatchNormV3", x, *[t.drawn(channels) for _ in range(4)], epsilon=0.01, is_training=is_training)


LINEAR = {
    "Conv2D": (convolution, 4),
    "DepthwiseConv2dNative": (lambda t: convolution(t, "DepthwiseConv2dNative", 2), 6),
    "Conv2DBackpropInput": (
        lambda t: t("Conv2DBackpropInput", [1, 4, 4, 5], t.drawn(2, 2, 5, 3), t.x, strides=[1] * 4, padding="SAME"),
        5,
    ),
    "BatchMatMulV2": (lambda t: t("BatchMatMulV2", t.x, t.drawn(3, 3), adj_y=True), 3),
    "Einsum": (lambda t: t("Einsum", t.x, t.drawn(3, 3), equation="abcd,ed->abce"), 3),
}


@pytest.mark.parametrize("name", LINEAR)
def test_a_chain_of_scales_and_shifts_becomes_one_bias(name):
    t, (make, channels) = Draft(1, 4, 4, 3), LINEAR[name]
    y = batch_norm(t, t("BiasAdd", make(t), t.drawn(channels)), channels)
    y = t("RealDiv", t("Sub", t("Mul", t.drawn(1, 1, channels), y), 0.5), t.drawn(channels))
    assert t.simplified(y) == [name, "BiasAdd"]


@pytest.mark.parametrize(
    ("finish", "left"),
    [
        (lambda t, y: t("Mul", y, t.drawn(4, 1)), ["Mul"]),
        (lambda t, y: t("Mul", y, t.drawn(1, 1, 1, 1, 4)), ["Mul"]),
        (lambda t, y: t("Mul", y, 3e38), ["Mul"]),
        (lambda t, y: t("Mul", y, 1e-39), ["Mul"]),
        (lambda t, y: t("RealDiv", y, np.float32([1, 2, 0, 3])), ["RealDiv"]),
        (lambda t, y: t("AddV2", t("Mul", y, 2.0), y), ["Mul", "AddV2"]),
        (lambda t, y: batch_norm(t, y, 4, is_training=True), ["FusedBatchNormV3"]),
    ],
    ids=["other axis", "adds an axis", "overflows", "vanishes", "divides by 0", "shared product", "training"],
)
def test_a_scale_that_weights_cannot_take_stays(finish, left):
    t = Draft(1, 4, 4, 3)
    assert t.simplified(finish(t, convolution(t))) == ["Conv2D", *left]


def test_large_shared_weights_are_not_copied():
    t = Draft(1, 80)
    weights = t.builder.constant(t.drawn(80, 80))
    y = t("MatMul", t("Mul", t("MatMul", t.x, weights), 2.0), t("Transpose", weights, [1, 0]))
    assert t.simplified(y, passes="tf-fold-constants{max-growth=0}," + SIMPLIFYING.partition(",")[2]) == [
        "MatMul",
        "Mul",
        "MatMul",
    ]
    assert sum(op.name == "tf.Const" and op.results[0].type.shape == (80, 80) for op in t.module.walk()) == 1


def test_a_dense_layer_of_three_axes_keeps_one_reshape_at_each_end():
    t = Draft(2, 3, 4)
    y = t("Reshape", t("MatMul", t("Reshape", t.x, [6, 4]), t.drawn(4, 6)), [2, 3, 6])
    y = t("Transpose", t("Reshape", t("BiasAdd", y, t.drawn(6)), [2, 3, 2, 3]), [0, 2, 1, 3])
    assert t.simplified(t("Mul", y, 0.125)) == ["Reshape", "MatMul", "BiasAdd", "Reshape", "Transpose"]


def _moved(t, x, chance):
    sizes = list(x.type.shape)
    order = chance.sample(range(len(sizes)), len(sizes))
    return chance.choice(
        [
            lambda: t("Transpose", x, order),
            lambda: t("Reshape", x, [sizes[axis] for axis in order]),
            lambda: t("ExpandDims", x, chance.randint(0, len(sizes))) if len(sizes) < 5 else t("Squeeze", x),
            lambda: t("StridedSlice", x, [0], [0], [chance.choice([1, -1])], begin_mask=1, end_mask=1),
            lambda: t(chance.choice(["Sub", "BiasAdd", "Mul"]), x, t.drawn(sizes[-1])),
            lambda: t("Tanh", x),
            lambda: t("BatchMatMulV2", x, t.drawn(sizes[-1], sizes[-1]) / 3),
        ]
    )()


@pytest.mark.parametrize("seed", range(25))
def test_any_chain_of_moves_keeps_its_values(seed):
    t, chance = Draft(2, 1, 3, 3), random.Random(seed)
    y = t.x
    for _ in range(9):
        y = _moved(t, y, chance)
    assert len(t.simplified(y)) <= 9


def test_moves_that_undo_each_other_go():
    t = Draft(2, 3, 4)
    y = t("Transpose", t("Relu", t("Transpose", t.x, [2, 0, 1])), [1, 2, 0])
    assert t.simplified(t("Squeeze", t("Pack", y), squeeze_dims=[0])) == ["Relu"]


@pytest.mark.parametrize(("count", "left"), [(1000, ["Sum", "Mul"]), (10, ["Mul"])])
def test_folding_adds_a_bounded_number_of_bytes(count, left):
    t = Draft(1)
    table = t("Mul", t.drawn(count, 1), t.drawn(count))
    y = t("Mul", t.x, t("Sum", table, [0]))
    assert t.simplified(y)[-len(left) :] == left
    assert max(to_array(op.results[0]).size for op in t.module.walk() if op.name == "tf.Const") <= count


def test_a_constant_mask_gives_static_shapes():
    t = Draft(300)
    places = t("Squeeze", t("Where", t.drawn(300) > 1), squeeze_dims=[1])
    assert t.simplified(t("GatherV2", t.x, places, 0), passes="tf-specialize") == ["GatherV2"]
    assert ir.function_type(t.function).results[0].is_static


def test_quantization_of_weights_stays():
    t = Draft(1, 2)
    weights = t("FakeQuantWithMinMaxVars", t.drawn(2, 2), 0.0, 2.0)
    assert t.simplified(t("MatMul", t.x, weights)) == ["FakeQuantWithMinMaxVars", "MatMul"]


LOOP = """!f = tensor<f32>
func.func @main(%x: !f) -> !f {
  %nine = "tf.Const"() {value = dense<9.0> : !f} : () -> !f
  %r:4 = "tf.WhileRegion"(%x, %x, %x, %x) ({
  ^bb0(%a: !f, %b: !f, %unused: !f, %printed: !f):
    %more = "tf.Less"(%b, %nine) : (!f, !f) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !f, %b: !f, %unused: !f, %printed: !f):
    %0 = "tf.Cos"(%a) : (!f) -> !f
    %1 = "tf.Exp"(%b) : (!f) -> !f
    %2 = "tf.Sin"(%unused) : (!f) -> !f
    %3 = "tf.CheckNumerics"(%printed) {message = ""} : (!f) -> !f
    "tf.Yield"(%0, %1, %2, %3) : (!f, !f, !f, !f) -> ()
  }) {is_stateless = false, shape_invariant} : (!f, !f, !f, !f) -> (!f, !f, !f, !f)
  %positive = "tf.Greater"(%x, %nine) : (!f, !f) -> tensor<i1>
  %s:2 = "tf.IfRegion"(%positive) ({
    %0 = "tf.Tan"(%x) : (!f) -> !f
    "tf.Yield"(%0, %r#0) : (!f, !f) -> ()
  }, {
    "tf.Yield"(%x, %x) : (!f, !f) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> (!f, !f)
  return %s#1 : !f
}"""


def test_loops_and_branches_lose_what_nothing_needs():
    module = irtool.parse(LOOP)
    module.run("tf-fold-constants,tf-drop-while-shape-invariant")
    assert ops_in(module) == ["WhileRegion", "Less", "Cos", "Exp", "CheckNumerics", "Greater", "IfRegion"]
    assert "shape_invariant" not in module.text()
    assert irtool.diff(LOOP, module).is_same


def test_a_check_does_not_prove_itself():
    text = """func.func @main(%x: tensor<?xi32>) -> tensor<*xi32> {
      %0:2 = "tf.Unique"(%x) : (tensor<?xi32>) -> (tensor<*xi32>, tensor<*xi32>)
      %1 = "tf.EnsureShape"(%0#0) {shape = #tf_type.shape<2>} : (tensor<*xi32>) -> tensor<*xi32>
      return %1 : tensor<*xi32>
    }"""
    module = irtool.parse(text)
    module.run("tf-specialize{input=0=5}")
    assert ops_in(module) == ["Unique", "EnsureShape"]


def test_compiled_code_stays_compiled():
    module = irtool.parse("""!f = tensor<f32>
    func.func @main(%x: !f) -> !f {
      %0 = "tf.PartitionedCall"(%x) {f = @outer} : (!f) -> !f
      return %0 : !f
    }
    func.func private @outer(%x: !f) -> !f attributes {tf._XlaMustCompile = true} {
      %0 = "tf.PartitionedCall"(%x) {f = @inner, _XlaMustCompile = true} : (!f) -> !f
      return %0 : !f
    }
    func.func private @inner(%x: !f) -> !f {
      %0 = "tf.Exp"(%x) : (!f) -> !f
      return %0 : !f
    }""")
    module.run("tf-specialize")
    assert Counter(ops_in(module)) == {"PartitionedCall": 1, "Exp": 1}
    assert module.lookup("outer")
