"""Modules as GraphDefs. `python -m tools.check_writers` runs what is written in TensorFlow."""

import struct
from pathlib import Path

import pytest
from google.protobuf import text_format
from graphs import FLOAT, X, constant, function, library, node, placeholder
from hypothesis import given, settings
from hypothesis import strategies as st

import irtool
from irtool import cli
from irtool.formats import registry
from irtool.formats.format import CannotWrite
from irtool.formats.graphdef.export import graph_defs
from irtool.formats.graphdef.messages import new_message

INPUTS = Path(__file__).parents[1] / "lit/import/Inputs"
SAMPLES = Path(__file__).parent / "written"
INLINING = "tf-standard-pipeline{enable-inliner=true}"
RESOURCE = "tensor<!tf_type.resource<tensor<f32>>>"


def parsed(text):
    return text_format.Parse(text, new_message("GraphDef"))


def written(module):
    return new_message("GraphDef").FromString(b"".join(graph_defs.graph_def_pieces(module)))


def by_name(nodes):
    return {each.name: each for each in nodes}


def inputs(nodes):
    return {each.name: (each.op, *each.input) for each in nodes}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("graphs") / "graph.pbtxt"

    def load(text, pipeline="", **options):
        path.write_text(text)
        module = irtool.load(path, with_state=True, **options)
        module.run(pipeline)
        return module

    return load


def main(body, arguments="%x: tensor<f32>", results="tensor<f32>", others=""):
    return irtool.parse(f"func.func @main({arguments}) -> ({results}) {{\n{body}\n}}\n{others}")


OPS = {
    "Neg": (1, 1, {"T": FLOAT}),
    "Cast": (1, 1, {"SrcT": FLOAT, "DstT": FLOAT}),
    "LeakyRelu": (1, 1, {"alpha": "f: 0.25"}),
    "MatMul": (2, 1, {"T": FLOAT, "transpose_a": "b: false"}),
    "AddN": (3, 1, {"T": FLOAT, "N": "i: 3"}),
    "Unpack": (1, 2, {"T": FLOAT, "num": "i: 2"}),
    "IdentityN": (2, 2, {"T": "list { type: [DT_FLOAT, DT_FLOAT] }"}),
    "Merge": (2, 1, {"T": FLOAT, "N": "i: 2"}),
    "PartitionedCall": (1, 1, {"Tin": f"list {{ {FLOAT} }}", "Tout": f"list {{ {FLOAT} }}", "f": 'func { name: "f" }'}),
    "f": (1, 1, {}),
    "NoOp": (0, 0, {}),
}
PRIVATE = [
    *('s: "\\377x"', "i: -5", "f: -0.0", "b: true", "type: DT_HALF_REF", "list { }", "list { i: [1, 2] }"),
    *("shape { dim { size: -1 } }", "shape { unknown_rank: true }", 'func { name: "label" }'),
    'func { name: "f" attr { key: "inner" value { i: 1 } } }',
]
CALLEE = function("f", {"a": "DT_FLOAT"}, {"n:y:0": "DT_FLOAT"}, node("n", "Neg", "a", T=FLOAT))


@st.composite
def graphs(draw):
    names = draw(st.lists(st.text("aB1._/", max_size=3).map("n{}".format), min_size=1, max_size=8, unique=True))
    text, tensors, earlier = X, ["x"], ["x"]
    for name in names:
        takes, gives, attributes = OPS[op := draw(st.sampled_from(sorted(OPS)))]
        data = [draw(st.sampled_from(tensors)) for _ in range(takes)]
        controls = [f"^{each}" for each in draw(st.lists(st.sampled_from(earlier), max_size=2, unique=True))]
        private = draw(st.dictionaries(st.sampled_from(["_a", "_b"]), st.sampled_from(PRIVATE)))
        if draw(st.booleans()):
            private["_class"] = f'list {{ s: "loc:@{draw(st.sampled_from(earlier))}" }}'
        device = draw(st.sampled_from(["", "/device:GPU:1"]))
        text += node(name, op, *data, *controls, **attributes, **private).replace("{", f'{{ device: "{device}"', 1)
        tensors += [name, f"{name}:1"][:gives]
        earlier.append(name)
    return f"{text} {library(CALLEE)} versions {{ producer: 2000 min_consumer: 12 }}"


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(text=graphs())
def test_a_graph_keeps_its_nodes_names_attributes_and_devices(load, text):
    before, after = parsed(text), written(load(text))
    assert by_name(after.node) == by_name(before.node)
    assert (after.library, after.versions) == (before.library, before.versions)


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.pbtxt")), ids=lambda path: path.stem)
def test_loops_references_and_functions_are_kept(load, path):
    before, after = parsed(text := path.read_text()), written(load(text))
    assert inputs(after.node) == {
        name: tuple(each.removesuffix(":0") for each in row) for name, row in inputs(before.node).items()
    }
    assert {each.signature.name for each in after.library.function} == {
        each.signature.name for each in before.library.function
    }


