"""`irtool diff`: proofs, tests and reports."""

import json
import random
import re

import numpy as np
import pytest
from graphs import FLOAT, node
from short_modules import ALIASES, function, module
from test_run import NESTED_LOOPS, TF1_BRANCH, WITH_VARIABLES, loaded, scalar

import irtool
from irtool import cli

X = {"x": "?x?xf32"}
XY = {"x": "?x4xf32", "y": "?x4xf32"}
V = {"v": "!r", "x": "3xf32"}


def helper(name, *lines, arguments=None):
    return function(arguments or {"x": "!f32"}, *lines, name=name, private=True)


def compared(arguments, old, new, **options):
    return irtool.diff(module(arguments, *old.split("; ")), module(arguments, *new.split("; ")), **options)


def changes(comparison):
    return [(each.kind, each.node, each.detail) for each in comparison.functions[0].changes]


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (XY, "a = AddV2(x, y); a", "b = Identity(y); c = StopGradient(x); a = Add(b, c); a"),
        (X, "c = Mul(2.0, 3.0); a = Mul(x, c); a", "a = Mul(6.0, x); a"),
        (X, "a = Sum(x, 0) {keep_dims = false}; unused = Exp(x); a", 'a = Sum(x, 0) {device = "/cpu:0"}; a'),
        (V, "AssignVariableOp(v, x); a = ReadVariableOp(v); a", "AssignVariableOp(v, x); a = Identity(x); a"),
        (X, "s = Shape(x) : i32; a = RandomUniform(s); a", "s = Shape(x) : i32; b = RandomUniform(s); b"),
    ],
)
def test_proved(arguments, old, new):
    assert compared(arguments, old, new).verdict == "proved"


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (X, "a = RealDiv(x, 3.0); a", "a = Mul(x, 0.33333334); a"),
        (XY, "a = Mul(x, 0.1); b = Mul(y, 0.1); c = Sub(a, b); c", "a = Sub(x, y); c = Mul(a, 0.1); c"),
        (X, "a = Reciprocal(x); b = Reciprocal(a); b", "b = Identity(x); b"),
        # Each whole number is a near tie for the Floor, and a few fall the other way.
        (
            {"x": "300x300xf32"},
            "r = Round(x); a = Mul(r, 0.1); b = Mul(a, 70.0); c = Floor(b); c",
            "r = Round(x); b = Mul(r, 7.0); c = Floor(b); c",
        ),
        (
            X,
            "s = Shape(x) : i32; r = RandomUniform(s); a = AddV2(r, r); a",
            "s = Shape(x) : i32; r = RandomUniform(s); a = Mul(r, 2.0); a",
        ),
        (X, "a = AddV2(x, x); b = Unknown(a); b", "a = Mul(x, 2.0); b = Unknown(a); b"),
    ],
)
def test_the_same_up_to_rounding(arguments, old, new):
    assert compared(arguments, old, new).verdict == "tested"


