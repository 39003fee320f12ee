"""`irtool run` and `irtool.run`: control flow, state, feeds, failures and limits. The example rows test each op."""

from pathlib import Path

import numpy as np
import pytest
from graphs import FLOAT, node, placeholder
from short_modules import ALIASES, function, module

import irtool
from irtool import cli
from irtool.opdefs import parts

WITH_VARIABLES = Path(__file__).parent / "written" / "model"
X = {"x": "?xf32"}
DOUBLE = function({"x": "!f32"}, "y = Mul(x, 2.0)", "y", name="double", private=True)
NEGATE = function({"x": "!f32"}, "y = Neg(x)", "y", name="negate", private=True)
BELOW_100 = function({"x": "!f32"}, "m = Max(x, 0)", "y = Less(m, 100.0) : i1", "y", name="below", private=True)
LOOP = "y = While(x) {cond = @below, body = @double, is_stateless = true}"


def results(text, *feeds, **options):
    return [array.tolist() for array in irtool.run(text, feeds, **options).values()]


@pytest.fixture
def command(tmp_path, capfd, monkeypatch):
    """Runs `irtool run` on a text in this process, and gives the status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(text, *words, name="model.mlir"):
        (tmp_path / name).write_text(text)
        try:
            status = cli._dispatch(["run", name, *words])
        except irtool.Error as error:
            return error.exit_status, capfd.readouterr().out + str(error)
        return status, "".join(capfd.readouterr())

    return run


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (['y = PartitionedCall(x) {f = @double, config = "", config_proto = "", executor_type = ""}'], [6, 8]),
        (["y = If(1, x) {then_branch = @double, else_branch = @negate, is_stateless = true}"], [6, 8]),
        (["y = If(0, x) {then_branch = @double, else_branch = @negate, is_stateless = true}"], [-3, -4]),
        (["y = If([0, 0], x) {then_branch = @double, else_branch = @negate, is_stateless = true}"], [6, 8]),
        (["y = Case(0, x) {branches = [@double, @negate], is_stateless = true}"], [6, 8]),
        (["y = Case(7, x) {branches = [@double, @negate], is_stateless = true}"], [-3, -4]),
        ([LOOP], [96, 128]),
    ],
)
@pytest.mark.parametrize("pipeline", ["", "tf-functional-control-flow-to-regions"])
def test_control_flow(lines, expected, pipeline):
    parsed = irtool.parse(module(X, *lines, "y", functions=[DOUBLE, NEGATE, BELOW_100]))
    if pipeline:
        parsed.run(pipeline)
    assert results(parsed, [3, 4]) == [expected]


def test_blocks_that_jump():
    text = """func.func @main(%n: i32) -> i32 {
      %one = arith.constant 1 : i32
      cf.br ^test(%n, %one : i32, i32)
    ^test(%left: i32, %product: i32):
      %more = arith.cmpi sgt, %left, %one : i32
      cf.cond_br %more, ^step, ^end(%product : i32)
    ^step:
      %next = arith.muli %product, %left : i32
      %less = arith.subi %left, %one : i32
      cf.br ^test(%less, %next : i32, i32)
    ^end(%result: i32):
      return %result : i32
    }"""
    assert results(text, 5) == [120]


def scalar(name, value, *controls):
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ }} float_val: {value} }}"
    return node(name, "Const", *controls, dtype=FLOAT, value=tensor)


def tf1_loop(name, start, limit, body):
    """While the value is below `limit`, the node `body` takes `NAME/value` and gives the next."""
    frame = {"T": FLOAT, "frame_name": f's: "{name}"'}
    return (
        node(f"{name}/enter", "Enter", start, **frame)
        + node(f"{name}/merge", "Merge", f"{name}/enter", f"{name}/next", T=FLOAT, N="i: 2")
        + scalar(f"{name}/limit", limit, f"^{name}/merge")
        + node(f"{name}/less", "Less", f"{name}/merge", f"{name}/limit", T=FLOAT)
        + node(f"{name}/cond", "LoopCond", f"{name}/less")
        + node(f"{name}/switch", "Switch", f"{name}/merge", f"{name}/cond", T=FLOAT)
        + node(f"{name}/value", "Identity", f"{name}/switch:1", T=FLOAT)
        + node(f"{name}/next", "NextIteration", body, T=FLOAT)
        + node(f"{name}/exit", "Exit", f"{name}/switch", T=FLOAT)
    )


NESTED_LOOPS = (
    placeholder("x")
    + tf1_loop("outer", "x", 50, "plus")
    + tf1_loop("inner", "outer/value", 10, "twice")
    + node("twice", "AddV2", "inner/value", "inner/value", T=FLOAT)
    + node("step", "Enter", "x", T=FLOAT, frame_name='s: "outer"', is_constant="b: true")
    + node("plus", "AddV2", "inner/exit", "step", T=FLOAT)
)
TF1_BRANCH = (
    placeholder("x")
    + scalar("zero", 0)
    + node("test", "Less", "x", "zero", T=FLOAT)
    + node("switch", "Switch", "x", "test", T=FLOAT)
    + node("flipped", "Neg", "switch:1", T=FLOAT)
    + node("pivot", "Identity", "switch", T=FLOAT)
    + scalar("seven", 7, "^pivot")
    + node("merge", "Merge", "flipped", "seven", T=FLOAT, N="i: 2")
)


def loaded(tmp_path, graph, *outputs):
    (tmp_path / "graph.pbtxt").write_text(graph)
    return irtool.load(tmp_path / "graph.pbtxt", outputs=outputs)


@pytest.mark.parametrize(("start", "expected"), [(3, 51), (60, 60), (7, 56)])
def test_nested_tf1_loops(tmp_path, start, expected):
    assert results(loaded(tmp_path, NESTED_LOOPS, "outer/exit"), start) == [expected]


def test_diff_sees_that_inputs_reach_what_a_tf1_loop_sends_round(tmp_path):
    old = loaded(tmp_path, NESTED_LOOPS, "outer/exit")
    doubled = scalar("two", 2, "^inner/value") + node("twice", "Mul", "inner/value", "two", T=FLOAT)
    graph = NESTED_LOOPS.replace(node("twice", "AddV2", "inner/value", "inner/value", T=FLOAT), doubled)
    assert (
        irtool.diff(old, loaded(tmp_path, graph, "outer/exit"), feeds=[3.0], limits=irtool.Limits(steps=2000)).verdict
        == "tested"
    )


def test_a_switch_takes_only_a_scalar(tmp_path):
    with pytest.raises(irtool.Error, match=r"must be a scalar, but has the shape \[2\]"):
        results(loaded(tmp_path, TF1_BRANCH, "merge"), [1.0, 2.0])


def test_tf1_branch(tmp_path):
    both = loaded(tmp_path, TF1_BRANCH, "merge:0", "merge:1")
    assert (results(both, -2), results(both, 2)) == ([2, 0], [7, 1])
    with pytest.raises(irtool.RunError, match="not taken"):
        irtool.run(loaded(tmp_path, TF1_BRANCH, "flipped"), [2])


def test_a_read_keeps_what_it_saw():
    lines = ["before = ReadVariableOp(v)", "AssignVariableOp(v, x)", "after = ReadVariableOp(v)", "before after"]
    assert results(module({"v": "!r", **X}, *lines), [1, 2, 3], [4, 5, 6]) == [[1, 2, 3], [4, 5, 6]]


def test_a_saved_model_gets_its_weights_whether_or_not_they_were_asked_for():
    path = WITH_VARIABLES
    for with_state in (False, True):
        assert irtool.run(irtool.load(path, with_state=with_state))["before"] == 5


def test_variables_that_no_file_holds_follow_from_the_seed(command):
    text = module({}, 'v = VarHandleOp() {container = "", shared_name = "w"} : r', "y = ReadVariableOp(v)", "y")
    assert results(text) == results(text) != results(text, seed=1)
    assert "stores no value for 1 variable" in command(text)[1]


def test_a_global_tensor_has_its_value():
    text = f"""{ALIASES} module attributes {{tf_saved_model.semantics}} {{
      "tf_saved_model.global_tensor"() {{is_mutable, sym_name = "w", type = tensor<3xf32>,
        value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>}} : () -> ()
      func.func @f(%v: !r {{tf_saved_model.bound_input = @w}}) -> (!f32 {{tf_saved_model.index_path = ["y"]}})
          attributes {{tf_saved_model.exported_names = ["f"]}} {{
        %y = "tf.ReadVariableOp"(%v) : (!r) -> !f32
        return %y : !f32
      }}
    }}"""
    assert irtool.run(text)["y"].tolist() == [1, 2, 3]


def test_drawn_inputs_meet_the_signature():
    text = module({"x": "?x?xf32"}, "y = Reshape(x, [-1, 9])", "y")
    assert irtool.run(text)["layer/y"].shape[1] == 9
    assert irtool.run(text, inputs="x=6,3")["layer/y"].shape == (2, 9)
    with pytest.raises(irtool.RunError):
        irtool.run(text, inputs="x=2,2")


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"z": [1]}, "'z' is not an input; the inputs of @main are n"),
        ({"n": [1, 2], "0": [1, 2]}, "is fed twice"),
        ({"n": [1, 2, 3]}, r"has the shape \[2\], but is fed \[3\]"),
        ({"n": [1.5, 2]}, "values of float64 that it cannot hold"),
        ({"n": [2**40, 2]}, "values of int64 that it cannot hold"),
        ({"n": ["a", "b"]}, "takes elements of i32"),
    ],
)
def test_feeds_that_do_not_fit(feeds, message):
    with pytest.raises(irtool.Error, match=message):
        irtool.run(module({"n": "2xi32"}, "n"), feeds)


def test_arrays_go_in_and_out_by_name(command):
    np.savez("in.npz", x=[1.0, 2.0], words=np.array([b"a", b"bc"]))
    text = module({**X, "words": "?x!tf_type.string"}, "y = Neg(x)", "y words y")
    assert command(text, "--feed", "in.npz", "-o", "out.npz") == (0, "")
    saved = {name: array.tolist() for name, array in np.load("out.npz").items()}
    assert saved == {"layer/y#0": [-1, -2], "result1": [b"a", b"bc"], "layer/y#2": [-1, -2]}


def test_a_feed_is_never_unpickled(command, tmp_path):
    np.savez("in.npz", x=np.array([{}], object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "in.npz").read_bytes()[:50])
    for name in ("in.npz", "cut.npz"):
        status, text = command(module(X, "x"), "--feed", name)
        assert (status, "not an .npz file of plain arrays" in text) == (1, True)


def test_a_failure_names_the_node_and_the_values(command):
    status, text = command(module({"x": "3xf32"}, "y = GatherV2(x, [1, 5], 0)", "y"))
    assert status == 1
    assert "model.mlir:12:" in text
    assert "'layer/y' (GatherV2) fails" in text
    assert "operand 1 is i32 [2]  [1, 5]" in text


def test_all_ops_without_values_are_listed(command):
    status, text = command(module(X, "a = Foo(x)", "b = Bar(a)", "c = Bar(b)", "c"))
    assert status == 3
    assert "no values for 'layer/a' (Foo)" in text
    assert "tf.Bar (2)" in text


def test_a_plugin_gives_its_op_values(monkeypatch):
    monkeypatch.setattr(parts.values, "users", {})
    irtool.op_values("Triple")(lambda x, *, offset: 3 * x + offset)
    assert results(module(X, "y = Triple(x) {offset = 1}", "y"), [1, 2]) == [[4, 7]]


def test_an_op_that_nothing_needs_does_not_run():
    assert results(module({"x": "2xf32"}, "unused = GatherV2(x, 9, 0)", "x"), [1, 2]) == [[1, 2]]


def test_the_trace_shows_layers_and_the_first_nan(command):
    np.savez("in.npz", x=[4.0, -1.0])
    text = module(X, "a = Sqrt(x)", "b = Neg(a)", "b").replace("layer/a", "first/a")
    status, shown = command(text, "--feed", "in.npz", "--trace")
    assert status == 0
    assert "first   f32 [2]   [2, nan]\nlayer   f32 [2]   [-2, nan]\n" in shown
    assert "'first/a' (Sqrt) gives the first NaN" in shown


def test_each_public_function_runs_unless_one_is_named(command):
    text = ALIASES + function({}, "y = Neg(1.0)", "y", name="a") + function({}, "y = Neg(2.0)", "y", name="b")
    assert [line.split()[-1] for line in command(text)[1].splitlines()] == ["a", "-1", "b", "-2"]
    assert "-1" not in command(text, "--function", "b")[1]
    assert "say which function to run; the public ones are a, b" in command(text, "-o", "out.npz")[1]
    assert "has no function 'c'" in command(text, "--function", "c")[1]


RECURSION = function({"x": "!f32"}, "y = LegacyCall(x) {f = @again}", "y", name="again", private=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (module({}, "y = Fill([100000, 100000], 1.0)", "y"), "GiB of memory"),
        (module({}, "x = Neg([1.0])", LOOP, "y", functions=[DOUBLE, BELOW_100]), "more than 10 trips"),
        (module(X, "y = LegacyCall(x) {f = @again}", "y", functions=[RECURSION]), "more than 1,000 steps"),
    ],
)
def test_limits(command, text, message):
    status, shown = command(text, "--max-steps", "1000")
    assert (status, message in shown) == (3, True)


def test_only_a_saved_model_reads_files(tmp_path):
    (tmp_path / "secret").write_text("x")
    text = "tensor<!tf_type.string>"
    path = f'%p = "tf.Const"() {{value = dense<"{tmp_path}/secret"> : {text}}} : () -> {text}'
    with pytest.raises(irtool.RunError, match="only in its own folder"):
        irtool.run(module({}, path, "y = ReadFile(p) : s", "y"))