@pytest.mark.parametrize(
    ("dtype", "sizes", "content"),
    [
        ("DT_FLOAT", [1000, 1000], "float_val: -0.0"),
        ("DT_INT8", [], "int_val: -3"),
        ("DT_HALF", [4], "half_val: 15360"),
        ("DT_COMPLEX64", [2], "scomplex_val: [1, 2]"),
        ("DT_FLOAT8_E5M2", [2], 'float8_val: "a"'),
        ("DT_BOOL", [2], r'tensor_content: "\1\0"'),
        ("DT_STRING", [2], r'string_val: ["", "\377"]'),
        ("DT_QINT8", [2], "int_val: [1, 2]"),
        ("DT_INT32", [0], ""),
    ],
)
def test_a_constant_keeps_its_compact_form(load, dtype, sizes, content):
    text = constant(dtype, sizes, content)
    assert written(load(text)).node == parsed(text).node


def test_large_constants_stay_in_a_mapped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "LEAST_MAPPED", 0)
    count = 20_000
    numbers = struct.pack(f"<{count}i", *range(count))
    graph = new_message("GraphDef")
    contents = {"a": numbers, "twin": numbers, "other": numbers[:-1] + b"\1", "splat": b"\7\0\0\0" * count}
    for name, content in contents.items():
        added = graph.node.add()
        added.CopyFrom(parsed(constant("DT_INT32", [count], "")).node[0])
        added.name, added.attr["value"].tensor.tensor_content = name, content
    (path := tmp_path / "graph.pb").write_bytes(data := graph.SerializeToString())
    module = irtool.load(path, with_state=True)
    a, twin, other, splat = (op.attributes["value"] for op in module.walk() if op.name == "tf.Const")
    assert (type(a.stored), a is twin, other.stored, splat.stored) == (memoryview, True, contents["other"], b"\7\0\0\0")
    module.run(INLINING)
    assert "data" not in vars(a)
    irtool.load(path, with_state=True).save(path)
    assert new_message("GraphDef").FromString(path.read_bytes()).node[:3] == graph.node[:3]
    for damaged in (data[:-9], data + b"\x0f", data + b"\xff" * 11):
        (path := tmp_path / f"damaged{len(damaged)}.pb").write_bytes(damaged)
        with pytest.raises(irtool.Error, match="truncated"):
            irtool.load(path)


def test_outputs_keep_their_names_when_passes_remove_their_nodes(load):
    pair = node("pair", "IdentityN", "y", "x", T="list { type: [DT_FLOAT, DT_FLOAT] }")
    text = placeholder("x", 2) + node("y", "f", "x") + node("out", "Identity", "y", T=FLOAT) + pair + library(CALLEE)
    found = inputs(written(load(text, INLINING)).node)
    assert (found["x"], found["n"], found["out"][0], found["pair"][0]) == (
        ("Placeholder",),
        ("Neg", "x"),
        "Identity",
        "IdentityN",
    )


def test_effects_keep_their_order():
    read = f'"tf.ReadVariableOp"(%v) : ({RESOURCE}) -> tensor<f32>'
    body = f"""
      %v = "tf.VarHandleOp"() {{shared_name = "v"}} : () -> {RESOURCE} loc("v")
      %0 = {read} loc("first")
      %1 = {read} loc("second")
      "tf.AssignVariableOp"(%v, %x) : ({RESOURCE}, tensor<f32>) -> () loc("assign")
      %2 = {read} loc("third")
      func.call @bump(%v, %2) : ({RESOURCE}, tensor<f32>) -> () loc("call")
      return %0 : tensor<f32>"""
    bump = f"""func.func private @bump(%v: {RESOURCE}, %x: tensor<f32>) {{
      "tf.AssignAddVariableOp"(%v, %x) : ({RESOURCE}, tensor<f32>) -> () loc("add")
      return }}"""
    graph = written(main(body, others=bump))
    assert inputs(graph.node) == {
        "input_0": ("Placeholder",),
        "v": ("VarHandleOp",),
        "first_1": ("ReadVariableOp", "v"),
        "second": ("ReadVariableOp", "v"),
        "assign": ("AssignVariableOp", "v", "input_0", "^first_1", "^second"),
        "third": ("ReadVariableOp", "v", "^assign"),
        "call": ("StatefulPartitionedCall", "v", "third", "^third"),
        "first": ("Identity", "first_1", "^call"),
    }
    (callee,) = graph.library.function
    assert (dict(callee.control_ret), callee.signature.is_stateful) == ({"add": "add"}, True)
    assert callee.signature.input_arg[0].handle_data[0].dtype == by_name(graph.node)["v"].attr["dtype"].type == 1


