import random
import struct
from pathlib import Path

import pytest
from graphs import FLOAT, X, binary, constant, function, library, node, op_named, result_types, shape

import irtool
from irtool import ir
from irtool.syntax.locations import node_name, user_frame
from irtool.syntax.printer import print_attribute

INPUTS = Path(__file__).parents[1] / "lit/import/Inputs"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / ("graph.pb" if isinstance(content, bytes) else "graph.pbtxt")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return irtool.load(path)

    return load


@pytest.mark.parametrize(
    ("dtype", "sizes", "content", "expected"),
    [
        ("DT_INT32", [3], r'tensor_content: "\1\0\0\0\2\0\0\0\377\377\377\377"', "dense<[1, 2, -1]> : tensor<3xi32>"),
        ("DT_INT32", [2], r'tensor_content: "\7\0\0\0\7\0\0\0"', "dense<7> : tensor<2xi32>"),
        ("DT_INT32", [4], "int_val: [1, 2]", "dense<[1, 2, 2, 2]> : tensor<4xi32>"),
        ("DT_INT32", [2], "int_val: [1, 2, 3]", "dense<[1, 2]> : tensor<2xi32>"),
        ("DT_INT32", [0, 2], "", "dense<> : tensor<0x2xi32>"),
        ("DT_INT8", [2], "int_val: [-128, 5]", "dense<[-128, 5]> : tensor<2xi8>"),
        ("DT_UINT16", [], "int_val: 65535", "dense<65535> : tensor<ui16>"),
        ("DT_INT64", [], "int64_val: -9007199254740993", "dense<-9007199254740993> : tensor<i64>"),
        ("DT_UINT64", [], "uint64_val: 18446744073709551615", "dense<18446744073709551615> : tensor<ui64>"),
        ("DT_BOOL", [3], "bool_val: [true, false]", "dense<[true, false, false]> : tensor<3xi1>"),
        ("DT_BOOL", [2], r'tensor_content: "\1\2"', "dense<true> : tensor<2xi1>"),
        ("DT_HALF", [], "half_val: 15360", "dense<1.000000e+00> : tensor<f16>"),
        ("DT_BFLOAT16", [], "half_val: 16384", "dense<2.000000e+00> : tensor<bf16>"),
        ("DT_FLOAT8_E5M2", [], r'float8_val: "\74"', "dense<1.000000e+00> : tensor<f8E5M2>"),
        ("DT_FLOAT", [2], "float_val: [0, -0.0]", "dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>"),
        ("DT_DOUBLE", [2], "", "dense<0.000000e+00> : tensor<2xf64>"),
        ("DT_COMPLEX64", [2], "scomplex_val: [1, 2]", "dense<(1.000000e+00,2.000000e+00)> : tensor<2xcomplex<f32>>"),
        ("DT_FLOAT", [10**9, 10**9], "float_val: 1", f"dense<1.000000e+00> : tensor<{10**9}x{10**9}xf32>"),
        ("DT_STRING", [3], r'string_val: ["a", "\377"]', r'dense<["a", "\FF", "\FF"]> : tensor<3x!tf_type.string>'),
        ("DT_STRING", [2], r'tensor_content: "\1\2abc"', 'dense<["a", "bc"]> : tensor<2x!tf_type.string>'),
        ("DT_STRING", [10**12], "", f'dense<""> : tensor<{10**12}x!tf_type.string>'),
    ],
)
def test_constants_in_each_encoding(load, dtype, sizes, content, expected):
    value = op_named(load(constant(dtype, sizes, content)), "c").attributes["value"]
    assert print_attribute(value) == expected


