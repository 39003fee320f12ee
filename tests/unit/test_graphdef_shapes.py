"""The importer states no shape that a run can contradict, and reads the oddities of real files."""

import pytest
from graphs import FLOAT, X, constant, function, library, node, op_named, placeholder, result_types, saved_model, shape

import irtool
from irtool import ir


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "graph.pbtxt").write_text(text)
        module = irtool.load(tmp_path / "graph.pbtxt")
        assert str(irtool.parse(module.text(debug_info=True))) == str(module)
        return module

    return load


def shapes(*sizes):
    return f"list {{ shape {{ {shape(*sizes)} }} }}"


def traced_for(text, *sizes):
    return text.rstrip()[:-1] + f'attr {{ key: "_input_shapes" value {{ {shapes(*sizes)} }} }} }}'


def test_a_loop_that_may_not_run_does_not_get_its_bodys_shape(load):
    test = function("test", {"a": "DT_FLOAT"}, {"p:z:0": "DT_BOOL"}, node("p", "Less", "a", "a", T=FLOAT))
    one_row = constant("DT_FLOAT", [1, 3], "")
    body = function("body", {"a": "DT_FLOAT"}, {"c:output:0": "DT_FLOAT"}, one_row)
    functions = {"cond": 'func { name: "test" }', "body": 'func { name: "body" }'}
    loop = node("loop", "While", "x", T=f"list {{ {FLOAT} }}", output_shapes=shapes(1, 3), **functions)
    module = load(placeholder("x", 4, 3) + loop + library(test, body))
    assert result_types(module, "loop") == ["tensor<*xf32>"]
    module.run("refine-shapes")
    assert result_types(module, "loop") == ["tensor<?x3xf32>"]
    with pytest.raises(irtool.Error, match="'output_shapes' has 2 shapes for 1 outputs"):
        load(X + loop.replace("list { shape", "list { shape {} shape") + library(test, body))


@pytest.mark.parametrize("pipeline", ["refine-shapes", "tf-shape-inference"])
def test_a_function_takes_its_shapes_from_its_callers_and_else_from_its_trace(load, pipeline):
    functions = [
        traced_for(function(name, {"a": "DT_FLOAT"}, {"n:y:0": "DT_FLOAT"}, node("n", "Neg", "a", T=FLOAT)), 1, 3)
        for name in ("called", "uncalled")
    ]
    module = load(placeholder("x", 8, 3) + node("call", "called", "x") + library(*functions))
    assert module.run(pipeline) == []
    assert [ir.function_type(each).results[0].shape for each in module.functions] == [(8, 3), (8, 3), (1, 3)]


@pytest.mark.parametrize(("is_validated", "held"), [("true", "2xf32"), ("false", "*xf32")])
def test_an_unvalidated_assignment_opens_only_its_own_variable(load, is_validated, held):
    variables = [node(name, "VarHandleOp", dtype=FLOAT, shape=f"shape {{ {shape(2)} }}") for name in "vw"]
    initialiser = node("w/Assign", "AssignVariableOp", "w", "x", dtype=FLOAT)
    assign = node("assign", "AssignVariableOp", "b", "value", dtype=FLOAT, validate_shape=f"b: {is_validated}")
    setter = function("set", {"a": "DT_RESOURCE", "b": "DT_RESOURCE", "value": "DT_FLOAT"}, {}, assign)
    module = load(X + "".join(variables) + initialiser + node("call", "set", "w", "v", "x") + library(setter))
    assert result_types(module, "v") == [f"tensor<!tf_type.resource<tensor<{held}>>>"]
    assert result_types(module, "w") == ["tensor<!tf_type.resource<tensor<2xf32>>>"]
    assert op_named(module, "assign").attributes["validate_shape"] is ir.BoolAttr(is_validated == "true")


def test_a_sparse_input_keeps_its_rank(load):
    parts = "".join(node(name, "Placeholder", dtype="type: DT_INT64") for name in "ivd")
    names = 'indices_tensor_name: "i:0" values_tensor_name: "v:0" dense_shape_tensor_name: "d:0"'
    sparse = f"coo_sparse {{ {names} }} tensor_shape {{ {shape(-1, 5, 7)} }}"
    module = load(saved_model(parts, {"x": sparse}, {"y": "v:0"}))
    assert [type.shape for type in ir.function_type(module.functions[0]).inputs] == [(None, 3), (None,), (3,)]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [({}, "?x3xf32"), ({"shape": "shape {}"}, "?x3xf32"), ({"shape": "shape { unknown_rank: true }"}, "*xf32")],
)
def test_an_old_placeholder_has_its_shape_in_output_shapes(load, stated, expected):
    module = load(node("x", "Placeholder", dtype=FLOAT, _output_shapes=shapes(-1, 3), **stated))
    assert result_types(module, "x") == [f"tensor<{expected}>"]


def test_a_function_attribute_may_name_an_op_or_a_label(load):
    floats = f"list {{ {FLOAT} }}"
    gradient = node(
        "g", "SymbolicGradient", "x", "x", Tin=f"list {{ {FLOAT} {FLOAT} }}", Tout=floats, f='func { name: "Tanh" }'
    )
    label = node("y", "Neg", "x", T=FLOAT, _implements='func { name: "Fused" attr { key: "n" value { i: 3 } } }')
    module = load(X + gradient + label)
    module.run("refine-shapes")
    assert "f = @Tanh" in str(module)
    assert "_implements = #tf_type.func<@Fused, {n = 3 : i64}>" in str(module)


def test_a_private_attribute_may_hold_no_dtype(load):
    module = load(X + node("y", "Neg", "x", T=FLOAT, _dtypes="list { type: DT_INVALID }", _kept="i: 1"))
    assert [name for name, _ in op_named(module, "y").attributes.entries] == ["_kept", "device"]


@pytest.mark.parametrize("op", ["_VendorKernel", "_vendor_kernel"])
def test_a_custom_op_may_start_with_an_underscore(load, op):
    assert op_named(load(X + node("y", op, "x")), "y").name == f"tf.{op}"


@pytest.mark.parametrize("quote", "\"'")
def test_a_long_string_of_weights_is_read_whole(load, quote):
    content = r"\\\001\'\"" * 5000 + r"\002\\\\\x03"
    module = load(constant("DT_UINT8", [20004], f"tensor_content: {quote}{content}{quote}"))
    assert op_named(module, "c").attributes["value"].data == b"\\\1'\"" * 5000 + b"\2\\\\\3"