@pytest.mark.parametrize(
    ("arguments", "old", "new", "place"),
    [
        (XY, "a = Sub(x, y); a", "a = Sub(y, x); a", "operands swapped"),
        (X, "a = RealDiv(x, 255.0); b = Tanh(a); b", "a = RealDiv(x, 127.5); b = Tanh(a); b", "255.0 → 127.5"),
        (X, "a = Tanh(x); b = Neg(a); b", "a = Sigmoid(x); b = Neg(a); b", "Tanh → Sigmoid"),
        (X, "a = LeakyRelu(x); a", "a = LeakyRelu(x) {alpha = 0.3 : f32}; a", "alpha: 0.2 → 0.3"),
        (
            X,
            "s = Square(x); a = AddV2(s, 1.0e-5); b = Rsqrt(a); b",
            "s = Square(x); a = AddV2(s, 1.0e-3); b = Rsqrt(a); b",
            "1e-05 → 0.001",
        ),
        (X, "a = Minimum(x, 600.0); a", "a = Minimum(x, 700.0); a", "600.0 → 700.0"),
        (X, "a = Less(x, 0.0) : i1; a", "a = LessEqual(x, 0.0) : i1; a", "Less → LessEqual"),
        (X, "a = Sub(1.0, x); b = AddV2(a, 1.0e-10); c = Log(b); c", "a = Sub(1.0, x); c = Log(a); c", "layer/b"),
        (X, "a = Tanh(x); a", "h = Cast(x) : f16; w = Cast(h); a = Tanh(w); a", "layer/h"),
        (V, "AssignAddVariableOp(v, x); x", "x", "AssignAddVariableOp"),
        (X, "a = AddV2(x, 1.0); b = Unknown(a); b", "a = AddV2(x, 2.0); b = Unknown(a); b", "1.0 → 2.0"),
        # Two draws are not one.
        (
            X,
            "s = Shape(x) : i32; a = RandomUniform(s); b = RandomUniform(s); c = Sub(a, b); c",
            "s = Shape(x) : i32; a = RandomUniform(s); c = Sub(a, a); c",
            "layer/b",
        ),
        # The read has moved past the write.
        (V, "a = ReadVariableOp(v); AssignVariableOp(v, x); a", "AssignVariableOp(v, x); a = ReadVariableOp(v); a", ""),
        # A mask of -1e9 must not set the scale for the other elements.
        (XY, "a = AddV2(x, [0.0, 0.0, 0.0, -1.0e9]); a", "a = AddV2(x, [0.0, 0.01, 0.0, -1.0e9]); a", "0.01"),
    ],
)
def test_differs(arguments, old, new, place):
    comparison = compared(arguments, old, new)
    assert comparison.verdict == "differs"
    assert place in str(comparison).partition("they first part")[2].splitlines()[0]


def test_the_witness_shows_the_difference():
    old, new = module(XY, "a = Maximum(x, y)", "a"), module(XY, "a = Minimum(x, y)", "a")
    witness = irtool.diff(old, new).functions[0].witness
    assert not np.array_equal(irtool.run(old, witness)["layer/a"], irtool.run(new, witness)["layer/a"])


def test_an_added_op_that_can_fail_is_no_proof():
    comparison = compared(X, "a = Neg(x); a", "m = Max(x, [0, 1]); t = Less(m, 5.0) : i1; Assert(t, m); a = Neg(x); a")
    assert comparison.verdict == "differs"
    assert "the new version fails where the old one runs" in str(comparison)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = Mul(x, 0.0); a", "a = ZerosLike(x); a"),
        (
            "r = Sqrt(x); a = Less(r, 1.0) : i1; b = LogicalNot(a) : i1; b",
            "r = Sqrt(x); b = GreaterEqual(r, 1.0) : i1; b",
        ),
        ("a = Softplus(x); a", "e = Exp(x); a = Log1p(e); a"),
    ],
)
def test_only_an_infinity_or_a_nan_shows_it(old, new):
    comparison = compared(X, old, new)
    assert (comparison.verdict, len(comparison.warnings)) == ("tested", 1)


def branching(threshold, *lines):
    rare = helper("rare", *lines)
    test = ["m = Sum(x, [0, 1])", f"t = Equal(m, {threshold}) : i1"]
    call = "y = If(t, x) {then_branch = @rare, else_branch = @usual, is_stateless = true}"
    return module(X, *test, call, "y", functions=[rare, helper("usual", "x")])


def test_a_change_that_no_input_reaches_is_unknown():
    old, new = branching(1234.567, "y = Neg(x)", "y"), branching(1234.567, "y = Abs(x)", "y")
    assert "no input reached 'layer/y'" in str(irtool.diff(old, new))
    assert irtool.diff(old, new).verdict == "unknown"
    assert irtool.diff(old, new, {"x": [[1234.567]]}).verdict == "differs"
    assert irtool.diff(old, old).verdict == "proved"


@pytest.mark.parametrize(("asserted", "verdict"), [("t", "tested"), ("other", "unknown")])
def test_an_assertion_that_runs_only_to_fail_need_not_run(asserted, verdict):
    def guarded(summarize):
        flag = {"c": "*xi1"}
        check = f'"tf.Assert"(%c, %c) {{summarize = {summarize}}} : (tensor<*xi1>, tensor<*xi1>) -> ()'
        functions = [helper("fine", "c", arguments=flag), helper("failing", check, "c", arguments=flag)]
        tests = ["m = Sum(x, [0, 1])", "t = NotEqual(m, 1234.567) : i1", "other = Less(m, 0.0) : i1"]
        call = f"y = If(t, {asserted}) {{then_branch = @fine, else_branch = @failing, is_stateless = false}} : i1"
        return module(X, *tests, call, "x", functions=functions)

    assert irtool.diff(guarded(3), guarded(4)).verdict == verdict