def test_a_quantized_constant_keeps_its_message(load):
    text = print_attribute(op_named(load(constant("DT_QINT8", [2], "int_val: -3")), "c").attributes["value"])
    assert text.endswith(": tensor<2x!tf_type.qint8>")
    kept = bytes.fromhex(text.split('"')[1][2:])
    assert kept == b"tftensor$dtype: DT_QINT8 tensor_shape { dim { size: 2 } } int_val: -3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no nodes"),
        ('node { name: "x" opp: "NoOp" }', r"graph.pbtxt:1:18: error: not a text GraphDef: .*opp"),
        ('node { name: "x" ', "not a text GraphDef"),
        ("node {" + "attr { value { func { " * 3000, "nested too deeply"),
        (X + X, "node 'x': the name is used twice"),
        (node("a:b", "NoOp"), "not a valid name"),
        (X + node("y", "Neg", "z", T=FLOAT), r":2:14: error: node 'y': tensor 'z' refers to the node 'z', which does"),
        (X + node("y", "NoOp", "^z"), "the node 'z', which does not exist"),
        (X + node("y", "Neg", "x:3", T=FLOAT), "tensor 'x:3' has invalid position 3: 'x' has 1 output"),
        (X + node("y", "Neg", "x:", T=FLOAT), "'x:' is not a reference to a tensor"),
        (X + node("y", "Neg", "x", "x", T=FLOAT), "op 'Neg' takes 1 inputs, but is given 2"),
        (X + node("y", "Neg", "x"), "attribute 'T' is missing"),
        (X + node("y", "Neg", "x", T="i: 1"), "attribute 'T' must be of type type, but is int"),
        (X + node("y", "Neg", "x", T="type: DT_INVALID"), "attribute 'T': DT_INVALID is not a dtype"),
        (X + node("y", "Neg", "x", T="type: DT_INT32"), r"input 0 must be i32, but 'x:0' is a tensor<\*xf32>"),
        (X + node("y", "Squeeze", "x", T=FLOAT, squeeze_dims='list { s: "0" }'), r"list\(int\), but is list\(string"),
        (X + node("y", "Unpack", "x", T=FLOAT, num="i: 2000000000"), "'num' must be a number from 0 to 100,000"),
        (node("a", "Neg", "b", T=FLOAT) + node("b", "Neg", "a", T=FLOAT), "cycle .*: a <- b <- a"),
        (node("a", "NoOp", "^a"), "cycle"),
        (node("a", "__inference_f_1"), "neither an op nor a function"),
        (
            node("a", "PartitionedCall", f='func { name: "g" }', Tin="list {}", Tout="list {}"),
            "attribute 'f': the library has no function named 'g'",
        ),
        (node("a", "Placeholder", dtype=FLOAT, shape=f"shape {{ {shape(*[1] * 255)} }}"), "the limit is 254"),
        (constant("DT_FLOAT", [2], 'tensor_content: "abc"'), "2 f32 elements has 3 bytes"),
        (constant("DT_FLOAT", [-1], ""), r"cannot have the type tensor<\?xf32>"),
        (constant("DT_FLOAT", [2**40, 2**40], ""), "cannot have the type"),
        (constant("DT_FLOAT", [10**12], "float_val: [1, 2]"), "more than 512 MiB"),
        (constant("DT_STRING", [10**12], r'tensor_content: "\1a"'), "is not 1000000000000 strings"),
        (
            library(function("f", {}, {"n:output:1": "DT_INT32"}, constant("DT_INT32", [], "").replace('"c"', '"n"'))),
            "function 'f': tensor 'n:output:1' has invalid position 1: 'n' has 1 output named 'output'",
        ),
        (library(function("f", {}, {"x:y:0": "DT_FLOAT"}, X)), "the names of the outputs of 'x' are: 'output'"),
        (library(function("f", {"a": "DT_FLOAT"}, {"a": "DT_BOOL"})), "a result must be i1"),
        (library(function("f", {}, {}, node("n", "Neg", "a", T=FLOAT))), "node 'n' in function 'f': tensor 'a'"),
        (library(function("f", {}, {}), function("f", {"a": "DT_BOOL"}, {})), "two different functions named 'f'"),
        (library(function("f", {}, {}, node("n", "NoOp", T='placeholder: "T"'))), "templates are not supported"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_graph_gets_a_clear_error(load, text, message):
    with pytest.raises(irtool.Error, match=message):
        load(text)


def test_files_of_the_wrong_kind(load, tmp_path):
    with pytest.raises(irtool.Error, match="not a binary GraphDef: it is truncated"):
        load(binary(X)[:-3])
    with pytest.raises(irtool.Error, match="the folder is not a SavedModel"):
        irtool.load(tmp_path)
    with pytest.raises(irtool.Error, match="cannot open input file: No such file"):
        irtool.load(tmp_path / "absent.pb")


def test_every_form_of_a_file_gives_one_module(load):
    text = (INPUTS / "functions.pbtxt").read_text()
    expected = str(load(text))
    assert str(load(binary(text))) == expected
    assert str(load("\ufeff# é\r\n" + text.replace("\n", "\r\n").replace("  ", "\t").rstrip())) == expected


def test_omitted_attributes_take_their_defaults(load):
    module = load(X + node("y", "LeakyRelu", "x"))
    assert op_named(module, "y").attributes["alpha"] is ir.FloatAttr(struct.pack("<f", 0.2), ir.F32)


@pytest.mark.parametrize(("producer", "expected"), [(21, "tensor<*xf32>"), (22, "tensor<f32>")])
def test_an_old_placeholders_empty_shape_is_unknown(load, producer, expected):
    module = load(node("x", "Placeholder", dtype=FLOAT, shape="shape {}") + f"versions {{ producer: {producer} }}")
    assert result_types(module, "x") == [expected]


def test_stale_recorded_shapes_are_ignored(load):
    module = load(X + node("y", "Neg", "x", T=FLOAT, _output_shapes=f"list {{ shape {{ {shape(3)} }} }}"))
    assert result_types(module, "y") == ["tensor<*xf32>"]


def test_the_outputs_of_an_unknown_op_are_told_from_their_uses(load):
    module = load(X + node("mine", "MyOp", "x", T="type: DT_HALF") + node("y", "LogicalNot", "mine:1"))
    assert result_types(module, "mine") == ["tensor<*xf16>", "tensor<*xi1>"]
    (warning,) = module.diagnostics
    assert (warning.severity, warning.line) == ("warning", 2)
    assert "op 'MyOp' is unknown" in warning.message


def test_a_function_named_main_gives_way_to_the_graph(load):
    module = load(node("call", "main") + library(function("main", {}, {}), function("main_0", {}, {})))
    assert [ir.symbol_name(each) for each in module.functions] == ["main", "main_1", "main_0"]
    assert op_named(module, "call").attributes["f"] is ir.SymbolRefAttr("main_1")


def test_a_loop_whose_functions_disagree_about_a_dtype_keeps_its_own(load):
    test = function("test", {"n": "DT_FLOAT"}, {"p:z:0": "DT_BOOL"}, node("p", "Less", "n", "n", T=FLOAT))
    body = function("body", {"n": "DT_FLOAT"}, {"n": "DT_FLOAT"})
    functions = {"cond": 'func { name: "test" }', "body": 'func { name: "body" }'}
    loop = node("loop", "While", "c", T="list { type: DT_INT32 }", **functions)
    module = load(constant("DT_INT32", [], "") + loop + library(test, body))
    assert [warning.message for warning in module.diagnostics] == [
        "node 'loop': the loop's functions have other dtypes than its inputs"
    ]
    module.run("refine-shapes")
    assert result_types(irtool.parse(module.text(debug_info=True)), "loop") == ["tensor<i32>"]


@pytest.mark.parametrize(
    "trace",
    [
        'traces { key: "x" value { file_line_cols { line: 7 col: 2 } file_line_cols { file_index: 1 line: 30 } } }',
        """frames_by_id { key: 1 value { file_index: 1 line: 30 } } frames_by_id { key: 2 value { line: 7 col: 2 } }
        traces_by_id { key: 9 value { frame_id: [1, 2] } } name_to_trace_id { key: "x@" value: 9 }""",
    ],
    ids=["older", "newer"],
)
def test_a_stack_trace_goes_into_the_location(load, trace):
    module = load(X + f'debug_info {{ files: ["layer.py", "train.py"] {trace} }}')
    assert user_frame(module, op_named(module, "x")) == ("layer.py", 7, 2)


def test_types_that_the_text_of_an_op_implies_are_given(load):
    index = node("index", "Neg", "c", T="type: DT_INT32")
    switch = node("switch", "_SwitchN", "x", "index", T=FLOAT, num_outs="i: 2")
    merge = node("merge", "Merge", "switch", "switch:1", T=FLOAT, N="i: 2")
    listed = node("list", "TensorListReserve", "c", "merge:1", element_dtype=FLOAT, shape_type="type: DT_INT32")
    module = load(X + constant("DT_INT32", [], "") + index + switch + merge + listed)
    assert result_types(module, "list") == ["tensor<!tf_type.variant<tensor<*xf32>>>"]
    assert str(irtool.parse(str(module))) == str(module)


def test_long_chains_of_nodes_and_of_calls_need_no_recursion(load):
    nodes = "".join(node(f"n{index}", "NoOp", f"^n{index + 1}") for index in range(1500)) + node("n1500", "f0")
    functions = [function(f"f{index}", {}, {}, node("call", f"f{(index + 1) % 1500}")) for index in range(1500)]
    module = load(nodes + library(*functions))
    assert len(module.functions) == 1501
    assert node_name(module, module.functions[0].body.first.body.first) == "n1500"


@pytest.mark.parametrize("name", ["functions", "loop", "constant_map"])
def test_damaged_files_are_refused_or_read_back(load, name):
    original = binary((INPUTS / f"{name}.pbtxt").read_text())
    choose, accepted = random.Random(name), 0
    for _ in range(200):
        damaged = bytearray(original)
        damaged[choose.randrange(len(damaged))] = choose.choice([*original, *range(0, 256, 8)])
        try:
            module = load(bytes(damaged))
        except irtool.Error:
            continue
        accepted += 1
        assert str(irtool.parse(module.text(debug_info=True))) == str(module)
    assert 0 < accepted < 200