def test_regions_become_functions_and_casts_of_shape_vanish():
    body = """
      %open = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<?xf32>
      %0 = "tf.WhileRegion"(%open) ({
      ^bb0(%a: tensor<?xf32>):
        "tf.Yield"(%p) : (tensor<i1>) -> ()
      }, {
      ^bb0(%a: tensor<?xf32>):
        %axis = arith.constant dense<0> : tensor<i32>
        %b = "tf.ConcatV2"(%a, %a, %axis) : (tensor<?xf32>, tensor<?xf32>, tensor<i32>) -> tensor<?xf32> loc("twice")
        "tf.Yield"(%b) : (tensor<?xf32>) -> ()
      }) {is_stateless = true} : (tensor<?xf32>) -> tensor<?xf32> loc("my loop")
      return %0 : tensor<?xf32>"""
    module = main(body, "%x: tensor<2xf32>, %p: tensor<i1>", "tensor<?xf32>")
    before, graph = module.text(), written(module)
    assert module.text() == before
    assert inputs(graph.node)["my_loop"] == ("StatelessWhile", "input_0", "input_1")
    loop = by_name(graph.node)["my_loop"]
    assert [[each.size for each in shape.dim] for shape in loop.attr["output_shapes"].list.shape] == [[-1], []]
    functions = {each.signature.name: each for each in graph.library.function}
    concat = by_name(functions[loop.attr["body"].func.name].node_def)["twice"]
    assert (concat.attr["N"].i, concat.attr["T"].type, concat.attr["Tidx"].type) == (2, 1, 3)


def test_a_joined_island_in_a_tf1_branch_waits_for_its_side():
    body = """
      %r = tf_executor.graph {
        %no, %yes, %c = tf_executor.Switch %x, %p : tensor<f32> loc("switch")
        %one, %d = tf_executor.island {
          %i = "tf.Identity"(%yes) : (tensor<f32>) -> tensor<f32> loc("pivot")
          %k = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32> loc("one")
          tf_executor.yield %k : tensor<f32>
        }
        %m, %index, %e = tf_executor.Merge %no, %one : tensor<f32> loc("merge")
        tf_executor.fetch %m : tensor<f32>
      }
      return %r : tensor<f32>"""
    found = inputs(written(main(body, "%x: tensor<f32>, %p: tensor<i1>")).node)
    assert (found["one"], found["switch/after"]) == (("Const", "^switch/after"), ("Identity", "switch:1"))


def test_an_unknown_op_in_a_function_keeps_the_name_of_its_output(load):
    callee = function("f", {"a": "DT_FLOAT"}, {"n:things:1": "DT_FLOAT"}, node("n", "Mystery", "a"))
    module = load(X + node("y", "f", "x") + library(callee))
    assert dict(written(module).library.function[0].ret) == {"r0": "n:things:1"}


def test_a_graph_to_fetch_anywhere_is_refused_once_its_assignments_are_joined(load):
    variable = node("v", "VariableV2", dtype=FLOAT, shape="shape { }")
    text = X + variable + node("init", "Assign", "v", "x", T=FLOAT) + node("y", "Neg", "v", T=FLOAT)
    with pytest.raises(CannotWrite, match="--output"):
        written(load(text, INLINING))
    assert set(inputs(written(load(text, INLINING, outputs="y")).node)) == {"v", "y"}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%0 = stablehlo.negate %x : tensor<f32>", "'stablehlo.negate': a graph holds only TensorFlow's ops"),
        ('%0 = "tf.Const"() {value = dense_resource<__elided__> : tensor<f32>} : () -> tensor<f32>', "elided"),
        ('%0 = "tf.Mystery"(%x) {a = {b = 1}} : (tensor<f32>) -> tensor<f32> loc("n")', r"\(node 'n'\): attribute 'a'"),
        ('%0 = "tf.not_an_op"(%x) : (tensor<f32>) -> tensor<f32>', "no such op"),
        ('%0 = "tf.RiscNeg"(%i) : (tensor<i32>) -> tensor<f32>', "a tensor<i32> where .* needs f32"),
        (
            '%0 = "tf.Copy"(%x) {tensor_name = 1} : (tensor<f32>) -> tensor<f32>',
            "must be of type string",
        ),
        ('%0 = "tf.Mystery"(%x) ({}) : (tensor<f32>) -> tensor<f32>', "regions"),
        ('%0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>\ncf.br ^next\n^next:', "several blocks"),
    ],
)
def test_what_a_graph_cannot_hold_is_refused(body, reason):
    with pytest.raises(CannotWrite, match=reason):
        written(main(f"{body}\nreturn %0 : tensor<f32>", "%x: tensor<f32>, %i: tensor<i32>"))


def test_a_graph_past_the_limit_of_protobuf_is_refused(load, monkeypatch):
    monkeypatch.setattr(graph_defs, "MAX_MESSAGE_BYTES", 10)
    with pytest.raises(CannotWrite, match="SavedModel's folder"):
        written(load(X))


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
def test_a_stored_graph_opens_and_is_written_the_same(name, tmp_path):
    assert cli._dispatch(["opt", str(SAMPLES / name), "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes()