@pytest.mark.parametrize(("tested", "verdict"), [("one", "tested"), ("square", "unknown")])
def test_the_side_of_a_switch_that_constants_rule_out_need_not_run(tmp_path, tested, verdict):
    graph = TF1_BRANCH.replace(node("test", "Less", "x", "zero", T=FLOAT), "") + scalar("one", 1)
    graph += node("square", "Square", "x", T=FLOAT) + node("test", "Less", tested, "zero", T=FLOAT)
    old, new = [loaded(tmp_path, each, "merge") for each in (graph, graph.replace('"Neg"', '"Abs"'))]
    assert irtool.diff(old, new).verdict == verdict


def test_a_changed_op_without_values_is_unknown():
    comparison = compared(X, "a = Unknown(x) {k = 1}; a", "a = Unknown(x) {k = 2}; a")
    assert (comparison.verdict, changes(comparison)) == ("unknown", [("changed", "layer/a", "k: 1 → 2")])


def test_an_op_that_has_no_values_only_for_nan_is_tested_on_the_rest():
    pooled = 'p = MaxPool3D(r) {ksize = [1, 1, 1, 1, 1], strides = [1, 1, 1, 1, 1], padding = "VALID"}; p'
    doubles = "d = Mul(x, 2.0)", "d = AddV2(x, x)"
    old, new = [f"{double}; r = Sqrt(d); {pooled}" for double in doubles]
    comparison = compared({"x": "1x1x1x1x1xf32"}, old, new)
    assert comparison.verdict == "tested"
    assert "no values for" in comparison.functions[0].notes[0]


@pytest.mark.parametrize(("new", "verdict"), [("AddV2(p, x)", "proved"), ("AddV2(p, p)", "differs")])
def test_arguments_are_paired_beside_a_named_placeholder(new, verdict):
    old, new = [f"p = PlaceholderWithDefault(1.0); a = {last}; a" for last in ("AddV2(x, p)", new)]
    found = compared(X, old, new).functions[0]
    assert (found.verdict, list(found.reasons)) == (verdict, [])


