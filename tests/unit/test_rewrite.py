"""The toolkit: the builder, constants, patterns and the driver."""

import numpy as np
import pytest

import irtool
from irtool import ir
from irtool.rewrite import Builder, apply_patterns, from_array, integers_of, pattern, producer, splat_of, to_array

CHAIN = """
func.func @main(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = "tf.Exp"(%x) : (tensor<?x3xf32>) -> tensor<?x3xf32> loc("exp")
  %1 = "tf.Log"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32> loc("log")
  return %1 : tensor<?x3xf32>
}
"""


def names(module):
    return [op.name for op in module.functions[0].body]


@pytest.fixture
def module():
    return irtool.parse(CHAIN)


@pytest.fixture
def builder(module):
    return Builder().after(module.functions[0].body.first)


def test_the_builder_infers_types_and_keeps_order_and_location(module, builder):
    exp = builder.origin
    shape = builder.create("tf.Shape", [exp], {"out_type": "i64"})
    parts = builder.create("tf.Split", [builder.constant(1), exp], {"num_split": 3})
    joined = builder.create("tf.ConcatV2", [parts.results[:2], builder.constant(-1)])
    assert str(shape.results[0].type) == "tensor<2xi64>"
    assert [str(result.type) for result in parts.results] == ["tensor<?x1xf32>"] * 3
    assert str(joined.results[0].type) == "tensor<?x2xf32>"
    assert names(module)[:6] == ["tf.Exp", "tf.Shape", "tf.Const", "tf.Split", "tf.Const", "tf.ConcatV2"]
    assert (joined.location, joined.position) == (exp.location, exp.position)
    module.verify()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b, x: b.create("tf.AddV2", [x, 2.0]), "`constant` makes one"),
        (lambda b, x: b.create("my.op", [x]), "pass types="),
        (lambda b, x: b.create("tf.MatMul", [x, b.constant([[1.0]] * 4)]), "cannot make 'tf.MatMul'"),
        (lambda b, x: b.constant([[1], [2, 3]]), "one length"),
        (lambda b, x: b.constant([1, "a"]), "numbers of one type"),
        (lambda b, x: Builder().constant(1), "no insertion point"),
    ],
)
def test_a_wrong_argument_is_named(builder, build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(builder, builder.origin)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", ">f8", "c8", "U1"])
@pytest.mark.parametrize("values", [[[0, 1, 1], [1, 0, 0]], [1, 1], 1, []])
def test_an_array_comes_back_through_the_text(module, builder, dtype, values):
    array = np.array(values).astype(dtype)
    builder.constant(array)
    constant = irtool.parse(str(module)).functions[0].body.first.next.results[0]
    assert to_array(constant).shape == array.shape
    assert to_array(constant).tolist() == array.tolist()


def test_bf16_rounds_to_even():
    rounded = to_array(from_array([1 + 2**-8, 1 + 3 * 2**-8, np.nan], ir.NamedType("bf16")))
    assert rounded[:2].tolist() == [1, 1 + 2**-6]
    assert np.isnan(rounded[2])


def test_small_constants_are_read_as_python_values(builder):
    assert splat_of(builder.constant([0.5, 0.5])) == 0.5
    assert splat_of(builder.constant([1, 2])) is None
    assert integers_of(builder.constant([[1, 2**40]])) == [1, 2**40]
    assert integers_of(builder.constant([1.0])) is None
    assert to_array(builder.origin.results[0]) is None


@pattern("tf.Log")
def log_of_exp(log, rewriter):
    exp = producer(log.operands[0], "tf.Exp")
    return exp and exp.operands[0]


def test_a_pattern_replaces_its_op_and_dead_ops_go(module):
    assert apply_patterns(module, [log_of_exp]) is True
    assert names(module) == ["func.return"]
    assert apply_patterns(module, [log_of_exp]) is False


def test_a_replacement_of_another_type_is_cast_for_the_return(module):
    @pattern("tf.Log")
    def to_constant(log, rewriter):
        return rewriter.constant([[1.0, 2.0, 3.0]])

    apply_patterns(module, [to_constant])
    module.verify()
    assert to_array(module.functions[0].body.last.operands[0]).tolist() == [[1, 2, 3]]


def test_patterns_that_never_converge_are_named(module):
    @pattern("tf.Log")
    def there(op, rewriter):
        return rewriter.create("tf.Tanh", op.operands)

    @pattern("tf.Tanh")
    def back(op, rewriter):
        return rewriter.create("tf.Log", op.operands)

    with pytest.raises(irtool.Error, match="do not converge in @main; last applied: back, there"):
        apply_patterns(module, [there, back, log_of_exp])


def test_a_pass_per_function_gets_each_body_and_its_options():
    seen = []

    @irtool.register_pass("test-per-function", per_function=True)
    def note(module, function, *, suffix=""):
        seen.append(ir.symbol_name(function) + suffix)

    irtool.parse(CHAIN + "func.func private @declared()").run("func.func(test-per-function{suffix=!})")
    assert seen == ["main!"]


def test_every_operand_of_a_wide_op_is_replaced():
    count, type = 200, "tensor<f32>"
    casts = "".join(f'%c{i} = "tf.Cast"(%{"xy"[i % 2]}) : ({type}) -> {type}\n' for i in range(count))
    values, types = ", ".join(f"%c{i // 2}" for i in range(2 * count)), ", ".join([type] * 2 * count)
    module = irtool.parse(f"func.func @f(%x: {type}, %y: {type}) -> ({types}) {{ {casts} return {values} : {types} }}")
    module.run("cse, canonicalize")
    assert [value.index for value in module.functions[0].body.first.operands] == [0, 0, 1, 1] * (count // 2)
