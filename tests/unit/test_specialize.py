"""`irtool specialize`, from a file to a file."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from graphs import FLOAT, constant, function, library, meta_graph, node, placeholder, shape

import irtool
from irtool import cli, ir
from irtool.checkpoints import Checkpoint, write_checkpoint
from irtool.comparing import testing
from irtool.comparing.trials import trials
from irtool.dialects.tf.specializing import weights
from irtool.dialects.tf.xla_call import read_payload, write_payload
from irtool.specializing import checking

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNEL = np.random.default_rng(0).standard_normal((2, 10_000), np.float32)
STORED = {"kernel": KERNEL, "scale": np.float32(3), "total": np.float32(1), "slot": np.float32([5, 6])}
X = np.float32([[1, 2], [3, -4]])


def named(name, dtype, sizes, content):
    return constant(dtype, sizes, content).replace('"c"', f'"{name}"', 1)


def restoring(is_resource):
    keys = " ".join(f'string_val: "{key}"' for key in STORED)
    nodes = [
        named("prefix", "DT_STRING", [], 'string_val: ""'),
        named("keys", "DT_STRING", [len(STORED)], keys),
        named("slices", "DT_STRING", [len(STORED)], 'string_val: ""'),
        node("restored", "RestoreV2", "prefix", "keys", "slices", dtypes=f"list {{ {f'{FLOAT} ' * len(STORED)} }}"),
        node("restore", "NoOp", *[f"^{key}/assign" for key in STORED]),
    ]
    for port, (key, array) in enumerate(STORED.items()):
        sizes, name = f"shape {{ {shape(*array.shape)} }}", f's: "{key}"'
        make, assign, dtype = (
            ("VarHandleOp", "AssignVariableOp", "dtype") if is_resource else ("VariableV2", "Assign", "T")
        )
        nodes.append(node(key, make, dtype=FLOAT, shape=sizes, shared_name=name))
        nodes.append(node(f"{key}/assign", assign, key, f"restored:{port}", **{dtype: FLOAT}))
    return "".join(nodes)


def save(folder, graph, outputs, *, is_resource=True, others=""):
    saver = 'saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }'
    text = meta_graph(placeholder("x", -1, 2) + restoring(is_resource) + graph, {"in": "x:0"}, outputs)
    write_checkpoint(folder / "variables/variables", STORED)
    (folder / "saved_model.pbtxt").write_text(f"meta_graphs {{ {text} {saver} {others} }}")
    return folder


def read(name):
    return node(f"{name}/read", "ReadVariableOp", name, dtype=FLOAT)


LAYER = node("product", "MatMul", "x", "kernel/read", T=FLOAT) + node("y", "Mul", "product", "scale/read", T=FLOAT)
DENSE = read("kernel") + read("scale") + LAYER
TRAINING = (
    node("step", "AssignAddVariableOp", "scale", "total/read", dtype=FLOAT)
    + read("total")
    + node("done", "Identity", "total/read", "^step", T=FLOAT)
)
TRAIN = 'signature_def { key: "train" value { outputs { key: "done" value { name: "done:0" } } } }'


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr(testing, "trials", lambda hints: islice(trials(hints), 2))


@pytest.fixture
def model(tmp_path):
    return save(tmp_path / "model", DENSE, {"out": "y:0"})


@pytest.fixture
def trained(tmp_path):
    return save(tmp_path / "model", DENSE + TRAINING, {"out": "y:0"}, others=TRAIN)


def ops_in(module):
    return Counter(op.name[3:] for op in module.walk() if op.name.startswith("tf.") and op.name != "tf.Const")


def output_of(model, **options):
    (array,) = irtool.run(model, [X], **options).values()
    return array


def command(*words):
    try:
        return cli._dispatch(["specialize", *map(str, words)])
    except irtool.Error as error:
        return error.exit_status, str(error)


@pytest.mark.parametrize("name", ["out", "out.pb", "out.pbtxt", "out.mlir"])
def test_each_format_holds_the_frozen_model(tmp_path, name):
    model = save(tmp_path / "model", DENSE.replace('"kernel"', '"slot"').replace("MatMul", "Mul"), {"out": "y:0"})
    done = irtool.specialize(model, tmp_path / name, inputs="in=2,2")
    assert done.comparison.is_same
    assert done.is_read_back == (name != "out.mlir")
    assert (done.ops_before, done.ops_after, done.open_sizes, done.warnings) == (6, 2, [], [])
    assert "setup" not in done.module.text()
    np.testing.assert_allclose(output_of(irtool.load(tmp_path / name)), X * [15, 18])


def test_the_report(model, tmp_path, capfd):
    assert command(model, "-o", tmp_path / "out") == 0
    ops, sizes, *rest = capfd.readouterr().out.splitlines()
    assert ops == "ops    6 -> 1"
    assert sizes.endswith(f"-> {(tmp_path / 'out/saved_model.pb').stat().st_size:,}")
    assert rest[:2] == ["open   in  in   [in_0, 2]", "       out out   [in_0, 10000]"]
    assert rest[2].startswith("tested: @serving_default computes the same")


def test_frozen_weights_are_not_copied(tmp_path):
    module = irtool.load(save(tmp_path, read("kernel"), {"out": "kernel/read:0"}), with_state=True)
    module.run("tf-freeze-variables")
    (value,) = {op.attributes["value"] for op in module.walk() if op.results and op.name == "tf.Const"} - {
        op.attributes["value"] for op in module.lookup("__restore").walk() if op.name == "tf.Const"
    }
    assert isinstance(value.stored, memoryview)
    assert value.stored.readonly
    assert value.stored == KERNEL.tobytes()


def test_a_variable_that_is_written_keeps_working(trained, tmp_path):
    irtool.specialize(trained, out := tmp_path / "out")
    assert list(Checkpoint(out / "variables/variables").entries) == ["scale"]
    assert irtool.diff(trained, out).is_same
    status, message = command(trained, "-o", tmp_path / "out.pb")
    assert status == 3
    assert "would lack the variables" in message
    assert "lacks the checkpoint" in irtool.specialize(trained, tmp_path / "out.mlir").warnings[0].message


def test_one_signature_alone_may_freeze_more(trained):
    assert ops_in(irtool.specialize(trained, function="serving_default").module) == {"MatMul": 1}


@pytest.mark.parametrize("written", ["total", "scale"])
def test_writing_back_what_was_read_is_no_write(tmp_path, written):
    graph = read("scale") + node("step", "AssignAddVariableOp", written, "scale/read", dtype=FLOAT)
    graph += node("back", "AssignVariableOp", "scale", "scale/read", "^step", dtype=FLOAT)
    model = save(tmp_path, graph + node("y", "Identity", "scale/read", "^back", T=FLOAT), {"out": "y:0"})
    done = irtool.specialize(model, tmp_path)
    assert list(Checkpoint(tmp_path / "variables/variables").entries) == [written]
    assert ops_in(done.module)["AssignVariableOp"] == (2 if written == "scale" else 1)


def test_tf1_variables_freeze(tmp_path):
    graph = "".join(node(f"{name}/read", "Identity", name, T=FLOAT) for name in ("kernel", "scale")) + LAYER
    done = irtool.specialize(save(tmp_path, graph, {"out": "y:0"}, is_resource=False))
    assert ops_in(done.module) == {"MatMul": 1}
    np.testing.assert_allclose(output_of(done.module), X @ KERNEL * 3, 1e-4, 1e-4)


def test_the_variables_of_a_keras_3_model_get_the_values_of_their_copies(tmp_path):
    handle = {"dtype": FLOAT, "shape": "shape { dim { size: 2 } }"}
    graph = node("bias", "VarHandleOp", **handle, shared_name='s: "bias"') + read("bias")
    graph += node("slot/Initializer/ReadVariableOp", "ReadVariableOp", "bias", dtype=FLOAT)
    file = save(tmp_path, graph, {"out": "bias/read:0"}, others="object_graph_def { }") / "saved_model.pbtxt"
    direct = node("restore", "AssignVariableOp", "slot", "restored:3", dtype=FLOAT)
    file.write_text(re.sub(r'node { name: "restore" .*\n', direct, file.read_text()))
    assert output_of(irtool.specialize(tmp_path).module).tolist() == [5, 6]


def calling(*pairs):
    """Each pair names a call, and the variable that it hands to one function, which cannot be inlined."""
    body = named("rows", "DT_INT32", [1], "int_val: 1") + node(
        "picked", "ResourceGather", "v", "rows:output:0", dtype=FLOAT, Tindices="type: DT_INT32"
    )
    callee = function("pick", {"v": "DT_RESOURCE"}, {"picked:output:0": "DT_FLOAT"}, body)
    options = {"Tin": "list { type: DT_RESOURCE }", "Tout": f"list {{ {FLOAT} }}", "_XlaMustCompile": "b: true"}
    calls = [node(name, "StatefulPartitionedCall", each, f='func { name: "pick" }', **options) for name, each in pairs]
    return "".join(calls) + library(callee)


def test_weights_follow_their_handles_into_a_call(tmp_path):
    done = irtool.specialize(save(tmp_path / "model", calling(("y", "kernel")), {"out": "y:0"}), tmp_path / "out")
    assert ops_in(done.module) == {"StatefulPartitionedCall": 1}
    np.testing.assert_array_equal(output_of(irtool.load(tmp_path / "out")), KERNEL[1:])


def test_handles_that_meet_stay_variables(tmp_path):
    model = save(tmp_path / "model", calling(("y", "kernel"), ("z", "slot")), {"y": "y:0", "z": "z:0"})
    irtool.specialize(model, out := tmp_path / "out")
    assert list(Checkpoint(out / "variables/variables").entries) == ["kernel", "slot"]


BRANCH = "".join(
    [
        node("size", "Size", "x", T=FLOAT),
        named("five", "DT_INT32", [], "int_val: 5"),
        node("small", "Less", "size", "five", T="type: DT_INT32"),
        node("switch", "Switch", "x", "small", T=FLOAT),
        node("then", "Exp", "switch:1", T=FLOAT),
        node("else", "Neg", "switch:0", T=FLOAT),
        node("y", "Merge", "else", "then", T=FLOAT, N="i: 2"),
    ]
)


@pytest.mark.parametrize(("rows", "left", "index"), [(2, "Exp", 1), (3, "Neg", 0)])
def test_sizes_decide_a_tf1_branch(tmp_path, rows, left, index):
    done = irtool.specialize(save(tmp_path, BRANCH, {"out": "y:0", "side": "y:1"}), inputs=f"in={rows},2")
    assert ops_in(done.module) == {left: 1}
    assert irtool.run(done.module)["side"] == index


def test_a_graph_keeps_an_input_of_which_only_the_shape_was_used(tmp_path):
    graph = placeholder("x", -1) + placeholder("other", -1) + node("y", "Size", "x", T=FLOAT)
    graph += node("z", "AddN", "x", "other", T=FLOAT, N="i: 2")
    (path := tmp_path / "in.pbtxt").write_text(graph)
    assert command(path, "--input", "x=3", "--output", "y", "-o", tmp_path / "out.pbtxt") == 0
    text = (tmp_path / "out.pbtxt").read_text()
    assert ('name: "x"' in text, 'name: "y"' in text, "Size" in text) == (True, True, False)


@pytest.mark.parametrize("key", ["out", "in", "no node"])
def test_a_graph_is_compared_at_its_outputs_and_not_at_its_sinks(tmp_path, key):
    graph = node("y", "Neg", "x", T=FLOAT) + node("z", "Exp", "y", T=FLOAT)
    done = irtool.specialize(save(tmp_path / "model", graph, {key: "y:0", "last": "z:0"}), tmp_path / "out.pb")
    assert (done.comparison.verdict, done.is_read_back) == ("proved", key == "out")


def test_a_size_that_follows_is_fixed_too():
    module = irtool.parse("""func.func @main(%a: tensor<2x?xf32>, %b: tensor<?x?xf32>) -> tensor<*xf32> {
      %0 = "tf.MatMul"(%a, %b) : (tensor<2x?xf32>, tensor<?x?xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }""")
    done = irtool.specialize(module, inputs="0=2,3")
    assert [(each.is_input, each.shape[0]) for each in done.open_sizes] == [(True, 3), (False, 2)]
    assert "2x?xf32" in str(ir.function_type(module.lookup("main")))


def test_sizes_that_do_not_fit_get_the_nearest(tmp_path):
    status, message = command(EXAMPLES / "patches.mlirbc", "--input", "x=2,7", "-o", tmp_path / "out.mlirbc")
    assert status == 1
    assert "the nearest sizes that fit: x=2,4 or x=2,8" in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("limit", [0, checking.MOST_BYTES_READ_BACK])
@pytest.mark.parametrize("name", ["out", "out.pb"])
def test_a_wrong_rewrite_writes_nothing(model, tmp_path, monkeypatch, name, limit):
    right = weights._scaled
    monkeypatch.setattr(weights, "_scaled", lambda array, axes, scale, dtype: right(array, axes, scale * 1.01, dtype))
    monkeypatch.setattr(checking, "MOST_BYTES_READ_BACK", limit)
    status, message = command(model, "-o", tmp_path / name)
    assert status == 3
    assert "computes something else" in message
    assert [each.name for each in tmp_path.iterdir()] == ["model"]


def test_a_folder_that_is_no_model_is_not_replaced(model, tmp_path):
    assert command(model, "-o", tmp_path)[0] == 1


def test_a_model_may_replace_itself(model):
    expected = output_of(irtool.load(model))
    irtool.specialize(model, model)
    np.testing.assert_allclose(output_of(irtool.load(model)), expected, 1e-4, 1e-4)


def test_missing_weights_are_named(model, tmp_path):
    (model / "variables/variables.data-00000-of-00001").unlink()
    status, message = command(model, "-o", tmp_path / "out")
    assert status == 1
    assert "cannot freeze 'kernel': there is no file" in message


def test_the_sinks_of_a_graph_are_its_outputs(tmp_path):
    (path := tmp_path / "in.pbtxt").write_text(
        placeholder("x", -1) + node("y", "Neg", "x", T=FLOAT) + node("out", "Identity", "y", T=FLOAT)
    )
    assert irtool.specialize(path).comparison.verdict == "proved"
    assert irtool.specialize(path, path, inputs="x=2").is_read_back
    assert irtool.run(irtool.load(path), {"x": X[0]})["out"].tolist() == [-1, -2]


def test_a_module_needs_its_state(model):
    with pytest.raises(irtool.Error, match="with_state=True"):
        irtool.specialize(irtool.load(model))


def test_a_jax_export_becomes_static(tmp_path):
    out = tmp_path / "out.mlirbc"
    status, message = command(EXAMPLES / "patches.mlirbc", "-o", out)
    assert status == 3
    assert "the sizes of x are open" in message
    assert command(EXAMPLES / "patches.mlirbc", "--input", "x=2,8", "-o", out) == 0
    module = irtool.load(out)
    assert module.producer == irtool.load(EXAMPLES / "patches.mlirbc").producer
    assert [word for word in ("?", "custom_call", "dynamic") if word in module.text()] == []


@pytest.fixture
def around_jax():
    """A call of the exported function on a constant and on the input."""
    inner = irtool.parse("""func.func @main(%w: tensor<2xf32>, %x: tensor<?x2xf32>) -> tensor<?x2xf32> {
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x2xf32>) -> tensor<i32>
      %rows = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %two = stablehlo.constant dense<2> : tensor<1xi32>
      %s = stablehlo.concatenate %rows, %two, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
      %b = stablehlo.dynamic_broadcast_in_dim %w, %s, dims = [1] : (tensor<2xf32>, tensor<2xi32>) -> tensor<?x2xf32>
      %y = stablehlo.multiply %x, %b : tensor<?x2xf32>
      return %y : tensor<?x2xf32>
    }""")
    module = irtool.parse("""func.func @main(%x: tensor<?x2xf32> {tf.name = "x"}) -> tensor<*xf32> {
      %w = "tf.Const"() {value = dense<[2.0, 3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
      %y = "tf.XlaCallModule"(%w, %x) {Sout = [#tf_type.shape<?x2>], module = "", platforms = ["CPU"], version = 9}
        : (tensor<2xf32>, tensor<?x2xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }""")
    write_payload(module.lookup("main").body.last.previous, inner)
    return module


def test_the_module_inside_an_op_is_specialized(around_jax):
    call = irtool.specialize(around_jax, inputs="x=2,2").module.lookup("main").body.last.previous
    assert "?" not in irtool.Module(read_payload(call)).text()
    assert irtool.specialize(around_jax).comparison.is_same


def test_the_module_inside_an_op_is_written_alone(around_jax, model, tmp_path):
    out = tmp_path / "out.mlirbc"
    assert irtool.specialize(around_jax, out, inputs="x=2,2").is_read_back
    np.testing.assert_array_equal(irtool.run(irtool.load(out), {"x": X})["result0"], X * [2, 3])
    status, message = command(model, "--input", "in=2,2", "-o", out)
    assert status == 3
    assert "cannot write 'tf.MatMul'" in message