def test_a_constant_of_no_static_shape_is_unknown():
    text = """func.func @main() -> tensor<?xf32> {
      %0 = "tf.Const"() {value = dense_resource<blob> : tensor<?xf32>} : () -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    comparison = irtool.diff(text, text.replace("blob", "other"))
    assert comparison.verdict == "unknown"
    assert "no static shape" in comparison.functions[0].reasons[0]


def looping(*body, limit="3"):
    state = {"i": "!i32", "x": "!f32", "v": "!r"}
    functions = [
        helper("cond", f"t = Less(i, {limit}) : i1", "t", arguments=state),
        helper("body", "j = AddV2(i, 1) : i32", *body, "j y v", arguments=state),
    ]
    loop = (
        '%l:3 = "tf.While"(%i, %x, %v) {cond = @cond, body = @body, is_stateless = false} : (!i32, tensor<3xf32>, !r)'
    )
    last = '%y = "tf.Identity"(%l#1) : (!f32) -> !f32'
    return module(V, "i = Identity(0) : i32", f"{loop} -> (!i32, !f32, !r)", last, "y", functions=functions)


READS = ("w = ReadVariableOp(v)", "y = Mul(x, w)")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (looping(*READS), looping("w = ReadVariableOp(v)", "y = Mul(w, x)"), "proved"),
        (looping(*READS), looping(*READS, limit="4"), "differs"),
        (looping(*READS, "AssignVariableOp(v, y)"), looping(*READS), "differs"),
        (looping(*READS, "AssignVariableOp(v, x)"), looping("AssignVariableOp(v, x)", *READS), "differs"),
        (
            looping(*READS, "AssignAddVariableOp(v, x)"),
            looping(*READS, "s = AddV2(w, x)", "AssignVariableOp(v, s)"),
            "tested",
        ),
    ],
)
def test_loops_and_state(old, new, verdict):
    assert irtool.diff(old, new).verdict == verdict


def counting(update):
    """Text without weights has its variables drawn, so this one counts in steps from wherever it starts."""
    lines = ["w = ReadVariableOp(v)", "n = AddV2(w, 1.0)", update, "AssignVariableOp(v, u)", "x"]
    return module(V, *lines)


def test_a_mistake_that_only_many_calls_show():
    comparison = irtool.diff(counting("u = Minimum(n, 90.0)"), counting("u = Minimum(n, 90.5)"))
    assert comparison.verdict == "differs"
    assert re.search(r"in call (8|9)\d", comparison.functions[0].differences[0].description)
    assert comparison.functions[0].parting.detail == "90.0 → 90.5"


def test_rounding_that_piles_up_over_many_calls_is_no_difference():
    def chaotic(*update):
        return module(V, "w = ReadVariableOp(v)", "s = Sin(w)", *update, "AssignVariableOp(v, u)", "x")

    assert irtool.diff(chaotic("u = RealDiv(s, 0.3)"), chaotic("u = Mul(s, 3.3333333)")).verdict == "tested"


def choosing(*lines):
    return module({"x": "3xf32"}, *lines, "k = ArgMax(a, 0) : i64", "k")


@pytest.mark.parametrize(("budget", "verdict"), [(1, "unknown"), (60_000, "tested")])
def test_a_few_equal_choices_do_not_hide_other_floats(monkeypatch, budget, verdict):
    monkeypatch.setattr("irtool.comparing.testing._STEPS_BUDGET", budget)
    assert irtool.diff(choosing("a = Mul(x, 2.0)"), choosing("a = Mul(x, 4.0)")).verdict == verdict
    assert irtool.diff(choosing("a = Mul(x, 2.0)"), choosing("a = AddV2(x, x)")).verdict == "tested"
    assert irtool.diff(choosing("b = Neg(x)", "a = Mul(b, 2.0)"), choosing("a = Neg(x)")).verdict == "tested"


def test_an_input_that_may_broadcast_is_drawn_at_full_size():
    def masked(weight):
        arguments = {"mask": "?x?xf32", "x": "?x?xf32"}
        return module(arguments, f"m = Mul(mask, {weight})", "s = AddV2(x, m)", "a = Softmax(s)", "a")

    found = irtool.diff(masked(3.0), masked(5.0)).functions[0]
    assert (found.verdict, found.inputs_tried) == ("differs", 1)
    assert found.witness["mask"].shape == found.witness["x"].shape


@pytest.mark.parametrize("pipeline", ["tf-functional-control-flow-to-regions", "inline"])
def test_regions_are_proved_the_same_as_functions(pipeline):
    text = looping(*READS, "AssignAddVariableOp(v, x)")
    rewritten = irtool.parse(text)
    rewritten.run(f"tf-shape-inference,{pipeline}")
    assert irtool.diff(text, rewritten).verdict == "proved"


@pytest.mark.parametrize("escape", ["", '"tf.Unknown"(%v) : (!r) -> ()'])
def test_a_lost_control_edge_is_no_proof(escape):
    def graph(control):
        return f"""{ALIASES} func.func @main(%v: !r, %x: tensor<3xf32>) -> !f32 {{
          %y = tf_executor.graph {{
            %done = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!r, tensor<3xf32>) -> ()
            %read, %c = tf_executor.island({control}) wraps "tf.ReadVariableOp"(%v) : (!r) -> !f32
            tf_executor.fetch %read, %done : !f32, !tf_executor.control
          }}
          {escape}
          return %y : !f32
        }}"""

    comparison = irtool.diff(graph("%done"), graph(""))
    assert comparison.verdict == "unknown"
    assert "nothing orders 'tf.AssignVariableOp' and 'tf.ReadVariableOp'" in str(comparison)


@pytest.mark.parametrize(
    ("graph", "output", "before", "after"),
    [
        (NESTED_LOOPS, "outer/exit", "float_val: 50", "float_val: 60"),
        (TF1_BRANCH, "merge", '"pivot" op: "Identity" input: "switch"', '"pivot" op: "Identity" input: "switch:1"'),
    ],
)
def test_tf1_control_flow(tmp_path, graph, output, before, after):
    old, same, new = [loaded(tmp_path, each, output) for each in (graph, graph, graph.replace(before, after))]
    limits = irtool.Limits(steps=20_000)
    assert irtool.diff(old, same).verdict == "proved"
    assert irtool.diff(old, new, {"x": 3}, limits=limits).verdict == "differs"


def test_recursion_is_proved_only_by_equal_text():
    text = module(X, "y = LegacyCall(x) {f = @f}", "y", functions=[helper("f", "y = LegacyCall(x) {f = @f}", "y")])
    assert irtool.diff(text, text).verdict == "proved"
    assert irtool.diff(text, text.replace("@f}", "@f, _a = 1}"), limits=irtool.Limits(steps=100)).verdict == "unknown"


def test_exponentially_many_calls_are_not_followed():
    twice = "a = LegacyCall(x) {{f = @f{0}}}; y = LegacyCall(a) {{f = @f{0}}}; y"
    functions = [helper(f"f{depth}", *twice.format(depth + 1).split("; ")) for depth in range(60)]
    text = module(X, "y = LegacyCall(x) {f = @f0}", "y", functions=[*functions, helper("f60", "y = Neg(x)", "y")])
    assert irtool.diff(text, text).verdict == "proved"
    changed = irtool.diff(text, text.replace("Neg", "Abs"), limits=irtool.Limits(steps=100))
    assert (changed.verdict, "over 100,000 calls" in str(changed)) == ("unknown", True)


def chain(inserted_at=None):
    lines, last = [], "x"
    for layer in range(30):
        lines += [f"m{layer} = Mul({last}, 0.9)", f"t{layer} = Tanh(m{layer})"]
        lines += [f"extra = Neg(t{layer})"] * (layer == inserted_at)
        lines.append(f"a{layer} = AddV2({'extra' if layer == inserted_at else f't{layer}'}, {last})")
        last = f"a{layer}"
    return module(X, *lines, last)


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("layer", [0, 12, 29])
def test_one_inserted_op_is_one_change(layer, has_names):
    old, new = [irtool.parse(each).text(debug_info=has_names) for each in (chain(), chain(layer))]
    assert [(each.kind, each.op) for each in irtool.diff(old, new).functions[0].changes] == [("added", "Neg")]
    assert [(each.kind, each.op) for each in irtool.diff(new, old).functions[0].changes] == [("removed", "Neg")]


def test_the_parting_is_not_a_harmless_change_before_it():
    old = "a = AddV2(x, x); t = Tanh(a); b = Mul(t, 3.0); b"
    parting = compared(X, old, "a = Mul(x, 2.0); t = Tanh(a); b = Mul(t, 4.0); b").functions[0].parting
    assert parting.detail == "3.0 → 4.0"


def test_tolerances_serve_a_change_on_purpose():
    old, new = "a = Tanh(x); a", "t = Tanh(x); h = Cast(t) : f16; a = Cast(h); a"
    assert [compared(X, old, new, **each).verdict for each in ({}, {"rtol": 1e-3, "atol": 1e-4})] == [
        "differs",
        "tested",
    ]


def test_weights_can_be_ignored_but_not_preprocessing():
    def network(scale, weight):
        return module({"x": "?x5xf32"}, f"a = Mul(x, {scale})", f"b = Mul(a, [{weight}, 2.0, 3.0, 4.0, 5.0])", "b")

    assert irtool.diff(network(0.5, 1.0), network(0.5, 9.0)).verdict == "differs"
    assert irtool.diff(network(0.5, 1.0), network(0.5, 9.0), ignore_weights=True).verdict == "proved"
    assert irtool.diff(network(0.5, 1.0), network(0.7, 9.0), ignore_weights=True).verdict == "differs"


def test_a_saved_model_against_its_text():
    path = WITH_VARIABLES
    comparison = irtool.diff(path, irtool.load(path).text())
    assert comparison.verdict == "proved"
    assert "stores no weights" in str(comparison)


def test_another_interface_differs():
    comparison = irtool.diff(module(X, "x"), module({"x": "?x?xi32"}, "x"))
    assert (comparison.verdict, "has another interface" in repr(comparison)) == ("differs", True)
    assert irtool.diff(module(X, "x"), module(X, "x x")).verdict == "differs"
    with pytest.raises(TypeError, match="is_same"):
        bool(comparison)


def random_lines(generator):
    lines, names = [], ["x", "y"]
    for index in range(generator.randint(1, 5)):
        a, b = generator.choice(names), generator.choice([*names, "2.0", "-1.0"])
        op = generator.choice(["AddV2", "Sub", "Mul", "Maximum", "ReadVariableOp", "AssignVariableOp", "Identity"])
        call = {"ReadVariableOp": "v", "AssignVariableOp": f"v, {a}", "Identity": a}.get(op, f"{a}, {b}")
        lines.append(f"{op}({call})" if op == "AssignVariableOp" else f"n{index} = {op}({call})")
        names += [f"n{index}"] * (op != "AssignVariableOp")
    return [*lines, "state = ReadVariableOp(v)", f"out = Identity({names[-1]})", "out state"]


def test_a_proof_is_never_contradicted_by_a_run():
    generator, arguments = random.Random(5), {"v": "!r", "x": "3xf32", "y": "3xf32"}
    feeds = [[[1.5, -2, 7], [3, 0.25, -4], [-5, 11, 0.5]], [[-3, 9, 1], [0.5, -6, 2], [4, 1, -8]]]
    verdicts = []
    for _ in range(40):
        lines = random_lines(generator)
        mutated = [
            line.replace(*generator.choice([("x", "y"), ("Sub", "AddV2"), ("2.0", "-1.0")]))
            if generator.random() < 0.4 and "Max" not in line
            else line
            for line in lines
        ]
        old, new = module(arguments, *lines), module(arguments, *mutated)
        runs = [[[each.tolist() for each in irtool.run(text, feed).values()] for feed in feeds] for text in (old, new)]
        verdicts.append(irtool.diff(old, new).verdict)
        assert verdicts[-1] == "differs" or runs[0] == runs[1], (lines, mutated)
    assert {"proved", "differs"} <= {*verdicts}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"old": "a = Mul(x, 0.0)", "zeros": "a = ZerosLike(x)", "wrong": "a = Mul(x, 1.5)", "custom": "a = Foo(x)"}
    for name, line in texts.items():
        (tmp_path / f"{name}.mlir").write_text(
            module(
                {"x": "?x3xf32"},
                line,
                "b = EnsureShape(x) {shape = #tf_type.shape<?x3>}",
                "c = AddV2(a, b)",
                "d = EnsureShape(c) {shape = #tf_type.shape<?x3>}",
                "d",
            )
        )
    return tmp_path


@pytest.mark.parametrize(
    ("words", "status"),
    [(["old"], 0), (["zeros"], 0), (["zeros", "--strict"], 1), (["wrong"], 1), (["custom"], 3)],
)
def test_exit_status(files, words, status):
    assert cli._dispatch(["diff", "old.mlir", f"{words[0]}.mlir", *words[1:]]) == status


def test_json_the_saved_input_and_the_picture(files, capfd):
    cli._dispatch(["diff", "old.mlir", "wrong.mlir", "--json", "--save", "in.npz", "-o", "changes.dot"])
    report = json.loads(capfd.readouterr().out)
    (found,) = report["functions"]
    assert (report["verdict"], found["parting"]["detail"], found["parting"]["line"]) == ("differs", "0.0 → 1.5", 10)
    assert list(np.load("in.npz")["x"].shape) == found["witness"]["x"]
    assert "0.0 → 1.5" in (files / "changes.dot").read_text()


@pytest.mark.parametrize(("new", "status"), [("old", 0), ("zeros", 0), ("wrong", 1), ("custom", 1)])
def test_in_the_gate(files, capfd, new, status):
    words = ["check", f"{new}.mlir", "--against", "old.mlir", "--same-values", "--format", "github"]
    assert cli._dispatch(words) == status
    assert ("::error file=wrong.mlir,line=10" in capfd.readouterr().out) == (new == "wrong")


PLUGIN = """
import irtool
from irtool.rewrite import apply_patterns, pattern

@pattern("tf.Neg")
def harmless(op, rewriter):
    return rewriter.create("tf.Mul", [op.operands[0], rewriter.constant(-1.0)])

@pattern("tf.Sub")
def swaps(op, rewriter):
    return rewriter.create("tf.AddV2", op.operands)

irtool.register_pass("values-kept", per_function=True)(lambda module, f: apply_patterns(f, [harmless]))
irtool.register_pass("values-lost", per_function=True)(lambda module, f: apply_patterns(f, [harmless, swaps]))
"""


def test_verify_values_names_the_pass_and_the_pattern(files, capfd):
    (files / "value_passes.py").write_text(PLUGIN)
    (files / "in.mlir").write_text(module(XY, "a = Neg(x)", "b = Sub(a, y)", "c = Neg(b)", "c"))
    words = ["opt", "in.mlir", "--load", "value_passes.py", "-verify-values", "-tf-standard-pipeline"]
    assert cli._dispatch([*words, "-values-kept"]) == 0
    assert cli._dispatch([*words, "-values-lost"]) == 1
    errors = capfd.readouterr().err
    assert "pass 'values-lost' changed values" in errors
    assert "swaps" in errors and "harmless" not in errors


def test_a_change_in_a_loop_that_makes_no_trip_need_not_run():
    old, new = looping(*READS, limit="0"), looping("y = Neg(x)", limit="0")
    assert irtool.diff(old, new).verdict == "tested"


def test_a_loop_that_no_longer_ends_is_unknown():
    old = looping(*READS)
    comparison = irtool.diff(old, old.replace("dense<1>", "dense<0>"), limits=irtool.Limits(steps=5000))
    assert (comparison.verdict, "more than 50 trips" in str(comparison)) == ("unknown", True)


def test_another_variable_of_the_same_shape_is_no_proof():
    def reading(name):
        return module(
            {}, f'v = VarHandleOp() {{container = "", shared_name = "{name}"}} : r', "y = ReadVariableOp(v)", "y"
        )

    assert irtool.diff(reading("a"), reading("b")).verdict == "differs"
    assert irtool.diff(reading("a"), reading("b"), ignore_weights=True).verdict == "proved"


PARSE = (
    '%p = "tf.ParseSingleExample"(%x, %none) {dense_keys = ["k"], dense_shapes = [#tf_type.shape<2>], num_sparse = 0,'
    " sparse_keys = [], sparse_types = [], resultSegmentSizes = array<i32: 0, 0, 0, 1>}"
    " : (tensor<!tf_type.string>, tensor<0xf32>) -> !f32"
)


@pytest.mark.parametrize(
    "decoding",
    [
        ["d = DecodeJpeg(x) : ui8", "p = Cast(d)"],
        ["d = DecodePng(x) : ui8", "p = Cast(d)"],
        ["p = DecodeRaw(x)"],
        [
            '%w:2 = "tf.DecodeWav"(%x) : (tensor<!tf_type.string>) -> (!f32, !i32)',
            '%p = "tf.Abs"(%w#0) : (!f32) -> !f32',
        ],
        ['%none = "tf.Const"() {value = dense<> : tensor<0xf32>} : () -> tensor<0xf32>', PARSE],
    ],
)
def test_encoded_inputs_are_drawn(decoding, tmp_path):
    old, new = [module({"x": "!tf_type.string"}, *decoding, f"y = Mul(p, {scale})", "y") for scale in ("2.0", "3.0")]
    comparison = irtool.diff(old, new)
    assert comparison.verdict == "differs"
    assert not comparison.functions[0].witness["x"].item().endswith(b"\0")


def test_two_arguments_may_be_one_variable():
    arguments = {"w": "!r", **V}
    old = "a = ReadVariableOp(w); AssignVariableOp(v, x); a"
    assert compared(arguments, old, "AssignVariableOp(v, x); a = ReadVariableOp(w); a").verdict == "tested"
    assert (
        compared(arguments, old, "b = ReadVariableOp(w); AssignVariableOp(v, x); a = Identity(b); a").verdict
        == "proved"
    )
